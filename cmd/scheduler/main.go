// Command scheduler runs the server and the commands that talk to it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/scheduler/scheduler/internal/cli"
	"github.com/scheduler/scheduler/internal/procgroup"
	"github.com/scheduler/scheduler/internal/server"
	"github.com/scheduler/scheduler/sandbox"
)

func main() {
	// The binary also runs as its own child processes. In those, these calls do not return.
	sandbox.Main()
	procgroup.Main()
	server.TakeoverMain()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args[1:]))
}
