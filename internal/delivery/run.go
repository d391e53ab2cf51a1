package delivery

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/target"
)

// A run is several wakes of one lane that are taken in one statement, sent one after the other, and recorded in one.
// A turn starts with a single wake, and takes more at once only while its receiver accepts them quickly.
const (
	// maxRun is the most wakes in a run, and so the most of a lane that a crash can have sent again.
	maxRun = 64
	// runGrowth is how many times longer than the last a run may be.
	runGrowth = 4
	// runTime is how long after it was asked for a run may go on to its next wake. Until then, it misses any change to its wakes.
	runTime = 50 * time.Millisecond
)

// AwaitRuns is called once queued wakes have been dropped, silenced or deleted. It
// returns when no server goes on with a run that it took before that.
func (d *Deliverer) AwaitRuns(ctx context.Context) {
	leased, err := d.Store.AnyLaneLeased(ctx)
	if leased || err != nil {
		loop.Sleep(ctx, runTime)
	}
}

// fitsRun reports whether a wake needs no statement of its own, before it is sent or after it has been accepted.
func (d *Deliverer) fitsRun(w store.TakenWake) bool {
	s := d.Settings.Load()
	if !target.IsOneWay(s.Config.Targets[w.Target], s.Targets[w.Target]) {
		return false
	}
	return !w.Behind && w.Size <= store.SmallWake && w.Damage == "" && !mayCarryCopies(w.QueuedWake)
}

// run is shared by its turn and by the timer that ends it.
type run struct {
	mu       sync.Mutex
	untried  []store.TakenWake
	accepted []store.QueuedWake // not yet recorded
	closed   bool
}

// accept adds a wake to those that are to be recorded. It reports false if it is too late for that.
func (r *run) accept(w store.QueuedWake) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.accepted = append(r.accepted, w)
	}
	return !r.closed
}

// advance takes the next wake, if there is one and it may be sent.
func (r *run) advance(maySend func(store.TakenWake) bool) (next store.TakenWake, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || len(r.untried) == 0 || !maySend(r.untried[0]) {
		return next, false
	}
	next = r.untried[0]
	r.untried = r.untried[1:]
	return next, true
}

func (r *run) close() (accepted []store.QueuedWake, untried []store.TakenWake) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.accepted, r.untried
}

// sendRun sends the first of the wakes, and then the others until one is not simply accepted, the time is up or ctx has ended.
func (t *turn) sendRun(ctx, leased context.Context, wakes []store.TakenWake, until time.Time) (result, error) {
	r := &run{untried: wakes[1:]}
	end := sync.OnceValue(func() error { return t.endRun(leased, r) })
	// A wake that hangs must not keep the earlier ones from being recorded, nor the later ones from being held.
	timer := time.AfterFunc(time.Until(until), func() { _ = end() }) // the call below gets the error
	defer timer.Stop()
	maySend := func(w store.TakenWake) bool { return ctx.Err() == nil && time.Now().Before(until) && t.fitsRun(w) }

	began := time.Now()
	w := wakes[0]
	for sent := 1; ; sent++ {
		t.reach(w)
		tried := t.try(leased, w.QueuedWake)
		if !tried.simplyRead() || !r.accept(w.QueuedWake) {
			endErr := end()
			result, err := t.record(leased, t.lane, tried)
			return result, errors.Join(endErr, err)
		}
		if t.drained {
			t.doneSending()
		}
		next, found := r.advance(maySend)
		if !found {
			t.runLength = nextRunLength(sent, time.Since(began))
			return wakeAccepted, end()
		}
		w = next
	}
}

// endRun records the wakes that were accepted, and puts back those that were not tried.
func (t *turn) endRun(ctx context.Context, r *run) error {
	ctx, cancel := loop.Detached(ctx, recordTimeout)
	defer cancel()
	accepted, untried := r.close()
	var err error
	if len(accepted) > 0 {
		err = t.recordRead(ctx, accepted...)
	}
	return errors.Join(err, t.Store.PutBack(ctx, t.lane, untried))
}

// nextRunLength is how many wakes would take half of [runTime], at the speed of the last run.
func nextRunLength(sent int, took time.Duration) int {
	each := max(took/time.Duration(sent), 1)
	return max(1, min(int(runTime/2/each), sent*runGrowth, maxRun))
}
