package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/delivery"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/notify"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// validWakeID keeps an id safe in a header, a path and an argument.
var validWakeID = lazyregexp.New(`^[A-Za-z0-9][\w.:-]{0,127}$`)

// Sessions serves the requests that are about a session and its wakes.
type Sessions struct {
	store     *store.Store
	settings  *settings.Current
	notifier  *notify.Notifier
	deliverer *delivery.Deliverer
}

// Get looks a session up. It refuses a target that the caller could not send a wake through.
func (s *Sessions) Get(ctx context.Context, c apitype.Caller, id, target string, consent apitype.Consent) (apitype.Session, error) {
	route, host, err := newRequest(s.settings, c, consent).Route(ctx, id, apitype.DirectWake{Text: "none", Target: target})
	if err != nil {
		return apitype.Session{}, err
	}
	session := apitype.Session{ID: route.SessionID, Target: route.Target}
	switch {
	case host.Host != nil:
		session.Host = apitype.HostHasIt
	case host.LacksSession():
		session.Host = apitype.HostLacksIt
	}
	session.RemovedAt.Time, err = s.store.SessionRemovedAt(ctx, session.ID, c.Agent)
	return session, err
}

// ChooseHost returns the target of a type that is to wake a session which came from such a host.
func (s *Sessions) ChooseHost(ctx context.Context, c apitype.Caller, id, targetType string) (string, error) {
	name := newRequest(s.settings, c, apitype.Consent{}).ChooseHost(ctx, targetType, id)
	if name == "" {
		return "", apitype.Errorf(apitype.NotFound, "targetType %.60q: this token may use no target of that type that wakes open conversations; add one to the config",
			targetType).WithField("targetType")
	}
	return name, nil
}

// Remove deletes all that the caller may see of a session: schedules, history, wakes and open approvals.
func (s *Sessions) Remove(ctx context.Context, c apitype.Caller, session string) error {
	_, err := s.deliverer.RemoveSession(ctx, session, agentFilter(c))
	return err
}

// Send queues a wake now. It is delivered like any other.
func (s *Sessions) Send(ctx context.Context, c apitype.Caller, session string, w apitype.DirectWake, consent apitype.Consent) (schedule.Wake, error) {
	w.ID = cmp.Or(w.ID, newID("msg"))
	if err := checkWakeID(w.ID); err != nil {
		return schedule.Wake{}, err
	}
	route, host, err := newRequest(s.settings, c, consent).Route(ctx, session, w)
	if err := cmp.Or(host.CheckReachable(route.Target), err); err != nil {
		return schedule.Wake{}, err
	}
	wake := lifecycle.Envelope{
		Wake:      schedule.Wake{ID: w.ID, SessionID: route.SessionID, Text: w.Text},
		Kind:      lifecycle.KindDirect,
		Agent:     route.Agent,
		Target:    route.Target,
		Directory: w.Directory,
	}
	if err := s.store.QueueWakes(ctx, wake); err != nil {
		return schedule.Wake{}, err
	}
	s.notifier.WakesQueued(wake)
	return wake.Wake, s.checkStored(ctx, c, wake.Wake)
}

func checkWakeID(id string) error {
	if strings.HasPrefix(id, "msg_sch_") || strings.HasPrefix(id, "msg_alert_") {
		return apitype.Errorf(apitype.Invalid, "id %q: msg_sch_ and msg_alert_ start our own ids; choose another start", id).WithField("id")
	}
	if !validWakeID().MatchString(id) {
		return apitype.Errorf(apitype.Invalid, "id %.60q: use up to 128 letters, digits and _ . : -, starting with a letter or digit", id).WithField("id")
	}
	return nil
}

// checkStored tells a wake that was sent twice, which is harmless, from another wake that has the same id.
func (s *Sessions) checkStored(ctx context.Context, c apitype.Caller, sent schedule.Wake) error {
	found, err := s.store.FindWake(ctx, sent.ID, sent.SessionID, store.AnyAgent)
	if err != nil || len(found) == 0 {
		return err // with none, it was tried already, and its session proved deleted
	}
	stored, _ := memberOf(found[0], sent.ID)
	if stored.Text != sent.Text || !c.Sees(found[0].Agent) {
		return apitype.Errorf(apitype.Conflict, "id %q: the session has had another wake with that id; choose a new one", sent.ID).WithField("id")
	}
	return nil
}

// Inbox lists a session's unread wakes, oldest first, waiting up to wait for one.
// A page of large wakes ends before the limit, with a cursor.
func (s *Sessions) Inbox(ctx context.Context, c apitype.Caller, session string, wait time.Duration, limit int, cursor string) (apitype.Page[schedule.Wake], error) {
	page, release, err := s.HoldInbox(ctx, c, session, wait, limit, cursor)
	release()
	return page, err
}

// HoldInbox is [Sessions.Inbox] for a caller that goes on to send the page. Its memory stays taken until release, which is never nil.
func (s *Sessions) HoldInbox(ctx context.Context, c apitype.Caller, session string, wait time.Duration, limit int, cursor string) (page apitype.Page[schedule.Wake], release func(), err error) {
	release = func() {}
	size, after, err := parsePaging(limit, cursor)
	if err != nil {
		return page, release, err
	}
	var heads []store.QueuedWake
	err = s.notifier.AwaitInbox(ctx, session, wait, func() (found bool, err error) {
		heads, err = s.store.Unread(ctx, session, agentFilter(c), after, size+1)
		return len(heads) > 0, err
	})
	if err != nil {
		return page, release, err
	}
	listed := s.deliverer.FitInPage(heads[:min(len(heads), size)])
	page.Items, release, err = s.deliverer.ReadInbox(ctx, listed)
	if len(listed) < len(heads) {
		page.NextCursor = wakeCursor(listed[len(listed)-1])
	}
	return page, release, err
}

func wakeCursor(w store.QueuedWake) string { return fmt.Sprint(w.Seq) }

// Ack marks a wake in an inbox as read. Doing so twice is harmless.
func (s *Sessions) Ack(ctx context.Context, c apitype.Caller, session, wakeID string) error {
	err := s.deliverer.Ack(ctx, session, wakeID, agentFilter(c))
	if errors.Is(err, store.ErrNotFound) {
		return apitype.Errorf(apitype.NotFound, "wake %q: not in the inbox of session %q; list the inbox to see what is", wakeID, session).WithField("wake")
	}
	return err
}
