package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// A schedule's labels come one a line, since unnest would flatten an array of arrays.
const saveSQL = `
WITH f AS (
  SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::bool[],
    $10::timestamptz[], $11::text[], $12::timestamptz[], $13::timestamptz[], $14::timestamptz[], $15::timestamptz[], $16::timestamptz[],
    $17::int[], $18::int[], $19::bool[], $20::text[], $21::text[], $22::bigint[], $23::int[], $24::text[], $25::text[]
  ) WITH ORDINALITY f (key, session_id, name, agent, status, source, definition, search, damaged,
    paused_until, labels, due_at, owed_at, retry_at, manual_at, offline_since,
    failures, strikes, waiting, last_error, state, good_count, notice_count, health, health_status, place)
), written AS (
  UPDATE scheduler.schedules s SET session_id = f.session_id, name = f.name, agent = f.agent, status = f.status, source = nullif(f.source, ''),
    definition = CASE WHEN f.damaged THEN s.definition ELSE f.definition END, search = CASE WHEN f.damaged THEN s.search ELSE f.search END,
    done_at = CASE WHEN f.status = 'done' THEN coalesce(s.done_at, now()) END, paused_until = f.paused_until
  FROM f, LATERAL (SELECT ctid FROM scheduler.schedules WHERE key = f.key LIMIT 1) locked
  WHERE s.ctid = locked.ctid
), unlabelled AS (
  DELETE FROM scheduler.labels WHERE ctid = ANY (ARRAY(
    SELECT dropped.ctid FROM f, LATERAL (
      SELECT ctid FROM scheduler.labels WHERE key = f.key AND (label = ANY (string_to_array(f.labels, E'\n'))) IS NOT TRUE OFFSET 0
    ) dropped WHERE NOT f.damaged))
), labelled AS (
  INSERT INTO scheduler.labels SELECT key, unnest(string_to_array(labels, E'\n')) FROM f ON CONFLICT DO NOTHING
)
UPDATE scheduler.queue q SET revision = q.revision + 1, active = f.status = 'active', lost = 0,
  due_at = f.due_at, owed_at = f.owed_at, retry_at = f.retry_at, manual_at = f.manual_at, offline_since = f.offline_since,
  failures = f.failures, strikes = f.strikes, waiting = f.waiting, last_error = f.last_error, state = f.state,
  good_count = f.good_count, notice_count = f.notice_count, health = f.health, health_status = f.health_status
FROM f, LATERAL (SELECT ctid FROM scheduler.queue WHERE key = f.key LIMIT 1) locked
WHERE q.ctid = locked.ctid RETURNING f.place, q.revision`

// Save writes back each locked schedule under a new revision, which voids any
// check in flight. That check keeps its lease until it has stopped, so that a
// schedule never overlaps itself. A damaged definition is left as it is, for a person to repair.
func (tx Tx) Save(ctx context.Context, records ...*lifecycle.Record) error {
	if len(records) == 0 {
		return nil
	}
	rows, _ := tx.db.Query(ctx, saveSQL, saveColumns(records)...)
	var place, revision int
	saved, err := pgx.ForEachRow(rows, []any{&place, &revision}, func() error {
		records[place-1].Revision = revision
		return nil
	})
	if err == nil && saved.RowsAffected() < int64(len(records)) {
		return ErrNotFound
	}
	return wrap("save the schedule", err)
}

func saveColumns(records []*lifecycle.Record) []any {
	type record = *lifecycle.Record
	definitions, searches := encodeDefinitions(records)
	return []any{
		fieldOf(records, func(r record) int64 { return r.Key }),
		fieldOf(records, func(r record) string { return r.Spec.SessionID }),
		fieldOf(records, func(r record) string { return r.Spec.Name }),
		fieldOf(records, func(r record) string { return r.Spec.Agent }),
		fieldOf(records, func(r record) string { return string(r.Status) }),
		fieldOf(records, func(r record) string { return r.Source }),
		definitions,
		searches,
		fieldOf(records, func(r record) bool { return r.Damage != "" }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.PausedUntil) }),
		fieldOf(records, func(r record) string { return strings.Join(r.Spec.Labels.Pairs(), "\n") }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.DueAt) }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.OwedAt) }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.RetryAt) }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.ManualAt) }),
		fieldOf(records, func(r record) pgtype.Timestamptz { return nullable(r.OfflineSince) }),
		fieldOf(records, func(r record) int { return r.Failures }),
		fieldOf(records, func(r record) int { return r.Strikes }),
		fieldOf(records, func(r record) bool { return r.Waiting }),
		fieldOf(records, func(r record) string { return storable(r.LastError) }),
		fieldOf(records, func(r record) string { return r.State }),
		fieldOf(records, func(r record) int { return r.GoodCount }),
		fieldOf(records, func(r record) int { return r.NoticeCount }),
		fieldOf(records, func(r record) string { return encodeHealth(&r.Health) }),
		fieldOf(records, func(r record) string { return string(r.Health.Status) }),
	}
}
