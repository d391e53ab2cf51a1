// Package procgroup ends the programs that we start, together with their children.
//
// A [Group] holds one program's process group, and a [Guard] the Unix sessions of terminals.
// Both use a small helper process, so the programs end even if this process is killed.
// [AfterDeath] uses one to run a command in that case.
package procgroup

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

const (
	pollInterval = 20 * time.Millisecond
	// killWait bounds the wait for a process that cannot be killed, such as one stuck on a dead mount.
	killWait = 10 * time.Second
	// leaderScript waits for the end of its input, and then kills its own process group.
	leaderScript = "trap '' HUP INT TERM; read _; kill -s KILL 0"
)

// Group is a process group for one program.
//
// Its leader is a shell that reads a pipe from this process. If we die, the pipe closes and the
// leader kills the group. The leader is reaped last, so the group's id cannot have been reused
// by an unrelated process when we signal it.
type Group struct {
	leader  *exec.Cmd
	program *os.Process // nil until it has started
}

// New makes an empty group. Unless that fails, the caller must call [Group.Release].
func New() (*Group, error) {
	leader := exec.Command("/bin/sh", "-c", leaderScript)
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // the Cmd holds our end open until Wait
		return nil, err
	}
	return &Group{leader: leader}, leader.Start()
}

// Start starts the program in the group. The caller must wait for it.
func (g *Group) Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	err := cmd.Start()
	g.program = cmd.Process
	return err
}

// Kill sends SIGKILL to the program and its children, and does not wait.
func (g *Group) Kill() { signalGroups(g.groupIDs(), syscall.SIGKILL) }

// End sends SIGTERM, and SIGKILL to whatever is left after grace. It returns when all have exited.
func (g *Group) End(grace time.Duration) {
	ids := g.groupIDs()
	askToExit(ids)
	g.waitForExit(ids, grace)
	signalGroups(ids, syscall.SIGKILL)
	g.waitForExit(ids, killWait)
}

// Release ends the leader. Whatever else still runs in the group is left running.
func (g *Group) Release() {
	_ = g.leader.Process.Kill()
	_ = g.leader.Wait() // its error only says that it was killed
}

// groupIDs returns the group's id, and that of the program's own group if it has made one,
// as timeout(1) does.
func (g *Group) groupIDs() []int {
	ids := []int{g.leader.Process.Pid}
	if g.program == nil {
		return ids
	}
	id, err := syscall.Getpgid(g.program.Pid)
	leadsOwnGroup := err == nil && id == g.program.Pid
	// Signal fails once the program has been reaped, after which its id may belong to another process.
	if leadsOwnGroup && g.program.Signal(syscall.Signal(0)) == nil {
		ids = append(ids, id)
	}
	return ids
}

// waitForExit waits, for at most limit, until only the leader runs in the groups. It lists the
// processes because kill(2) also counts zombies, which a container without an init never reaps.
func (g *Group) waitForExit(ids []int, limit time.Duration) {
	isMember := func(pid int) bool {
		id, err := syscall.Getpgid(pid)
		return err == nil && slices.Contains(ids, id) && pid != g.leader.Process.Pid
	}
	deadline := time.Now().Add(limit)
	for time.Now().Before(deadline) {
		members, err := runningProcesses(isMember)
		if err == nil && len(members) == 0 {
			return
		}
		time.Sleep(pollInterval)
	}
}

// askToExit sends SIGTERM to the groups, and then SIGCONT so that stopped processes act on it.
func askToExit(ids []int) {
	signalGroups(ids, syscall.SIGTERM)
	signalGroups(ids, syscall.SIGCONT)
}

func signalGroups(ids []int, signal syscall.Signal) {
	for _, id := range ids {
		_ = syscall.Kill(-id, signal) // the group may be empty by now
	}
}
