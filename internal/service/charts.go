package service

import (
	"context"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
)

const day = 24 * time.Hour

// Chart is bars of one width, oldest first and with no gap between them.
type Chart[Bar any] struct {
	WidthMs int64 `json:"widthMs"`
	Bars    []Bar `json:"bars"`
}

// axis divides the time before end into bars.
type axis struct {
	end   time.Time
	width time.Duration
	bars  int
}

func (a axis) start() time.Time { return a.end.Add(-time.Duration(a.bars) * a.width) }

// barOf returns the index of the bar that holds t.
func (a axis) barOf(t time.Time) int { return int(t.Sub(a.start()) / a.width) }

func newChart[Bar any](a axis, newBar func(start time.Time) Bar) Chart[Bar] {
	chart := Chart[Bar]{WidthMs: a.width.Milliseconds(), Bars: make([]Bar, a.bars)}
	for i := range chart.Bars {
		chart.Bars[i] = newBar(a.start().Add(time.Duration(i) * a.width).UTC())
	}
	return chart
}

// activitySpans say how each span is divided into bars, and from which stored counts those are summed.
var activitySpans = map[string]struct {
	length, width, stored time.Duration
}{
	"1h":  {time.Hour, time.Minute, time.Minute},
	"24h": {day, time.Hour, time.Hour},
	"7d":  {7 * day, 4 * time.Hour, time.Hour},
	"30d": {30 * day, day, time.Hour},
}

// Activity counts the checks of all servers over a span: 1h, 24h, 7d or 30d. The last bar holds the present.
func (s *Overview) Activity(ctx context.Context, span string) (chart Chart[store.Activity], err error) {
	division, known := activitySpans[span]
	if !known {
		return chart, apitype.Errorf(apitype.Invalid, "span %.40q: use 1h, 24h, 7d or 30d", span).WithField("span")
	}
	now, err := s.store.Now(ctx)
	if err != nil {
		return chart, err
	}
	x := axis{end: now.Truncate(division.stored).Add(division.stored), width: division.width, bars: int(division.length / division.width)}
	counts, err := s.store.Activity(ctx, division.stored, x.start(), x.end)
	chart = newChart(x, func(start time.Time) store.Activity { return store.Activity{Start: start} })
	for _, count := range counts {
		chart.Bars[x.barOf(count.Start)].Add(count)
	}
	return chart, err
}

// UptimeBar says for how much of a bar's time a thing was checked, and for how much of that it was up.
type UptimeBar struct {
	Start     time.Time `json:"start"`
	UpMs      int64     `json:"upMs"`
	CheckedMs int64     `json:"checkedMs"`
}

// HealthCharts are what the page draws of a schedule's health.
type HealthCharts struct {
	Uptime  map[string]Chart[UptimeBar] `json:"uptime"`            // by the keys of [apitype.Uptime]
	Latency *Chart[store.Latency]       `json:"latency,omitempty"` // over 24 hours; nil if no reply is timed, as for a heartbeat
}

// HealthCharts reads a schedule's uptime and latency over time. They hold only numbers, so there is nothing to mask.
func (s *Overview) HealthCharts(ctx context.Context, c apitype.Caller, id string) (charts HealthCharts, err error) {
	c, _ = asReader(s.settings, c)
	found, err := readHealthPast(ctx, s.store, c, id)
	if err != nil {
		return charts, err
	}
	uptime := func(window time.Duration, bars int) Chart[UptimeBar] {
		x := axis{end: found.now, width: window / time.Duration(bars), bars: bars}
		return newChart(x, func(start time.Time) UptimeBar {
			up, checked := found.uptime(x.width, start.Add(x.width))
			return UptimeBar{Start: start, UpMs: up.Milliseconds(), CheckedMs: checked.Milliseconds()}
		})
	}
	charts.Uptime = map[string]Chart[UptimeBar]{"24h": uptime(day, 48), "7d": uptime(7*day, 56), "30d": uptime(lifecycle.LongestUptime, 60)}
	charts.Latency, err = s.latency(ctx, &found.Record, found.now)
	return charts, err
}

func (s *Overview) latency(ctx context.Context, r *lifecycle.Record, now time.Time) (*Chart[store.Latency], error) {
	x := axis{end: now.Truncate(time.Hour).Add(time.Hour), width: time.Hour, bars: 24}
	hours, err := s.store.Latencies(ctx, r.Key, x.start(), x.end)
	if len(hours) == 0 && r.Health.LatencyMs == 0 {
		return nil, err
	}
	chart := newChart(x, func(start time.Time) store.Latency {
		return store.Latency{ScheduleHour: store.ScheduleHour{Start: start}}
	})
	for _, hour := range hours {
		chart.Bars[x.barOf(hour.Start)].Add(hour)
	}
	return &chart, err
}
