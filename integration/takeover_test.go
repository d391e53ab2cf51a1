package integration

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/scheduler/scheduler/schedule"
)

// checking starts a server, and returns once it is in a check that lasts for as long as the peer hangs.
func (s *site) checking(watched *peer) (*server, string) {
	s.configure("limits: {timeout: 5m}")
	server := s.serve()
	id := server.add(object{"when": object{"every": "1h"}, "if": watched.condition(), "prompt": "Look."})
	eventually(s.t, "the check", func() bool { return len(watched.answered(hang)) > 0 })
	return server, id
}

// takesOverBeforeTheLeasesEnd kills a server in a check and a delivery, under leases of an hour, so that no speed is asked of the takeover.
func takesOverBeforeTheLeasesEnd(t *testing.T, s *site) {
	watched, receiver := newPeer(t, hang), newPeer(t, hang)
	s.configure(fmt.Sprintf("limits: {timeout: 5m}\ndefaultTarget: hook\ntargets: {hook: {type: webhook, url: %q, timeout: 5m}}", receiver.URL))
	dead := s.serve()
	id := dead.add(object{"when": object{"every": "1h"}, "if": watched.condition(), "prompt": "Look.", "target": "inbox"})
	dead.add(object{"when": object{"in": "1s"}, "prompt": "Look."})
	watched.await(t, hang)
	first := receiver.await(t, hang)
	survivor := s.neighbour(receiver.config()).serve()
	db := s.connect()
	must(t, dead.cmd.Process.Signal(syscall.SIGSTOP)) // or it would renew the leases
	execute(t, db, `UPDATE scheduler.queue SET lease_until = now() + interval '1 hour' WHERE lease IS NOT NULL`)
	execute(t, db, `UPDATE scheduler.lanes SET lease_until = now() + interval '1 hour'`)
	watched.answer(http.StatusOK)
	receiver.answer(http.StatusOK)
	must(t, syscall.Kill(-dead.cmd.Process.Pid, syscall.SIGKILL))

	got := survivor.until(id, "the takeover", func(s schedule.Schedule) bool { return s.CheckCount > 0 })
	if got.CheckCount != 1 || got.RunCount != 1 || got.Failures != 0 {
		t.Errorf("got %+v", got)
	}
	if again := receiver.await(t, http.StatusOK); again.id != first.id {
		t.Errorf("%s was being sent, and then came %s", first.id, again.id)
	}
}

func TestKilledServersWorkIsTakenOverBeforeItsLeasesEnd(t *testing.T) {
	t.Parallel()
	takesOverBeforeTheLeasesEnd(t, newSite(t))
}

func TestStallsAndAnotherServersDeathCancelNothing(t *testing.T) {
	t.Parallel()
	const stall = 3 * time.Second
	watched, near := newPeer(t, hang), newSite(t)
	far, link := near.neighbour("{}"), newLink(t, near.database)
	far.useDatabase(link.URL)
	holder, _ := far.checking(watched)
	other := near.serve()
	db := near.connect()

	for _, fault := range []struct {
		name   string
		strike func()
	}{
		{"a stall of the server", func() {
			must(t, holder.cmd.Process.Signal(syscall.SIGSTOP))
			time.Sleep(stall)
			must(t, holder.cmd.Process.Signal(syscall.SIGCONT))
		}},
		{"a stall of the database", func() { link.stall(stall) }},
		{"dropped connections", func() { link.setCut(false) }},
		{"the death of another server", other.kill},
	} {
		fault.strike()
		var after time.Time
		must(t, db.QueryRow(t.Context(), `SELECT lease_until FROM scheduler.queue`).Scan(&after))
		eventually(t, "a renewal after "+fault.name, func() (renewed bool) {
			must(t, db.QueryRow(t.Context(), `SELECT (lease_until > $1) IS TRUE FROM scheduler.queue`, after).Scan(&renewed))
			return renewed
		})
		if checks := len(watched.answered(hang)); checks != 1 || !sqlHolds(t, db, `SELECT lost = 0 FROM scheduler.queue`) {
			t.Fatalf("%s cost the check its lease; it was begun %d times", fault.name, checks)
		}
	}
}
