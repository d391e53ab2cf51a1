package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

// Inbox is the target whose wakes are delivered by being stored.
const Inbox = "inbox"

// Statements that take an agent select what belongs to it. These two select all and nothing.
const (
	AnyAgent = ""
	NoAgent  = "?" // no agent may have this name
)

// QueuedWake is a stored wake.
type QueuedWake struct {
	lifecycle.Envelope
	Seq       int64
	Failures  int  // of delivery, in a row
	Alerted   bool // the operator has been told of it
	Delivered bool
	Size      int // of the stored body, in bytes
	CreatedAt time.Time
	// Damage says why the stored body cannot be read. The text then says so, and quotes what is there.
	Damage string
}

// body is the part of a wake that never changes.
type body struct {
	Text     string            `json:"text"`
	Metadata schedule.Metadata `json:"metadata"`
}

const (
	envelopeColumns = `schedule_key, id, kind, session_id, agent, target, directory, body`
	// envelopeTimes gives attempt_at and delivered_at for a wake that is queued now.
	envelopeTimes = `CASE WHEN target <> '` + Inbox + `' THEN now() END, CASE WHEN target = '` + Inbox + `' THEN now() END`
	headColumns   = `coalesce(w.schedule_key, 0), w.id, w.kind, w.session_id, w.agent, w.target, w.directory,
  w.seq, w.failures, w.alerted, w.delivered_at IS NOT NULL, w.created_at, octet_length(w.body)`
	queuedColumns = headColumns + `, w.body`
)

func envelopeArgs(ws []lifecycle.Envelope) []any {
	return []any{
		column(ws, func(w *lifecycle.Envelope) *int64 {
			if w.ScheduleKey == 0 {
				return nil
			}
			return &w.ScheduleKey
		}),
		column(ws, storedID),
		column(ws, func(w *lifecycle.Envelope) string { return string(w.Kind) }),
		column(ws, func(w *lifecycle.Envelope) string { return w.SessionID }),
		column(ws, func(w *lifecycle.Envelope) string { return w.Agent }),
		column(ws, func(w *lifecycle.Envelope) string { return w.Target }),
		column(ws, func(w *lifecycle.Envelope) string { return w.Directory }),
		column(ws, func(w *lifecycle.Envelope) string { return encode(body{w.Text, w.Metadata}) }),
	}
}

// scanHead reads headColumns, and then any further columns.
func scanHead(w *QueuedWake, row pgx.Row, more ...any) error {
	err := row.Scan(append([]any{&w.ScheduleKey, &w.ID, (*string)(&w.Kind), &w.SessionID, &w.Agent, &w.Target, &w.Directory,
		&w.Seq, &w.Failures, &w.Alerted, &w.Delivered, (*nullTime)(&w.CreatedAt), &w.Size}, more...)...)
	if at := strings.Index(w.ID, viaMark); at >= 0 {
		w.Via = w.ID[at:]
		w.ID = w.ID[:at]
	}
	return err
}

func queuedSeqs(wakes []QueuedWake) []int64 {
	return column(wakes, func(w *QueuedWake) int64 { return w.Seq })
}

func rowToHead(row pgx.CollectableRow) (w QueuedWake, err error) {
	err = scanHead(&w, row)
	return w, err
}

func scanQueued(row pgx.CollectableRow) (w QueuedWake, err error) {
	var raw []byte
	if err := scanHead(&w, row, &raw); err != nil {
		return w, err
	}
	w.decode(raw)
	return w, nil
}

// decode fills in the text and the metadata. A body that cannot be read still
// makes a wake, since its session is owed one, and its schedule waits until it is read.
func (w *QueuedWake) decode(raw []byte) {
	var b struct {
		Text     *string           `json:"text"`
		Metadata schedule.Metadata `json:"metadata"`
	}
	err := json.Unmarshal(raw, &b)
	if err == nil && b.Text == nil {
		err = errors.New("it has no text")
	}
	if err != nil {
		w.Damage = err.Error()
		w.Text = fmt.Sprintf("%sThis wake is damaged in the database, and cannot be read. What is stored begins: %.2000q", lifecycle.Prefix, raw)
		return
	}
	w.Text = *b.Text
	w.Metadata = b.Metadata
}

// These are the parts of a statement that queues wakes. It has them as w, with the columns of [queries.queueArgs] and a place.
const (
	// needsReview tells the wakes that go to the held ones, where the rules are applied. Any other is due at once.
	needsReview = `w.may_be_held OR w.schedule_key IS NOT NULL AND coalesce(
    (SELECT true FROM scheduler.held WHERE schedule_key = ANY (ARRAY[w.schedule_key]) ORDER BY schedule_key, seq LIMIT 1),
    ` + isSilenced + `,
    false) AS needs_review`
	idIsNew = `coalesce(
    (SELECT true FROM scheduler.wakes WHERE session_id = w.session_id AND id = w.id),
    (SELECT true FROM scheduler.held WHERE session_id = w.session_id AND id = w.id),
    (SELECT true FROM scheduler.digest_members WHERE session_id = w.session_id AND id = w.id)) IS NULL`
	insertUnheld = `
  INSERT INTO scheduler.wakes (` + envelopeColumns + `, attempt_at, delivered_at)
  SELECT ` + envelopeColumns + `, ` + envelopeTimes + ` FROM queued WHERE NOT needs_review ORDER BY place`
	insertHeld = `
  INSERT INTO scheduler.held (` + envelopeColumns + `) SELECT ` + envelopeColumns + ` FROM queued WHERE needs_review ORDER BY place`
)

// HoldIf names the function that says whether the config may hold a wake. Call it before the store is in use.
func (s *Store) HoldIf(configHolds func(*lifecycle.Envelope) bool) { s.configHolds = configHolds }

// queueArgs is envelopeArgs, and then whether each wake may be held. An alert never is.
func (q queries) queueArgs(wakes []lifecycle.Envelope) []any {
	return append(envelopeArgs(wakes), column(wakes, func(w *lifecycle.Envelope) bool {
		return w.Kind != lifecycle.KindAlert && (w.MayBeHeld || q.configHolds != nil && q.configHolds(w))
	}))
}

const queueWakesSQL = `
WITH queued AS (
  SELECT *, ` + needsReview + `
  FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::bool[])
    WITH ORDINALITY w (` + envelopeColumns + `, may_be_held, place)
  WHERE ` + idIsNew + `
), new_held AS (` + insertHeld + ` ON CONFLICT ON CONSTRAINT held_id_is_unique DO NOTHING
)` + insertUnheld + ` ON CONFLICT ON CONSTRAINT wake_id_is_unique DO NOTHING`

// QueueWakes stores wakes for delivery. One whose id the session has had already is dropped.
func (q queries) QueueWakes(ctx context.Context, wakes ...lifecycle.Envelope) error {
	if len(wakes) == 0 {
		return nil
	}
	_, err := q.db.Exec(ctx, queueWakesSQL, q.queueArgs(wakes)...)
	return wrap("queue wakes", err)
}

const takeStuckSQL = `
UPDATE scheduler.wakes w SET alerted = true WHERE seq = ANY (ARRAY(
  SELECT seq FROM scheduler.wakes WHERE read_at IS NULL AND NOT alerted AND created_at < now() - $1::interval
    AND (silenced_until > now() - $1::interval) IS NOT TRUE
  ORDER BY created_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
RETURNING ` + headColumns

// TakeStuck returns wakes that have lain unread for longer than age, each only once and without its body.
// For one that a silence has stopped, the time counts from the end of that.
func (tx Tx) TakeStuck(ctx context.Context, age time.Duration, limit int) ([]QueuedWake, error) {
	rows, _ := tx.db.Query(ctx, takeStuckSQL, age, limit)
	wakes, err := pgx.CollectRows(rows, rowToHead)
	return wakes, wrap("find unread wakes", err)
}

const markAlertedSQL = `
UPDATE scheduler.wakes SET alerted = true WHERE seq = (
  SELECT seq FROM scheduler.wakes WHERE seq = $1 AND (NOT alerted) IS TRUE FOR NO KEY UPDATE SKIP LOCKED)`

// MarkAlerted records that the operator is being told of a wake. It reports false
// if that was done before, or if the wake is locked.
func (tx Tx) MarkAlerted(ctx context.Context, w QueuedWake) (bool, error) {
	tag, err := tx.db.Exec(ctx, markAlertedSQL, w.Seq)
	return tag.RowsAffected() > 0, wrap("record an alert", err)
}

const wakeSQL = `SELECT ` + queuedColumns + ` FROM scheduler.wakes w WHERE session_id = $1 AND id = $2`

// Wake reads one of a session's wakes.
func (q queries) Wake(ctx context.Context, session, id string) (QueuedWake, error) {
	rows, _ := q.db.Query(ctx, wakeSQL, session, id)
	w, err := pgx.CollectOneRow(rows, scanQueued)
	return w, wrap("read the wake", err)
}

const wholeWakesSQL = `SELECT ` + queuedColumns + ` FROM scheduler.wakes w WHERE seq = ANY ($1) AND NOT dropped ORDER BY seq`

// WithBodies reads the whole of wakes that were read without their bodies, oldest
// first. It leaves out any that have been deleted or dropped since.
func (q queries) WithBodies(ctx context.Context, heads ...QueuedWake) ([]QueuedWake, error) {
	rows, _ := q.db.Query(ctx, wholeWakesSQL, queuedSeqs(heads))
	wakes, err := pgx.CollectRows(rows, scanQueued)
	return wakes, wrap("read wakes", err)
}

// freeWaiting is the part of a statement that makes due, for the schedules in freed, a last slot
// that waits and the wakes that are held for the reasons in $2.
const freeWaiting = `slots AS (
  UPDATE scheduler.queue SET retry_at = NULL WHERE key = ANY (ARRAY(
    SELECT q.key FROM freed, LATERAL (SELECT key FROM scheduler.queue WHERE key = freed.key AND waiting FOR NO KEY UPDATE SKIP LOCKED) q))
  RETURNING key
), wakes AS (
  UPDATE scheduler.held SET review_at = now() WHERE seq = ANY (ARRAY(
    SELECT h.seq FROM freed, LATERAL (SELECT seq FROM scheduler.held WHERE schedule_key = ANY (ARRAY[freed.key]) AND reason = ANY ($2::text[])
      ORDER BY schedule_key, seq FOR NO KEY UPDATE SKIP LOCKED) h))
  RETURNING seq
)`

// A digest stands for the wakes of all its members' schedules.
const afterReadSQL = `
WITH freed (key) AS (
  SELECT unnest($1::bigint[]) UNION SELECT schedule_key FROM (SELECT schedule_key FROM scheduler.digest_members WHERE digest = ANY ($3::bigint[]) ORDER BY digest) m
), ` + freeWaiting + `
SELECT EXISTS (TABLE slots), EXISTS (TABLE wakes)`

// AfterRead makes due what waited for wakes to be read, and reports whether there were any last slots and any
// held wakes. It passes over those that are locked, which look again by themselves.
func (s *Store) AfterRead(ctx context.Context, wakes ...QueuedWake) (slots, held bool, err error) {
	keys := column(wakes, func(w *QueuedWake) int64 { return w.ScheduleKey })
	var batch pgx.Batch
	query := batch.Queue(afterReadSQL, keys, []Reason{ForUnread}, queuedSeqs(wakes))
	query.QueryRow(func(row pgx.Row) error { return row.Scan(&slots, &held) })
	err = s.sendPrepared(ctx, &batch)
	return slots, held, wrap("release what waited for a wake", err)
}
