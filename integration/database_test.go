package integration

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/schedule"
)

func (s *site) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), s.database)
	must(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func execute(t testing.TB, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	must(t, err)
}

func sqlHolds(t testing.TB, conn *pgx.Conn, sql string) (holds bool) {
	t.Helper()
	must(t, conn.QueryRow(t.Context(), sql).Scan(&holds))
	return holds
}

func (s *server) firesOnce() {
	s.t.Helper()
	s.until(s.add(object{"when": object{"in": "1s"}, "prompt": "Look."}), "a wake", func(s schedule.Schedule) bool { return s.RunCount == 1 })
}

func TestFourServersStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	first := newSite(t)
	started := map[*site]*process{}
	for _, s := range []*site{first, first.neighbour("{}"), first.neighbour("{}"), first.neighbour("{}")} {
		started[s] = s.run("serve")
	}
	for s, p := range started {
		s.attach(p).firesOnce() // a migration run twice would fail on its own tables
	}
}

func TestPrivatePostgresIgnoresThePGVariables(t *testing.T) {
	t.Parallel()
	s := newPrivateSite(t)
	s.setenv("PGSERVICE", "elsewhere")
	s.setenv("PGTARGETSESSIONATTRS", "standby")
	s.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
	s.configure(`targets: {hook: {type: command, command: [cat], env: {SERVICE: "${PGSERVICE}"}}}`)
	server := s.serve()
	server.firesOnce()
	_, err := server.ReloadConfig(t.Context()) // the config still has them
	must(t, err)
}

func TestKillInMidMigration(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	blocker, watcher := s.connect(), s.connect()
	// The second migration waits at this table, with the first one done.
	execute(t, blocker, `CREATE SCHEMA scheduler`)
	execute(t, blocker, `BEGIN; CREATE TABLE scheduler.approvals ()`)
	first := s.run("serve")
	eventually(t, "the migration to wait", func() bool {
		return sqlHolds(t, watcher, `SELECT count(*) > 0 FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'scheduler' AND wait_event = 'transactionid'`)
	})
	first.kill()
	execute(t, blocker, `ROLLBACK`)
	s.serve().firesOnce()
}

func TestDatabaseOfANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve().stop()
	execute(t, s.connect(), `UPDATE scheduler.schema_migrations SET version = 999`)
	p := s.run("serve")
	if status := p.wait(); status != 1 || !strings.Contains(p.stderr.String(), "a newer release of scheduler has migrated it to version 999") {
		t.Errorf("exit status %d, with %s", status, &p.stderr)
	}
}

func TestFrozenServersLeaseRunsOutWithin15Seconds(t *testing.T) {
	t.Parallel()
	watched, s := newPeer(t, hang), newSite(t)
	frozen, id := s.checking(watched)
	survivor := s.neighbour("{}").serve()
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	defer frozen.kill()
	watched.answer(http.StatusOK)
	if !sqlHolds(t, s.connect(), `SELECT coalesce(lease_until <= clock_timestamp() + interval '15 s', true) FROM scheduler.queue`) {
		t.Error("the lease lasts longer")
	}
	if got := survivor.until(id, "the takeover", func(s schedule.Schedule) bool { return s.CheckCount > 0 }); got.RunCount != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSIGTERMLosesNoSlotAndCountsNoFailure(t *testing.T) {
	t.Parallel()
	watched, receiver, s := newPeer(t, hang), newPeer(t, hang), newSite(t)
	s.configure(receiver.config() + "\nlimits: {timeout: 5m}")
	server := s.serve()
	checking := server.add(object{"when": object{"in": "1s"}, "if": watched.condition(), "prompt": "Look.", "sessionID": "a"})
	delivering := server.add(object{"when": object{"in": "1s"}, "prompt": "Look.", "sessionID": "b"})
	watched.await(t, hang)
	receiver.await(t, hang)
	server.stop()
	if !sqlHolds(t, s.connect(), `SELECT NOT EXISTS (SELECT FROM scheduler.queue WHERE lease IS NOT NULL OR lost > 0) AND NOT EXISTS (SELECT FROM scheduler.lanes)`) {
		t.Error("work was not handed back")
	}
	watched.answer(http.StatusOK)
	receiver.answer(http.StatusOK)
	server = s.serve()
	eventually(t, "both wakes", func() bool { return len(receiver.answered(http.StatusOK)) == 2 })
	for _, id := range []string{checking, delivering} {
		history, err := server.History(t.Context(), id, 0)
		must(t, err)
		if len(history) != 1 || history[0].Outcome == schedule.Failed {
			t.Errorf("want the wake alone in the history, got %+v", history)
		}
	}
}

func TestEverythingResumesWhenPostgresIsBack(t *testing.T) {
	t.Parallel()
	w, s := newWorld(t), newSite(t)
	link := newLink(t, s.database)
	s.useDatabase(link.URL)
	s.configure(w.config())
	server := s.serve()
	id := server.add(object{"when": object{"every": "1s"}, "if": w.condition(0, 0), "prompt": "Look."})
	link.setCut(true)
	for _, line := range []string{"GET /v1/schedules", "GET /v1/approvals", "POST /v1/schedules/" + id + "/pause", "DELETE /v1/schedules/" + id} {
		resp, body := server.curl(line, server.Token, nil)
		checkProblem(t, line, resp, body, http.StatusServiceUnavailable, "database")
	}
	server.await(&server.stderr, "claiming schedules failed")
	w.happen(0, 1)
	link.setCut(false)
	eventually(t, "the wake", func() bool { return len(w.received()) > 0 })
}
