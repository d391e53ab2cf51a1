package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// runsPerTurn is how many runs, or single wakes, a session gets before its lane queues again.
	runsPerTurn = 100
	// crowdedTurn is how long a session keeps its lane while others may be waiting for one.
	crowdedTurn = time.Second
	// failurePause spaces out the attempts of a session whose wakes all fail.
	failurePause = 50 * time.Millisecond
	// lockedRest is how long a lane is left alone when all its due wakes are locked.
	lockedRest = 250 * time.Millisecond
)

// turn is the serving of one lane under one lease.
type turn struct {
	*Deliverer
	lane     store.Lane
	asked    time.Time    // when the lease was asked for
	crowded  func() bool  // reports whether all the target's lanes are taken
	progress *health.Loop // is told whether attempts can be recorded
	// doneSending gives the turn's place among the target's lanes to another. It may be called again.
	doneSending func()

	last      int64 // the Seq of the last wake reached, or 0
	drained   bool  // no later one was due
	runLength int   // how many wakes to take next; 0 stands for 1
	attempted bool  // the target has been tried
}

// serve delivers the lane's wakes one after the other, for as long as its lease stands.
// It takes no further wake once ctx has ended. The one under way ends with work.
func (t *turn) serve(ctx, work context.Context) {
	t.holdLease(ctx, work, func(leased context.Context) {
		defer t.doneSending()
		err := t.deliverDue(ctx, leased)
		// A locked row is somebody's edit, and no fault of this server.
		if err != nil && !store.IsLocked(err) {
			t.progress.Report(leased, err)
			loop.Sleep(leased, loop.Poll)
		}
	})
}

// holdLease renews the lease while do runs, and then ends it. The context of do ends with work, or with the lease.
func (t *turn) holdLease(ctx, work context.Context, do func(leased context.Context)) {
	leased, cancel := context.WithCancel(work)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		defer cancel()
		t.renewLane(leased)
	})
	do(leased)
	cancel()
	renewer.Wait()
	t.release(ctx)
}

func (t *turn) deliverDue(ctx, leased context.Context) error {
	for accepted := 0; accepted < runsPerTurn && !t.drained && ctx.Err() == nil; {
		result, err := t.next(ctx, leased)
		if errors.Is(err, store.ErrNotFound) {
			return nil // no wake is due, or its schedule was removed meanwhile
		}
		if err != nil {
			return err
		}
		t.progress.Report(leased, nil)
		if t.lane.Paced && t.attempted {
			return t.endPacedTurn(leased, result)
		}
		switch result {
		case wakeAccepted:
			accepted++
		case sessionDown:
			loop.Sleep(ctx, failurePause)
		case targetDown, targetPaced:
			return nil
		case wakeWaits:
		}
		if time.Since(t.asked) > crowdedTurn && t.crowded() {
			return nil
		}
	}
	return nil
}

// next takes the lane's next wake one step further, or the next several if they make a run.
func (t *turn) next(ctx, leased context.Context) (result, error) {
	query, cancel := context.WithTimeout(leased, loop.QueryTimeout)
	defer cancel()
	asked := time.Now()
	wakes, err := t.Store.TakeWakes(query, t.lane, t.last, max(t.runLength, 1))
	if err != nil {
		return wakeWaits, err
	}
	t.runLength = 0
	first := wakes[0]
	if t.fitsRun(first) {
		return t.sendRun(ctx, leased, wakes, asked.Add(runTime))
	}
	if err := t.Store.PutBack(query, t.lane, wakes[1:]); err != nil {
		return wakeWaits, err
	}
	t.reach(first)
	if first.Behind {
		return wakeWaits, t.Store.WaitBehind(query, first.QueuedWake)
	}
	return t.sendAlone(leased, first.QueuedWake)
}

// reach notes that the turn has come as far as a wake.
func (t *turn) reach(w store.TakenWake) {
	t.last = w.Seq
	t.drained = w.Last
	t.attempted = t.attempted || !w.Behind
}

// sendAlone makes an attempt at a wake that fits no run.
func (t *turn) sendAlone(ctx context.Context, w store.QueuedWake) (result, error) {
	if w.Size <= store.SmallWake {
		return t.attempt(ctx, t.lane, w)
	}
	whole, release, err := t.readBodies(ctx, w)
	defer release()
	if err != nil {
		return wakeWaits, err
	}
	// The wait for memory may have been long.
	if len(whole) == 0 || whole[0].SessionID != w.SessionID || whole[0].Target != w.Target {
		return wakeWaits, nil
	}
	return t.attempt(ctx, t.lane, whole[0])
}

// release keeps trying while the lease may stand, so that the lane is free as soon as the database is back.
func (t *turn) release(ctx context.Context) {
	var rest time.Duration
	if t.last == 0 {
		rest = lockedRest
	}
	for end := time.Now().Add(t.Timing.Lease); time.Now().Before(end); {
		query, cancel := loop.Detached(ctx, recordTimeout)
		err := t.Store.ReleaseLane(query, t.lane, rest)
		cancel()
		if err == nil || !loop.Sleep(ctx, loop.Poll) {
			return
		}
	}
}

// renewLane returns when ctx ends or the lease can no longer be trusted.
func (t *turn) renewLane(ctx context.Context) {
	safeUntil := t.Timing.SafeUntil(t.asked)
	for {
		pause := min(t.Timing.Lease/5, time.Until(safeUntil))
		if !loop.Sleep(ctx, pause) || !time.Now().Before(safeUntil) {
			return
		}
		query, cancel := context.WithDeadline(ctx, safeUntil)
		asked := time.Now()
		stands, err := t.Store.RenewLane(query, t.lane, t.Timing.Lease)
		cancel()
		if err != nil {
			continue
		}
		if !stands {
			return
		}
		safeUntil = t.Timing.SafeUntil(asked)
	}
}
