package service

import (
	"context"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// Overview serves the page. Its reads cover every agent, so they are not for agents. Inboxes is for the operator alone.
type Overview struct {
	store    *store.Store
	settings *settings.Current

	totals *costly[store.Totals]
	counts *costly[int]
	groups *costly[[]store.Group]
}

func newOverview(o Options) *Overview {
	return &Overview{
		store: o.Store, settings: o.Settings,
		totals: newCostly[store.Totals](), counts: newCostly[int](), groups: newCostly[[]store.Group](),
	}
}

// Summary is a schedule with what a glance at it needs.
type Summary struct {
	schedule.Schedule
	Timing string                `json:"timing"`           // in words
	Recent []store.RecentOutcome `json:"recent"`           // oldest first
	Uptime *float64              `json:"uptime,omitempty"` // only in a list, over [listedUptime]

	BackingOff bool `json:"backingOff,omitempty"` // RetryAt is of a check, not of a delivery
}

func summarize(l store.Listed, seen lens) Summary {
	timing := l.Timing.Words()
	if l.Spec.IsHeartbeat() {
		timing = "expects a call " + timing
	}
	return Summary{Schedule: seen.schedule(scheduleView(l)), Timing: timing, Recent: l.Recent(), BackingOff: l.BackingOff()}
}

// Summary reads one schedule.
func (s *Overview) Summary(ctx context.Context, c apitype.Caller, id string) (Summary, error) {
	c, seen := asReader(s.settings, c)
	found, err := getVisible(ctx, s.store, c, id)
	if err != nil {
		return Summary{}, err
	}
	summary := summarize(found, seen)
	summary.BlockedBy, err = blockerOf(ctx, s.store, &found.Record)
	return summary, err
}

// CountHistory counts the entries of a schedule's history.
func (s *Overview) CountHistory(ctx context.Context, id string) (int, error) {
	return s.store.CountHistory(ctx, id)
}

// Attention counts what waits for a person.
func (s *Overview) Attention(ctx context.Context) (store.Attention, error) {
	return s.store.Attention(ctx)
}

// Totals sums up the schedules. That reads them all, so the sums are cached for a while.
func (s *Overview) Totals(ctx context.Context) (store.Totals, error) {
	return s.totals.get(ctx, "", func() (store.Totals, error) { return s.store.Totals(ctx) })
}

// UnreadWake is a wake that lies in an inbox.
type UnreadWake struct {
	schedule.Wake
	CreatedAt schedule.Time `json:"createdAt"`
}

// Inboxes lists the unread wakes of every session, newest first.
func (s *Overview) Inboxes(ctx context.Context, limit int, cursor string) (page apitype.Page[UnreadWake], err error) {
	size, before, err := parsePaging(limit, cursor)
	if err != nil {
		return page, err
	}
	rows, err := s.store.Inboxes(ctx, before, size+1)
	view := func(w store.QueuedWake) UnreadWake { return UnreadWake{Wake: w.Wake, CreatedAt: at(w.CreatedAt)} }
	return newPage(rows, size, view, wakeCursor), err
}
