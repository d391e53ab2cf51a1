package command

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/mask"
)

const (
	// stderrShown is how many bytes of the end of stderr an error holds.
	stderrShown = 2000
	// stderrWait bounds the wait for a process that left the group and still holds stderr open.
	stderrWait = 2 * time.Second
	// maxEscapeLength is the most bytes that one byte of a secret takes when escaped, as in \u001b.
	maxEscapeLength = 6
)

var colourCode = lazyregexp.New(`\x1b\[[0-9;?]*[A-Za-z]`)

// stderrTail keeps the end of what a program writes to stderr.
type stderrTail struct {
	masker   *mask.Masker
	capacity int           // more than is shown, so that a secret that spans the cut is still found
	closed   chan struct{} // closed once no process holds the pipe

	mu   sync.Mutex
	text []byte
}

func newStderrTail(masker *mask.Masker, longestSecret int) *stderrTail {
	return &stderrTail{masker: masker, capacity: stderrShown + maxEscapeLength*longestSecret, closed: make(chan struct{})}
}

// openPipe returns the writing end of a pipe. The pipe is read for as long as any
// process holds that end, so a child that outlives the program gets no SIGPIPE.
func (t *stderrTail) openPipe() (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(t.closed)
		defer reader.Close()
		_, _ = io.Copy(t, reader) // what was read is all there is to show
	}()
	return writer, nil
}

// drain waits until what the ended processes wrote has been read.
func (t *stderrTail) drain() {
	select {
	case <-t.closed:
	case <-time.After(stderrWait):
	}
}

func (t *stderrTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	excess := max(0, len(t.text)-t.capacity)
	t.text = slices.Delete(t.text, 0, excess)
	return len(p), nil
}

// String returns one line of valid UTF-8 with no secret in it.
func (t *stderrTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	cut := max(0, len(t.text)-stderrShown)
	text := t.masker.Tail(string(t.text), cut)
	text = colourCode().ReplaceAllString(text, "")
	text = strings.ReplaceAll(text, "\x00", "")
	text = strings.ToValidUTF8(text, "\uFFFD")
	text = t.masker.Text(text) // again, for a secret that had a colour code inside it
	text = strings.Join(strings.Fields(text), " ")
	if cut > 0 {
		return "…" + text
	}
	return text
}
