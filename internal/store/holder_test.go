package store

import (
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/pgtest"
)

func TestOnlyTheDeadHoldersLeasesExpire(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	dead, alive := open(t, url), open(t, url)
	for id, holder := range map[string]*Store{"first": dead, "second": dead, "kept": alive} {
		insertDue(t, holder, id)
		claim(t, holder, time.Hour)
	}

	ok(t, ExpireLeases(t.Context(), url, dead.Holder(), 30*time.Minute))
	if early := claim(t, alive, time.Hour); len(early) != 0 {
		t.Fatalf("%d claims before the time given", len(early))
	}
	ok(t, ExpireLeases(t.Context(), url, dead.Holder(), -time.Second))
	taken := claim(t, alive, time.Hour)
	if len(taken) != 2 {
		t.Fatalf("%d claims, want the dead holder's two", len(taken))
	}
	for _, c := range taken {
		if c.ID == "kept" || c.LostLeases != 1 {
			t.Errorf("claimed %s, with %d lost leases", c.ID, c.LostLeases)
		}
	}
}
