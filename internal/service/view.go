package service

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// upcomingSlots is how many slots a reply shows.
const upcomingSlots = 3

func at(t time.Time) schedule.Time { return schedule.Time{Time: t} }

// scheduleView gives a stored schedule as callers see it.
func scheduleView(l store.Listed) schedule.Schedule {
	s := schedule.Schedule{
		ID:          l.ID,
		Spec:        l.Spec,
		TZ:          l.Timing.TZ,
		Status:      l.Status,
		CreatedAt:   at(l.CreatedAt),
		Upcoming:    []schedule.Time{},
		PausedUntil: at(l.PausedUntil),
		EndsAt:      at(l.Timing.End),
		RunCount:    l.RunCount,
		CheckCount:  l.CheckCount,
		QuietCount:  l.QuietCount,
		Failures:    l.Failures,
		State:       json.RawMessage(l.State),
		LastOutcome: l.LastOutcome,
		LastError:   l.LastError,
		LastFiredAt: at(l.LastFiredAt),
		ApprovalID:  l.ApprovalID,
		Warnings:    l.Warnings,
		Summary:     l.Summary,
		Heartbeat:   l.Calls(),
	}
	if c := l.Spec.Check(); c != nil && c.Recipe != "" {
		s.Granted = grantTexts(&l.Definition)
	}
	if h := l.Health; h.Exists() {
		s.Health = &schedule.Health{Status: h.Status, Since: at(h.Since.Time()), Cause: h.Cause}
	}
	if !l.Paced.Until.IsZero() {
		s.Paced = &l.Paced
	}
	if l.Held.Count > 0 {
		s.Held = new(heldView(l.Held))
	}
	if l.Source != noSource {
		s.Source = l.Source
	}
	if ends := l.Spec.Ends; ends != nil && ends.Times > 0 {
		s.RemainingRuns = new(max(ends.Times-l.RunCount, 0))
	}
	if l.Status == schedule.Active {
		s.NextDueAt = at(cmp.Or(l.DueAt, l.OwedAt))
		s.Upcoming = l.Upcoming(upcomingSlots)
		if !l.Waiting {
			s.RetryAt = at(l.RetryAt)
		}
	}
	// A delivery backs off by itself, so its failures are kept with the wake. Those of a check come first.
	if l.Delivery.Failures > 0 && l.Failures == 0 {
		s.Failures = l.Delivery.Failures
		s.LastOutcome = schedule.Failed
		s.LastError = l.Delivery.Error
		s.RetryAt = at(l.Delivery.RetryAt)
	}
	if l.Damage != "" {
		s.Damaged = true
		s.LastOutcome = schedule.Failed
		s.LastError = l.DamageReport()
	}
	if !json.Valid(s.State) {
		s.State = nil // it would fail the whole reply, and each check fails with the cause
	}
	return s
}

func heldView(h store.HeldCount) schedule.Held {
	return schedule.Held{Count: h.Count, Reason: string(h.Reason), Until: at(h.Until)}
}

// approvalView gives a stored approval as callers see it.
func approvalView(a store.Approval) apitype.Approval {
	v := apitype.Approval{
		ID:          a.ID,
		Kind:        a.Kind,
		Status:      a.Status,
		ScheduleID:  a.ScheduleID,
		Name:        a.Spec.Name,
		SessionID:   a.SessionID,
		Agent:       a.Agent,
		Directory:   a.Spec.Directory,
		If:          a.Spec.Check(),
		Summary:     a.Summary,
		Grants:      grantTexts(&a.Definition),
		LaterGrants: a.LaterGrants,
		Asks:        a.Asks,
		Previous:    a.Previous,
		Description: a.Description,
		Save:        a.Save,
		CreatedAt:   at(a.CreatedAt),
		ExpiresAt:   at(a.ExpiresAt),
		Reply:       a.Reply,
		Message:     a.Message,
	}
	if a.Root != a.Spec.Directory {
		v.LeadsTo = a.Root
	}
	if a.ScheduleID != "" {
		v.Schedule = &a.Spec
	}
	return v
}

func grantTexts(d *lifecycle.Definition) (texts []string) {
	for _, g := range d.AllGrants() {
		texts = append(texts, g.String())
	}
	return texts
}
