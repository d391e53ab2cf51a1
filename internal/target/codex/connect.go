package codex

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/net/websocket"

	"github.com/scheduler/scheduler/internal/procgroup"
	"github.com/scheduler/scheduler/internal/target/driver"
)

// exitGrace is how long a private app-server gets to close its files.
const exitGrace = 3 * time.Second

// connect reaches the daemon, or else starts an app-server.
func (h *host) connect(ctx context.Context) (*appServer, error) {
	server, err := h.dialDaemon(ctx)
	if err != nil {
		return h.startAppServer(ctx)
	}
	return server, nil
}

// dialDaemon connects to the app-server that Codex's screens share. It never starts one.
func (h *host) dialDaemon(ctx context.Context) (*appServer, error) {
	// The link's own path may be too long for a socket's address.
	socket, err := filepath.EvalSymlinks(filepath.Join(h.home, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, err
	}
	config, err := websocket.NewConfig("ws://localhost/", "http://localhost")
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() }
	unlink := context.AfterFunc(ctx, hangUp)
	defer unlink()
	stream, err := websocket.NewClient(config, conn)
	if err != nil {
		hangUp()
		return nil, err
	}
	return initialize(ctx, stream, stream, hangUp)
}

// startAppServer runs an app-server for one connection. It loads no thread, so it
// runs no turn, but it sees the history and the queues that all of Codex shares.
func (h *host) startAppServer(ctx context.Context) (*appServer, error) {
	cmd, err := h.program.Process("app-server")
	if err != nil {
		return nil, err
	}
	group, err := procgroup.New()
	if err != nil {
		return nil, fmt.Errorf("make a process group: %w", err)
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	err = errors.Join(inErr, outErr)
	if err == nil {
		err = group.Start(cmd)
	}
	if err != nil {
		group.Release()
		return nil, driver.BlameTarget.On(fmt.Errorf("start codex app-server: %w", err))
	}
	s, err := initialize(ctx, stdout, stdin, func() {
		_ = stdin.Close()
		group.End(exitGrace)
		_ = cmd.Wait() // it was ended, so its status says nothing
		group.Release()
	})
	exitedAtOnce := errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE)
	if exitedAtOnce {
		return nil, fmt.Errorf("codex app-server ended without an answer: %w", errUnsupported)
	}
	return s, err
}
