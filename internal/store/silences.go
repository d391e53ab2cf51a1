package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// A stored silence has begun, even for a transaction that is older than it.
	silenceColumns    = `id, coalesce(schedule_key, 0), labels, agent, reason, least(starts_at, now()), ends_at`
	activeSilencesSQL = `SELECT ` + silenceColumns + ` FROM scheduler.silences WHERE ends_at > now() ORDER BY ends_at`

	// silenceMatches is [lifecycle.Silence.Covers] but for the schedule's key, for a silence s and a wake w. It only chooses what to review.
	silenceMatches = `s.agent IN ('', w.agent) AND (s.labels = '{}' OR s.labels <@ ARRAY(SELECT label FROM scheduler.labels WHERE key = w.schedule_key))`
	// isSilenced is true or NULL for a wake w of a schedule. While there is no silence, it costs a statement one look.
	isSilenced = `CASE WHEN (SELECT true FROM scheduler.silences WHERE ends_at > now() ORDER BY ends_at LIMIT 1) THEN coalesce(
      (SELECT true FROM scheduler.silences s WHERE schedule_key = ANY (ARRAY[w.schedule_key]) AND (ends_at > now() AND ` + silenceMatches + `) IS TRUE
        ORDER BY schedule_key LIMIT 1),
      (SELECT true FROM scheduler.silences s WHERE schedule_key IS NULL AND ends_at > now() AND ` + silenceMatches + ` ORDER BY ends_at LIMIT 1)) END`

	// Each review shares this lock, and a change of the silences takes it alone.
	silencesLock = `hashtextextended('scheduler.silences', 0)`
)

func scanSilenceAnd(s *lifecycle.Silence, row pgx.Row, more ...any) error {
	return row.Scan(append([]any{&s.ID, &s.ScheduleKey, &s.Labels, &s.Agent, &s.Reason, (*nullTime)(&s.Start), (*nullTime)(&s.End)}, more...)...)
}

func scanSilence(row pgx.CollectableRow) (s lifecycle.Silence, err error) {
	err = scanSilenceAnd(&s, row)
	return s, err
}

// Silences returns the stored silences that are in force, and the time.
func (q queries) Silences(ctx context.Context) (active lifecycle.Silences, now time.Time, err error) {
	var batch pgx.Batch
	batch.Queue(activeSilencesSQL).Query(collectInto((*[]lifecycle.Silence)(&active), scanSilence))
	batch.Queue(`SELECT now()`).Query(scanIfAny((*nullTime)(&now)))
	err = q.send(ctx, &batch)
	return active, now, wrap("read the silences", err)
}

// ListedSilence is a silence with the id and name of its schedule, if it has one.
type ListedSilence struct {
	lifecycle.Silence
	ScheduleID, ScheduleName string
}

const listSilencesSQL = `
SELECT ` + silenceColumns + `, coalesce(schedule_id, ''), coalesce(name, '') FROM scheduler.silences
LEFT JOIN LATERAL (SELECT id AS schedule_id, name FROM scheduler.schedules WHERE key = schedule_key LIMIT 1) s ON true
WHERE ends_at > now() AND $1 IN ('', agent) ORDER BY ends_at`

// ListSilences lists an agent's stored silences that are in force, by their end.
func (q queries) ListSilences(ctx context.Context, agent string) ([]ListedSilence, error) {
	rows, _ := q.db.Query(ctx, listSilencesSQL, agent)
	list, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s ListedSilence, err error) {
		err = scanSilenceAnd(&s.Silence, row, &s.ScheduleID, &s.ScheduleName)
		return s, err
	})
	return list, wrap("list the silences", err)
}

// LockQueue lets one transaction at a time apply the silences to the queued wakes.
func (tx Tx) LockQueue(ctx context.Context) error {
	_, err := tx.db.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('scheduler.silenced', 0))`)
	return wrap("wait for another silence", err)
}

// LockSilences waits for the reviews in flight, and lets no other begin until the transaction ends.
// Without that, one could hold a wake for a silence that has just ended, or release it into one that has begun.
func (tx Tx) LockSilences(ctx context.Context) error {
	_, err := tx.db.Exec(ctx, `SELECT pg_advisory_xact_lock(`+silencesLock+`)`)
	return wrap("wait for the reviews of held wakes", err)
}

// AddSilence stores a silence, and makes the held wakes that it covers due for review. It gives [ErrNotFound] if its schedule is gone.
func (tx Tx) AddSilence(ctx context.Context, s lifecycle.Silence) error {
	_, err := tx.db.Exec(ctx, `INSERT INTO scheduler.silences (id, schedule_key, labels, agent, reason, starts_at, ends_at)
VALUES ($1, nullif($2::bigint, 0), coalesce($3::text[], '{}'), $4, $5, $6, $7)`, s.ID, s.ScheduleKey, s.Labels, s.Agent, s.Reason, s.Start, s.End)
	if sqlState(err) == "23503" {
		return ErrNotFound
	}
	if err != nil {
		return wrap("store the silence", err)
	}
	return tx.reviewCovered(ctx, s.ID)
}

// RemoveSilence deletes an agent's silence, and makes the held wakes that it covered due for review.
// It gives [ErrNotFound] if no such silence is in force.
func (tx Tx) RemoveSilence(ctx context.Context, id, agent string) error {
	if err := tx.reviewCovered(ctx, id); err != nil {
		return err
	}
	err := tx.db.QueryRow(ctx, `DELETE FROM scheduler.silences WHERE id = $1 AND (ends_at > now() AND $2 IN ('', agent)) IS TRUE RETURNING id`, id, agent).Scan(nil)
	return wrap("end the silence", err)
}

const reviewCoveredSQL = `
UPDATE scheduler.held SET review_at = now() WHERE seq = ANY (ARRAY(
  SELECT covered.seq FROM scheduler.silences s, LATERAL (
    SELECT seq FROM scheduler.held w WHERE schedule_key BETWEEN coalesce(s.schedule_key, 0) AND coalesce(s.schedule_key, 9223372036854775807)
      AND ` + silenceMatches + ` ORDER BY schedule_key, seq OFFSET 0) covered
  WHERE s.id = $1))`

func (tx Tx) reviewCovered(ctx context.Context, id string) error {
	_, err := tx.db.Exec(ctx, reviewCoveredSQL, id)
	return wrap("review the wakes of a silence", err)
}

const subjectsSQL = `
SELECT key, agent, ARRAY(SELECT label FROM scheduler.labels WHERE key = s.key)
FROM (SELECT DISTINCT unnest($1::bigint[])) wanted (wanted), LATERAL (SELECT key, agent FROM scheduler.schedules WHERE key = wanted LIMIT 1) s`

// Subjects reads of schedules only what a silence chooses them by: the key, the agent and the labels.
func (q queries) Subjects(ctx context.Context, keys []int64) (map[int64]*lifecycle.Record, error) {
	subjects := map[int64]*lifecycle.Record{}
	var key int64
	var agent string
	var labels []string
	rows, _ := q.db.Query(ctx, subjectsSQL, keys)
	_, err := pgx.ForEachRow(rows, []any{&key, &agent, &labels}, func() error {
		r := &lifecycle.Record{Key: key}
		r.Spec.Agent = agent
		r.Spec.Labels, _ = schedule.ParseLabels(labels) // they were checked when they were stored
		subjects[key] = r
		return nil
	})
	return subjects, wrap("read the labels of schedules", err)
}
