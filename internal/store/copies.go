package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// A copy is stored under its wake's id and its Via, which starts with this mark. No id and no target's name has it.
const (
	viaMark = "@"
	isCopy  = `(strpos(id, '@') > 0)`
)

// storedID tells a wake from its copies, which have its id.
func storedID(w *lifecycle.Envelope) string { return w.ID + w.Via }

// CopyState is how far a combined target has got with one member.
type CopyState string

// The states of a copy.
const (
	CopyGiven     CopyState = "given"
	CopyWithdrawn CopyState = "withdrawn" // it is not to be sent; if the member has it already, it may still read it
	CopyRead      CopyState = "read"
	CopyDropped   CopyState = "dropped" // someone has removed it
)

// Copy is a combined target's wake at one member.
type Copy struct {
	Member string
	State  CopyState
	Since  time.Time // when it was first due to be sent, or sent again; zero while it is held
	Gone   bool      // the receiver has said that no retry will help

	// These are the carrier's as it was withdrawn or given again.
	Failures int
	Error    string
	Alerted  bool
	RetryAt  time.Time

	Carrier *Carrier // nil if there is none
}

// Carrier is the stored wake that takes a copy to its member: the copy itself, or a digest that has it.
type Carrier struct {
	Seq            int64 // 0 if it is in the table of held wakes
	Held           bool  // or a silence keeps it from being tried
	Delivered      bool
	Read           bool
	Dropped        bool // it counts as read, so that a "first" does not go on to its next member
	Trying         bool // a server may be sending it now
	TargetDown     bool
	Failures       int
	Error          string
	Alerted        bool
	QueuedAt       time.Time // zero if it is held
	NextAttemptDue time.Time // or its next review, if it is held
}

// Relay is a combined target's wake and its copies.
type Relay struct {
	Now    time.Time
	Copies []Copy
}

// carrierSeq finds the queued wake that carries the copy c.
const carrierSeq = `coalesce(
    (SELECT seq FROM scheduler.wakes WHERE session_id = c.session_id AND id = c.wake_id || c.via),
    (SELECT digest FROM scheduler.digest_members WHERE session_id = c.session_id AND id = c.wake_id || c.via))`

// This is one statement, so that it finds a copy that is moving from one table to another.
const copiesSQL = `
SELECT c.member, c.state, c.since, c.gone, c.failures, c.last_error, c.alerted, c.retry_at,
  coalesce(w.seq, 0), h.seq IS NOT NULL OR ` + waitsInPlace + `,
  w.delivered_at IS NOT NULL, w.read_at IS NOT NULL, coalesce(w.dropped, false),
  coalesce(w.failures, 0), coalesce(w.last_error, ''), coalesce(w.alerted, false), w.created_at, greatest(w.attempt_at, w.silenced_until, h.review_at),
  coalesce(w.attempt_at <= now()
    AND (SELECT lease_until > now() FROM scheduler.lanes WHERE session_id = c.session_id AND target = c.member)
    AND w.seq = (SELECT seq FROM scheduler.wakes WHERE target = ANY (ARRAY[c.member]) AND session_id = c.session_id AND attempt_at <= now()
      AND (delivered_at IS NULL) IS TRUE ORDER BY target, seq LIMIT 1), false),
  coalesce((SELECT throttled FROM scheduler.outages WHERE target = c.member AND session_id = ''), false)
FROM (SELECT * FROM scheduler.copies WHERE parent = ANY (ARRAY[$1::bigint]) ORDER BY parent, member OFFSET 0) c
LEFT JOIN LATERAL (SELECT * FROM scheduler.wakes WHERE seq = ` + carrierSeq + ` LIMIT 1) w ON true
LEFT JOIN LATERAL (SELECT * FROM scheduler.held WHERE session_id = c.session_id AND id = c.wake_id || c.via LIMIT 1) h ON true`

func scanCopy(row pgx.CollectableRow) (c Copy, err error) {
	var w Carrier
	err = row.Scan(&c.Member, (*string)(&c.State), (*nullTime)(&c.Since), &c.Gone, &c.Failures, &c.Error, &c.Alerted, (*nullTime)(&c.RetryAt),
		&w.Seq, &w.Held, &w.Delivered, &w.Read, &w.Dropped,
		&w.Failures, &w.Error, &w.Alerted, (*nullTime)(&w.QueuedAt), (*nullTime)(&w.NextAttemptDue), &w.Trying, &w.TargetDown)
	if w.Seq != 0 || w.Held {
		c.Carrier = &w
	}
	return c, err
}

// Copies reads the copies of the wake with a Seq, by the names of their members.
func (q queries) Copies(ctx context.Context, parent int64) ([]Copy, error) {
	rows, _ := q.db.Query(ctx, copiesSQL, parent)
	copies, err := pgx.CollectRows(rows, scanCopy)
	return copies, wrap("read a wake's copies", err)
}

const lockRelaySQL = `SELECT now() FROM scheduler.wakes WHERE seq = $3 AND ` + stillInLane + ` FOR NO KEY UPDATE`

// BeginRelay locks a combined target's wake, and then reads its copies. So whatever [Store.TellParents]
// has not told it yet makes it due again. It gives [ErrNotFound] if the wake has been read, moved or deleted.
func (tx Tx) BeginRelay(ctx context.Context, w QueuedWake) (r Relay, err error) {
	err = tx.db.QueryRow(ctx, lockRelaySQL, w.SessionID, w.Target, w.Seq).Scan((*nullTime)(&r.Now))
	if err != nil {
		return r, wrap("lock a combined target's wake", err)
	}
	r.Copies, err = tx.Copies(ctx, w.Seq)
	return r, err
}

// copyFor returns a wake's copy for a member. Its kind keeps it from counting as the schedule's unread wake, which the parent is.
func copyFor(w QueuedWake, member string) lifecycle.Envelope {
	duplicate := w.Envelope
	duplicate.Via += viaMark + member
	duplicate.Target = member
	if duplicate.Kind != lifecycle.KindAlert {
		duplicate.Kind = lifecycle.KindDirect
	}
	return duplicate
}

const (
	saveCopySQL = `
INSERT INTO scheduler.copies (session_id, wake_id, via, parent, member, state, since, failures, last_error, alerted, retry_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (session_id, wake_id, via) DO UPDATE
SET (state, since, failures, last_error, alerted, retry_at) = ($6, $7, $8, $9, $10, $11)`
	// The lock keeps [Store.DropUnwanted] from taking away the carrier of a copy that is wanted again.
	keepCarrierSQL = `
SELECT FROM (SELECT $1::text, $2::text, $3::text) c (session_id, wake_id, via),
  LATERAL (SELECT FROM scheduler.wakes WHERE seq = ` + carrierSeq + ` FOR KEY SHARE) w`
	// A retry is not held again, and uses no budget.
	retryCopySQL = `
INSERT INTO scheduler.wakes (` + envelopeColumns + `, attempt_at, failures, last_error, alerted, created_at, handed)
SELECT ` + envelopeColumns + `, $9, $10, $11, $12, $13, true
FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[]) w (` + envelopeColumns + `)
WHERE ` + idIsNew + ` ON CONFLICT ON CONSTRAINT wake_id_is_unique DO NOTHING`
	// A new copy is as urgent, or as silenced, as its parent.
	inheritSQL = `
WITH parent AS (
  SELECT urgency, silenced_until FROM scheduler.wakes WHERE seq = $3 AND (urgency > 0 OR silenced_until > now()) IS TRUE
), held AS (
  UPDATE scheduler.held SET urgency = parent.urgency FROM parent WHERE session_id = $1 AND id = $2
)
UPDATE scheduler.wakes SET urgency = parent.urgency, silenced_until = parent.silenced_until FROM parent WHERE session_id = $1 AND id = $2`
	withdrawHeldSQL = `DELETE FROM scheduler.held WHERE session_id = $1 AND id = $2`
)

// CopyChanges is what is to be done about the copies of one wake.
type CopyChanges struct {
	Save   []Copy
	Give   []Copy // these are queued for their members; one that has been due before goes on with its retries
	Remove []Copy // these are deleted, unless they are in a digest with others that are still wanted
}

// ChangeCopies writes changes to the copies of a locked wake.
func (tx Tx) ChangeCopies(ctx context.Context, w QueuedWake, changes CopyChanges) error {
	var batch pgx.Batch
	for _, c := range changes.Save {
		batch.Queue(saveCopySQL, w.SessionID, w.ID, copyFor(w, c.Member).Via, w.Seq, c.Member,
			string(c.State), nullable(c.Since), c.Failures, c.Error, c.Alerted, nullable(c.RetryAt))
	}
	for _, c := range changes.Remove {
		duplicate := copyFor(w, c.Member)
		if c.Carrier.Seq == 0 {
			batch.Queue(withdrawHeldSQL, w.SessionID, storedID(&duplicate))
			continue
		}
		batch.Queue(lockUnwantedSQL, c.Carrier.Seq)
		batch.Queue(dropUnwantedSQL, w.SessionID, c.Carrier.Seq, storedID(&duplicate))
	}
	var fresh []lifecycle.Envelope
	for _, c := range changes.Give {
		duplicate := copyFor(w, c.Member)
		batch.Queue(keepCarrierSQL, w.SessionID, w.ID, duplicate.Via)
		if c.Since.IsZero() || c.Member == Inbox {
			fresh = append(fresh, duplicate)
			continue
		}
		batch.Queue(retryCopySQL, append(envelopeArgs([]lifecycle.Envelope{duplicate}), c.Since, c.Failures, c.Error, c.Alerted, w.CreatedAt)...)
	}
	if err := tx.send(ctx, &batch); err != nil {
		return wrap("change a wake's copies", err)
	}
	if err := tx.QueueWakes(ctx, fresh...); err != nil {
		return err
	}
	inheritArgs := func(c Copy) []any {
		duplicate := copyFor(w, c.Member)
		return []any{w.SessionID, storedID(&duplicate), w.Seq}
	}
	return wrap("change a wake's copies", repeat(ctx, tx, inheritSQL, changes.Give, inheritArgs, nil))
}

// Standing is where a combined target's wake stands with its members.
type Standing struct {
	Settled  bool      // nothing is left to do, so it counts as read
	Dropped  bool      // it is settled only because its copies were dropped
	Held     bool      // it waits only for members that hold it
	Failures int       // not zero if it is getting nowhere
	Error    string    // why
	LookAt   time.Time // when to look at the copies again, unless told sooner
}

// The wake is marked as alerted since its copies raise the alerts, each for its own member.
const saveStandingSQL = `
UPDATE scheduler.wakes SET delivered_at = coalesce(delivered_at, now()), alerted = true, awaits_recovery = NULL,
  read_at = CASE WHEN $2 THEN now() END, attempt_at = CASE WHEN NOT $2 THEN $3::timestamptz END,
  members_hold = $4, failures = $5, last_error = $6, dropped = $7
WHERE seq = $1`

// SaveStanding writes back a locked wake of a combined target. It returns the outages that this shows to be over.
func (tx Tx) SaveStanding(ctx context.Context, w QueuedWake, s Standing) (over []Outage, err error) {
	var batch pgx.Batch
	batch.Queue(saveStandingSQL, w.Seq, s.Settled, s.LookAt, s.Held, s.Failures, s.Error, s.Dropped)
	if s.Settled {
		batch.Queue(endCopiesSQL, w.SessionID, w.ID, w.Via+viaMark)
	}
	batch.Queue(outagesSQL, outagesArgs(w)...).Query(collectInto(&over, scanOutage))
	return over, wrap("record a combined target's wake", tx.send(ctx, &batch))
}

// endCopiesSQL withdraws the copies of a wake, and their own copies. One that a member has is marked as read,
// so that it leaves the inbox and a late acknowledgement is harmless. One that is queued may be on its
// way, and is left to [Store.DropUnwanted].
const endCopiesSQL = `
WITH ended AS (
  UPDATE scheduler.copies SET state = 'withdrawn'
  WHERE session_id = $1 AND wake_id = $2 AND (starts_with(via, $3) AND state IN ('given', 'withdrawn')) IS TRUE RETURNING wake_id || via AS id
), held AS (
  DELETE FROM scheduler.held WHERE seq = ANY (ARRAY(
    SELECT (SELECT seq FROM scheduler.held WHERE session_id = $1 AND id = ended.id) FROM ended))
)
UPDATE scheduler.wakes SET read_at = now(), attempt_at = NULL WHERE seq = ANY (ARRAY(
  SELECT (SELECT seq FROM scheduler.wakes WHERE session_id = $1 AND id = ended.id) FROM ended))
  AND (delivered_at IS NOT NULL AND read_at IS NULL) IS TRUE`

// carried gives the stored ids of what the wake with the seq $2 and the stored id $3 takes to its receiver.
// The newest come first: they are the last to be withdrawn, so a search for one that is wanted ends at once.
const carried = `(
    SELECT $3::text AS id WHERE strpos($3, '@') > 0
    UNION ALL (SELECT id FROM scheduler.digest_members WHERE digest = ANY (ARRAY[$2::bigint]) ORDER BY digest DESC OFFSET 0)) carried`

// copyOfCarried finds the row of the copy with the stored id carried.id.
const copyOfCarried = `FROM scheduler.copies
      WHERE session_id = $1 AND wake_id = split_part(carried.id, '@', 1) AND via = substring(carried.id FROM '@.*')`

const tellParentsSQL = `
WITH found AS (
  SELECT c.* FROM ` + carried + `, LATERAL (SELECT ctid, parent, gone ` + copyOfCarried + ` LIMIT 1) c WHERE ` + isCopy + `
), marked AS (
  UPDATE scheduler.copies SET gone = $4 WHERE ctid = ANY (ARRAY(SELECT ctid FROM found WHERE gone <> $4))
)
UPDATE scheduler.wakes SET attempt_at = least(attempt_at, now()) WHERE seq = ANY (ARRAY(SELECT parent FROM found)) AND (read_at IS NULL) IS TRUE`

// TellParents makes due the wakes whose copies w carries, and reports whether there were any. Gone says
// that w's receiver has refused it for good.
func (s *Store) TellParents(ctx context.Context, w QueuedWake, gone bool) (bool, error) {
	changed, err := s.changeRows(ctx, tellParentsSQL, w.SessionID, w.Seq, storedID(&w.Envelope), gone)
	return changed > 0, wrap("tell a combined target of its copy", err)
}

const (
	carriesCopy = `EXISTS (SELECT FROM ` + carried + ` WHERE ` + isCopy + `)`
	isWanted    = `EXISTS (SELECT FROM ` + carried + ` WHERE NOT ` + isCopy + ` OR (SELECT state = 'given' ` + copyOfCarried + `))`

	wantedSQL       = `SELECT ` + carriesCopy + `, ` + isWanted
	lockUnwantedSQL = `SELECT FROM scheduler.wakes WHERE seq = $1 FOR UPDATE`
	dropUnwantedSQL = `DELETE FROM scheduler.wakes WHERE seq = $2 AND (delivered_at IS NULL) IS TRUE AND NOT ` + isWanted
)

// DropUnwanted is for a wake that is about to be sent. It reports whether that is a copy or a digest that has
// one. If it carries nothing but copies that have been withdrawn, it is deleted, which gives [ErrNotFound].
func (s *Store) DropUnwanted(ctx context.Context, w QueuedWake) (carriesCopies bool, err error) {
	args := []any{w.SessionID, w.Seq, storedID(&w.Envelope)}
	var wanted bool
	err = s.db.QueryRow(ctx, wantedSQL, args...).Scan(&carriesCopies, &wanted)
	if err != nil || !carriesCopies || wanted || w.Delivered {
		return carriesCopies, wrap("look up a wake's copies", err)
	}
	err = s.sendPromptly(ctx, func(batch *pgx.Batch) {
		batch.Queue(lockUnwantedSQL, w.Seq)
		batch.Queue(dropUnwantedSQL, args...)
	})
	if err != nil {
		return true, wrap("drop a withdrawn copy", err)
	}
	return true, ErrNotFound
}

const lastWakeSQL = `
SELECT ` + headColumns + ` FROM scheduler.wakes w WHERE seq = greatest(
  (SELECT seq FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[$1::bigint]) AND NOT ` + isCopy + ` ORDER BY schedule_key DESC, seq DESC LIMIT 1),
  (SELECT digest FROM scheduler.digest_members WHERE schedule_key = ANY (ARRAY[$1::bigint]) AND NOT ` + isCopy + `
    ORDER BY schedule_key DESC, digest DESC LIMIT 1))`

// LastWake reads, without its body, the newest of a schedule's wakes that has left, or the digest in which it did.
func (q queries) LastWake(ctx context.Context, key int64) (QueuedWake, error) {
	rows, _ := q.db.Query(ctx, lastWakeSQL, key)
	w, err := pgx.CollectOneRow(rows, rowToHead)
	return w, wrap("read the last wake", err)
}
