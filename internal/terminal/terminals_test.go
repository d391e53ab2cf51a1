package terminal

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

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
