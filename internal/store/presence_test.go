package store

import (
	"context"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/pgtest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func execute(t *testing.T, s *Store, sql string, args ...any) {
	t.Helper()
	_, err := s.pool.Exec(t.Context(), sql, args...)
	ok(t, err)
}

func countHolders(t *testing.T, s *Store) (n int) {
	t.Helper()
	ok(t, s.pool.QueryRow(t.Context(), `SELECT count(*) FROM scheduler.holders`).Scan(&n))
	return n
}

// listener is a store that is present, until ended is closed.
type listener struct {
	*Store
	hints chan string
	ended chan struct{}
}

// listen is for one store of a database at a time.
func listen(t *testing.T, url string) listener {
	l := listener{Store: open(t, url), hints: make(chan string, 1), ended: make(chan struct{})}
	l.AllowTakeover()
	go func() {
		defer close(l.ended)
		_ = l.Listen(t.Context(), func(topic string) { l.hints <- topic }) // it ends only with an error
	}()
	t.Cleanup(func() { <-l.ended })
	eventually(t, "the presence", func() bool { return countHolders(t, l.Store) == 1 })
	return l
}

// terminateListener has Postgres end the listening connection, with the words that it uses when it stops.
func terminateListener(t *testing.T, s *Store) {
	execute(t, s, `SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
}

// vanish registers a presence and closes its connection unannounced, as a death does.
func vanish(t *testing.T, s *Store) Presence {
	s.AllowTakeover()
	pooled, err := s.pool.Acquire(t.Context())
	ok(t, err)
	conn := pooled.Hijack()
	p := s.registerPresence(t.Context(), conn)
	if p == nil {
		t.Fatal("no presence was registered")
	}
	ok(t, conn.Close(context.Background()))
	return *p
}

func absent(t *testing.T, s *Store) []Presence {
	t.Helper()
	found, err := s.Absent(t.Context())
	ok(t, err)
	return found
}

func takeOver(t *testing.T, s *Store, p Presence) bool {
	t.Helper()
	taken, err := s.TakeOver(t.Context(), p)
	ok(t, err)
	return taken
}

// leaseBoth has a store lease a check and a lane of one name, for an hour.
func leaseBoth(t *testing.T, s *Store, name string) {
	insertDue(t, s, name)
	lanes, err := s.ClaimLane(t.Context(), "hook", name, time.Hour)
	ok(t, err)
	if len(lanes) != 1 || len(claim(t, s, time.Hour)) != 1 {
		t.Fatal("the leases were not given")
	}
}

func countRunOut(t *testing.T, s *Store) (n int) {
	t.Helper()
	ok(t, s.pool.QueryRow(t.Context(), `SELECT count(*) FROM (
		SELECT lease_until FROM scheduler.queue UNION ALL SELECT lease_until FROM scheduler.lanes) l WHERE lease_until <= now()`).Scan(&n))
	return n
}

func TestOnlyTheDeadHoldersLeasesEnd(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	alive, dead, unregistered, watcher := listen(t, url), open(t, url), open(t, url), open(t, url)
	leaseBoth(t, alive.Store, "alive")
	leaseBoth(t, unregistered, "unregistered")
	leaseBoth(t, dead, "dead")
	gone := vanish(t, dead)

	eventually(t, "the absence", func() bool { return len(absent(t, watcher)) > 0 })
	if found := absent(t, watcher); len(found) != 1 || found[0] != gone {
		t.Fatalf("absent: %v, want %v", found, gone)
	}
	if !takeOver(t, watcher, gone) || takeOver(t, watcher, gone) {
		t.Error("want the first takeover alone to count")
	}
	if n := countRunOut(t, watcher); n != 2 {
		t.Fatalf("%d leases ended, want the dead holder's two", n)
	}
	var taken []*Claim
	eventually(t, "the check", func() bool {
		taken = claim(t, watcher, time.Hour)
		return len(taken) > 0
	})
	if taken[0].ID != "dead" || taken[0].LostLeases != 1 {
		t.Errorf("claimed %s, with %d lost leases", taken[0].ID, taken[0].LostLeases)
	}
	eventually(t, "the lane", func() bool {
		lanes, err := watcher.ClaimLane(t.Context(), "hook", "dead", time.Hour)
		ok(t, err)
		return len(lanes) == 1
	})
}

func TestAnAbsenceThatWasNoDeathEndsNoLease(t *testing.T) {
	t.Parallel()
	for name, follow := range map[string]func(t *testing.T, holder *Store){
		"the holder notices": func(t *testing.T, holder *Store) {
			eventually(t, "the withdrawal", func() bool { return len(absent(t, holder)) == 0 && countHolders(t, holder) == 0 })
		},
		"the holder has come back since": func(t *testing.T, holder *Store) { vanish(t, holder) },
		"Postgres has restarted": func(t *testing.T, holder *Store) {
			execute(t, holder, `UPDATE scheduler.holders SET postgres_started = postgres_started - interval '1 hour'`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			holder, watcher := open(t, url), open(t, url)
			leaseBoth(t, holder, "kept")
			gone := vanish(t, holder)
			eventually(t, "the absence", func() bool { return len(absent(t, watcher)) == 1 })
			follow(t, holder)
			if takeOver(t, watcher, gone) || countRunOut(t, watcher) > 0 {
				t.Error("the leases were ended")
			}
		})
	}
}

func TestPresenceOutlastsASilenceThatCutsThePool(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	l, other := listen(t, url), open(t, url)
	l.prober.link.Load().cut(errSilent)
	ok(t, other.Notify(t.Context(), []string{"news"}))
	select {
	case <-l.hints:
	case <-l.ended:
		t.Fatal("the connection was closed")
	}
	if found := absent(t, other); len(found) > 0 {
		t.Errorf("absent: %v", found)
	}
}

func TestLeasesAreKeptWhilePostgresRestarts(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	l, admin := listen(t, url), open(t, url)
	lease := l.leases.next()
	l.pool.Close() // so that it cannot withdraw
	terminateListener(t, admin)
	<-l.ended
	if l.Abandoned(lease) {
		t.Error("the lease was abandoned")
	}
}

func TestLeasesAreAbandonedIfThePresenceCannotBeWithdrawn(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	l, admin := listen(t, url), open(t, url)
	lease := l.leases.next()
	told := make(chan struct{}, 2)
	l.AfterAbandoned(lease, func() { told <- struct{}{} })
	l.pool.Close()
	l.prober.link.Load().retire() // the connection closes, with no word from Postgres
	<-l.ended

	if !l.Abandoned(lease) || l.Abandoned(l.leases.next()) {
		t.Error("want the earlier lease abandoned, and the later one not")
	}
	l.AfterAbandoned(lease, func() { told <- struct{}{} })
	eventually(t, "both calls", func() bool { return len(told) == 2 })
	eventually(t, "the absence", func() bool { return len(absent(t, admin)) == 1 })
}
