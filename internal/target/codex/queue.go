package codex

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/target/command"
	"github.com/scheduler/scheduler/internal/target/driver"
)

// handoverTime is how long a message may be in neither the queue nor the history, while another process starts on it.
const handoverTime = 2 * time.Second

// queuedMessage waits in Codex's own queue, for whichever process has its thread loaded.
type queuedMessage struct {
	ID    string
	Input []part
}

func (m queuedMessage) has(d driver.Delivery) bool {
	queued := texts{}
	queued.add(m.Input)
	return queued.has(d)
}

// queue lists the thread's queue. It is empty in a version that has none.
func (t *thread) queue() (all []queuedMessage, err error) {
	var cursor *string
	for {
		var page struct {
			Data       []queuedMessage
			NextCursor *string
		}
		err := t.server.call("thread/queue/list", object{"threadId": t.ID, "cursor": cursor}, &page)
		if errors.Is(err, errUnsupported) {
			return nil, nil
		}
		all = append(all, page.Data...)
		if err != nil || page.NextCursor == nil {
			return all, err
		}
		cursor = page.NextCursor
	}
}

// wakeThroughQueue reaches a thread that is open outside the daemon, as with `codex --no-daemon`.
// The queue holds one message of ours at a time, so that later wakes can go in together.
func (h *host) wakeThroughQueue(ctx context.Context, t *thread, d driver.Delivery) (read bool, err error) {
	news, err := t.gather(ctx, d)
	if err != nil || news.read || news.queuedID != "" {
		return news.read, err
	}
	loop.Sleep(ctx, handoverTime)
	// A thread that the daemon was loading or closing looks, for a moment, like one that is open elsewhere.
	now, err := t.server.readThread(t.ID)
	if err != nil || now.Status.Type != notLoaded || !h.mayBeOpen(t.ID) {
		return false, err
	}
	newest, err := t.newestTurn()
	if err != nil || newest.awaitsHooks(time.Now()) {
		return false, err
	}
	news, err = t.gather(ctx, d)
	if err != nil || news.read || news.queuedID != "" {
		return news.read, err
	}
	err = t.server.call("thread/queue/add", object{"threadId": t.ID, "clientUserMessageId": rand.Text(), "input": news.parts()}, nil)
	// A blocked wake is queued again all the same, since only that shows whether the hook still blocks it.
	if err == nil && newest.blockedSince(d.QueuedAt) {
		err = errBlocked
	}
	return false, err
}

// queueByCommand runs `codex queue`, the one route that is not experimental. It gives no receipt.
func (h *host) queueByCommand(ctx context.Context, d driver.Delivery) error {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	call := command.Call{Args: []string{"queue", "--thread=" + d.Wake.SessionID, "--message=" + partFor(d).Text}}
	return h.program.Output(ctx, call, func(io.Reader) {})
}
