package service

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

const (
	maxSearch = 200
	// listedUptime is the time over which a list gives each schedule's uptime.
	listedUptime = 24 * time.Hour
)

// Search selects schedules by what people remember of them.
type Search struct {
	Text      string
	SessionID string // or a part of it
	Labels    *schedule.Labels
	Show      string // a status, a health, "failing", "all", or empty for all that are not done
	Limit     int
	Cursor    string
}

// query checks the search. Its Limit is the size of a page.
func (s Search) query() (query store.Search, err error) {
	if len(s.Text) > maxSearch {
		return query, apitype.Errorf(apitype.TooLarge, "search: %d bytes; keep it within %d", len(s.Text), maxSearch).WithField("search")
	}
	query = store.Search{Words: strings.Fields(s.Text), SessionID: strings.TrimSpace(s.SessionID), Labels: s.Labels.Pairs()}
	status := schedule.Status(s.Show)
	health := schedule.HealthStatus(s.Show)
	switch {
	case s.Show == "":
		query.Statuses = []schedule.Status{schedule.Pending, schedule.Active, schedule.Paused}
	case isStatus(status):
		query.Statuses = []schedule.Status{status}
	case health == schedule.Down || health == schedule.Unknown || health == schedule.Up:
		query.Statuses = []schedule.Status{schedule.Active}
		query.Health = health
	case s.Show == "failing":
		query.Failing = true
	case s.Show != "all":
		return query, apitype.Errorf(apitype.Invalid,
			"show %.40q: use down, unknown, up, failing, pending, active, paused, done or all", s.Show).WithField("show")
	}
	query.After, err = parseSearchCursor(s.Cursor)
	if err != nil {
		return query, err
	}
	query.Limit, err = pageSize(s.Limit)
	return query, err
}

func searchCursor(f store.Found) string {
	return fmt.Sprintf("%d.%d.%d", f.Position.Rank, f.Position.DownSince, f.Position.Key)
}

func parseSearchCursor(cursor string) (store.SearchPosition, error) {
	if cursor == "" {
		return store.SearchPosition{}, nil
	}
	rankText, rest, _ := strings.Cut(cursor, ".")
	sinceText, keyText, _ := strings.Cut(rest, ".")
	rank, rankErr := strconv.ParseUint(rankText, 10, 8)
	since, sinceErr := strconv.ParseUint(sinceText, 10, 63)
	key, keyErr := strconv.ParseUint(keyText, 10, 63)
	if errors.Join(rankErr, sinceErr, keyErr) != nil {
		return store.SearchPosition{}, badCursor(cursor)
	}
	return store.SearchPosition{Rank: int(rank), DownSince: int64(since), Key: int64(key)}, nil
}

// Counted is a page of a list, and the length of the whole.
type Counted[T any] struct {
	apitype.Page[T]
	// Total may be left at zero on the last page, which tells it anyway, and where it is not known.
	Total int `json:"total,omitempty"`
}

// Search reads schedules in the order of [store.Store.Search], each with its uptime.
func (s *Overview) Search(ctx context.Context, c apitype.Caller, search Search) (page Counted[Summary], err error) {
	query, err := search.query()
	if err != nil {
		return page, err
	}
	size := query.Limit
	query.Limit++
	_, seen := asReader(s.settings, c)
	rows, err := seen.search(ctx, s.store, query)
	if err != nil {
		return page, err
	}
	uptimes, err := s.uptimes(ctx, rows)
	if err != nil {
		return page, err
	}
	page.Page = newPage(rows, size, func(f store.Found) Summary {
		summary := summarize(f.Listed, seen)
		summary.Uptime = uptimes[f.Key]
		return summary
	}, searchCursor)

	// The store's count would include what matches only in a secret.
	if page.NextCursor != "" && !seen.filters(query) {
		query.After = store.SearchPosition{}
		page.Total, err = s.counts.get(ctx, fmt.Sprintf("%#v", query), func() (int, error) { return s.store.CountMatches(ctx, query) })
	}
	return page, err
}

// uptimes gives the share of [listedUptime] for which each was up. One that was not checked in that time has none.
func (s *Overview) uptimes(ctx context.Context, rows []store.Found) (map[int64]*float64, error) {
	var keys []int64
	for _, row := range rows {
		if row.Health.Exists() {
			keys = append(keys, row.Key)
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	now, err := s.store.Now(ctx)
	if err != nil {
		return nil, err
	}
	periods, err := s.store.PeriodsOfEach(ctx, keys, listedUptime)
	shares := map[int64]*float64{}
	for _, row := range rows {
		up, checked := row.Health.Uptime(periods[row.Key], listedUptime, now)
		if row.Health.Exists() && checked > 0 {
			shares[row.Key] = new(float64(up) / float64(checked))
		}
	}
	return shares, err
}
