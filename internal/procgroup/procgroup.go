// Package procgroup ends the process groups and Unix sessions of the programs that
// we start, also when this process dies.
package procgroup

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

const (
	pollEvery = 20 * time.Millisecond
	// killWait bounds the wait for a process that cannot be killed, such as one stuck on a dead mount.
	killWait = 10 * time.Second
)

// Group is a process group for one program.
//
// Its leader is a guard that kills it when our end of a pipe closes. The guard
// is reaped last, so the group's id cannot have passed to a stranger when we signal it.
type Group struct {
	guard   *exec.Cmd
	program *os.Process
}

// New makes a group. The caller must call [Group.Release].
func New() (*Group, error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0")
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	return &Group{guard: guard}, guard.Start()
}

// Start starts the program in the group. The caller must wait for it.
func (g *Group) Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	err := cmd.Start()
	g.program = cmd.Process
	return err
}

// Kill sends SIGKILL to the group and the program, and does not wait.
func (g *Group) Kill() { signalGroups(g.ids(), syscall.SIGKILL) }

// End sends SIGTERM, and SIGKILL to what is left after grace. It returns when all have gone.
func (g *Group) End(grace time.Duration) {
	ids := g.ids()
	signalGroups(ids, syscall.SIGTERM)
	signalGroups(ids, syscall.SIGCONT) // a stopped process would not act on it
	g.await(ids, grace)
	signalGroups(ids, syscall.SIGKILL)
	g.await(ids, killWait)
}

// Release ends the guard, and leaves alone whatever still runs.
func (g *Group) Release() {
	_ = g.guard.Process.Kill()
	_ = g.guard.Wait() // it was killed
}

// ids adds the program's own group if it has made one, as timeout(1) does.
func (g *Group) ids() []int {
	ids := []int{g.guard.Process.Pid}
	if g.program != nil {
		// The signal fails if it was reaped, after which its id may be a stranger's.
		if id, err := syscall.Getpgid(g.program.Pid); err == nil && id == g.program.Pid && g.program.Signal(syscall.Signal(0)) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func signalGroups(ids []int, signal syscall.Signal) {
	for _, id := range ids {
		_ = syscall.Kill(-id, signal) // it may be empty by now
	}
}

// await lists the processes, since kill(2) counts zombies, which a container without an init keeps for ever.
func (g *Group) await(ids []int, limit time.Duration) {
	isWorker := func(pid int) bool {
		group, err := syscall.Getpgid(pid)
		return err == nil && slices.Contains(ids, group) && pid != g.guard.Process.Pid
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if pids, err := living(isWorker); err == nil && len(pids) == 0 {
			return
		}
	}
}
