package terminal

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/scheduler/scheduler/internal/procgroup"
)

func TestMain(m *testing.M) {
	procgroup.Main()
	goleak.VerifyTestMain(m)
}

func startIn(t *testing.T, s *Set, session string, words ...string) (*Terminal, error) {
	t.Helper()
	plan, err := Spec{Command: words[0], Args: words[1:], Description: "a test"}.Plan(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s.Start(Owner{Session: session, Gone: func(context.Context) bool { return false }}, plan, os.Environ())
}

func TestSixteenInAll(t *testing.T) {
	t.Parallel()
	s := NewSet()
	defer s.Close()
	var last *Terminal
	var err error
	for i := range maxTerminals {
		if last, err = startIn(t, s, fmt.Sprint(i%4), "sleep", "600"); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := startIn(t, s, "new", "true"); err == nil || !strings.Contains(err.Error(), "16 terminals") {
		t.Errorf("the 17th: %v", err)
	}
	last.Kill()
	<-last.Ended()
	if _, err := startIn(t, s, "new", "true"); err != nil || len(s.List("3")) != 3 {
		t.Errorf("after one has ended: %v, and its session has %d", err, len(s.List("3")))
	}
}

func TestAWriteThatIsNotReadEnds(t *testing.T) {
	t.Parallel()
	s := NewSet()
	defer s.Close()
	deaf, err := startIn(t, s, "s", "sleep", "600")
	for i := 0; err == nil && i < 10; i++ {
		err = deaf.Write([]byte(strings.Repeat("x\n", maxWrite/2)))
	}
	if err == nil || !strings.Contains(err.Error(), "not reading its input") {
		t.Errorf("got %v", err)
	}
}

func TestNoMatchIsLost(t *testing.T) {
	t.Parallel()
	s := NewSet()
	t.Cleanup(s.Close)
	for name, script := range map[string]string{
		"after the terminal was closed": `exec </dev/null >/dev/null 2>&1; sleep 0.2; seq 100000 >/dev/tty; echo Ready >/dev/tty; sleep 600`,
		"on a line that keeps growing":  `printf Ready; while :; do printf .; sleep 0.1; done`,
		"that is written over":          `printf 'Ready\r'; echo idle; sleep 600`,
	} {
		plan, err := Spec{Command: "sh", Args: []string{"-c", script}, Description: "a\x1b\ntest", NotifyOnMatch: "^Ready"}.Plan(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		woken := make(chan string, 1)
		owner := Owner{Session: name, Gone: func(context.Context) bool { return false }, Wake: func(_ context.Context, _, text string) error {
			woken <- text
			return nil
		}}
		if _, err := s.Start(owner, plan, os.Environ()); err != nil {
			t.Fatal(err)
		}
		select {
		case text := <-woken:
			if !strings.Contains(text, `(outside text): "Ready`) || strings.Contains(text, "\x1b") {
				t.Errorf("%s: %q", name, text)
			}
		case <-time.After(2 * time.Minute):
			t.Errorf("%s: no wake", name)
		}
	}
}

func TestARelativeProgramElsewhereIsSpeltOut(t *testing.T) {
	t.Parallel()
	plan, err := Spec{Command: "./env", Args: []string{"a b"}, Workdir: "bin", Description: "a test"}.Plan("/usr")
	if err != nil || plan.Line() != "/usr/bin/env 'a b'" {
		t.Errorf("%s, %v", plan.Line(), err)
	}
}
