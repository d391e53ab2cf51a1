package target

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/mask"
)

const (
	// stderrShown is how many bytes of the end of stderr an error holds.
	stderrShown = 2000
	// stderrWait is how long a process that left the group may hold stderr open.
	stderrWait = 2 * time.Second
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// stderrTail keeps the end of what a command writes.
type stderrTail struct {
	mask   *mask.Masker
	margin int // kept beyond stderrShown, so that a secret across the cut is still found
	closed chan struct{}

	mu   sync.Mutex
	text []byte
}

func newStderrTail(secrets []string) *stderrTail {
	t := &stderrTail{mask: mask.New(secrets), closed: make(chan struct{})}
	for _, secret := range secrets {
		t.margin = max(t.margin, 6*len(secret)) // an escape takes up to six bytes
	}
	return t
}

// open returns the end of a pipe to write to. It is read for as long as anyone
// holds it, so that a child which outlives the command gets no SIGPIPE.
func (t *stderrTail) open() (*os.File, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(t.closed)
		defer from.Close()
		_, _ = io.Copy(t, from) // what was read is all there is to show
	}()
	return to, nil
}

// finish waits for the last words of processes that have gone.
func (t *stderrTail) finish() {
	select {
	case <-t.closed:
	case <-time.After(stderrWait):
	}
}

func (t *stderrTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = slices.Delete(t.text, 0, max(0, len(t.text)-stderrShown-t.margin))
	return len(p), nil
}

// String gives one line of valid text with no secret in it.
func (t *stderrTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	cut := max(0, len(t.text)-stderrShown)
	text := t.mask.Tail(string(t.text), cut)
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\x00", "")
	// Again, for a secret that had colours inside it.
	text = strings.Join(strings.Fields(t.mask.Text(strings.ToValidUTF8(text, "\uFFFD"))), " ")
	if cut > 0 {
		return "…" + text
	}
	return text
}
