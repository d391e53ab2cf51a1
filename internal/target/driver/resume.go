package driver

import (
	"context"
	"fmt"
	"sync"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var uuid = lazyregexp.New(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// resumed has, by conversation, a channel that is closed when our turn in it ends. It
// belongs to the process, since a turn outlasts the reload that replaces its target.
var resumed sync.Map

// TakeConversation waits until no other target of this server has a turn in a conversation of Claude
// Code or Codex, and keeps them out until release. They would take our turn for a person's open window.
func TakeConversation(ctx context.Context, id string) (release func(), err error) {
	if err := CheckConversationID(id); err != nil {
		return nil, err
	}
	ours := make(chan struct{})
	for {
		theirs, taken := resumed.LoadOrStore(id, ours)
		if !taken {
			break
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		resumed.Delete(id)
		close(ours)
	}, nil
}

// CheckConversationID asks for a pause unless id is a UUID. Claude Code and Codex take any
// other text for a title, and may then continue the wrong conversation or start a new one.
func CheckConversationID(id string) error {
	if uuid().MatchString(id) {
		return nil
	}
	return &Error{Pause: true, Err: fmt.Errorf(
		"sessionID %.60q is not a conversation's id, which is a UUID in lower case; give that, or use a target with conversation: new", id)}
}
