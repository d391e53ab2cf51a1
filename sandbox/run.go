package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/heap"
)

const (
	// maxAccidents is how many workers in a row may die under one run with no script to blame.
	maxAccidents = 5
	// callGrace is how long a finished run waits for cancelled tool calls to return.
	callGrace = 2 * time.Second
)

// run is the server's side of one script. Only the goroutine that called Run touches it.
type run struct {
	pool    *Pool
	call    func(context.Context, Call) (Reply, error)
	timeout time.Duration
	start   start
	journal journal
	held    int64 // of the pool's journal budget
	logs    []string

	lease     *lease // nil while no worker has the runtime
	solo      bool
	live      bool // the solo worker is past replaying
	heavy     bool
	accidents int
	sentAt    time.Time
	clock     countdown

	callCtx     context.Context //nolint:containedctx // It is made at the first call and ends with the run.
	cancelCalls context.CancelFunc
	answers     chan answer
	started     int
	outstanding int
	errs        map[int]error
	turns       *turns // nil without Script.Replay
}

type answer struct {
	seq   int
	reply Reply
	err   error
}

func newRun(p *Pool, s Script) *run {
	limits := s.Limits.withDefaults()
	seed := rand.Int64() //nolint:gosec // For Math.random, which promises no secrecy.
	r := &run{
		pool: p, call: s.Call, timeout: limits.Timeout, clock: countdown{left: limits.Timeout},
		journal: journal{Seed: seed, Steps: []step{{}}},
		start: start{
			code: s.Code, globals: s.Globals, tools: s.Tools, output: limits.Output, memory: limits.Memory, seed: seed,
			natives: s.Natives,
		},
	}
	if given := s.Replay; given != nil {
		r.turns = &turns{Replay: given, held: map[int]chan struct{}{}}
		r.journal.Seed, r.journal.Steps[0].Clock = given.Seed, given.Clock
		r.start.seed, r.start.givenClock, r.start.millis = given.Seed, true, given.Now.UnixMilli()
	}
	return r
}

func (r *run) execute(ctx context.Context) (Result, error) {
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case len(r.start.code) > maxSource:
		return Result{}, failure(Syntax, "the code is %d bytes, past the limit of %s; shorten it", len(r.start.code), size(maxSource))
	case len(r.start.tools) > 0 && r.call == nil:
		return Result{}, errors.New("sandbox: the script has Tools but no Call")
	}
	r.solo = r.pool.offenders.has(r.start.code) && !r.start.compileOnly
	value, err := r.drive(ctx)

	r.clock.pause()
	if r.lease != nil {
		r.logs = append(r.logs, r.lease.takeLogs()...)
		r.leave(true)
	}
	r.pool.journals.give(r.held)
	r.endCalls()
	if ctx.Err() != nil {
		value, err = nil, context.Cause(ctx)
	}
	return Result{Value: value, Logs: r.logs, journal: r.journal, errs: r.errs}, err
}

// drive alternates between waiting for a worker to finish a step and for a tool to begin the next.
func (r *run) drive(ctx context.Context) ([]byte, error) {
	for {
		owed := !r.lastStep().Done
		if owed && r.lease == nil {
			if err := r.attach(ctx); err != nil {
				return nil, err
			}
		}
		var events <-chan event
		if r.lease != nil {
			events = r.lease.events
		}
		var answers <-chan answer
		if !owed {
			if answers = r.answers; r.turns != nil && !r.turns.release() {
				return nil, r.timedOut()
			}
		}
		var expired <-chan time.Time
		if !owed || r.live {
			if expired = r.clock.resume(); expired == nil {
				return nil, r.timedOut()
			}
		} else {
			r.clock.pause()
		}

		var err error
		select {
		case e := <-events:
			if e.outcome == nil {
				err = r.observe(e)
			} else if err = r.commit(ctx, e.outcome); e.outcome.status == returned {
				return e.outcome.value, err
			}
		case a := <-answers:
			err = r.record(a)
		case <-expired:
			err = r.timedOut()
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-r.pool.closed:
			err = errClosed
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *run) lastStep() *step { return &r.journal.Steps[len(r.journal.Steps)-1] }

func (r *run) timedOut() error {
	return failure(Timeout, "the script timed out: it ran past its time limit of %s", r.timeout)
}

// attach finds a worker and replays the journal there. A bystander comes here only when it has a
// new step to run, which spreads the replays after a crash and spares those that time out.
func (r *run) attach(ctx context.Context) (err error) {
	r.clock.pause()
	if r.solo {
		r.lease, err = r.pool.leaseSolo(ctx, &r.start)
	} else {
		r.lease, err = r.pool.leaseShared()
	}
	if err == nil {
		r.sentAt = time.Now()
		r.lease.send(&r.start, r.journal.Steps)
	}
	return err
}

func (r *run) leave(held bool) {
	r.lease.release(held)
	r.lease, r.live = nil, false
}

// observe handles news of the worker.
func (r *run) observe(e event) error {
	switch {
	case e.death != nil:
		return r.survive(e.death)
	case e.op == opLive:
		r.live = r.solo
	case e.op == opHeavy:
		r.offend()
	default: // opEvicted
		r.leave(false)
		r.solo = true
	}
	return nil
}

func (r *run) offend() {
	r.heavy = true
	r.pool.offenders.add(r.start.code)
}

func (r *run) survive(d *death) error {
	if r.solo {
		if fault := d.fault(r.start.memory); fault != nil {
			r.offend()
			return fault
		}
	}
	// A shared worker does not survive reading a huge input either, and then no script is running.
	if d.running == r.lease.id || r.accidents == maxAccidents-2 {
		r.solo = true
	}
	if !r.lastStep().Done && (d.running == 0 || r.lease.process.solo) {
		if r.accidents++; r.accidents == maxAccidents {
			return d.describe()
		}
	}
	r.leave(false)
	return nil
}

// commit makes a step's outcome final and starts its tool calls.
func (r *run) commit(ctx context.Context, o *outcome) error {
	last := r.lastStep()
	if last.Done || len(o.value) > r.start.output {
		return fmt.Errorf("sandbox: read a step: %w", errGarbled)
	}
	if last.Done, last.Calls = true, len(o.calls); r.turns == nil {
		last.Clock = o.clock
	}
	r.logs = append(r.logs, r.lease.takeLogs()...)
	r.accidents = 0
	if !r.live {
		// The step and the trip there and back, but not the queue.
		r.clock.left -= min(time.Since(r.sentAt), o.took+time.Millisecond)
	}
	if o.status != parked {
		r.leave(false)
	}
	over := o.status != parked && o.status != shed
	if over && r.solo && !r.heavy && !r.start.compileOnly {
		r.pool.offenders.remove(r.start.code)
	}
	if err := r.startCalls(ctx, o.calls, over); err != nil {
		return err
	}
	switch o.status {
	case parked, shed:
		return r.reserve(int64(len(o.clock)) * readingBytes)
	case returned:
		return nil
	case failed:
		o.err.Cause = r.errs[o.cause]
		return &o.err
	default:
		return fmt.Errorf("sandbox: %s", o.err.Message)
	}
}

func (r *run) startCalls(ctx context.Context, calls []Call, over bool) error {
	if len(calls) == 0 {
		return nil
	}
	if r.answers == nil {
		r.callCtx, r.cancelCalls = context.WithCancel(ctx)
		r.answers = make(chan answer)
	}
	if over {
		r.cancelCalls()
	}
	for _, c := range calls {
		// A worker is trusted no further than the script that it runs.
		if c.Seq != r.started+1 || r.outstanding >= maxPending || !slices.Contains(r.start.tools, c.Tool) {
			return fmt.Errorf("sandbox: read a tool call: %w", errGarbled)
		}
		r.started++
		r.outstanding++
		call := r.call
		if r.turns != nil {
			call = r.turns.hold(c, call)
		}
		go func() {
			heap.GrowStack()
			reply, err := call(r.callCtx, c)
			r.answers <- answer{c.Seq, reply, err}
		}()
	}
	return nil
}

// endCalls cancels the calls in progress and waits for them, but not for one that ignores its ctx.
func (r *run) endCalls() {
	if r.answers == nil {
		return
	}
	r.cancelCalls()
	if r.outstanding == 0 {
		return
	}
	drained := make(chan struct{})
	go func(answers <-chan answer, n int) {
		for range n {
			<-answers
		}
		close(drained)
	}(r.answers, r.outstanding)
	select {
	case <-drained:
	case <-time.After(callGrace):
	}
}

// record makes a tool's answer the next step.
func (r *run) record(a answer) error {
	r.outstanding--
	s := step{Seq: a.seq}
	if r.turns != nil {
		s.Clock, r.turns.making = r.turns.clock, false
	}
	if a.err != nil {
		if r.errs == nil {
			r.errs = map[int]error{}
		}
		r.errs[a.seq] = a.err
		s.Failed, s.Body = true, clip(a.err.Error(), maxMessage)
	} else if s.JSON = a.reply.JSON; a.reply.Body != nil {
		s.HasBody, s.Body = true, *a.reply.Body
	}
	s.Body = wellFormed(s.Body)
	if err := r.reserve(int64(stepBytes + len(s.JSON) + len(s.Body))); err != nil {
		return err
	}
	r.journal.Steps = append(r.journal.Steps, s)
	if r.lease != nil {
		r.sentAt = time.Now()
		r.lease.send(nil, r.journal.Steps[len(r.journal.Steps)-1:])
	}
	return nil
}

// reserve finds room for n more bytes of journal, which also count as the script's memory.
func (r *run) reserve(n int64) error {
	if limit := min(r.start.memory, max(r.pool.journals.limit, smallJournal), maxStep); r.held+n > limit {
		return failure(Memory, "the script's tool results went past its memory limit of %s", size(limit))
	}
	if err := r.pool.journals.take(r.held, n); err != nil {
		return err
	}
	r.held += n
	return nil
}
