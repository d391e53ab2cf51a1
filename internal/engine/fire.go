package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/store"
)

// claimPause is the most time between claims that saving statements may cause.
const claimPause = 10 * time.Millisecond

// fire claims due schedules until ctx ends, and checks them until work ends.
func (e *Engine) fire(ctx, work context.Context) {
	landings := make(chan landing, 4*batchSize)
	committed, done := context.WithCancel(context.WithoutCancel(ctx))
	var checks, keepers sync.WaitGroup
	keepers.Go(func() {
		defer done()
		e.commit(work, landings)
	})
	keepers.Go(func() { e.watchLeases(committed) })

	trouble := trouble{log: e.Log, what: "claiming schedules"}
	for e.claims.within(0); e.claims.wait(ctx); {
		e.flights.full.Store(true)
		room := e.flights.room()
		if room == 0 {
			e.claims.within(answerWindow / 25) // checks may turn out to be waiting
			continue
		}
		e.flights.full.Store(false)

		// A claim cut short might commit unseen, and idle for a whole lease.
		query, cancel := context.WithTimeout(work, queryTimeout)
		asked := time.Now()
		claims, next, err := e.Store.ClaimDue(query, room, e.Lease)
		cancel()
		answered := time.Now()
		trouble.note(ctx, err)
		for _, c := range claims {
			check, cancel := context.WithCancel(work)
			e.flights.add(&flight{Hold: c.Hold(), cancel: cancel, sure: e.sureUntil(asked)})
			checks.Go(func() {
				defer cancel()
				landings <- e.play(check, c, asked)
			})
		}
		if len(claims) == room {
			next = 0
		} else if len(claims) > 0 {
			// A statement costs as much as dozens of rows, so under steady load slots share one.
			sleep(ctx, min(3*time.Since(asked), claimPause)-time.Since(asked))
			next -= time.Since(answered)
		}
		e.claims.within(next)
	}
	checks.Wait()
	close(landings)
	keepers.Wait()
}

// sureUntil is how long work may go on under a lease that was asked for at the
// time given. The margin lets the work stop before another server can begin it.
func (e *Engine) sureUntil(asked time.Time) time.Time { return asked.Add(e.Lease * 9 / 10) }

// watchLeases cancels checks whose lease could not be renewed in time. It never
// waits on the database, which may be the very thing that hangs.
func (e *Engine) watchLeases(ctx context.Context) {
	for sleep(ctx, e.Lease/20) {
		e.flights.renewed(e.flights.expiring(time.Now()), nil, time.Time{})
	}
}

// madeRoom lets a claimer that was full go on.
func (e *Engine) madeRoom() {
	if e.flights.full.Load() && e.flights.room() > 0 {
		e.claims.within(0)
	}
}

// play takes a claim through its turn.
func (e *Engine) play(ctx context.Context, c *store.Claim, claimed time.Time) landing {
	t, check := begin(c, e.CurrentConfig().Backoff)
	l := landing{id: c.ID, name: c.Spec.Name, retried: !c.OwedAt.IsZero()}
	if check {
		verdict, err := e.evaluate(ctx, c)
		if ctx.Err() != nil && (err != nil || verdict.Error != "") {
			return landing{Result: store.Result{Hold: c.Hold()}, handBack: true}
		}
		if err != nil {
			// Even our own fault must back off and be told, or it would pass for silence.
			e.Log.Error("could not run a check", zap.String("schedule", c.ID), zap.Error(err))
			verdict.Error = "scheduler could not run the check: " + err.Error()
		}
		l.checked = time.Since(claimed)
		t.conclude(verdict, c.Now.Add(l.checked))
	}
	e.addContext(t)
	l.Result = t.Result
	return l
}

func (e *Engine) evaluate(ctx context.Context, c *store.Claim) (v condition.Verdict, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	if problem := moved(&c.Definition); problem != "" {
		return condition.Verdict{Error: problem}, nil
	}
	s := e.settings()
	return s.evaluator.Evaluate(ctx, condition.Check{
		Condition: *c.Spec.Check(),
		Grants:    c.Grants,
		Policy:    s.policy(c.Spec.Agent),
		Directory: c.Spec.Directory,
		State:     json.RawMessage(c.State),
		Now:       c.Now,
		CreatedAt: c.CreatedAt,
		Runs:      c.GoodCount,
		Baseline:  func(ctx context.Context) (string, error) { return e.Store.Baseline(ctx, c.Key) },
		Waiting:   e.flights.noteWaiting,
	})
}
