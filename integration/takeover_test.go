package integration

import (
	"fmt"
	"net/http"
	"sync"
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

// working starts a server, and returns once it is in a check and in a delivery, which last for as long as their peers hang.
func (s *site) working(watched, receiver *peer) (*server, string) {
	s.configure(fmt.Sprintf("limits: {timeout: 5m}\ndefaultTarget: hook\ntargets: {hook: {type: webhook, url: %q, timeout: 5m}}", receiver.URL))
	server := s.serve()
	id := server.add(object{"when": object{"every": "1h"}, "if": watched.condition(), "prompt": "Look.", "target": "inbox"})
	server.add(object{"when": object{"in": "1s"}, "prompt": "Look."})
	watched.await(s.t, hang)
	receiver.await(s.t, hang)
	db := s.connect()
	eventually(s.t, "the server's presence", func() bool { return sqlHolds(s.t, db, `SELECT count(*) = 1 FROM scheduler.holders`) })
	return server, id
}

// The server is killed under leases of an hour, so that no speed is asked of the takeover.
func TestKilledServersWorkIsTakenOverBeforeItsLeasesEnd(t *testing.T) {
	t.Parallel()
	for name, startsFirst := range map[string]bool{"by a neighbour": true, "by a replacement": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			watched, receiver, s := newPeer(t, hang), newPeer(t, hang), newSite(t)
			dead, id := s.working(watched, receiver)
			startOther := sync.OnceValue(func() *server { return s.neighbour(receiver.config()).serve() })
			if startsFirst {
				startOther()
			}
			must(t, dead.cmd.Process.Signal(syscall.SIGSTOP)) // or it would renew the leases
			// A renewal that was on its way may still land, so the trigger lengthens that too.
			execute(t, s.connect(), `
				CREATE FUNCTION lengthen() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.lease_until = now() + interval ''1 hour''; RETURN NEW; END';
				CREATE TRIGGER lengthen BEFORE UPDATE ON scheduler.queue FOR EACH ROW WHEN (NEW.lease = OLD.lease AND NEW.lease_until > now()) EXECUTE FUNCTION lengthen();
				CREATE TRIGGER lengthen BEFORE UPDATE ON scheduler.lanes FOR EACH ROW WHEN (NEW.lease = OLD.lease AND NEW.lease_until > now()) EXECUTE FUNCTION lengthen();
				UPDATE scheduler.queue SET lease = lease;
				UPDATE scheduler.lanes SET lease = lease`)
			watched.answer(http.StatusOK)
			receiver.answer(http.StatusOK)
			for _, child := range workersOf(t, dead.cmd.Process.Pid) {
				must(t, syscall.Kill(child, syscall.SIGKILL))
			}
			dead.kill()

			got := startOther().until(id, "the takeover", func(s schedule.Schedule) bool { return s.CheckCount > 0 })
			if got.CheckCount != 1 || got.RunCount != 1 || got.Failures != 0 {
				t.Errorf("got %+v", got)
			}
			if first, again := receiver.await(t, hang), receiver.await(t, http.StatusOK); again.id != first.id {
				t.Errorf("%s was being sent, and then came %s", first.id, again.id)
			}
		})
	}
}

// The leases are renewed throughout, so only the lost presence can end the work.
func TestServerThatCannotWithdrawItsPresenceStopsItsWork(t *testing.T) {
	t.Parallel()
	watched, receiver, s := newPeer(t, hang), newPeer(t, hang), newSite(t)
	server, id := s.working(watched, receiver)
	watched.answer(http.StatusOK)
	receiver.answer(http.StatusOK)
	db := s.connect()
	execute(t, db, `
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END';
		CREATE TRIGGER refuse BEFORE DELETE ON scheduler.holders FOR EACH ROW EXECUTE FUNCTION refuse()`)
	// On a busy machine the refusal may come too late to count, so the connection is ended until it does.
	eventually(t, "the check and the delivery to begin again", func() bool {
		execute(t, db, `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN scheduler.holders ON (classid::bigint << 32 | objid::bigint) = lock_key
			WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'`)
		return len(watched.answered(http.StatusOK)) > 0 && len(receiver.answered(http.StatusOK)) > 0
	})
	if got := server.until(id, "the check", func(s schedule.Schedule) bool { return s.CheckCount > 0 }); got.Failures != 0 {
		t.Errorf("got %+v", got)
	}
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
