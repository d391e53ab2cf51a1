package store

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/scheduler/scheduler/internal/pgtest"
)

// onKeptPlans has prepare make its plans while the tables are small. It then fills them, and runs test on the same connection.
func onKeptPlans(t *testing.T, n int, fill string, prepare, test func(*aged)) {
	if testing.Short() {
		t.Skip("fills several databases")
	}
	for name, steps := range ageings {
		last := len(steps) - 1
		if steps[last] != "many" {
			continue // new statistics bring new plans
		}
		t.Run(name, func(t *testing.T) {
			plain := newUnanalysed(t)
			age(t, plain, steps[:last], n, fill)
			a := openAged(t, plain, "generic")
			prepare(a)

			age(t, plain, steps[last:], n, fill)
			test(a)
		})
	}
}

func TestPlansThatWereKeptFromSmallTablesServeFullOnes(t *testing.T) {
	t.Parallel()
	prepare := func(a *aged) {
		claim(a.t, a.Store, time.Minute)
		_, _, err := a.Finish(a.t.Context(), nil)
		ok(a.t, err)
	}
	onKeptPlans(t, stored, fillSchedules, prepare, func(a *aged) { holdFiring(a) })
}

func TestPlansThatWereKeptFromFewWakesServeABacklog(t *testing.T) {
	t.Parallel()
	prepare := func(a *aged) {
		ctx := a.t.Context()
		_, targetsErr := a.TargetsWithWork(ctx)
		_, _, claimErr := a.ClaimLanes(ctx, "none", "", 1, time.Hour)
		ok(a.t, errors.Join(targetsErr, claimErr, a.sendTakes(ctx, nil), a.sendReadMarks(ctx, nil), a.sendReleases(ctx, nil)))
	}
	onKeptPlans(t, 4000, fillWakes, prepare, func(a *aged) { holdsAttemptCosts(a, holdsClaimCosts(a)) })
}

// openWithOneConnection returns a store whose statements all go to the same session, until that ends.
func openWithOneConnection(t *testing.T) *Store {
	url := pgtest.URL(t)
	s := open(t, url)
	config := s.pool.Config()
	config.MaxConns = 1
	one, err := pgxpool.NewWithConfig(t.Context(), config)
	ok(t, err)
	t.Cleanup(one.Close)
	return &Store{queries: queries{db: planned{one}}, pool: one, prober: s.prober}
}

func TestClaimIsPlannedOnceOnADirectConnection(t *testing.T) {
	t.Parallel()
	s := openWithOneConnection(t)
	for range 3 {
		claim(t, s, time.Minute)
	}
	var kept, planned int
	const plans = `SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE statement = $1`
	ok(t, s.db.QueryRow(t.Context(), plans, claimSQL).Scan(&kept, &planned))
	if kept != 3 || planned != 0 {
		t.Errorf("%d claims used the kept plan and %d had their own, want 3 and 0", kept, planned)
	}
}

func TestClaimsGoOnAfterTheirStatementHasBecomeUnusable(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"it is gone":           `DEALLOCATE ALL`,
		"a column has changed": `ALTER TABLE scheduler.queue ALTER strikes TYPE bigint`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openWithOneConnection(t)
			claim(t, s, time.Minute)
			insertDue(t, s, "a")
			_, err := s.pool.Exec(t.Context(), sql)
			ok(t, err)

			if _, _, err := s.ClaimDue(t.Context(), Room{Total: 1}, time.Minute, time.Second); !isPreparedUnusable(err) {
				t.Fatalf("the first claim gave %v, want the statement's failure", err)
			}
			if claims := claim(t, s, time.Minute); len(claims) != 1 {
				t.Errorf("the second took %d schedules, want 1", len(claims))
			}
		})
	}
}
