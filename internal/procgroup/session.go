package procgroup

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// EndSession sends SIGTERM to every process group of a Unix session, and SIGKILL to what is left
// after grace. It returns when all have gone. One group would not do: on a terminal, a shell
// gives each job its own.
func EndSession(id int, grace time.Duration) {
	groups := func() (ids []int) {
		pids, err := living(func(pid int) bool {
			session, err := unix.Getsid(pid)
			return err == nil && session == id
		})
		for _, pid := range pids {
			if group, err := syscall.Getpgid(pid); err == nil && !slices.Contains(ids, group) {
				ids = append(ids, group)
			}
		}
		if err != nil {
			return []int{id}
		}
		return ids
	}
	left := groups()
	signalGroups(left, syscall.SIGTERM)
	signalGroups(left, syscall.SIGCONT)
	for began := time.Now(); len(left) > 0 && time.Since(began) < grace+killWait; left = groups() {
		if time.Since(began) >= grace {
			signalGroups(left, syscall.SIGKILL)
		}
		time.Sleep(pollEvery)
	}
}

const guardFlag = "--scheduler-session-guard"

// Guard ends Unix sessions if this process dies without doing so. It is this program run again,
// waiting for our end of a pipe to close. The zero value is ready for [Guard.Start].
type Guard struct {
	mu      sync.Mutex
	process *exec.Cmd
	pipe    io.WriteCloser
}

// Main must come first in a program that uses a [Guard]. In the guard's process it never returns.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != guardFlag {
		return
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	grace, _ := time.ParseDuration(os.Args[2])
	sessions := map[int]bool{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if id, _ := strconv.Atoi(lines.Text()); id > 0 {
			sessions[id] = true
		} else {
			delete(sessions, -id)
		}
	}
	var ending sync.WaitGroup
	for id := range sessions {
		ending.Go(func() { EndSession(id, grace) })
	}
	ending.Wait()
	os.Exit(0)
}

// Start starts the guard's process, unless it has done so already.
func (g *Guard) Start(grace time.Duration) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.process != nil {
		return nil
	}
	path, err := self()
	if err != nil {
		return err
	}
	// In a session of its own, it is out of reach of a host that kills our whole group.
	cmd := &exec.Cmd{
		Path: path, Args: []string{os.Args[0], guardFlag, grace.String()}, Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if g.pipe, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		g.process = cmd
	}
	return err
}

// Add has the guard look after a session.
func (g *Guard) Add(session int) { g.tell(session) }

// Remove says that a session has ended, after which its id may be a stranger's.
func (g *Guard) Remove(session int) { g.tell(-session) }

func (g *Guard) tell(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, _ = fmt.Fprintln(g.pipe, n) // if someone has killed the guard, an orderly end still cleans up
}

// Close ends the sessions that are left, and the guard.
func (g *Guard) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.process != nil {
		_ = g.pipe.Close()
		_ = g.process.Wait()
	}
}
