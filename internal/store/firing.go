package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/target/alertmanager"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// standingOfSchedule changes with all that may resolve or relabel the alert f. It is empty if its schedule is gone.
	standingOfSchedule = `coalesce((SELECT concat_ws(' ', q.revision, q.active, q.health_status, q.notified)
    FROM (SELECT key FROM scheduler.schedules WHERE id = f.schedule_id LIMIT 1) s` + withQueue + `), '')`
	firingIsDue = `(f.refresh_at <= now() OR f.seen <> ` + standingOfSchedule + `)`

	// isOnItsWay holds for an unread wake w, unless it is a combined target's and has been let go to its members.
	isOnItsWay = `w.read_at IS NULL AND NOT ` + isCopy + ` AND coalesce((SELECT bool_or(state = 'given' AND since IS NULL) FROM (
    SELECT state, since FROM scheduler.copies WHERE parent = ANY (ARRAY[w.seq]) ORDER BY parent, member OFFSET 0) c), true)`
)

// These are about the schedule with the row q in the queue. Neither counts what only waits for a
// member of a combined target to read, since an agent that is away must not hold up the paging.
const (
	hasHeldWake     = `coalesce((SELECT true FROM scheduler.held WHERE schedule_key = ANY (ARRAY[q.key]) AND reason <> 'unread' ORDER BY schedule_key, seq LIMIT 1), false)`
	hasWakeOnItsWay = `coalesce(
    (SELECT true FROM scheduler.wakes w WHERE schedule_key = ANY (ARRAY[q.key]) AND ` + isOnItsWay + ` ORDER BY schedule_key, seq LIMIT 1),
    (SELECT (SELECT ` + isOnItsWay + ` FROM scheduler.wakes w WHERE seq = m.digest) FROM scheduler.digest_members m
      WHERE schedule_key = ANY (ARRAY[q.key]) ORDER BY schedule_key DESC, digest DESC LIMIT 1),
    false)`
)

const sessionsToRefreshSQL = `
SELECT DISTINCT session_id FROM (
  SELECT session_id FROM scheduler.firing f WHERE target = ANY (ARRAY[$1]) AND ` + firingIsDue + ` ORDER BY target, key OFFSET 0) due`

// SessionsToRefresh lists the sessions that have an alert due at a target. It takes a look at each alert there.
func (q queries) SessionsToRefresh(ctx context.Context, target string) ([]string, error) {
	rows, _ := q.db.Query(ctx, sessionsToRefreshSQL, target)
	sessions, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return sessions, wrap("look for alerts to send again", err)
}

const claimLaneSQL = `WITH chosen AS (SELECT $5::text AS session_id)` + leaseChosen

// ClaimLane leases one lane, whether or not it has a wake due. It gives none if the lane is taken.
func (s *Store) ClaimLane(ctx context.Context, target, session string, lease time.Duration) ([]Lane, error) {
	lanes, _, err := s.leaseLanes(ctx, s.send, claimLaneSQL, target, lease, session)
	return lanes, err
}

// Firing is an alert that an Alertmanager has been sent.
type Firing struct {
	Key   string
	Alert alertmanager.Alert // without labels if it is damaged
}

const dueFiringSQL = `
SELECT key, alert FROM scheduler.firing f WHERE target = ANY (ARRAY[$2]) AND session_id = $1 AND ` + firingIsDue + `
ORDER BY target, refresh_at LIMIT $3`

// DueFiring reads up to limit of a lane's alerts that are due to be sent again, or whose schedules have changed.
func (q queries) DueFiring(ctx context.Context, l Lane, limit int) ([]Firing, error) {
	rows, _ := q.db.Query(ctx, dueFiringSQL, l.SessionID, l.Target, limit)
	due, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (f Firing, err error) {
		var text []byte
		err = row.Scan(&f.Key, &text)
		if json.Unmarshal(text, &f.Alert) != nil {
			f.Alert = alertmanager.Alert{}
		}
		return f, err
	})
	return due, wrap("read the alerts to send again", err)
}

const withHeldSQL = `
SELECT ` + recordColumns + `, ` + hasHeldWake + `
FROM (SELECT DISTINCT unnest($1::text[])) wanted (id), LATERAL (SELECT * FROM scheduler.schedules WHERE id = wanted.id LIMIT 1) s` + withQueue

// EachOf calls visit for each of the schedules that exists, and says whether a wake of it is held. It keeps one in memory at a time.
func (q queries) EachOf(ctx context.Context, ids []string, visit func(r *lifecycle.Record, held bool)) error {
	rows, _ := q.db.Query(ctx, withHeldSQL, ids)
	defer rows.Close()
	for rows.Next() {
		var r lifecycle.Record
		var held bool
		if err := scanRecord(&r, rows, &held); err != nil {
			return wrap("read the schedules of alerts", err)
		}
		visit(&r, held)
	}
	return wrap("read the schedules of alerts", rows.Err())
}

const downAndNotFiringSQL = `
SELECT ` + recordColumns + `
FROM (SELECT * FROM scheduler.queue WHERE health_status = 'down' ORDER BY key OFFSET 0) q,
  LATERAL (SELECT * FROM scheduler.schedules WHERE key = q.key LIMIT 1) s
WHERE NOT ` + hasHeldWake + ` AND NOT ` + hasWakeOnItsWay + `
  AND (SELECT true FROM scheduler.firing WHERE schedule_id = ANY (ARRAY[s.id]) AND target = $1 AND kind = '` + string(alertmanager.Down) + `'
    ORDER BY schedule_id LIMIT 1) IS NULL`

// EachDownAndNotFiring calls visit for each schedule that is down, has no alert for that at a target, and has no wake on its way.
func (q queries) EachDownAndNotFiring(ctx context.Context, target string, visit func(*lifecycle.Record)) error {
	rows, _ := q.db.Query(ctx, downAndNotFiringSQL, target)
	defer rows.Close()
	for rows.Next() {
		var r lifecycle.Record
		if err := scanRecord(&r, rows); err != nil {
			return wrap("read the schedules that are down", err)
		}
		visit(&r)
	}
	return wrap("read the schedules that are down", rows.Err())
}

const droppedSinceSQL = `
SELECT coalesce((SELECT true FROM scheduler.history WHERE schedule_key = ANY (ARRAY[$1::bigint]) AND started_at >= $2
  AND strpos(entry, '"outcome":"` + string(schedule.Dropped) + `"') > 0 ORDER BY schedule_key, started_at LIMIT 1), false)`

// DroppedSince reports whether a schedule's history has a wake that was dropped since a time.
func (q queries) DroppedSince(ctx context.Context, key int64, since time.Time) (dropped bool, err error) {
	err = q.db.QueryRow(ctx, droppedSinceSQL, key, since).Scan(&dropped)
	return dropped, wrap("look for a dropped wake", err)
}

const (
	forgetFiringSQL = `
DELETE FROM scheduler.firing WHERE ctid = ANY (ARRAY(
  SELECT f.ctid FROM unnest($2::text[]) gone (key), LATERAL (SELECT ctid FROM scheduler.firing WHERE target = $1 AND key = gone.key LIMIT 1) f))`
	keepFiringSQL = `
INSERT INTO scheduler.firing (target, key, session_id, schedule_id, kind, alert, seen, refresh_at)
SELECT $1, f.*, ` + standingOfSchedule + `, now() + $7::interval
FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) f (key, session_id, schedule_id, kind, alert)
ON CONFLICT (target, key) DO UPDATE SET alert = excluded.alert, seen = excluded.seen, refresh_at = excluded.refresh_at`
)

// SaveFiring forgets some of a target's alerts by their keys, and then stores others, which are due again after a time.
func (s *Store) SaveFiring(ctx context.Context, target string, forget []string, keep []alertmanager.Alert, after time.Duration) error {
	err := s.sendPromptly(ctx, func(batch *pgx.Batch) {
		batch.Queue(forgetFiringSQL, target, forget)
		batch.Queue(keepFiringSQL, target,
			column(keep, (*alertmanager.Alert).Key),
			column(keep, (*alertmanager.Alert).SessionID),
			column(keep, (*alertmanager.Alert).ScheduleID),
			column(keep, func(a *alertmanager.Alert) string { return string(a.Kind()) }),
			column(keep, func(a *alertmanager.Alert) string { return encode(a) }),
			after)
	})
	return wrap("record the alerts that fire", err)
}
