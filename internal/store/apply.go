package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

// As in [finishSQL], unnest is in a select list, where it streams.
const insertAllSQL = `
INSERT INTO scheduler.schedules (id, session_id, name, agent, status, source, definition, created_at, search)
SELECT id, session_id, name, agent, status, nullif(source, ''), definition, created_at, search
FROM (SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[]),
  unnest($7::text[]), unnest($8::timestamptz[]), unnest($9::text[])
) given (id, session_id, name, agent, status, source, definition, created_at, search)
RETURNING id, key`

const enqueueAllSQL = `
WITH labelled AS (
  INSERT INTO scheduler.labels SELECT * FROM unnest($7::bigint[], $8::text[])
)
INSERT INTO scheduler.queue (key, active, due_at, state, health, health_status)
SELECT unnest($1::bigint[]), unnest($2::boolean[]), unnest($3::timestamptz[]), unnest($4::text[]), unnest($5::text[]), unnest($6::text[])`

// Insertion is new schedules that are ready for [Tx.InsertAll].
type Insertion struct {
	Records               []*lifecycle.Record
	definitions, searches []string
}

// NewInsertion encodes the records, which needs no database.
func NewInsertion(records []*lifecycle.Record) Insertion {
	definitions, searches := encodeDefinitions(records)
	return Insertion{Records: records, definitions: definitions, searches: searches}
}

// InsertAll is [Store.Insert] for many, in two statements. [ErrNameTaken] does not say whose name it is.
func (tx Tx) InsertAll(ctx context.Context, all Insertion) error {
	records := all.Records
	rows, _ := tx.db.Query(ctx, insertAllSQL,
		fieldOf(records, func(r *lifecycle.Record) string { return r.ID }),
		fieldOf(records, func(r *lifecycle.Record) string { return r.Spec.SessionID }),
		fieldOf(records, func(r *lifecycle.Record) string { return r.Spec.Name }),
		fieldOf(records, func(r *lifecycle.Record) string { return r.Spec.Agent }),
		fieldOf(records, func(r *lifecycle.Record) string { return string(r.Status) }),
		fieldOf(records, func(r *lifecycle.Record) string { return r.Source }),
		all.definitions,
		fieldOf(records, func(r *lifecycle.Record) time.Time { return r.CreatedAt }),
		all.searches)
	var id string
	var key int64
	keys := make(map[string]int64, len(records))
	_, err := pgx.ForEachRow(rows, []any{&id, &key}, func() error {
		keys[id] = key
		return nil
	})
	if err != nil {
		return wrap("store the schedules", err)
	}
	for i := range records {
		records[i].Key = keys[records[i].ID]
	}
	return tx.enqueueAll(ctx, records)
}

// enqueueAll gives new schedules their rows of the queue, and their labels.
func (tx Tx) enqueueAll(ctx context.Context, records []*lifecycle.Record) error {
	var labelKeys []int64
	var labels []string
	for i := range records {
		for _, label := range records[i].Spec.Labels.Pairs() {
			labelKeys = append(labelKeys, records[i].Key)
			labels = append(labels, label)
		}
	}
	_, err := tx.db.Exec(ctx, enqueueAllSQL,
		fieldOf(records, func(r *lifecycle.Record) int64 { return r.Key }),
		fieldOf(records, func(r *lifecycle.Record) bool { return r.Status == schedule.Active }),
		fieldOf(records, func(r *lifecycle.Record) pgtype.Timestamptz { return nullable(r.DueAt) }),
		fieldOf(records, func(r *lifecycle.Record) string { return r.State }),
		fieldOf(records, func(r *lifecycle.Record) string { return encodeHealth(&r.Health) }),
		fieldOf(records, func(r *lifecycle.Record) string { return string(r.Health.Status) }),
		labelKeys, labels)
	return wrap("queue the schedules", err)
}

// LockAll is [Tx.Lock] for many, which it locks and returns in the order given.
func (tx Tx) LockAll(ctx context.Context, ids []string) ([]*lifecycle.Record, error) {
	rows, _ := tx.db.Query(ctx, lockSQL, ids)
	records, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*lifecycle.Record, error) {
		r := new(lifecycle.Record)
		return r, scanRecord(r, row)
	})
	if err == nil && len(records) < len(ids) {
		return nil, ErrNotFound
	}
	return records, wrap("lock the schedules", err)
}

// Identity tells a schedule from all others.
type Identity struct {
	Key int64
	ID  string
	Name
}

const fromSourceSQL = `
SELECT * FROM (
  SELECT key, id, session_id, name FROM scheduler.schedules WHERE source = ANY (ARRAY[$1]) AND $2 IN ('', agent) ORDER BY source OFFSET 0
) found ORDER BY key`

// FromSource lists an agent's schedules that were applied from a source, oldest first.
func (q queries) FromSource(ctx context.Context, source, agent string) ([]Identity, error) {
	rows, _ := q.db.Query(ctx, fromSourceSQL, source, agent)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Identity, err error) {
		err = row.Scan(&s.Key, &s.ID, &s.SessionID, &s.Name.Name)
		return s, err
	})
	return found, wrap("list the source's schedules", err)
}

// SetSource changes where schedules were applied from, and nothing else.
func (tx Tx) SetSource(ctx context.Context, source string, keys []int64) error {
	_, err := tx.db.Exec(ctx, `UPDATE scheduler.schedules SET source = $1 WHERE key = ANY ($2)`, source, keys)
	return wrap("note the schedules' source", err)
}
