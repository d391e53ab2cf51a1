package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/pgtest"
	"github.com/scheduler/scheduler/internal/store"
)

// hastyRequest is the context of a request with little patience.
func (r *rig) hastyRequest() context.Context {
	return store.ForRequest(r.requestContext(), time.Second)
}

// Only a few lists are read at once. The rest must not wait for their turn first, and then for the database as long again.
func TestListsBehindOnesThatHangAreRefusedWithoutATurn(t *testing.T) {
	t.Parallel()
	r := hastyRig(t, pgtest.URL(t), "{}")
	_, err := connect(t, r.url).Exec(r.ctx, `BEGIN; LOCK scheduler.silences`)
	ok(t, err)

	handler := r.handler()
	var replies [16]string
	var calls sync.WaitGroup
	for i := range replies {
		calls.Go(func() {
			reply := r.call(handler, http.MethodGet, "/v1/silences")
			equal(t, "a list's status", reply.Code, http.StatusServiceUnavailable)
			replies[i] = reply.Body.String()
		})
	}
	calls.Wait()
	contains(t, strings.Join(replies[:], ""), "has not begun this one")
}

func TestAnAckOfALockedWakeIsRefusedAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	r := hastyRig(t, pgtest.URL(t), "{}")
	ok(t, r.sendWithID("default", "msg_locked", "Hello."))
	wake := r.inbox("default", 1)[0]
	blocker := connect(t, r.url)
	_, err := blocker.Exec(r.ctx, `BEGIN; SELECT FROM scheduler.wakes FOR UPDATE`)
	ok(t, err)

	reply := r.call(r.handler(), http.MethodPost, "/v1/sessions/default/inbox/"+wake.ID+"/ack")
	equal(t, "the status", reply.Code, http.StatusServiceUnavailable)

	_, err = blocker.Exec(r.ctx, `ROLLBACK`)
	ok(t, err)
	equal(t, "the unread wake", r.inbox("default", 1)[0].ID, wake.ID)
	r.ack(wake)
}

func TestTotalsBehindOnesThatHangAreRefusedWithoutATurn(t *testing.T) {
	t.Parallel()
	r := idleRig(t, pgtest.URL(t), "{}")
	blocker := connect(t, r.url)
	_, err := blocker.Exec(r.ctx, `BEGIN; LOCK scheduler.queue`)
	ok(t, err)
	first := make(chan error, 1)
	go func() {
		limited, cancel := context.WithTimeout(r.ctx, time.Minute)
		defer cancel()
		_, err := r.Overview.Totals(limited)
		first <- err
	}()
	eventually(t, "the first read to hang", func() (hangs bool) {
		r.sql(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation')`, &hangs)
		return hangs
	})

	_, err = r.Overview.Totals(r.hastyRequest())
	refused(t, err, apitype.Unavailable, "busy with other requests")

	_, err = blocker.Exec(r.ctx, `ROLLBACK`)
	ok(t, err)
	ok(t, <-first)
	_, err = r.Overview.Totals(r.ctx)
	ok(t, err)
}

func TestAnInboxThatGetsNoMemoryIsRefusedAndLosesNothing(t *testing.T) {
	t.Parallel()
	r := idleRig(t, pgtest.URL(t), "{}").run()
	const wakes = 6 // so many that one page of them is all that a session may hold
	for i := range wakes {
		ok(t, r.sendWithID("default", fmt.Sprint("msg_", i), strings.Repeat("x", 250<<10)))
	}
	r.inbox("default", wakes)
	_, release, err := r.Sessions.HoldInbox(r.ctx, operator, "default", 0, allRows, "")
	ok(t, err)

	_, err = r.Sessions.Inbox(r.hastyRequest(), operator, "default", 0, allRows, "")
	release()
	refused(t, err, apitype.Unavailable, "busy with other requests")
	equal(t, "unread wakes", len(r.inbox("default", wakes)), wakes)
}
