//go:build peers

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/porttest"
)

// pgbouncer puts the real PgBouncer in front of a site's database, in
// transaction mode and otherwise as it comes.
func pgbouncer(t *testing.T, s *site) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Fatalf("%v; PATH=$(.ci/run install) provides it", err)
	}
	link := newLink(t, s.database)
	port := porttest.Free(t)
	database := fmt.Sprintf("host=127.0.0.1 port=%d user=%s", link.port, link.settings.User)
	if link.settings.Password != "" {
		database += " password=" + link.settings.Password
	}
	ini := fmt.Sprintf("[databases]\n* = %s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\n"+
		"auth_type = any\npool_mode = transaction\n", database, port)
	if os.Geteuid() == 0 {
		ini += "user = nobody\n"
	}
	path := filepath.Join(s.root, "pgbouncer.ini")
	must(t, os.WriteFile(path, []byte(ini), 0o600))
	p := s.start(s.command(program, path))
	p.await(&p.stderr, "process up")
	t.Cleanup(p.kill) // on an interrupt it would wait for its clients
	s.useDatabase(link.urlAt(port))
}

func TestBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	w, first := newWorld(t), newSite(t)
	first.configure(w.config())
	pgbouncer(t, first)
	second := first.neighbour(w.config())
	a, b := first.run("serve"), second.run("serve")
	servers := []*server{first.attach(a), second.attach(b)}

	ids := make([]string, 30)
	for feed := range ids {
		ids[feed] = servers[feed%2].add(object{"when": object{"every": "1s"}, "sessionID": fmt.Sprint(feed), "if": w.condition(feed, 0), "prompt": "Look."})
	}
	for round := range 3 {
		for feed, id := range ids {
			w.happen(feed, 1)
			_, err := servers[round%2].Edit(t.Context(), id, object{"prompt": fmt.Sprint("Look ", round)}, apitype.Consent{})
			must(t, err)
		}
		eventually(t, "every guarantee to hold", func() bool {
			endings := map[string]ending{}
			for feed, id := range ids {
				endings[id] = w.ending(servers[0].get(id), feed)
			}
			return len(violations(w.received(), endings)) == 0
		})
	}
	// The pooler drops LISTEN, so the other server has only its poll.
	servers[0].add(object{"when": object{"in": "1s"}, "target": "inbox", "prompt": "Heard."})
	wakes, err := servers[1].Inbox(patiently(t), "default", apitype.MaxWait, 1)
	must(t, err)
	if len(wakes) != 1 {
		t.Errorf("got %+v", wakes)
	}
	for _, s := range servers {
		if log := s.stderr.String(); strings.Contains(log, "SQLSTATE") {
			t.Errorf("a statement failed:\n%s", log)
		}
	}
}

func TestKilledServersWorkIsTakenOverBehindPgBouncer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pgbouncer(t, s)
	takesOverBeforeTheLeasesEnd(t, s)
}
