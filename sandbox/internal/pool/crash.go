package pool

import (
	"fmt"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// crashReport is what is known about a worker that has ended.
type crashReport struct {
	err          error // why it could not start, or its exit status; never nil
	wasReady     bool  // it got as far as reading its input
	runningLease int64 // the lease whose script was running, or 0
	exitReason   wire.ExitReason
	stderr       headBuffer
	outgrown     bool // it ran out of memory below its script's limit
}

// outOfAddressSpace matches what the Go runtime, the C library and the race detector print when they
// cannot map memory. Such an end cannot be caught, so their text is the only evidence of it, as it is
// of a stack overflow.
var outOfAddressSpace = lazyregexp.New(
	`out of memory|cannot allocate|failed to allocate|errno: 12|address space collisions|pthread_create failed`)

// scriptFault explains the crash of a solo worker, or returns nil if its script is not to blame.
func (c *crashReport) scriptFault(memoryLimit int64) *wire.Fault {
	stderr := string(c.stderr)
	switch {
	case !c.wasReady:
		return nil
	case c.exitReason == wire.ExitCompileTimeout:
		return wire.Faultf(wire.Syntax, "the code takes too long to compile; split up long chains of operators and deep nesting")
	case strings.Contains(stderr, "stack overflow"):
		return wire.StackOverflow()
	case c.outOfMemory():
		return wire.Faultf(wire.Memory, "the script went past its memory limit of %s", wire.FormatSize(memoryLimit))
	case c.runningLease != 0 && stderr != "":
		return wire.EngineCrash(c.stderr.firstLine())
	}
	return nil
}

func (c *crashReport) outOfMemory() bool {
	return c.exitReason == wire.ExitOutOfMemory || outOfAddressSpace().Match(c.stderr)
}

// giveUpError is the error of a run whose workers keep dying with no script to blame.
func (c *crashReport) giveUpError() error {
	if len(c.stderr) == 0 {
		return fmt.Errorf("sandbox: workers keep dying: %w", c.err)
	}
	return fmt.Errorf("sandbox: workers keep dying: %w: %s", c.err, c.stderr.firstLine())
}

// headBuffer keeps the first kilobyte that is written to it, and discards the rest.
type headBuffer []byte

// Write implements io.Writer. It never fails.
func (b *headBuffer) Write(p []byte) (int, error) {
	room := wire.KB - len(*b)
	*b = append(*b, p[:min(len(p), room)]...)
	return len(p), nil
}

func (b *headBuffer) firstLine() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(*b)), "\n")
	return line
}
