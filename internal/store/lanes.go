package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Lane is the leased right to deliver to one session through one target.
type Lane struct {
	SessionID, Target string
	Lease             int64
	Paced             bool // the lease is for one attempt, which the target's [Pace] has allowed
}

// TargetWork is a target that has wakes to deliver, now or later.
type TargetWork struct {
	Target    string
	Due       bool          // a wake is due now
	UntilNext time.Duration // until one more is
	Throttled bool          // see [Outage]
	Slowed    bool          // it has lately asked for a wait; see [Pace]
}

// This steps through the index from one target to the next, so it reads two wakes of each.
var targetsSQL = `
WITH RECURSIVE earliest AS (
  (SELECT target, attempt_at FROM scheduler.wakes WHERE attempt_at IS NOT NULL ORDER BY target, attempt_at LIMIT 1)
  UNION ALL
  SELECT following.* FROM earliest e, LATERAL (
    SELECT target, attempt_at FROM scheduler.wakes WHERE attempt_at IS NOT NULL AND target > e.target
    ORDER BY target, attempt_at LIMIT 1) following
)
SELECT target, attempt_at <= now(),
  (SELECT extract(epoch FROM attempt_at - clock_timestamp())::float8 FROM scheduler.wakes
    WHERE target = e.target AND attempt_at > now() ORDER BY attempt_at LIMIT 1),
  coalesce((SELECT throttled FROM scheduler.outages WHERE target = e.target AND session_id = ''), false), ` + isSlowedSQL("e.target") + `
FROM earliest e`

// TargetsWithWork lists the targets that have wakes to deliver.
func (s *Store) TargetsWithWork(ctx context.Context) ([]TargetWork, error) {
	var targets []TargetWork
	var batch pgx.Batch
	batch.Queue(targetsSQL).Query(collectInto(&targets, scanTargetWork))
	if err := s.sendPrepared(ctx, &batch); err != nil {
		return nil, wrap("look for deliveries", err)
	}
	return targets, nil
}

func scanTargetWork(row pgx.CollectableRow) (t TargetWork, err error) {
	var seconds *float64
	err = row.Scan(&t.Target, &t.Due, &seconds, &t.Throttled, &t.Slowed)
	t.UntilNext = untilOrNever(seconds)
	return t, err
}

const (
	// A lease must also have run out by the [steadyClock], which is $4.
	laneRanOut = `lease_until <= least(now(), $4)`

	// laneIsFree holds if nobody has the lease on the lane of due.session_id.
	laneIsFree = `coalesce((SELECT ` + laneRanOut + ` FROM scheduler.lanes WHERE session_id = due.session_id AND target = $1), true)`

	// leaseChosen ends a statement that has chosen sessions. It gives each, and whether its lane was
	// leased. Rows are inserted in one order everywhere, so that two servers cannot deadlock.
	leaseChosen = `, taken_over AS (
  UPDATE scheduler.lanes SET lease = $2, lease_until = now() + $3::interval WHERE ctid = ANY (ARRAY(
    SELECT expired.ctid FROM chosen, LATERAL (
      SELECT ctid FROM scheduler.lanes WHERE session_id = chosen.session_id AND target = $1 AND ` + laneRanOut + `
      FOR UPDATE SKIP LOCKED) expired))
  RETURNING session_id
), added AS (
  INSERT INTO scheduler.lanes (session_id, target, lease, lease_until)
  SELECT session_id, $1, $2, now() + $3::interval FROM chosen
  WHERE (SELECT true FROM scheduler.lanes WHERE session_id = chosen.session_id AND target = $1) IS NULL
  ON CONFLICT DO NOTHING RETURNING session_id
)
SELECT session_id, session_id IN (TABLE taken_over UNION ALL TABLE added) FROM chosen`
)

// This steps through the index from one session to the next, so it reads one wake of each,
// however long the backlog. The recursion goes only as far as the LIMIT needs.
const claimLanesSQL = `
WITH RECURSIVE due (session_id, found) AS (
  SELECT $5::text, false
  UNION ALL
  SELECT following.session_id, true FROM due, LATERAL (
    SELECT session_id FROM scheduler.wakes WHERE target = $1 AND session_id > due.session_id AND attempt_at <= now()
    ORDER BY session_id, seq LIMIT 1) following
), chosen AS (
  SELECT session_id FROM due WHERE found AND ` + laneIsFree + ` LIMIT $6
)` + leaseChosen

// ClaimLanes leases up to limit of a target's lanes that have a wake due. It takes the sessions in
// order, from the one that follows after. It returns where to go on, or "" if it came to the end.
func (s *Store) ClaimLanes(ctx context.Context, target, after string, limit int, lease time.Duration) (lanes []Lane, next string, err error) {
	lanes, chosen, err := s.leaseLanes(ctx, s.sendPrepared, claimLanesSQL, target, lease, after, limit)
	if len(chosen) == limit {
		next = chosen[limit-1]
	}
	return lanes, next, err
}

const claimFreshLaneSQL = `
WITH chosen AS (
  SELECT session_id FROM (
    SELECT session_id, failures, attempt_at FROM scheduler.wakes WHERE target = $1 AND attempt_at <= now()
    ORDER BY attempt_at DESC LIMIT 100) due
  WHERE ` + laneIsFree + ` ORDER BY failures, attempt_at DESC LIMIT 1
)` + leaseChosen

// ClaimFreshLane leases at most one lane of a target: of the wakes that came due last, that of the one that has failed least.
func (s *Store) ClaimFreshLane(ctx context.Context, target string, lease time.Duration) ([]Lane, error) {
	lanes, _, err := s.leaseLanes(ctx, s.send, claimFreshLaneSQL, target, lease)
	return lanes, err
}

// leaseLanes runs a statement that ends in leaseChosen.
func (s *Store) leaseLanes(ctx context.Context, send sendFunc, sql, target string, lease time.Duration, more ...any) (lanes []Lane, chosen []string, err error) {
	type choice struct {
		SessionID string
		Leased    bool
	}
	token := s.leases.next()
	steady := s.prober.clock.at(time.Now())
	var choices []choice
	var batch pgx.Batch
	args := append([]any{target, token, lease, steady}, more...)
	batch.Queue(sql, args...).Query(collectInto(&choices, pgx.RowToStructByPos[choice]))
	if err := send(ctx, &batch); err != nil {
		return nil, nil, wrap("claim deliveries", err)
	}
	for _, c := range choices {
		chosen = append(chosen, c.SessionID)
		if c.Leased {
			lanes = append(lanes, Lane{SessionID: c.SessionID, Target: target, Lease: token})
		}
	}
	return lanes, chosen, nil
}

const (
	thisLane   = `session_id = $1 AND target = $2 AND lease = $3`
	laneIsHeld = `EXISTS (SELECT FROM scheduler.lanes WHERE ` + thisLane + ` AND lease_until > now())`

	renewLaneSQL = `UPDATE scheduler.lanes SET lease_until = now() + $4::interval WHERE ` + thisLane
	restLaneSQL  = renewLaneSQL + ` AND (SELECT true FROM scheduler.wakes WHERE ` + dueInLane + ` ORDER BY target, seq LIMIT 1)`
)

// RenewLane extends a lease, and reports whether it still stood.
func (s *Store) RenewLane(ctx context.Context, l Lane, lease time.Duration) (bool, error) {
	changed, err := s.changeRows(ctx, renewLaneSQL, l.SessionID, l.Target, l.Lease, lease)
	return changed > 0, wrap("renew a delivery's lease", err)
}

// ReleaseLane ends a lease. Given a rest, it keeps a lane that still has a wake due from being claimed for that long.
func (s *Store) ReleaseLane(ctx context.Context, l Lane, rest time.Duration) error {
	if rest > 0 {
		changed, err := s.changeRows(ctx, restLaneSQL, l.SessionID, l.Target, l.Lease, rest)
		if changed > 0 || err != nil {
			return wrap("end a delivery's lease", err)
		}
	}
	return wrap("end a delivery's lease", s.releases.do(ctx, l))
}

const releaseLanesSQL = `
DELETE FROM scheduler.lanes
WHERE session_id = ANY ($1) AND ((session_id, target, lease) IN (SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[]))) IS TRUE`

// sendReleases waits for the disk, or a crash would bring the leases back and hold up their sessions until they ran out.
func (s *Store) sendReleases(ctx context.Context, lanes []Lane) error {
	return s.sendPrepared(ctx, promptBatch(func(batch *pgx.Batch) {
		batch.Queue(releaseLanesSQL,
			column(lanes, func(l *Lane) string { return l.SessionID }),
			column(lanes, func(l *Lane) string { return l.Target }),
			column(lanes, func(l *Lane) int64 { return l.Lease }))
	}))
}

const anyLaneLeasedSQL = `SELECT coalesce((SELECT true FROM scheduler.lanes ORDER BY session_id LIMIT 1), false)`

// AnyLaneLeased reports whether some server may be delivering. A lease that has run out counts too.
func (s *Store) AnyLaneLeased(ctx context.Context) (leased bool, err error) {
	err = s.db.QueryRow(ctx, anyLaneLeasedSQL).Scan(&leased)
	return leased, wrap("look for deliveries under way", err)
}
