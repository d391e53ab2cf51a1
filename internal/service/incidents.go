package service

import (
	"context"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// Incidents reads a schedule's incidents and works out its uptime. One that has not ended comes first on the first page.
func (s *Schedules) Incidents(ctx context.Context, c apitype.Caller, id string, limit int, cursor string) (reply apitype.Incidents, err error) {
	size, err := pageSize(limit)
	if err != nil {
		return reply, err
	}
	before, err := parseHistoryCursor(cursor)
	if err != nil {
		return reply, err
	}
	c, seen := asReader(s.settings, c)
	found, err := readHealthPast(ctx, s.store, c, id)
	if err != nil {
		return reply, err
	}
	rows, err := s.store.Incidents(ctx, found.Key, before, size+1)
	if err != nil {
		return reply, err
	}
	if cursor == "" && found.Health.Exists() {
		rows = withOpenIncident(rows, found.Health.Incident)
	}
	page := newPage(rows, size,
		func(row store.IncidentRow) schedule.Incident { return row.Incident },
		func(row store.IncidentRow) string { return positionCursor(row.Position) })
	reply.Items = page.Items
	if seen.masks {
		reply.Items = secrets.Mask(seen.secretsOf(&found.Spec), page.Items)
	}
	reply.NextCursor = page.NextCursor

	over := func(window time.Duration) (share *float64, checkedMs int64) {
		up, checked := found.uptime(window, found.now)
		if checked == 0 {
			return nil, 0
		}
		return new(float64(up) / float64(checked)), checked.Milliseconds()
	}
	reply.Uptime.Day, reply.Checked.Day = over(24 * time.Hour)
	reply.Uptime.Week, reply.Checked.Week = over(7 * 24 * time.Hour)
	reply.Uptime.Month, reply.Checked.Month = over(lifecycle.LongestUptime)
	return reply, nil
}

// healthPast is a schedule with what its uptime is worked out from.
type healthPast struct {
	store.Listed
	now     time.Time
	periods []lifecycle.Period
}

func readHealthPast(ctx context.Context, db *store.Store, c apitype.Caller, id string) (past healthPast, err error) {
	past.Listed, err = getVisible(ctx, db, c, id)
	if err != nil {
		return past, err
	}
	past.now, err = db.Now(ctx)
	if err != nil {
		return past, err
	}
	past.periods, err = db.Periods(ctx, past.Key, lifecycle.LongestUptime)
	return past, err
}

// uptime returns how long the thing was up, and how long it was checked, in the window before end.
func (p *healthPast) uptime(window time.Duration, end time.Time) (up, checked time.Duration) {
	return p.Health.Uptime(p.periods, window, end)
}

// CountIncidents counts all that [Schedules.Incidents] lists.
func (s *Overview) CountIncidents(ctx context.Context, c apitype.Caller, id string) (int, error) {
	c, _ = asReader(s.settings, c)
	found, err := getVisible(ctx, s.store, c, id)
	if err != nil {
		return 0, err
	}
	total, err := s.store.CountIncidents(ctx, found.Key)
	if found.Health.Incident.Down {
		total++
	}
	return total, err
}

// withOpenIncident puts the incident that has not ended, if there is one, before those that have.
func withOpenIncident(ended []store.IncidentRow, open lifecycle.Period) []store.IncidentRow {
	endedMeanwhile := len(ended) > 0 && ended[0].StartedAt.Equal(open.Start.Time())
	if !open.Down || endedMeanwhile {
		return ended
	}
	row := store.IncidentRow{
		Incident: schedule.Incident{StartedAt: at(open.Start.Time()), Cause: open.Cause},
		Position: store.HistoryPosition{At: time.UnixMicro(maxCursorMicros)},
	}
	return append([]store.IncidentRow{row}, ended...)
}
