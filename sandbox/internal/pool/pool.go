// Package pool is the server's side of the sandbox. It starts and supervises worker processes, places
// runs on them, makes their tool calls, and keeps each run's journal.
//
// Runs share a few workers. A run that is heavy, or that was running when its worker died, is replayed
// from its journal in a solo worker, and only a failure there is blamed on its script. The other runs
// of a dead worker are replayed in a shared one. A replay repeats no tool call and no console line,
// and neither replaying nor waiting for a worker counts towards a timeout.
//
// The package runs no JavaScript, and trusts a worker no further than the script that it runs.
package pool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/heap"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// Options is sandbox.Options, which explains the fields.
type Options struct {
	Workers      int
	Solo         int
	Idle         time.Duration
	JournalBytes int64
}

const (
	// maxSoloCompiles is the most solo workers that only compile at once.
	maxSoloCompiles = 4
	// maxCompiled is how many scripts are remembered as valid. The schedules of a large apply share few.
	maxCompiled = 1024
	// spareIdleDivisor divides Options.Idle for every shared worker but the last.
	spareIdleDivisor = 6
	// minSharedMemory is the least memory in which a shared worker works well.
	minSharedMemory = 40 * wire.MB
)

var errClosed = errors.New("sandbox: the pool is closed")

// Pool runs scripts in worker processes, which start when needed. It is safe for concurrent use.
type Pool struct {
	maxShared    int
	idleTimeout  time.Duration
	sharedMemory int64 // the memory limit of each shared worker
	maxJournal   int64 // of one run, in bytes
	memory       *budget.Memory
	offenders    offenders
	callers      heap.Goroutines                         // make the tool calls
	compiled     *lru.Cache[[sha256.Size]byte, struct{}] // the code that Compile has passed
	// These semaphores bound the solo workers. Compile has its own, so that it never waits for a
	// runaway script to time out.
	soloRuns     chan struct{}
	soloCompiles chan struct{}

	closed      chan struct{}
	processes   sync.WaitGroup
	lastLeaseID atomic.Int64
	deaths      atomic.Int64

	mu     sync.Mutex
	shared []*process // the shared workers that take new runs
}

// New returns a pool that has no workers yet.
func New(o Options) *Pool {
	shares := budget.Shares()
	onePerCore := min(max(runtime.GOMAXPROCS(0), 2), 8)
	thatFit := max(int(shares.SharedWorkers/minSharedMemory), 1)
	workers := positiveOr(o.Workers, min(onePerCore, thatFit))
	compiled, _ := lru.New[[sha256.Size]byte, struct{}](maxCompiled) // It fails only for a size below 1.
	return &Pool{
		maxShared:    workers,
		sharedMemory: max(shares.SharedWorkers/int64(workers), minSharedMemory),
		idleTimeout:  positiveOr(o.Idle, 30*time.Second),
		maxJournal:   min(max(positiveOr(o.JournalBytes, maxJournal), smallJournal), maxJournal),
		memory:       budget.NewMemory(positiveOr(o.JournalBytes, shares.Results), shares.SoloWorkers),
		offenders:    newOffenders(),
		compiled:     compiled,
		soloRuns:     make(chan struct{}, positiveOr(o.Solo, 16)),
		soloCompiles: make(chan struct{}, maxSoloCompiles),
		closed:       make(chan struct{}),
	}
}

// positiveOr returns value if it is above zero, and otherwise fallback.
func positiveOr[T ~int | ~int64](value, fallback T) T {
	return cmp.Or(max(value, 0), fallback)
}

// Run runs a script to its end. A [*wire.Fault] is the script's fault. If ctx ends, the error is
// context.Cause(ctx). Any other error means that the sandbox failed.
func (p *Pool) Run(ctx context.Context, s Script) (Result, error) {
	return newRun(p, s).execute(ctx)
}

// Call is sandbox.Pool.Call.
func (p *Pool) Call(ctx context.Context, s Script, tool string, args []byte) (Result, error) {
	if !slices.Contains(s.Tools, tool) {
		return Result{}, &wire.Fault{Kind: wire.Thrown, Message: wire.NotGranted(tool), MissingTool: tool}
	}
	r := newRun(p, s)
	r.onlyCall = &wire.Call{Seq: 1, Tool: tool, Args: args}
	return r.execute(ctx)
}

// Account is sandbox.Pool.Account.
func (p *Pool) Account(ctx context.Context) (_ context.Context, release func()) {
	ctx, task := p.memory.Begin(ctx)
	return ctx, task.End
}

// Compile checks code without running any of it. Its errors are those of Run.
func (p *Pool) Compile(ctx context.Context, code string) error {
	hash := sha256.Sum256([]byte(code))
	if _, known := p.compiled.Get(hash); known && !p.isClosed() {
		return context.Cause(ctx)
	}
	r := newRun(p, Script{Code: code})
	r.start.CompileOnly = true
	_, err := r.execute(ctx)
	if err == nil {
		p.compiled.Add(hash, struct{}{})
	}
	return err
}

// Close ends every worker and waits for them. Runs in progress, and later ones, fail.
func (p *Pool) Close() {
	p.mu.Lock()
	if !p.isClosed() {
		close(p.closed)
	}
	p.mu.Unlock()
	p.callers.Close()
	p.processes.Wait()
}

// Deaths counts the workers that died or hung, but not those that the pool had finished with.
func (p *Pool) Deaths() int64 { return p.deaths.Load() }

func (p *Pool) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

// leaseShared places a run on the least busy shared worker. It starts another only if all have work.
func (p *Pool) leaseShared() (*lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed() {
		return nil, errClosed
	}
	var chosen *process
	for _, w := range p.shared {
		if chosen == nil || w.pendingSteps.Load() < chosen.pendingSteps.Load() {
			chosen = w
		}
	}
	allBusy := chosen == nil || chosen.pendingSteps.Load() > 0
	if allBusy && len(p.shared) < p.maxShared {
		chosen = newProcess(p, p.sharedMemory)
		p.shared = append(p.shared, chosen)
		p.processes.Go(chosen.run)
	}
	return chosen.newLease(), nil
}

// retire stops new runs from reaching w.
func (p *Pool) retire(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeShared(w)
}

// retireIfIdle retires w if it has had no runs for long enough, and reports whether it did.
func (p *Pool) retireIfIdle(w *process) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The last worker is kept for longer, so that an occasional run need not wait for one to start.
	timeout := p.idleTimeout
	if len(p.shared) > 1 {
		timeout /= spareIdleDivisor
	}
	if w.idleFor() < timeout {
		return false
	}
	p.removeShared(w)
	return true
}

// removeShared takes w off the list of shared workers, if it is there. The caller holds p.mu.
func (p *Pool) removeShared(w *process) {
	p.shared = slices.DeleteFunc(p.shared, func(other *process) bool { return other == w })
}
