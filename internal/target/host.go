package target

import (
	"context"

	"github.com/scheduler/scheduler/permission"
)

// Host is a target that holds agents' conversations, and so knows more about a
// session than how to reach it. A wake that it has taken is still unread. Each
// method gives an [*Error] with Deleted set if the host has no such session.
type Host interface {
	Target
	// Read reports whether the agent has read a wake that was delivered, or never
	// will because a person cancelled it. It nudges one that is stranded.
	Read(ctx context.Context, d Delivery) (bool, error)
	// Session describes a conversation.
	Session(ctx context.Context, id string) (Session, error)
	// Forbids says why the host's own rules deny the session one of the grants,
	// or gives "" if they deny none. It asks nobody.
	Forbids(ctx context.Context, session, directory string, grants []permission.Grant) (why string, err error)
	// Confirm puts a question to the person in a session. It returns nil if the
	// host would not show it to one: a silent allow is no approval. Otherwise the
	// channel gives the answer, or is closed without one. When ctx ends the
	// question is taken down.
	Confirm(ctx context.Context, session string, q Question) (<-chan Answer, error)
	// Watch reports events until ctx ends or the connection breaks. It may miss any.
	Watch(ctx context.Context, heard func(Event)) error
}

// Session is a host's conversation.
type Session struct {
	Parent string // set for a subagent
}

// Question is an approval as a person is shown it.
type Question struct {
	ID, Title, Directory, Code string
	Grants, Asks               []string
	Act                        string // in place of code and grants, one thing to be done now
}

// Answer is a person's.
type Answer struct {
	Approved bool
	Feedback string
}

// Event says that a session was deleted, or that it has read a message.
type Event struct {
	SessionID string
	Deleted   bool
	ReadID    string
}
