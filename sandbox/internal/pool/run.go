package pool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

const (
	// maxCrashes is how many workers in a row may die under one step, with no script to blame, before the run fails.
	maxCrashes = 5
	// soloAfterCrashes is how many such crashes a run sits through before the next one moves it to a
	// solo worker. The run may be their cause after all: a shared worker can die of reading a huge
	// input, and no script is running then.
	soloAfterCrashes = maxCrashes - 2
	// sharedInputDivisor divides a shared worker's memory to give the most input that one run may bring to it.
	sharedInputDivisor = 12
	// smallOutcome is the size up to which a step's outcome takes nothing of the budget.
	smallOutcome = 4 * wire.KB
	// outcomeCopies counts an outcome as it arrives, and as its reader decodes it.
	outcomeCopies = 2
)

// run is the server's side of one script. Only the goroutine that called Pool.Run touches it.
type run struct {
	pool          *Pool
	start         wire.Start
	timeout       time.Duration
	countdown     countdown // what is left of timeout
	journal       Journal
	journalBytes  int64
	logs          []string
	calls         toolCalls
	onlyCall      *wire.Call    // if set, the run has no code, and ends with the answer to this call
	queued        func(bool)    // Script.Queued
	accountedWait time.Duration // how much of budget.Waited the countdown has left out
	outcomeBytes  int64         // taken for an outcome that had to be dropped, and is to come again

	lease       *lease    // nil while no worker has the script's runtime
	sentAt      time.Time // when the last step went to the worker
	solo        bool      // the run needs a worker of its own
	soloMemory  int64     // the memory limit of its last solo worker, or more if it outgrew that
	stepBeganAt time.Time // when its solo worker began the last step
	soloLive    bool      // its solo worker has finished replaying
	heavy       bool      // it has proved heavy in a solo worker
	crashes     int       // workers that died under the current step with no script to blame
}

func newRun(p *Pool, s Script) *run {
	limits := s.Limits.withDefaults()
	r := &run{
		pool: p,
		start: wire.Start{
			Code:        s.Code,
			Globals:     s.Globals,
			Tools:       s.Tools,
			Natives:     s.Natives,
			OutputLimit: limits.Output,
			MemoryLimit: limits.Memory,
			Seed:        rand.Int64(), //nolint:gosec // For Math.random, which promises no secrecy.

			FirstEdition: s.FirstEdition,
		},
		timeout:   limits.Timeout,
		countdown: countdown{left: limits.Timeout},
		journal:   Journal{Steps: []wire.Step{{}}}, // The first step is the script's start.
		calls:     toolCalls{call: s.Call, goroutines: &p.callers},
		queued:    s.Queued,
	}
	if s.Replay != nil {
		r.calls.sequencer = newCallSequencer(s.Replay)
		r.start.Seed = s.Replay.Seed
		r.start.FixedClock = true
		r.start.StartMillis = s.Replay.Now.UnixMilli()
		r.journal.Steps[0].Clock = s.Replay.Clock
	}
	r.journal.Seed = r.start.Seed
	return r
}

// execute runs the script to its end, and gives back all that the run held.
func (r *run) execute(ctx context.Context) (Result, error) {
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case len(r.start.Code) > maxSource:
		return Result{}, wire.Faultf(wire.Syntax, "the code is %d bytes, past the limit of %s; shorten it",
			len(r.start.Code), wire.FormatSize(maxSource))
	case len(r.start.Tools) > 0 && r.calls.call == nil:
		return Result{}, errors.New("sandbox: the script has Tools but no Call")
	}
	ctx, task := r.pool.memory.Begin(ctx)
	defer task.End()
	r.solo = !r.start.CompileOnly && r.pool.offenders.has(r.start.Code)
	value, err := r.loop(ctx)

	r.countdown.pause()
	if r.lease != nil {
		r.collectLogs()
		r.lease.abandon()
	}
	r.calls.cancelAndWait()

	result := Result{Logs: r.logs, Journal: r.journal, CallErrors: r.calls.errs}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	result.Value = value
	return result, err
}

// loop alternates between waiting for a worker to finish a step and waiting for a tool's answer,
// which begins the next step. It returns the script's value.
func (r *run) loop(ctx context.Context) ([]byte, error) {
	if r.onlyCall != nil {
		r.lastStep().Done = true
		if err := r.calls.start(ctx, []wire.Call{*r.onlyCall}, r.start.Tools, false); err != nil {
			return nil, err
		}
	}
	for {
		awaitingTool := r.lastStep().Done
		if !awaitingTool && r.lease == nil {
			if err := r.attach(ctx); err != nil {
				return nil, err
			}
		}

		// Those of these channels that stay nil are left out of the select.
		var (
			events  <-chan event
			answers <-chan answer
			expired <-chan time.Time
		)
		if r.lease != nil {
			events = r.lease.events
		}
		if awaitingTool {
			if !r.calls.expectAnswer() {
				return nil, r.timeoutFault()
			}
			answers = r.calls.answers
		}
		// A step in a shared worker may be queued behind others, so commitStep charges it afterwards.
		if awaitingTool || r.soloLive {
			expired = r.resumeCountdown(ctx)
			if expired == nil {
				return nil, r.timeoutFault()
			}
		} else {
			r.countdown.pause()
		}

		var err error
		select {
		case e := <-events:
			err = r.handleEvent(ctx, e)
			if e.outcome != nil && r.lastStep().Done && e.outcome.Status == wire.Returned {
				return e.outcome.Value, err
			}
		case a := <-answers:
			err = r.beginStep(a)
			if r.onlyCall != nil {
				return nil, err
			}
		case <-expired:
			r.countdown.pause() // The next round ends the run, unless it has time to get back.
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

// resumeCountdown is countdown.resume, but does not count the time for which the run's calls waited for the budget.
func (r *run) resumeCountdown(ctx context.Context) <-chan time.Time {
	expired := r.countdown.resume()
	if expired != nil {
		return expired
	}
	waited := budget.Waited(ctx)
	if waited == r.accountedWait {
		return nil
	}
	r.countdown.refund(waited - r.accountedWait)
	r.accountedWait = waited
	return r.countdown.resume()
}

// queue runs wait, in which the run itself waits for the budget, with the countdown paused.
func (r *run) queue(ctx context.Context, wait func() error) error {
	r.countdown.pause()
	if r.queued != nil {
		r.queued(true)
		defer r.queued(false)
	}
	before := budget.Waited(ctx)
	err := wait()
	r.accountedWait += budget.Waited(ctx) - before
	return err
}

func (r *run) lastStep() *wire.Step { return &r.journal.Steps[len(r.journal.Steps)-1] }

func (r *run) timeoutFault() error {
	return wire.Faultf(wire.Timeout, "the script timed out: it ran past its time limit of %s", r.timeout)
}

func (r *run) collectLogs() { r.logs = append(r.logs, r.lease.takeLogs()...) }

// attach finds a worker and sends it the whole journal. A run that has lost its worker attaches only
// when it has a new step to run. That spreads out the replays after a crash, and saves replaying the
// runs that time out first.
func (r *run) attach(ctx context.Context) (err error) {
	r.countdown.pause()
	r.solo = r.solo || r.isTooLargeToShare()
	if r.solo {
		r.soloMemory = soloMemory(max(r.soloMemory, r.inputBytes()*inputCopies), r.start.MemoryLimit)
		err = r.queue(ctx, func() (err error) {
			r.lease, err = r.pool.leaseSolo(ctx, &r.start, r.soloMemory)
			return err
		})
	} else {
		r.lease, err = r.pool.leaseShared()
	}
	if err != nil {
		return err
	}
	r.sentAt = time.Now()
	r.lease.send(&r.start, r.journal.Steps)
	return nil
}

// inputBytes is the size of the script's globals and of its tools' results so far.
func (r *run) inputBytes() int64 {
	size := r.journalBytes
	for _, global := range r.start.Globals {
		size += int64(len(global.JSON))
	}
	return size
}

// isTooLargeToShare reports whether merely reading the run's input could use up a shared worker's memory.
func (r *run) isTooLargeToShare() bool {
	return r.inputBytes() > r.pool.sharedMemory/sharedInputDivisor
}

// leaveWorker has the run's worker drop the script's runtime.
func (r *run) leaveWorker() {
	r.lease.abandon()
	r.lease = nil
	r.soloLive = false
}

// detach gives up the lease on a worker that no longer has the script's runtime.
func (r *run) detach() {
	r.lease.release()
	r.lease = nil
	r.soloLive = false
}

// handleEvent acts on news from the worker. An error ends the run.
func (r *run) handleEvent(ctx context.Context, e event) error {
	switch {
	case e.outcome != nil:
		return r.admitOutcome(ctx, e.outcome)
	case e.crash != nil:
		return r.handleCrash(e.crash)
	case e.op == wire.OpLive:
		r.soloLive = r.solo
		r.stepBeganAt = time.Now()
	case e.op == wire.OpHeavy:
		r.markOffender()
	default: // wire.OpEvicted
		r.detach()
		r.solo = true
	}
	return nil
}

func (r *run) markOffender() {
	r.heavy = true
	r.pool.offenders.add(r.start.Code)
}

// handleCrash decides how the run goes on after its worker died. An error means that it does not.
func (r *run) handleCrash(crash *crashReport) error {
	if crash.outgrown {
		r.markOffender()
		r.soloMemory *= soloGrowth
		r.takeBackStep()
		return nil
	}
	if r.solo {
		fault := crash.scriptFault(r.start.MemoryLimit)
		if fault != nil {
			r.markOffender()
			return fault
		}
	}
	wasRunning := crash.runningLease == r.lease.id
	if wasRunning || r.crashes == soloAfterCrashes {
		r.solo = true
	}
	// A shared worker's crash is explained if any script was running. That script goes solo, so the others may retry freely.
	unexplained := crash.runningLease == 0 || r.lease.process.solo
	if unexplained && !r.lastStep().Done {
		r.crashes++
		if r.crashes == maxCrashes {
			return crash.giveUpError()
		}
	}
	r.detach()
	return nil
}

// takeBackStep leaves the worker, and gives back the time of a step that is not done, which is to run again.
func (r *run) takeBackStep() {
	r.countdown.pause()
	if r.soloLive && !r.lastStep().Done {
		r.countdown.refund(time.Since(r.stepBeganAt))
	}
	r.leaveWorker()
}

// admitOutcome commits a step once there is memory for its value and its calls' arguments. To wait with
// those in hand would bound nothing, so the step is dropped and runs again after the wait.
func (r *run) admitOutcome(ctx context.Context, outcome *wire.Outcome) error {
	size := int64(len(outcome.Value) + len(outcome.Clock)*readingSize)
	for _, call := range outcome.Calls {
		size += int64(len(call.Args))
	}
	lacking := size*outcomeCopies - r.outcomeBytes
	if size <= smallOutcome || r.lastStep().Done || budget.TryTake(ctx, lacking) {
		r.outcomeBytes = 0
		return r.commitStep(ctx, outcome)
	}
	*outcome = wire.Outcome{} // The caller still points to it.
	r.takeBackStep()
	r.outcomeBytes += lacking
	return r.queue(ctx, func() error { return budget.Take(ctx, lacking) })
}

// commitStep records a step's outcome in the journal and starts its tool calls. An error ends the run.
func (r *run) commitStep(ctx context.Context, outcome *wire.Outcome) error {
	step := r.lastStep()
	if step.Done || len(outcome.Value) > r.start.OutputLimit {
		return fmt.Errorf("sandbox: read a step: %w", wire.ErrMalformed)
	}
	step.Done = true
	step.Calls = len(outcome.Calls)
	if !r.start.FixedClock {
		step.Clock = outcome.Clock
	}
	r.collectLogs()
	r.crashes = 0
	if !r.soloLive {
		// Charge the step and up to a millisecond for the round trip, but not its time in the worker's queue.
		r.countdown.charge(min(time.Since(r.sentAt), outcome.Duration+time.Millisecond))
	}
	if outcome.Status != wire.Waiting {
		r.detach()
	}

	ended := outcome.Status != wire.Waiting && outcome.Status != wire.Unloaded
	provedLight := ended && r.solo && !r.heavy && !r.start.CompileOnly
	if provedLight {
		r.pool.offenders.remove(r.start.Code)
	}
	if err := r.calls.start(ctx, outcome.Calls, r.start.Tools, ended); err != nil {
		return err
	}
	switch outcome.Status {
	case wire.Waiting, wire.Unloaded:
		return r.countJournal(int64(len(outcome.Clock)) * readingSize)
	case wire.Returned:
		return nil
	case wire.Failed:
		outcome.Fault.Cause = r.calls.errs[outcome.CauseSeq]
		return &outcome.Fault
	default: // wire.InternalError
		return fmt.Errorf("sandbox: %s", outcome.Fault.Message)
	}
}

// beginStep adds a tool's answer to the journal as the next step, and sends it if the run has a worker.
func (r *run) beginStep(a answer) error {
	step := r.calls.accept(a)
	if err := r.countJournal(int64(stepOverhead + len(step.JSON) + len(step.Body))); err != nil {
		return err
	}
	r.journal.Steps = append(r.journal.Steps, step)
	if r.lease != nil && !r.solo && r.isTooLargeToShare() {
		r.leaveWorker()
	}
	if r.lease != nil {
		r.sentAt = time.Now()
		r.stepBeganAt = r.sentAt
		r.lease.send(nil, r.journal.Steps[len(r.journal.Steps)-1:])
	}
	return nil
}

// countJournal counts extra more bytes of journal towards the script's memory limit.
func (r *run) countJournal(extra int64) error {
	limit := min(r.start.MemoryLimit, r.pool.maxJournal)
	if r.journalBytes+extra > limit {
		return wire.Faultf(wire.Memory, "the script's tool results went past its memory limit of %s", wire.FormatSize(limit))
	}
	r.journalBytes += extra
	return nil
}
