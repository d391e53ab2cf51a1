// Package claudehook is the hook of the Claude Code plugin. It tells the tools which
// conversation calls them, and carries that conversation's wakes from its inbox into it.
//
// A wake is acknowledged only once Claude Code has shown that the conversation has its text,
// and is then never handed over again. Each event runs a new process, so what they know of
// a conversation is in a file in the data folder. Losing that file can repeat a wake, but not lose one.
package claudehook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// The events of Claude Code that the plugin hooks.
const (
	preToolUse   = "PreToolUse"
	sessionStart = "SessionStart"
	promptSubmit = "UserPromptSubmit"
	stop         = "Stop"
	sessionEnd   = "SessionEnd"
)

// Event is what Claude Code gives a hook on stdin.
type Event struct {
	Name       string                     `json:"hook_event_name"`
	Session    string                     `json:"session_id"`
	Subagent   string                     `json:"agent_id"`
	Transcript string                     `json:"transcript_path"`
	Source     string                     `json:"source"` // of a SessionStart
	Prompt     string                     `json:"prompt"`
	ToolInput  map[string]json.RawMessage `json:"tool_input"`
}

// idPattern keeps a conversation's id safe as a folder's name and within a receipt.
const idPattern = `[A-Za-z0-9][\w-]{0,99}`

var validID = lazyregexp.New("^" + idPattern + "$")

// ReadEvent reads a hook's input.
func ReadEvent(r io.Reader) (Event, error) {
	var e Event
	if err := json.NewDecoder(r).Decode(&e); err != nil {
		return e, fmt.Errorf("read Claude Code's event from stdin: %w", err)
	}
	if !validID().MatchString(e.Session) {
		return e, fmt.Errorf("session_id %.60q: not the id of a Claude Code conversation", e.Session)
	}
	return e, nil
}

// Hook is one run of the hook.
type Hook struct {
	DataDir string
	Getenv  func(string) string
	// Connect finds the server and an agent's token. It is called anew after each failure.
	Connect func(context.Context) (client.Client, error)
}

// answer is what a hook may print for Claude Code.
type answer struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Specific *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event             string         `json:"hookEventName"`
	UpdatedInput      map[string]any `json:"updatedInput,omitempty"`
	AdditionalContext string         `json:"additionalContext,omitempty"`
}

// Answer deals with an event for which Claude Code is waiting, and prints its answer, if it has one.
func (h Hook) Answer(ctx context.Context, e Event, stdout io.Writer) error {
	var a answer
	var err error
	switch e.Name {
	case preToolUse:
		a, err = h.nameCaller(e)
	case promptSubmit:
		a, err = h.takeReceipt(ctx, e)
	case sessionEnd:
		// A run of `claude -p --resume` ends while the conversation may be open in a window.
		if h.interactive() {
			err = h.conversation(e.Session).update(func(s *state) { s.close() })
		}
	}
	if err != nil || a == (answer{}) {
		return err
	}
	return json.NewEncoder(stdout).Encode(a)
}

// interactive reports whether the host stays to take wakes, which `claude -p` does not.
// Both variables are undocumented. If neither is set, the hook waits for nothing, and the
// tools tell the model how to fetch its wakes.
func (h Hook) interactive() bool {
	if attended := h.Getenv("CLAUDE_CODE_SESSION_ATTENDED"); attended != "" {
		return attended == "1"
	}
	return h.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli"
}
