package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// Reason says why a wake is held. It is empty for one that has not been reviewed yet.
type Reason string

// The reasons for holding a wake.
const (
	ForBatch    Reason = "batch"
	ForBudget   Reason = "budget"
	ForCooldown Reason = "cooldown"
	ForSilence  Reason = "silence"
	ForUnread   Reason = "unread" // an earlier wake of its schedule is undelivered or, if it tells of health, unread
)

// Hold is why a wake is held, and for how long.
type Hold struct {
	Reason   Reason
	Until    time.Time // zero if no time is known
	ReviewAt time.Time
	Silenced bool // the wake arose inside a silence
}

// HeldWake is a wake that is stored and not yet to be sent. Its Seq is not that of a [QueuedWake] that has left.
type HeldWake struct {
	QueuedWake
	Hold
	Urgency lifecycle.Urgency
}

// heldColumns begin as headColumns do.
const heldColumns = `coalesce(w.schedule_key, 0), w.id, w.kind, w.session_id, w.agent, w.target, w.directory,
  w.seq, 0, false, false, w.created_at, octet_length(w.body), w.reason, w.held_until, w.review_at, w.silenced, w.urgency`

func scanHeld(row pgx.CollectableRow) (w HeldWake, err error) {
	err = scanHead(&w.QueuedWake, row, (*string)(&w.Reason), (*nullTime)(&w.Until), (*nullTime)(&w.ReviewAt), &w.Silenced, &w.Urgency)
	return w, err
}

func heldSeqs(wakes []HeldWake) []int64 {
	return column(wakes, func(w *HeldWake) int64 { return w.Seq })
}

// These are about the schedule with the row q in the queue.
const (
	// unreadRun is the id of a wake with its prompt that has left, alone or in a digest, and has not been read. It is NULL if there is none.
	unreadRun = `coalesce(
    (SELECT id FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[q.key]) AND read_at IS NULL AND kind = 'run' AND NOT members_hold
      ORDER BY schedule_key, seq LIMIT 1),
    (SELECT (SELECT CASE WHEN read_at IS NULL AND NOT members_hold THEN id END FROM scheduler.wakes WHERE seq = digest) FROM scheduler.digest_members
      WHERE schedule_key = ANY (ARRAY[q.key]) AND kind = 'run' ORDER BY schedule_key DESC, digest DESC LIMIT 1))`
	runIsUnread = `(` + unreadRun + ` IS NOT NULL)`
	// holdIsFull holds if 1,000 of its wakes are held. That bounds what a long silence stores.
	holdIsFull = `coalesce((SELECT true FROM scheduler.held WHERE schedule_key = ANY (ARRAY[q.key]) ORDER BY schedule_key, seq OFFSET 999 LIMIT 1), false)`
	// lastDelivery is NULL if none of its wakes has left, and the present time if the last is still on its way.
	lastDelivery = `greatest(
    (SELECT coalesce(delivered_at, now()) FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[q.key]) AND NOT ` + neverLeft + `
      ORDER BY schedule_key DESC, seq DESC LIMIT 1),
    (SELECT (SELECT coalesce(delivered_at, now()) FROM scheduler.wakes WHERE seq = digest) FROM scheduler.digest_members
      WHERE schedule_key = ANY (ARRAY[q.key]) AND (SELECT NOT ` + neverLeft + ` FROM scheduler.wakes WHERE seq = digest)
      ORDER BY schedule_key DESC, digest DESC LIMIT 1))`
)

const (
	lanesToReviewSQL = `
SELECT DISTINCT session_id, target FROM (SELECT session_id, target FROM scheduler.held WHERE review_at <= now() ORDER BY review_at LIMIT 20000) due`
	untilReviewSQL = `
SELECT (SELECT extract(epoch FROM review_at - clock_timestamp())::float8 FROM scheduler.held WHERE review_at > now() ORDER BY review_at LIMIT 1)`
)

// LanesToReview lists, without a lease, lanes that have held wakes to review. It also says how long it is until the next review.
func (s *Store) LanesToReview(ctx context.Context) (lanes []Lane, untilNext time.Duration, err error) {
	var seconds *float64
	var batch pgx.Batch
	batch.Queue(lanesToReviewSQL).Query(collectInto(&lanes, func(row pgx.CollectableRow) (l Lane, err error) {
		err = row.Scan(&l.SessionID, &l.Target)
		return l, err
	}))
	batch.Queue(untilReviewSQL).QueryRow(func(row pgx.Row) error { return row.Scan(&seconds) })
	err = s.send(ctx, &batch)
	return lanes, untilOrNever(seconds), wrap("look for held wakes", err)
}

// Review is the held wakes of one lane that are due for review, and all that decides whether they may leave.
type Review struct {
	Now       time.Time
	Wakes     []HeldWake // oldest first, without their bodies
	Schedules map[int64]*HeldSchedule
	Silences  lifecycle.Silences
	// Group is the hold of the lane's other wakes that wait for the target's batch or budget. It is zero if there are none.
	Group  Hold
	Budget BudgetUse
}

// HeldSchedule is a schedule that has held wakes.
type HeldSchedule struct {
	lifecycle.Record
	Unread       bool      // a wake with its prompt has left, and has not been read
	LastDelivery time.Time // zero if there was none; the present time if one is on its way

	// These are about its wakes in the lane under review.
	Undelivered bool  // one has left, alone or in a digest, and has not reached the target
	FirstHeld   int64 // the Seq of the oldest that is held, but not by the target's rules; 0 if there is none
}

// BudgetUse is what a session has used of a target's budget.
type BudgetUse struct {
	SentAt     []time.Time // oldest first
	QuietUntil time.Time   // the operator is not told again before this
}

const (
	lockReviewSQL = `
SELECT pg_try_advisory_xact_lock(hashtextextended('scheduler.held ' || $2 || ' ' || $1, 0)) AND pg_try_advisory_xact_lock_shared(` + silencesLock + `),
  now(), (` + promptlySQL + `)`
	// A schedule's wakes that wait for a read are reviewed together, and none that is locked is passed over.
	// Otherwise the word of that read could reach only some, and they would leave out of order.
	dueHeldSQL = `
WITH due AS MATERIALIZED (
  SELECT seq, schedule_key FROM scheduler.held WHERE target = ANY (ARRAY[$2]) AND session_id = $1 AND review_at <= now() ORDER BY target, review_at
), waiting AS (
  SELECT h.seq FROM (SELECT DISTINCT schedule_key AS key FROM due) d, LATERAL (
    SELECT seq FROM scheduler.held WHERE schedule_key = ANY (ARRAY[d.key]) AND reason = 'unread' AND (target = $2) IS TRUE
    ORDER BY schedule_key, seq OFFSET 0) h
)
SELECT ` + heldColumns + ` FROM scheduler.held w WHERE seq = ANY (ARRAY(SELECT seq FROM due UNION TABLE waiting ORDER BY seq LIMIT $3))
  AND (session_id = $1 AND target = $2) IS TRUE
ORDER BY seq FOR UPDATE`
	groupSQL = `
SELECT reason, held_until FROM scheduler.held
WHERE target = ANY (ARRAY[$2]) AND session_id = $1 AND reason IN ('batch', 'budget') AND held_until > now() AND (review_at > now()) IS TRUE
ORDER BY target, held_until LIMIT 1`
	budgetUseSQL     = `SELECT sent_at, quiet_until FROM scheduler.budgets WHERE session_id = $1 AND target = $2`
	heldSchedulesSQL = `
SELECT ` + recordColumns + `, ` + runIsUnread + `, ` + lastDelivery + `, coalesce(
    (SELECT true FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[q.key]) AND delivered_at IS NULL AND (target = $2) IS TRUE
      ORDER BY schedule_key, seq DESC LIMIT 1),
    (SELECT w.delivered_at IS NULL FROM (
      SELECT digest FROM scheduler.digest_members WHERE schedule_key = ANY (ARRAY[q.key]) ORDER BY schedule_key DESC, digest DESC LIMIT 100) m,
      LATERAL (SELECT delivered_at FROM scheduler.wakes WHERE seq = m.digest AND (target = $2) IS TRUE LIMIT 1) w LIMIT 1),
    false),
  coalesce((SELECT seq FROM scheduler.held WHERE schedule_key = ANY (ARRAY[q.key]) AND (target = $2 AND reason NOT IN ('batch', 'budget')) IS TRUE
    ORDER BY schedule_key, seq LIMIT 1), 0)
FROM (SELECT DISTINCT unnest($1::bigint[])) wanted (key), LATERAL (SELECT * FROM scheduler.schedules WHERE key = wanted.key LIMIT 1) s` + withQueue
)

// BeginReview locks a lane's held wakes that are due, up to a limit. It gives none if another server is reviewing the lane,
// or the silences are being changed. From then on the transaction waits for no lock; see [IsLocked].
func (tx Tx) BeginReview(ctx context.Context, l Lane, limit int) (r Review, err error) {
	var locked bool
	err = tx.db.QueryRow(ctx, lockReviewSQL, l.SessionID, l.Target).Scan(&locked, (*nullTime)(&r.Now), nil)
	if err != nil || !locked {
		return r, wrap("lock the held wakes", err)
	}
	var batch pgx.Batch
	batch.Queue(dueHeldSQL, l.SessionID, l.Target, limit).Query(collectInto(&r.Wakes, scanHeld))
	batch.Queue(activeSilencesSQL).Query(collectInto((*[]lifecycle.Silence)(&r.Silences), scanSilence))
	batch.Queue(groupSQL, l.SessionID, l.Target).Query(scanIfAny((*string)(&r.Group.Reason), (*nullTime)(&r.Group.Until)))
	batch.Queue(budgetUseSQL, l.SessionID, l.Target).Query(scanIfAny(&r.Budget.SentAt, (*nullTime)(&r.Budget.QuietUntil)))
	if err := tx.send(ctx, &batch); err != nil {
		return r, wrap("read the held wakes", err)
	}
	r.Schedules, err = tx.heldSchedules(ctx, l.Target, column(r.Wakes, func(w *HeldWake) int64 { return w.ScheduleKey }))
	return r, err
}

// scanIfAny returns a batch's callback for a statement that gives one row or none.
func scanIfAny(into ...any) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error { return nil })
		return err
	}
}

// heldSchedules keeps of each schedule only what a review needs, since a definition may be large.
func (tx Tx) heldSchedules(ctx context.Context, target string, keys []int64) (map[int64]*HeldSchedule, error) {
	schedules := map[int64]*HeldSchedule{}
	rows, _ := tx.db.Query(ctx, heldSchedulesSQL, keys, target)
	defer rows.Close()
	for rows.Next() {
		s := new(HeldSchedule)
		if err := scanRecord(&s.Record, rows, &s.Unread, (*nullTime)(&s.LastDelivery), &s.Undelivered, &s.FirstHeld); err != nil {
			return nil, wrap("read the schedules of held wakes", err)
		}
		s.Spec.Action.Prompt = ""
		s.Spec.If = nil
		s.State = ""
		schedules[s.Key] = s
	}
	return schedules, wrap("read the schedules of held wakes", rows.Err())
}

const keepHeldSQL = `
UPDATE scheduler.held w SET reason = h.reason, held_until = h.until, review_at = h.review_at, silenced = h.silenced
FROM unnest($1::bigint[], $2::text[], $3::timestamptz[], $4::timestamptz[], $5::bool[]) h (seq, reason, until, review_at, silenced),
  LATERAL (SELECT ctid FROM scheduler.held WHERE seq = h.seq LIMIT 1) found
WHERE w.ctid = found.ctid`

// KeepHeld writes back the holds of locked wakes.
func (tx Tx) KeepHeld(ctx context.Context, wakes []HeldWake) error {
	if len(wakes) == 0 {
		return nil
	}
	_, err := tx.db.Exec(ctx, keepHeldSQL, heldSeqs(wakes),
		column(wakes, func(w *HeldWake) string { return string(w.Reason) }),
		column(wakes, func(w *HeldWake) pgtype.Timestamptz { return nullable(w.Until) }),
		column(wakes, func(w *HeldWake) time.Time { return w.ReviewAt }),
		column(wakes, func(w *HeldWake) bool { return w.Silenced }))
	return wrap("hold wakes", err)
}

const heldBodiesSQL = `SELECT body FROM unnest($1::bigint[]) h (seq), LATERAL (SELECT body FROM scheduler.held WHERE seq = h.seq LIMIT 1) w`

// ReadHeld fills in the bodies of locked wakes.
func (tx Tx) ReadHeld(ctx context.Context, wakes []HeldWake) error {
	var raw []byte
	rows, _ := tx.db.Query(ctx, heldBodiesSQL, heldSeqs(wakes))
	_, err := pgx.ForEachRow(rows, []any{&raw}, func() error {
		wakes[0].decode(raw)
		wakes = wakes[1:]
		return nil
	})
	return wrap("read held wakes", err)
}

const (
	takeHeld     = `DELETE FROM scheduler.held WHERE seq = ANY ($1) RETURNING *`
	sendAloneSQL = `
WITH taken AS (` + takeHeld + `)
INSERT INTO scheduler.wakes (` + envelopeColumns + `, attempt_at, delivered_at, urgency)
SELECT ` + envelopeColumns + `, ` + envelopeTimes + `, urgency FROM taken ORDER BY seq ON CONFLICT ON CONSTRAINT wake_id_is_unique DO NOTHING`
	sendDigestSQL = `
WITH taken AS (` + takeHeld + `), digest AS (
  INSERT INTO scheduler.wakes (` + envelopeColumns + `, attempt_at, delivered_at, urgency)
  SELECT ` + envelopeColumns + `, ` + envelopeTimes + `, (SELECT min(urgency) FROM taken)
  FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[]) w (` + envelopeColumns + `)
  RETURNING seq
)
INSERT INTO scheduler.digest_members (session_id, id, digest, schedule_key, kind)
SELECT session_id, id, (TABLE digest), schedule_key, kind FROM taken ON CONFLICT DO NOTHING`
)

// SendAlone queues locked wakes for delivery, each as it is.
func (tx Tx) SendAlone(ctx context.Context, wakes []HeldWake) error {
	if len(wakes) == 0 {
		return nil
	}
	_, err := tx.db.Exec(ctx, sendAloneSQL, heldSeqs(wakes))
	return wrap("release held wakes", err)
}

// SendDigest queues a digest for delivery, in place of the locked wakes that are its members.
func (tx Tx) SendDigest(ctx context.Context, digest lifecycle.Envelope, members []HeldWake) error {
	args := append([]any{heldSeqs(members)}, envelopeArgs([]lifecycle.Envelope{digest})...)
	_, err := tx.db.Exec(ctx, sendDigestSQL, args...)
	return wrap("queue a digest", err)
}

const saveBudgetUseSQL = `
INSERT INTO scheduler.budgets (session_id, target, sent_at, quiet_until, expires_at)
VALUES ($1, $2, coalesce($3::timestamptz[], '{}'), $4, greatest(now() + $5::interval, $4))
ON CONFLICT (target, session_id) DO UPDATE SET sent_at = excluded.sent_at, quiet_until = excluded.quiet_until, expires_at = excluded.expires_at`

// SaveBudgetUse writes back what a lane under review has used of a budget that spans a time.
func (tx Tx) SaveBudgetUse(ctx context.Context, l Lane, use BudgetUse, per time.Duration) error {
	_, err := tx.db.Exec(ctx, saveBudgetUseSQL, l.SessionID, l.Target, use.SentAt, nullable(use.QuietUntil), per)
	return wrap("record the use of a budget", err)
}

const reviewAllSQL = `
UPDATE scheduler.held SET review_at = now() WHERE seq = ANY (ARRAY(
  SELECT seq FROM scheduler.held WHERE review_at > now() AND reason = ANY ($1) ORDER BY review_at FOR NO KEY UPDATE SKIP LOCKED))`

// ReviewAll makes the wakes that are held for some reasons due for review, since the rules have changed.
func (q queries) ReviewAll(ctx context.Context, reasons ...Reason) error {
	_, err := q.db.Exec(ctx, reviewAllSQL, column(reasons, func(r *Reason) string { return string(*r) }))
	return wrap("review held wakes", err)
}
