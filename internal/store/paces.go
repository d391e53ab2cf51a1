package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Pace is what all servers know of how fast a target may be sent wakes.
type Pace struct {
	Target string

	TakenAt time.Time // when the last paced attempt began
	FullAt  time.Time // when its rate allows a whole burst again

	AskedUntil    time.Time // the end of the wait that its last refusal brought
	Refusals      int       // waits in a row, with no wake accepted
	RefusingSince time.Time // the first of those

	// These two are for people: the end of the last wait of either kind, and its cause.
	NextAt time.Time
	Cause  string
}

// PaceMemory is how long a target still counts as paced after the end of a wait.
const PaceMemory = 10 * time.Second

const (
	paceColumns  = `target, taken_at, full_at, asked_until, refusals, refusing_since, next_at, cause`
	paceMemoryAt = `now() - interval '10 seconds'` // see [PaceMemory]
)

// isSlowedSQL holds if a target has lately refused a wake and asked for a wait.
func isSlowedSQL(target string) string {
	return `coalesce((SELECT asked_until > ` + paceMemoryAt + ` FROM scheduler.paces WHERE target = ` + target + `), false)`
}

func scanPace(p *Pace, row pgx.Row, more ...any) error {
	return row.Scan(append([]any{&p.Target, (*nullTime)(&p.TakenAt), (*nullTime)(&p.FullAt), (*nullTime)(&p.AskedUntil),
		&p.Refusals, (*nullTime)(&p.RefusingSince), (*nullTime)(&p.NextAt), &p.Cause}, more...)...)
}

const lockPaceSQL = `
INSERT INTO scheduler.paces (target) VALUES ($1)
ON CONFLICT (target) DO UPDATE SET cause = paces.cause RETURNING ` + paceColumns + `, clock_timestamp()`

// LockPace reads a target's pace and the time, and keeps the pace from changing until the transaction ends.
func (tx Tx) LockPace(ctx context.Context, target string) (p Pace, now time.Time, err error) {
	err = scanPace(&p, tx.db.QueryRow(ctx, lockPaceSQL, target), (*nullTime)(&now))
	return p, now, wrap("lock a target's pace", err)
}

const savePaceSQL = `UPDATE scheduler.paces SET (` + paceColumns + `) = ($1, $2, $3, $4, $5, $6, $7, $8) WHERE target = $1`

// SavePace writes back a locked pace.
func (tx Tx) SavePace(ctx context.Context, p Pace) error {
	_, err := tx.db.Exec(ctx, savePaceSQL, p.Target, nullable(p.TakenAt), nullable(p.FullAt), nullable(p.AskedUntil),
		p.Refusals, nullable(p.RefusingSince), nullable(p.NextAt), storable(p.Cause))
	return wrap("record a target's pace", err)
}

const endRefusalsSQL = `UPDATE scheduler.paces SET refusals = 0 WHERE target = $1 AND refusals > 0`

// EndRefusals records that a paced target has accepted a wake.
func (s *Store) EndRefusals(ctx context.Context, target string) error {
	_, err := s.changeRows(ctx, endRefusalsSQL, target)
	return wrap("record a target's pace", err)
}

const endWaitsSQL = `UPDATE scheduler.paces SET asked_until = least(asked_until, now()), next_at = now() WHERE next_at > now()`

// EndWaits ends the waits that targets have asked for. Their rates still hold.
func (s *Store) EndWaits(ctx context.Context) error {
	_, err := s.changeRows(ctx, endWaitsSQL)
	return wrap("end the targets' waits", err)
}

// The wakes of one commit are due at the same time, so their order is that of seq.
const claimOldestLaneSQL = `
WITH chosen AS (
  SELECT session_id FROM (
    SELECT session_id FROM (
      SELECT session_id, attempt_at, seq FROM scheduler.wakes WHERE target = $1 AND attempt_at <= now() ORDER BY attempt_at LIMIT 100) oldest
    ORDER BY attempt_at, seq LIMIT CASE WHEN $5 THEN 100 ELSE 1 END) due
  WHERE ` + laneIsFree + ` LIMIT 1
)` + leaseChosen

// ClaimOldestLane leases, for one attempt, the lane of the wake that has been due longest. If that
// lane is taken it leases none or, given overtake, the next that is free. The target's pace must be locked.
func (s *Store) ClaimOldestLane(ctx context.Context, tx Tx, target string, overtake bool, lease time.Duration) ([]Lane, error) {
	lanes, _, err := s.leaseLanes(ctx, tx.send, claimOldestLaneSQL, target, lease, overtake)
	for i := range lanes {
		lanes[i].Paced = true
	}
	return lanes, err
}

// PacedTarget is a target whose wakes wait for its pace.
type PacedTarget struct {
	Pace
	Wait    time.Duration // until its next attempt
	Waiting int
}

const pacedTargetsSQL = `
SELECT ` + paceColumns + `, greatest(next_at - now(), '0') FROM scheduler.paces WHERE next_at > ` + paceMemoryAt + ` ORDER BY target`

// PacedTargets lists the targets that are paced and have wakes waiting, by name.
func (q queries) PacedTargets(ctx context.Context) ([]PacedTarget, error) {
	rows, _ := q.db.Query(ctx, pacedTargetsSQL)
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (t PacedTarget, err error) {
		err = scanPace(&t.Pace, row, &t.Wait)
		return t, err
	})
	if err != nil {
		return nil, wrap("list the targets that are paced", err)
	}
	var paced []PacedTarget
	for _, t := range all {
		t.Waiting, err = q.CountWaiting(ctx, Outage{Target: t.Target})
		if err != nil {
			return nil, err
		}
		if t.Waiting > 0 {
			paced = append(paced, t)
		}
	}
	return paced, nil
}

// paceOfSchedule joins, as pace, a pace that one of the last undelivered wakes of the schedule s waits for.
const paceOfSchedule = `
LEFT JOIN LATERAL (
  SELECT next_at, cause FROM scheduler.paces WHERE next_at > ` + paceMemoryAt + ` AND target = ANY (ARRAY(
    SELECT target FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[s.key]) AND delivered_at IS NULL ORDER BY schedule_key, seq DESC LIMIT 8))
  LIMIT 1
) pace ON true`

const asksForWaitSQL = `SELECT coalesce((SELECT asked_until > now() FROM scheduler.paces WHERE target = $1), false)`

// AsksForWait reports whether a wait that a target has asked for is still running.
func (q queries) AsksForWait(ctx context.Context, target string) (asks bool, err error) {
	err = q.db.QueryRow(ctx, asksForWaitSQL, target).Scan(&asks)
	return asks, wrap("read a target's pace", err)
}
