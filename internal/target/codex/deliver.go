package codex

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/target/driver"
)

const (
	// settleTime is how long a thread must stay idle before it is woken. One that was closed during
	// a turn is idle for a moment before it starts to close, and a person's own queued message goes first.
	settleTime = 100 * time.Millisecond
	// receiptPoll is the time between two looks for a message that has just been sent.
	receiptPoll = 25 * time.Millisecond
)

var errBlocked = driver.BlameSession.On(errors.New("codex ended the turn without taking the wake; see whether one of its hooks blocks the prompt"))

// Deliver starts a turn on the wake if its thread is open and idle. Otherwise it leaves that to [host.Read].
func (h *host) Deliver(ctx context.Context, d driver.Delivery) error {
	if err := driver.CheckConversationID(d.Wake.SessionID); err != nil {
		return err
	}
	if d.Waiting == nil {
		return h.queueByCommand(ctx, d) // the wake is not stored, so no Read will follow
	}
	_, err := h.offer(ctx, d)
	if errors.Is(err, errUnsupported) || errors.Is(err, driver.ErrClosed) {
		return nil // Read goes on from there, since only it can say that a wake is done with
	}
	return err
}

// Read implements [driver.Host].
func (h *host) Read(ctx context.Context, d driver.Delivery) (bool, error) {
	if err := driver.CheckConversationID(d.Wake.SessionID); err != nil {
		return false, err
	}
	read, err := h.offer(ctx, d)
	if !errors.Is(err, errUnsupported) {
		return read, err
	}
	if !h.mayBeOpen(d.Wake.SessionID) {
		return false, nil
	}
	err = h.queueByCommand(ctx, d)
	return err == nil, err
}

// offer gives a thread its waiting wakes if it can take them now, and reports whether its history has d.
func (h *host) offer(ctx context.Context, d driver.Delivery) (read bool, err error) {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	id := d.Wake.SessionID
	server, err := h.dialDaemon(ctx)
	if err != nil {
		if !h.mayBeOpen(id) && !h.resumes {
			return false, nil
		}
		server, err = h.startAppServer(ctx)
	}
	if err != nil {
		return false, err
	}
	defer server.close()

	t, err := server.readThread(id)
	if err != nil {
		return false, err
	}
	if t.ParentThreadID != "" {
		return false, &driver.Error{Pause: true, Err: errors.New("the thread is a subagent's, which only its parent can talk to; wake " + t.ParentThreadID)}
	}
	t.followStatus()
	// This cheap look is all that most wakes of a burst need, since they went in with another.
	heard, err := t.heard(summaryView, d.QueuedAt)
	switch {
	case err != nil || heard.has(d):
		return err == nil, err
	case t.Status.ready():
		return t.wake(ctx, d)
	case t.Status.Type == notLoaded && h.mayBeOpen(id):
		return h.wakeThroughQueue(ctx, t, d)
	case t.Status.Type == notLoaded && h.resumes:
		return t.handBack(ctx, d)
	}
	return false, nil
}

// handBack gives [driver.ErrClosed] for a closed thread, unless its history or its queue has a wake already.
func (t *thread) handBack(ctx context.Context, d driver.Delivery) (read bool, err error) {
	news, err := t.gather(ctx, d)
	if err != nil || news.read || news.queuedID != "" {
		return news.read, err
	}
	return false, driver.ErrClosed
}

// wake starts one turn on all that waits, if the thread stays idle.
//
// It looks at the thread before and after [settleTime]. One look is not enough: a message that
// Codex has just taken from its queue is in neither the queue nor the history, and its thread is still idle.
func (t *thread) wake(ctx context.Context, d driver.Delivery) (read bool, err error) {
	earlier, err := t.gather(ctx, d)
	if err != nil || earlier.read {
		return earlier.read, err
	}
	loop.Sleep(ctx, settleTime)
	ready, err := t.join()
	if err != nil || !ready {
		return false, err
	}
	news, err := t.gather(ctx, d)
	if err != nil || news.read || news.queuedID != earlier.queuedID || t.leftIdle {
		return news.read, err
	}
	// A queue that holds a wake while its thread is idle has been paused by Esc.
	method := "thread/queue/start"
	params := object{"threadId": t.ID, "queuedSubmissionId": news.queuedID}
	if news.queuedID == "" {
		method = "turn/start"
		params = object{"threadId": t.ID, "input": news.parts()}
	}
	var started struct{ Turn turn }
	err = t.server.call(method, params, &started)
	if err != nil {
		return false, driver.BlameSession.On(err)
	}
	return t.awaitReceipt(ctx, started.Turn.ID, news.wakes[0], d)
}

// join reports whether the thread is still open and idle, and keeps it loaded for as long as the connection lasts.
//
// A thread that is closing reads as idle for some seconds, and a message in that time hangs the
// daemon. Only thread/resume tells the difference. But that would also load a closed thread.
func (t *thread) join() (ready bool, err error) {
	now, err := t.server.readThread(t.ID)
	if err != nil || !now.Status.ready() {
		return false, err
	}
	var joined struct{ Thread thread }
	err = t.server.call("thread/resume", object{"threadId": t.ID, "excludeTurns": true}, &joined)
	if refusedWith(err, "is closing") {
		return false, nil
	}
	return joined.Thread.Status.ready(), err
}

// awaitReceipt waits until a turn shows the wake that was sent first, and reports whether it has d too.
// Until then the thread may still look idle, and a second attempt would send the wakes again.
func (t *thread) awaitReceipt(ctx context.Context, turnID string, first, d driver.Delivery) (read bool, err error) {
	for pause := receiptPoll; ; pause = min(2*pause, time.Second) {
		loop.Sleep(ctx, pause) // if ctx ends, the next request says so
		page, _, err := t.turns(fullView, nil)
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(page, func(turn turn) bool { return turn.ID == turnID })
		if i < 0 {
			continue
		}
		heard := texts{}
		if err := page[i].addTo(heard); err != nil {
			return false, err
		}
		if heard.has(first) {
			return heard.has(d), nil
		}
		if page[i].CompletedAt != 0 {
			return false, errBlocked
		}
	}
}
