package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/procgroup"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// takeoverFlag, followed by a [store.Holder], makes [TakeoverMain] expire that holder's leases.
	takeoverFlag = "--scheduler-expire-leases"
	// takeoverURLVariable has the database's URL, since other users can read a process's arguments.
	takeoverURLVariable = "SCHEDULER_DATABASE_URL"
)

// prepareTakeover arranges for other servers to get this one's checks and deliveries soon after its process dies,
// unless stop was called first. If that fails, then or now, they wait for the leases to run out.
//
// Only a death is proof that the work has stopped. A server that is silent may just be
// slow, and one whose connection Postgres has lost may not know of that yet.
func (s *server) prepareTakeover(databaseURL string, holder store.Holder) (stop func()) {
	program, err := os.Executable()
	if err == nil {
		cmd := exec.Command(program, takeoverFlag, fmt.Sprint(holder))
		cmd.Env = append(os.Environ(), takeoverURLVariable+"="+databaseURL)
		cmd.Stderr = os.Stderr
		stop, err = procgroup.AfterDeath(cmd)
	}
	if err != nil {
		s.log.Warn("if this server is killed, its checks and deliveries will wait for their leases to run out", zap.Error(err))
		return func() {}
	}
	return stop
}

// TakeoverMain must be called first in a program that calls [Run]. In the process that
// follows a server's death it never returns, and in any other it does nothing.
func TakeoverMain() {
	if len(os.Args) != 3 || os.Args[1] != takeoverFlag {
		return
	}
	if err := expireLeases(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "scheduler: the server has died, and its checks and deliveries must wait for their leases to run out:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func expireLeases(holder string) error {
	dead, err := strconv.ParseInt(holder, 10, 32)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), loop.DefaultTiming.Lease)
	defer cancel()
	// Within the margin the commands of checks and targets end, as they do when a lease cannot be renewed.
	return store.ExpireLeases(ctx, os.Getenv(takeoverURLVariable), store.Holder(dead), loop.DefaultTiming.Margin())
}
