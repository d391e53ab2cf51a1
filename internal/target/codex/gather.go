package codex

import (
	"context"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/target/driver"
)

// news is what a thread has yet to be told.
type news struct {
	read     bool              // the wake that was asked about is no news; then nothing else is set
	wakes    []driver.Delivery // oldest first, and at least one
	queuedID string            // if set, the wakes are in Codex's queue already, as this message
}

func (n news) parts() []part {
	var parts []part
	for _, d := range n.wakes {
		parts = append(parts, partFor(d))
	}
	return parts
}

// gather returns the wakes that go in next. They need not include d, if many older ones wait.
func (t *thread) gather(ctx context.Context, d driver.Delivery) (news, error) {
	waiting, err := d.Waiting(ctx)
	if err != nil {
		return news{}, err
	}
	since := d.QueuedAt
	if len(waiting) > 0 && waiting[0].QueuedAt.Before(since) {
		since = waiting[0].QueuedAt
	}
	queue, heard, err := t.messages(since)
	if err != nil || heard.has(d) {
		return news{read: err == nil}, err
	}
	waiting = slices.DeleteFunc(waiting, heard.has)
	if len(waiting) == 0 {
		waiting = []driver.Delivery{d}
	}
	for _, message := range queue {
		if i := slices.IndexFunc(waiting, message.has); i >= 0 {
			return news{wakes: waiting[i : i+1], queuedID: message.ID}, nil
		}
	}
	return news{wakes: waiting}, nil
}

// messages returns the thread's queue, and at least all that it has been told since a time.
func (t *thread) messages(since time.Time) (queue []queuedMessage, heard texts, err error) {
	// The order matters. A message that moved from the queue to the history between the two requests would be in neither.
	queue, err = t.queue()
	if err != nil {
		return nil, nil, err
	}
	heard, err = t.heard(fullView, since)
	return queue, heard, err
}

// hasAlready reports whether a wake is in its thread's history or queue, as it is if it went in with an
// earlier one. If Codex cannot say, the answer is no, since a repeated wake is better than a lost one.
func (h *host) hasAlready(ctx context.Context, d driver.Delivery) bool {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	server, err := h.connect(ctx)
	if err != nil {
		return false
	}
	defer server.close()
	t, err := server.readThread(d.Wake.SessionID)
	if err != nil {
		return false
	}
	queue, heard, err := t.messages(d.QueuedAt)
	isQueued := slices.ContainsFunc(queue, func(m queuedMessage) bool { return m.has(d) })
	return err == nil && (isQueued || heard.has(d))
}
