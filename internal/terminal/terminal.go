package terminal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/scheduler/scheduler/internal/procgroup"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = 2 * time.Second
	// lull is how long a line must stay unfinished to be matched as it is, as a prompt.
	lull = 500 * time.Millisecond
	// drain bounds the wait for the last output, which a process that escaped may hold open.
	drain = 2 * time.Second
)

// Status is where a terminal stands.
type Status string

// The statuses of a terminal. One that a signal from elsewhere ended has Exited.
const (
	Running Status = "running"
	Killing Status = "killing"
	Killed  Status = "killed"
	Exited  Status = "exited"
)

// Why a terminal is killed.
type cause int

const (
	byNobody cause = iota
	byOwner
	byTimeout
	byShutdown
)

// Info is a terminal at one moment.
type Info struct {
	ID          string        `json:"id"`
	Title       string        `json:"title"`
	Description string        `json:"description"`
	Command     string        `json:"command"`
	Workdir     string        `json:"workdir"`
	PID         int           `json:"pid"`
	Status      Status        `json:"status"`
	StartedAt   schedule.Time `json:"startedAt"`
	ExitCode    *int          `json:"exitCode,omitempty"`
	Signal      string        `json:"signal,omitempty"`
	TimedOut    bool          `json:"timedOut"`
	LineCount   int           `json:"lineCount"`
	LastLine    string        `json:"lastLine,omitempty"`
	// WakeError says why a wake has not been handed to the server.
	WakeError string `json:"wakeError,omitempty"`
}

// Terminal is a program on a PTY, and all that it starts there.
type Terminal struct {
	Plan  Plan
	owner Owner
	pty   *os.File
	// slave is held open, or reading would end when a program closes it, though it may open /dev/tty again.
	slave *os.File
	wakes chan wake // at most one for a match and one for the end; closed after that

	typing sync.Mutex
	stop   chan struct{} // closed when it is to be killed
	ended  chan struct{}

	mu      sync.Mutex
	info    Info
	cause   cause
	output  output
	matched bool
}

func start(id string, owner Owner, plan Plan, environment []string) (*Terminal, *exec.Cmd, error) {
	cmd := &exec.Cmd{
		Path: plan.program, Args: append([]string{plan.Command}, plan.Args...), Dir: plan.Directory,
		Env: append(environment[:len(environment):len(environment)], "PWD="+plan.Directory, "TERM=xterm-256color", "PAGER=cat", "GIT_PAGER=cat"),
	}
	master, slave, err := openFor(cmd)
	if errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.ENOENT) {
		err = fmt.Errorf(`%w; a script needs a first line like "#!/bin/sh" that names a program here, and Unix line ends`, err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("start %.200q: %w", plan.Command, err)
	}
	return &Terminal{
		Plan: plan, owner: owner, pty: master, slave: slave, wakes: make(chan wake, 2), stop: make(chan struct{}), ended: make(chan struct{}),
		info: Info{
			ID: id, Title: cmp.Or(plan.Title, plan.Description), Description: plan.Description, Command: shown(plan.Line()), Workdir: plan.Directory,
			PID: cmd.Process.Pid, Status: Running, StartedAt: schedule.Time{Time: time.Now()},
		},
	}, cmd, nil
}

// openFor starts cmd as the leader of a new session on a new PTY. It returns a copy of the
// master that does not block, since the library's own ignores deadlines.
func openFor(cmd *exec.Cmd) (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = cmp.Or(pty.Setsize(blocking, &pty.Winsize{Rows: 50, Cols: 200}), unix.SetNonblock(fd, true))
		master = os.NewFile(uintptr(fd), blocking.Name())
	}
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		err = cmd.Start()
	}
	if err != nil {
		_, _ = master.Close(), slave.Close()
		return nil, nil, err
	}
	return master, slave, nil
}

// run returns when the program and all that it left behind have gone.
func (t *Terminal) run(cmd *exec.Cmd) {
	exited, read := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the status is read from ProcessState
	}()
	go func() {
		defer close(read)
		t.collect()
	}()
	if timeout := t.Plan.timeout(); timeout > 0 {
		defer time.AfterFunc(timeout, func() { t.kill(byTimeout) }).Stop()
	}
	var why cause
	select {
	case <-exited:
	case <-t.stop:
		why = t.cause // it is set once, before stop is closed
	}
	procgroup.EndSession(cmd.Process.Pid, grace)
	<-exited
	_ = t.slave.Close()
	select {
	case <-read:
	case <-time.After(drain):
	}
	_ = t.pty.Close()
	<-read
	t.finish(why, cmd.ProcessState)
}

func (t *Terminal) collect() {
	var since time.Time // when the unfinished line began; under t.mu
	looking := false
	look := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if looking = false; t.awaitsMatch() && time.Since(since) >= lull && len(t.output.raw) > 0 {
			t.consider(t.output.finished()+1, frames(t.output.raw))
		}
	}
	prompt := time.AfterFunc(lull, look)
	defer prompt.Stop()
	for buffer := make([]byte, 32<<10); ; {
		n, err := t.pty.Read(buffer)
		t.mu.Lock()
		fresh := len(t.output.raw) == 0 || bytes.IndexByte(buffer[:n], '\n') >= 0
		if t.output.write(buffer[:n], t.consider); fresh {
			since = time.Now()
		}
		if fresh || !looking {
			looking = true
			prompt.Reset(lull)
		}
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func (t *Terminal) awaitsMatch() bool {
	return t.Plan.match != nil && !t.matched && t.cause != byOwner && !t.info.over()
}

// consider wakes the owner for the first line that matches. The caller holds t.mu.
func (t *Terminal) consider(number int, frames []string) {
	for i, frame := range frames {
		if t.awaitsMatch() && (frame != "" || i == len(frames)-1) && t.Plan.match.MatchString(frame) {
			t.matched = true
			t.wakes <- matchWake(t.info, t.Plan.NotifyOnMatch, Line{number, shown(frame)})
		}
	}
}

func (t *Terminal) finish(why cause, state *os.ProcessState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.output.unfinished() != "" {
		t.output.endLine(t.consider)
	} else if len(t.output.raw) > 0 {
		t.consider(t.output.finished()+1, frames(t.output.raw))
	}
	t.output.raw = nil
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		t.info.Signal = unix.SignalName(status.Signal())
	} else {
		t.info.ExitCode = new(state.ExitCode())
	}
	if t.info.Status, t.info.TimedOut = Exited, why == byTimeout; why != byNobody {
		t.info.Status = Killed
	}
	// Whoever waits for a line must hear that none will come.
	if unmatched := t.Plan.match != nil && !t.matched; why != byOwner && (t.Plan.NotifyOnExit || unmatched) {
		t.wakes <- exitWake(t.snapshot(), why, unmatched)
	}
	close(t.wakes)
	close(t.ended)
}

func (t *Terminal) kill(why cause) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.info.Status == Running {
		t.info.Status, t.cause = Killing, why
		close(t.stop)
	}
}

// Kill begins to end the terminal. That sends no wake, since its owner knows.
func (t *Terminal) Kill() { t.kill(byOwner) }

// Ended is closed once the status is Killed or Exited.
func (t *Terminal) Ended() <-chan struct{} { return t.ended }

func (i Info) over() bool { return i.Status == Killed || i.Status == Exited }

// Running says why the terminal takes no input, or gives nil.
func (t *Terminal) Running() error {
	if info := t.Info(); info.Status != Running {
		return fmt.Errorf("%s is %s, so it takes no input; pty_read shows its output", info.ID, info.Status)
	}
	return nil
}

// Info describes the terminal as it is now.
func (t *Terminal) Info() Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.snapshot()
}

func (t *Terminal) snapshot() Info {
	info := t.info
	info.LineCount, info.LastLine = t.output.summary()
	return info
}

// Read returns lines of the output, and the terminal as it was just then.
func (t *Terminal) Read(q Query) (Page, Info, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	page, err := t.output.read(q)
	return page, t.snapshot(), err
}
