package codex

import (
	"context"
	"encoding/json"

	"github.com/scheduler/scheduler/internal/target/driver"
)

const statusChanged = "thread/status/changed"

// Watch implements [driver.Host]. Only the daemon has events.
func (h *host) Watch(ctx context.Context, report func(driver.Event)) error {
	daemon, err := h.dialDaemon(ctx)
	if err != nil {
		return err
	}
	defer daemon.close()
	daemon.notified = func(m message) { daemon.handleNotification(m, report) }

	// These may have been resumed before we connected.
	var loaded struct{ Data []string }
	if err := daemon.call("thread/loaded/list", object{}, &loaded); err != nil {
		return err
	}
	for _, id := range loaded.Data {
		report(driver.Event{SessionID: id})
	}
	for {
		if _, err := daemon.receive(); err != nil {
			return err
		}
	}
}

// followStatus keeps t.leftIdle up to date, as far as the latest reply on its connection.
func (t *thread) followStatus() {
	t.server.notified = func(m message) {
		about := subjectOf(m)
		if m.Method == statusChanged && about.ThreadID == t.ID && !about.Status.ready() {
			t.leftIdle = true
		}
	}
}

// subject is what we read of a notification.
type subject struct {
	ThreadID string
	Status   status
}

func subjectOf(m message) (about subject) {
	_ = json.Unmarshal(m.Params, &about) // other notifications use these names for other things
	return about
}

func (s *appServer) handleNotification(m message, report func(driver.Event)) {
	about := subjectOf(m)
	if about.ThreadID == "" {
		return
	}
	switch m.Method {
	case statusChanged:
		if about.Status.ready() {
			report(driver.Event{SessionID: about.ThreadID})
		}
	case "thread/deleted":
		report(driver.Event{SessionID: about.ThreadID, Deleted: true})
	case "turn/completed":
		// Only a subscriber gets this. Codex subscribes every client to a subagent's thread, which we would then keep loaded.
		_ = s.send("thread/unsubscribe", object{"threadId": about.ThreadID}) // a broken connection shows at the next read
	}
}
