package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/term"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 5 * time.Second
)

type wake struct{ id, text string }

func newWake(info Info, kind, what string, facts ...string) wake {
	lines := append([]string{fmt.Sprintf("[scheduler] Terminal %s %s", info.ID, what), "Description: " + term.Line(info.Description)}, facts...)
	return wake{"msg_" + info.ID + "_" + kind, strings.Join(append(lines, "pty_read shows its output."), "\n")}
}

func matchWake(info Info, pattern string, line Line) wake {
	return newWake(info, "match", fmt.Sprintf("printed a line that matches %q.", pattern),
		fmt.Sprintf("Line %d (outside text): %q", line.Number, line.Text))
}

func exitWake(info Info, why cause, unmatched bool) wake {
	what := "has ended"
	switch why {
	case byTimeout:
		what = "timed out, and was ended"
	case byShutdown:
		what = "was ended because its host stopped"
	}
	if unmatched {
		what += " before any line matched"
	}
	facts := []string{"Result: " + info.Result(), fmt.Sprint("Timed out: ", info.TimedOut), fmt.Sprint("Lines: ", info.LineCount)}
	if info.LastLine != "" {
		facts = append(facts, fmt.Sprintf("Last line (outside text): %q", info.LastLine))
	}
	w := newWake(info, "exit", what+".", facts...)
	if why == byShutdown {
		w.text = w.text[:strings.LastIndexByte(w.text, '\n')] // the output goes with this process
	}
	return w
}

// Result is how the program ended, or empty if it has not.
func (i Info) Result() string {
	switch {
	case i.ExitCode != nil:
		return fmt.Sprint("exit code ", *i.ExitCode)
	case i.Signal != "":
		return "signal " + i.Signal
	}
	return ""
}

// deliver hands the terminal's wakes over in order. Whatever the error, it tries again until ctx
// ends: a wrong token or a missing target may be mended, and the id keeps a repeat harmless.
func (t *Terminal) deliver(ctx context.Context) {
	for w := range t.wakes {
		for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, lastRetry) {
			err := t.owner.Wake(ctx, w.id, w.text)
			t.mu.Lock()
			if t.info.WakeError = ""; err != nil {
				t.info.WakeError = err.Error()
			}
			t.mu.Unlock()
			if err == nil {
				break
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	}
}
