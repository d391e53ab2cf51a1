package pool

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

const (
	heartbeatPeriod = time.Second
	// maxMissedHeartbeats is for how many periods in a row a worker that has work may show no sign of life.
	maxMissedHeartbeats = 5 * wire.TimeScale
	// soloNice is the nice value of a solo worker that runs a script.
	soloNice = 15
	// maxWorkerFrame is more than the largest outcome: a result, the arguments of its calls, and its clock reads.
	maxWorkerFrame = maxOutput + wire.MaxPendingBytes + 16*wire.MB
)

var workersEnabled atomic.Bool

// EnableWorkers declares that this program becomes a worker when it is started with [wire.WorkerFlag].
// Until then no pool starts a process, since the copy would run the program's own main.
func EnableWorkers() { workersEnabled.Store(true) }

// process is the server's handle on one worker. Frames may be queued before the worker has started.
type process struct {
	pool        *Pool
	memoryLimit int64
	solo        bool
	lowPriority bool
	// mayBeOutgrown says that memoryLimit is below that of the solo worker's script, so running out is no fault.
	mayBeOutgrown bool

	pid          atomic.Int64  // zero until the worker has started
	pendingSteps atomic.Int64  // steps sent and not yet answered, over all leases
	framesQueued chan struct{} // tells the writer that out has frames
	soloDone     chan struct{} // closed when a solo worker's lease ends

	mu       sync.Mutex
	out      wire.Encoder
	leases   map[int64]*lease
	lastUsed time.Time // when a lease last ended
}

// newProcess returns the handle of a shared worker, which its run method starts.
func newProcess(p *Pool, memoryLimit int64) *process {
	return &process{
		pool:         p,
		memoryLimit:  memoryLimit,
		framesQueued: make(chan struct{}, 1),
		soloDone:     make(chan struct{}),
		leases:       map[int64]*lease{},
	}
}

func (w *process) wakeWriter() {
	select {
	case w.framesQueued <- struct{}{}:
	default:
	}
}

// idleFor returns how long the worker has had no lease.
func (w *process) idleFor() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.leases) > 0 {
		return 0
	}
	return time.Since(w.lastUsed)
}

// run starts the worker and returns when it has ended, after telling every run that still had a lease on it.
func (w *process) run() {
	crash := &crashReport{}
	crash.err = w.startAndWait(crash)
	w.pool.retire(w)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.leases {
		l.events <- event{crash: crash}
	}
}

// startAndWait starts the worker, serves its pipes until it ends, and fills in crash. It returns why
// the worker ended or could not start, and never nil.
func (w *process) startAndWait(crash *crashReport) error {
	if !workersEnabled.Load() {
		return errors.New("call sandbox.Main first in main and in TestMain")
	}
	pageFile, err := newStatusPageFile()
	if err != nil {
		return fmt.Errorf("create the status page: %w", err)
	}
	defer func() { _ = pageFile.Close() }()
	page, err := wire.MapStatusPage(pageFile)
	if err != nil {
		return err
	}
	defer page.Unmap()

	cmd, err := w.command(pageFile)
	if err != nil {
		return err
	}
	cmd.Stderr = &crash.stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	if err := startWorker(cmd); err != nil {
		return err
	}
	w.pid.Store(int64(cmd.Process.Pid))

	outputEnded := make(chan struct{})
	var goroutines sync.WaitGroup
	goroutines.Go(func() { w.writeFrames(stdin, outputEnded) })
	var planned bool
	goroutines.Go(func() {
		planned = w.supervise(page, outputEnded)
		_ = cmd.Process.Kill() // It may be dead already.
	})
	crash.wasReady = w.readFrames(stdout)
	w.pool.retire(w)
	close(outputEnded)
	goroutines.Wait()

	err = cmd.Wait()
	crash.runningLease = page.RunningLease.Load()
	crash.exitReason = wire.ExitReason(page.ExitReason.Load())
	crash.outgrown = w.mayBeOutgrown && crash.outOfMemory()
	if !planned && !crash.outgrown {
		w.pool.deaths.Add(1)
	}
	if err == nil {
		return errors.New("exit status 0")
	}
	return err
}

// command returns the command that starts this program again, as a worker.
func (w *process) command(pageFile *os.File) (*exec.Cmd, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	config := wire.WorkerConfig{ServerPID: os.Getpid(), MemoryLimit: w.memoryLimit, SharedMemory: w.pool.sharedMemory, Solo: w.solo}
	return &exec.Cmd{
		Path: path,
		Args: append([]string{os.Args[0]}, config.Args()...),
		// The worker inherits no environment. Without MALLOC_ARENA_MAX, each thread of a binary that is
		// linked with glibc would reserve 64 MB of the capped address space.
		Env:        []string{"GOMAXPROCS=1", "MALLOC_ARENA_MAX=1"},
		Dir:        "/",
		ExtraFiles: []*os.File{pageFile}, // The first becomes wire.StatusPageFD.
		// In a process group of its own, the worker does not get the terminal's signals.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}, nil
}

// writeFrames sends the queued frames until stop is closed. All that were queued during one write go out in the next.
func (w *process) writeFrames(stdin io.Writer, stop <-chan struct{}) {
	var batch wire.Encoder
	for {
		select {
		case <-w.framesQueued:
		case <-stop:
			return
		}
		w.mu.Lock()
		batch, w.out = w.out, batch // Two buffers take turns.
		w.mu.Unlock()
		if len(batch.Buf) == 0 {
			continue
		}
		if err := batch.Flush(stdin); err != nil {
			return // The worker has died, which readFrames will notice.
		}
	}
}

// readFrames dispatches the worker's frames until it dies or breaks the protocol.
// It reports whether the worker ever became ready.
func (w *process) readFrames(stdout io.Reader) (wasReady bool) {
	in := bufio.NewReaderSize(stdout, 64*wire.KB)
	for {
		frame, err := wire.ReadFrame(in, maxWorkerFrame)
		if err != nil {
			return wasReady
		}
		if frame.Op == wire.OpReady {
			wasReady = true
			w.applyPriority()
			continue
		}
		if !w.dispatch(&frame) {
			return wasReady
		}
	}
}

func (w *process) applyPriority() {
	if w.lowPriority {
		// This names the process group, because on Linux a process id would name only one thread.
		// A failure costs nothing but fairness.
		_ = syscall.Setpriority(syscall.PRIO_PGRP, int(w.pid.Load()), soloNice)
	}
}

// supervise returns when the worker should be killed. It reports whether that was planned, because the
// pool has finished with the worker, or whether the worker has died or frozen.
//
// The worker's own watchdog deals with scripts that hang. This catches a process that does not run at
// all. It counts missed heartbeats and not time, so that a pause of the whole machine kills no worker.
func (w *process) supervise(page *wire.StatusPage, outputEnded <-chan struct{}) (planned bool) {
	heartbeatCheck := time.NewTicker(heartbeatPeriod)
	defer heartbeatCheck.Stop()
	shortestIdle := w.pool.idleTimeout / spareIdleDivisor
	idleCheck := time.NewTicker(max(shortestIdle/2, time.Millisecond))
	defer idleCheck.Stop()

	var lastHeartbeat int64
	missed := 0
	for missed < maxMissedHeartbeats {
		select {
		case <-heartbeatCheck.C:
			heartbeat := page.Heartbeat.Load()
			stuck := heartbeat == lastHeartbeat && w.pendingSteps.Load() != 0
			if stuck {
				missed++
			} else {
				missed = 0
			}
			lastHeartbeat = heartbeat
		case <-idleCheck.C:
			if w.pool.retireIfIdle(w) {
				return true
			}
		case <-w.soloDone:
			return true
		case <-w.pool.closed:
			return true
		case <-outputEnded:
			return false
		}
	}
	return false
}
