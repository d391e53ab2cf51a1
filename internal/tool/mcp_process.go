package tool

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/config"
)

const (
	keptLines      = 10
	linesPerMinute = 200
)

// inheritedByMCP names all that a server gets of our environment.
var inheritedByMCP = []string{"HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"}

// processLink is a server that speaks on its standard input and output.
type processLink struct {
	server   *mcpServer
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	stdout   *os.File
	exited   chan struct{}
	heard    chan struct{} // closed at the end of stderr
	tooLarge atomic.Bool

	mu     sync.Mutex
	last   []string // lines that were no messages, masked
	minute time.Time
	logged int // lines since minute
}

func mcpCommand(spec config.MCPServer) *exec.Cmd {
	program := spec.Command[0]
	if !strings.Contains(program, "/") {
		for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
				program = found
				break
			}
		}
	}
	cmd := exec.Command(program, spec.Command[1:]...) //nolint:gosec,noctx // the operator wrote it, and stop ends it
	cmd.Dir, cmd.Env, cmd.SysProcAttr = spec.Directory, []string{}, mcpAttributes()
	for _, name := range inheritedByMCP {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// startProcess calls onExit when the process has ended.
func startProcess(s *mcpServer, onExit func()) (*processLink, error) {
	p := &processLink{server: s, cmd: mcpCommand(s.spec), exited: make(chan struct{}), heard: make(chan struct{})}
	// With pipes of our own, Wait neither closes them early nor waits for a child that holds them.
	stdout, outEnd, errOut := os.Pipe()
	stderr, errEnd, errErr := os.Pipe()
	defer outEnd.Close()
	defer errEnd.Close()
	p.stdout, p.cmd.Stdout, p.cmd.Stderr = stdout, outEnd, errEnd
	err := cmp.Or(errOut, errErr)
	if err == nil {
		p.stdin, err = p.cmd.StdinPipe()
	}
	if err == nil {
		started := make(chan error)
		go p.run(started, onExit)
		err = <-started
	}
	if err != nil {
		_, _ = stdout.Close(), stderr.Close()
		return nil, fmt.Errorf("%w; check its command and directory in the config", err)
	}
	go p.listen(stderr)
	go func() {
		<-p.exited
		// A child that has left the group may hold the pipes open.
		deadline := time.Now().Add(stopGrace)
		_, _ = stdout.SetReadDeadline(deadline), stderr.SetReadDeadline(deadline)
	}()
	return p, nil
}

func (p *processLink) run(started chan<- error, onExit func()) {
	// The signal for a parent's death comes when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	if started <- err; err != nil {
		return
	}
	_ = p.cmd.Wait() // explain reads the status
	p.signal(syscall.SIGKILL)
	close(p.exited)
	onExit()
}

func (p *processLink) signal(s syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, s) }

func (p *processLink) listen(stderr *os.File) {
	defer close(p.heard)
	defer stderr.Close()
	r := bufio.NewReaderSize(stderr, 16<<10)
	for continued := false; ; {
		line, more, err := r.ReadLine()
		if err != nil {
			return
		}
		if !continued { // the rest of a long line might start inside a secret
			p.note(line)
		}
		continued = more
	}
}

// note logs a line, and keeps it to explain a failure.
func (p *processLink) note(line []byte) {
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return
	}
	text := fmt.Sprintf("%.500s", p.server.box.masker().Message(string(line)))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = append(p.last[max(0, len(p.last)+1-keptLines):], text)
	if time.Since(p.minute) > time.Minute {
		p.minute, p.logged = time.Now(), 0
	}
	if p.logged++; p.logged <= linesPerMinute {
		p.server.log.Info("MCP server output", zap.String("line", text))
	} else if p.logged == linesPerMinute+1 {
		p.server.log.Warn("the MCP server writes too much; the rest of this minute is not logged")
	}
}

// nextMessage passes over lines that are no messages, such as a banner.
func (p *processLink) nextMessage(r *bufio.Reader) ([]byte, error) {
	line, err := readLine(r, maxFrame)
	if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		p.note(line)
		return nil, err
	}
	return append(keepStructured(line), '\n'), err
}

func (p *processLink) transport() mcp.Transport {
	return &mcp.IOTransport{Reader: newFrames(p.stdout, p.nextMessage, &p.tooLarge), Writer: p.stdin, MaxLineLength: -1}
}

// stop needs no goodbye: the end of its input is one.
func (p *processLink) stop(func()) {
	_ = p.stdin.Close()
	for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if within(p.exited) {
			break
		}
		p.signal(s)
	}
	if within(p.exited) {
		<-p.heard
	}
}

func brokenPipe(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed)
}

func (p *processLink) explain(err error) error {
	if p.tooLarge.Load() {
		return condition.ErrTooLarge
	}
	select {
	case <-p.exited:
		if brokenPipe(err) {
			err = fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		}
	default:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.last) == 0 {
		return err
	}
	return fmt.Errorf("%w; it last wrote %q", err, strings.Join(p.last, "\n"))
}
