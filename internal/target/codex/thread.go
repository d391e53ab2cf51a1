package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/target/driver"
)

const (
	turnsPerPage = 5
	// clockMargin allows for a database whose clock is ahead of Codex's.
	clockMargin = 10 * time.Minute
	// hookTimeout is how long Codex lets a hook run by default.
	hookTimeout = 10 * time.Minute
)

// A thread's statuses, as one app-server sees it. The last follows a turn that failed.
const (
	notLoaded   = "notLoaded"
	idle        = "idle"
	systemError = "systemError"
)

// thread is a conversation, and the app-server that described it.
type thread struct {
	ID             string
	ParentThreadID string // set for a subagent
	Ephemeral      bool   // it has no history, and cannot be resumed
	Status         status

	server   *appServer
	leftIdle bool // it has been busy or closed since [thread.followStatus], whatever it is now
}

type status struct{ Type string }

// ready reports whether the thread is loaded, and between two turns.
func (s status) ready() bool { return s.Type == idle || s.Type == systemError }

func (s *appServer) readThread(id string) (*thread, error) {
	var reply struct{ Thread thread }
	err := s.call("thread/read", object{"threadId": id}, &reply)
	// This is what Codex says of a thread that is neither loaded nor stored.
	if refusedWith(err, "thread not loaded: "+id) {
		return nil, &driver.Error{Deleted: true, Err: errors.New("codex has no such thread under the target's CODEX_HOME")}
	}
	if err != nil {
		return nil, err
	}
	if reply.Thread.ID != id || reply.Thread.Status.Type == "" {
		return nil, fmt.Errorf("codex app-server did not describe the thread: %w", errUnsupported)
	}
	if reply.Thread.Ephemeral {
		return nil, &driver.Error{Pause: true, Err: errors.New("the thread is ephemeral, so Codex keeps nothing of it; schedule from one that is saved")}
	}
	reply.Thread.server = s
	return &reply.Thread, nil
}

// part is a piece of a user's message. Each wake is one, so that no text in a wake can pass for another wake.
type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// partFor ends in a blank line, since the screen joins the parts with nothing between them.
func partFor(d driver.Delivery) part {
	return part{Type: "text", Text: strings.TrimSpace(driver.Announce(d.Wake)) + "\n\n"}
}

// texts is a set of the parts of messages.
type texts map[string]bool

func (t texts) add(parts []part) {
	for _, p := range parts {
		t[strings.TrimSpace(p.Text)] = true
	}
}

func (t texts) has(d driver.Delivery) bool { return t[strings.TrimSpace(partFor(d).Text)] }

// turn is one exchange in a thread's history.
type turn struct {
	ID          string
	Status      string
	StartedAt   int64 // in epoch seconds
	CompletedAt int64 // likewise; zero while it runs, or if its process was killed
	Items       []item
}

// awaitsHooks reports whether the user's hooks may still be judging the turn's message, which it shows only after them.
func (t turn) awaitsHooks(now time.Time) bool {
	return len(t.Items) == 0 && t.CompletedAt == 0 && now.Sub(time.Unix(t.StartedAt, 0)) < hookTimeout
}

// blockedSince reports whether the turn began at or after a time, and ended without its message.
func (t turn) blockedSince(since time.Time) bool {
	return len(t.Items) == 0 && t.CompletedAt != 0 && t.StartedAt >= since.Unix()
}

// How much of a turn is listed. A summary has only the first of its user messages.
const (
	summaryView = "summary"
	fullView    = "full"
)

// turns returns a page of the history, newest first, and the cursor for the older ones.
func (t *thread) turns(view string, cursor *string) (page []turn, next *string, err error) {
	var reply struct {
		Data       []turn
		NextCursor *string
	}
	err = t.server.call("thread/turns/list", object{"threadId": t.ID, "itemsView": view, "limit": turnsPerPage, "cursor": cursor}, &reply)
	if refusedWith(err, "before first user message") {
		return nil, nil, nil
	}
	return reply.Data, reply.NextCursor, err
}

// newestTurn returns the zero value for a thread that has had none.
func (t *thread) newestTurn() (turn, error) {
	page, _, err := t.turns(fullView, nil)
	if len(page) == 0 {
		return turn{}, err
	}
	return page[0], err
}

// heard returns at least all that the thread has been told since a time.
func (t *thread) heard(view string, since time.Time) (texts, error) {
	heard := texts{}
	horizon := since.Add(-clockMargin).Unix()
	var cursor *string
	for {
		page, next, err := t.turns(view, cursor)
		if err != nil {
			return nil, err
		}
		for _, turn := range page {
			if err := turn.addTo(heard); err != nil {
				return nil, err
			}
			if turn.CompletedAt != 0 && turn.CompletedAt < horizon {
				return heard, nil
			}
		}
		if next == nil {
			return heard, nil
		}
		cursor = next
	}
}

// item is a step of a turn. What its content is depends on its type.
type item struct {
	Type    string
	Content json.RawMessage
}

func (t turn) addTo(heard texts) error {
	for _, item := range t.Items {
		if item.Type != "userMessage" {
			continue
		}
		var parts []part
		if err := json.Unmarshal(item.Content, &parts); err != nil {
			return fmt.Errorf("codex app-server listed a message as %.100s: %w", item.Content, errUnsupported)
		}
		heard.add(parts)
	}
	return nil
}
