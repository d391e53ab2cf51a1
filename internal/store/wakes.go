package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/schedule"
)

// Inbox is the target whose wakes are delivered by being stored.
const Inbox = "inbox"

// Kind tells wakes apart by what caused them.
type Kind string

// The kinds of wake. Only an unread Run causes skips.
const (
	Run    Kind = "run"
	Notice Kind = "notice"
	Alert  Kind = "alert"
	Direct Kind = "direct"
)

// Outgoing is a wake and its way.
type Outgoing struct {
	schedule.Wake
	ScheduleKey              int64 // 0 if no schedule owns it
	Kind                     Kind
	Agent, Target, Directory string
}

// Queued is a stored wake.
type Queued struct {
	Outgoing
	Seq       int64
	Failures  int // of delivery, in a row
	Alerted   bool
	Delivered bool
}

// body is the part of a wake that never changes.
type body struct {
	Text     string            `json:"text"`
	Metadata schedule.Metadata `json:"metadata"`
}

const (
	outgoingColumns = `schedule_key, id, kind, session_id, agent, target, directory, body`
	// outgoingTimes gives attempt_at and delivered_at for a wake that sets out now.
	outgoingTimes = `CASE WHEN target <> '` + Inbox + `' THEN now() END, CASE WHEN target = '` + Inbox + `' THEN now() END`
	queuedColumns = `coalesce(w.schedule_key, 0), w.id, w.kind, w.session_id, w.agent, w.target, w.directory, w.body,
  w.seq, w.failures, w.alerted, w.delivered_at IS NOT NULL`
)

func outgoingArgs(ws []Outgoing) []any {
	return []any{
		column(ws, func(w *Outgoing) *int64 {
			if w.ScheduleKey == 0 {
				return nil
			}
			return &w.ScheduleKey
		}),
		column(ws, func(w *Outgoing) string { return w.ID }),
		column(ws, func(w *Outgoing) string { return string(w.Kind) }),
		column(ws, func(w *Outgoing) string { return w.SessionID }),
		column(ws, func(w *Outgoing) string { return w.Agent }),
		column(ws, func(w *Outgoing) string { return w.Target }),
		column(ws, func(w *Outgoing) string { return w.Directory }),
		column(ws, func(w *Outgoing) string { return encode(body{w.Text, w.Metadata}) }),
	}
}

func scanQueued(row pgx.CollectableRow) (w Queued, err error) {
	err = w.scan(row)
	return w, err
}

// scan reads queuedColumns, then any further columns into more.
func (w *Queued) scan(row pgx.CollectableRow, more ...any) error {
	var raw []byte
	err := row.Scan(append([]any{
		&w.ScheduleKey, &w.ID, (*string)(&w.Kind), &w.SessionID, &w.Agent, &w.Target, &w.Directory, &raw,
		&w.Seq, &w.Failures, &w.Alerted, &w.Delivered,
	}, more...)...)
	if err != nil {
		return err
	}
	var b body
	err = json.Unmarshal(raw, &b)
	w.Text, w.Metadata = b.Text, b.Metadata
	return err
}

const sendSQL = `
INSERT INTO scheduler.wakes (` + outgoingColumns + `, attempt_at, delivered_at)
SELECT ` + outgoingColumns + `, ` + outgoingTimes + `
FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])
  WITH ORDINALITY w (` + outgoingColumns + `, place)
ORDER BY place ON CONFLICT ON CONSTRAINT wake_id_is_unique DO NOTHING`

// Send queues wakes. One whose id the session has had already is dropped.
func (q queries) Send(ctx context.Context, wakes ...Outgoing) error {
	if len(wakes) == 0 {
		return nil
	}
	_, err := q.db.Exec(ctx, sendSQL, outgoingArgs(wakes)...)
	return wrap("queue wakes", err)
}

const rerouteSQL = `
UPDATE scheduler.wakes w SET session_id = $2, agent = $3, target = $4, directory = $5, failures = 0, last_error = '',
  (attempt_at, delivered_at) = (SELECT ` + outgoingTimes + ` FROM (SELECT $4::text) n (target))
WHERE schedule_key = $1 AND read_at IS NULL
  AND (delivered_at IS NULL OR failures > 0 OR w.target = '` + Inbox + `' OR (w.session_id, w.target) <> ($2, $4))`

// Reroute starts a schedule's unread wakes afresh on its present way.
func (tx Tx) Reroute(ctx context.Context, r *Record) error {
	_, err := tx.db.Exec(ctx, rerouteSQL, r.Key, r.Spec.SessionID, r.Spec.Agent, r.Spec.Target, r.Spec.Directory)
	return wrap("reroute wakes", err)
}

const inboxSQL = `
SELECT ` + queuedColumns + ` FROM scheduler.wakes w
WHERE session_id = $1 AND target = '` + Inbox + `' AND read_at IS NULL AND $2 IN ('', agent) AND seq > $3
ORDER BY seq LIMIT $4`

// Unread lists a session's inbox, oldest first. An empty agent sees every agent's wakes.
func (q queries) Unread(ctx context.Context, session, agent string, after int64, limit int) ([]Queued, error) {
	rows, _ := q.db.Query(ctx, inboxSQL, session, agent, after, limit)
	wakes, err := pgx.CollectRows(rows, scanQueued)
	return wakes, wrap("read the inbox", err)
}

const ackSQL = `
UPDATE scheduler.wakes SET read_at = coalesce(read_at, now())
WHERE session_id = $1 AND id = $2 AND target = '` + Inbox + `' AND $3 IN ('', agent) RETURNING coalesce(schedule_key, 0)`

// Ack marks a wake in an inbox as read, and returns its ScheduleKey.
func (q queries) Ack(ctx context.Context, session, id, agent string) (key int64, err error) {
	err = q.db.QueryRow(ctx, ackSQL, session, id, agent).Scan(&key)
	return key, wrap("acknowledge the wake", err)
}

// StopWaiting makes a last slot that waits for a wake to be read due at once,
// and reports whether there was one.
func (q queries) StopWaiting(ctx context.Context, key int64) (bool, error) {
	tag, err := q.db.Exec(ctx, `UPDATE scheduler.queue SET retry_at = NULL WHERE key = $1 AND waiting`, key)
	return tag.RowsAffected() > 0, wrap("release a waiting slot", err)
}

const takeStuckSQL = `
UPDATE scheduler.wakes w SET alerted = true WHERE seq = ANY (ARRAY(
  SELECT seq FROM scheduler.wakes WHERE read_at IS NULL AND NOT alerted AND created_at < now() - $1::interval
  ORDER BY created_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
RETURNING ` + queuedColumns

// TakeStuck returns wakes that have lain unread for longer than age, each only once.
func (tx Tx) TakeStuck(ctx context.Context, age time.Duration, limit int) ([]Queued, error) {
	rows, _ := tx.db.Query(ctx, takeStuckSQL, age, limit)
	wakes, err := pgx.CollectRows(rows, scanQueued)
	return wakes, wrap("find unread wakes", err)
}
