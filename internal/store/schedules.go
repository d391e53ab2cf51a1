package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

const insertSQL = `
WITH ` + insertSteps

const insertSteps = `s AS (
  INSERT INTO scheduler.schedules (id, session_id, name, agent, status, source, definition, created_at, search)
  VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, $8, $11) RETURNING key, status
), labelled AS (
  INSERT INTO scheduler.labels SELECT key, unnest($14::text[]) FROM s
)
INSERT INTO scheduler.queue (key, active, due_at, state, health, health_status) SELECT key, status = 'active', $9, $10, $12, $13 FROM s RETURNING key`

// Insert stores a new schedule and sets its Key.
func (q queries) Insert(ctx context.Context, r *lifecycle.Record) error {
	return wrap("store the schedule", q.db.QueryRow(ctx, insertSQL, insertArgs(r)...).Scan(&r.Key))
}

func insertArgs(r *lifecycle.Record) []any {
	return []any{
		r.ID, r.Spec.SessionID, r.Spec.Name, r.Spec.Agent, string(r.Status), r.Source, encode(r.Definition), r.CreatedAt,
		nullable(r.DueAt), r.State, searchText(r), encodeHealth(&r.Health), string(r.Health.Status), r.Spec.Labels.Pairs(),
	}
}

// Listed is a schedule with its open approval, its held wakes and any failure to deliver its wakes.
type Listed struct {
	lifecycle.Record
	ApprovalID string // of its open approval
	Delivery   struct {
		Failures int
		Error    string
		RetryAt  time.Time
	}
	Paced  schedule.Paced // zero unless a wake of its waits for its target's pace
	Held   HeldCount      // with the reason and the time of the oldest
	recent []byte
}

// While nothing is held, the subqueries without a schedule spare each row its look for held wakes.
const listedSQL = `
SELECT ` + recordColumns + `, q.recent, coalesce(w.failures, 0), coalesce(w.last_error, ''), nullif(w.attempt_at, ` + parkedAt + `),
  pace.next_at, coalesce(pace.cause, ''),
  coalesce((SELECT id FROM scheduler.approvals WHERE schedule_id = ANY (ARRAY[s.id]) AND schedule_id <> '' AND status = 'open'
    ORDER BY schedule_id LIMIT 1), ''),
  h.count, coalesce(h.reason, ''), h.until
FROM scheduler.schedules s` + withQueue + `
LEFT JOIN LATERAL (
  SELECT failures, last_error, attempt_at FROM scheduler.wakes
  WHERE schedule_key = ANY (ARRAY[s.key]) AND read_at IS NULL AND failures > 0 ORDER BY schedule_key, seq LIMIT 1
) w ON true
CROSS JOIN LATERAL (
  SELECT count(*), (array_agg(reason))[1] AS reason, (array_agg(held_until))[1] AS until FROM (
    (SELECT 'silence' AS reason, silenced_until AS held_until FROM scheduler.wakes w
      WHERE (SELECT true FROM scheduler.wakes WHERE silenced_until > now() ORDER BY silenced_until LIMIT 1)
        AND schedule_key = ANY (ARRAY[s.key]) AND delivered_at IS NULL AND ` + waitsInPlace + ` ORDER BY schedule_key, seq DESC)
    UNION ALL
    (SELECT reason, held_until FROM scheduler.held
      WHERE (SELECT true FROM scheduler.held ORDER BY seq LIMIT 1) AND schedule_key = ANY (ARRAY[s.key]) ORDER BY schedule_key, seq)) found
) h` + paceOfSchedule

func scanListed(row pgx.CollectableRow) (l Listed, err error) {
	err = scanRecord(&l.Record, row, &l.recent, &l.Delivery.Failures, &l.Delivery.Error, (*nullTime)(&l.Delivery.RetryAt),
		(*nullTime)(&l.Paced.Until.Time), &l.Paced.Cause, &l.ApprovalID,
		&l.Held.Count, (*string)(&l.Held.Reason), (*nullTime)(&l.Held.Until))
	return l, err
}

// Get reads one schedule.
func (q queries) Get(ctx context.Context, id string) (Listed, error) {
	rows, _ := q.db.Query(ctx, listedSQL+` WHERE s.id = $1`, id)
	l, err := pgx.CollectOneRow(rows, scanListed)
	return l, wrap("read the schedule", err)
}

// listedSize is about how many bytes a row of listedSQL has.
const listedSize = "octet_length(definition) + octet_length(state)"

// List reads schedules, oldest first.
func (q queries) List(ctx context.Context, f Filter) ([]Listed, error) {
	keys, args, err := q.selectKeys(ctx, f, f.Limit)
	if err != nil {
		return nil, err
	}
	rows, _ := q.db.Query(ctx, listSQL(keys), args...)
	list, err := pgx.CollectRows(rows, scanListed)
	return list, wrap("list schedules", err)
}

// ListPage is List for a reply, which is bounded in bytes too.
func (q queries) ListPage(ctx context.Context, f Filter) (Page[Listed], error) {
	keys, args, err := q.selectKeys(ctx, f, f.Limit+1)
	if err != nil {
		return Page[Listed]{}, err
	}
	page, err := readPage(ctx, q, pageQuery{sql: listSQL(keys), args: args, limit: f.Limit, order: "key", size: listedSize}, scanListed)
	return page, wrap("list schedules", err)
}

func listSQL(keys string) string {
	return listedSQL + ` WHERE s.key = ANY (ARRAY(` + keys + ` LIMIT $2)) ORDER BY s.key`
}

// DefinitionPage is [Store.ListPage] for records that have only a key, an id, a status and a definition.
func (q queries) DefinitionPage(ctx context.Context, f Filter) (Page[*lifecycle.Record], error) {
	keys, args, err := q.selectKeys(ctx, f, f.Limit+1)
	if err != nil {
		return Page[*lifecycle.Record]{}, err
	}
	sql := `SELECT key, id, status, name, session_id, agent, definition FROM scheduler.schedules
WHERE key = ANY (ARRAY(` + keys + ` LIMIT $2)) ORDER BY key`
	page, err := readPage(ctx, q, pageQuery{sql: sql, args: args, limit: f.Limit, order: "key", size: "octet_length(definition)"}, scanDefinition)
	return page, wrap("list schedules", err)
}

func scanDefinition(row pgx.CollectableRow) (*lifecycle.Record, error) {
	r := new(lifecycle.Record)
	err := row.Scan(&r.Key, &r.ID, (*string)(&r.Status), &r.Spec.Name, &r.Spec.SessionID, &r.Spec.Agent, (*storedDefinition)(r))
	return r, err
}

// Name identifies a schedule to those who apply files.
type Name struct{ SessionID, Name string }

// namedRows joins each name n to its live schedule s, or else to its newest done one.
const namedRows = `unnest($1::text[], $2::text[]) WITH ORDINALITY n (session_id, name, place), LATERAL (
  SELECT * FROM (
    SELECT * FROM scheduler.schedules WHERE name = ANY (ARRAY[n.name]) AND session_id = n.session_id ORDER BY name OFFSET 0
  ) found ORDER BY status = 'done', key DESC LIMIT 1
) s` + withQueue

func nameColumns(names []Name) []any {
	return []any{column(names, func(n *Name) string { return n.SessionID }), column(names, func(n *Name) string { return n.Name })}
}

// Sized is a schedule with about how many bytes it has.
type Sized struct {
	lifecycle.Record
	Bytes int
}

const namedSQL = `SELECT ` + recordColumns + `, ` + listedSize + `, n.place FROM ` + namedRows

// Named finds for each name the live schedule, or else the newest done one, or else the zero value.
func (q queries) Named(ctx context.Context, names []Name) ([]Sized, error) {
	rows, _ := q.db.Query(ctx, namedSQL, nameColumns(names)...)
	defer rows.Close()
	found := make([]Sized, len(names))
	var one Sized
	var place int
	for rows.Next() {
		one = Sized{}
		if err := scanRecord(&one.Record, rows, &one.Bytes, &place); err != nil {
			return nil, wrap("find schedules by name", err)
		}
		found[place-1] = one
	}
	return found, wrap("find schedules by name", rows.Err())
}

// Version is one revision of one schedule.
type Version struct {
	Key      int64
	Revision int
}

// NamedVersions is [Store.Named] for only the versions.
func (q queries) NamedVersions(ctx context.Context, names []Name) ([]Version, error) {
	rows, _ := q.db.Query(ctx, `SELECT s.key, q.revision, n.place FROM `+namedRows, nameColumns(names)...)
	found := make([]Version, len(names))
	var one Version
	var place int
	_, err := pgx.ForEachRow(rows, []any{&one.Key, &one.Revision, &place}, func() error {
		found[place-1] = one
		return nil
	})
	return found, wrap("find schedules by name", err)
}

const lockSQL = `
SELECT locked.* FROM unnest($1::text[]) wanted (id), LATERAL (
  SELECT ` + recordColumns + ` FROM scheduler.queue q JOIN scheduler.schedules s USING (key)
  WHERE key = (SELECT key FROM scheduler.schedules WHERE id = wanted.id) FOR NO KEY UPDATE OF q, s
) locked`

// Lock reads a schedule and keeps it from changing until the transaction ends.
func (tx Tx) Lock(ctx context.Context, id string) (r lifecycle.Record, err error) {
	err = scanRecord(&r, tx.db.QueryRow(ctx, lockSQL, []string{id}))
	return r, wrap("lock the schedule", err)
}

// LockApplying lets one transaction at a time apply files.
func (tx Tx) LockApplying(ctx context.Context) error {
	_, err := tx.db.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('scheduler.apply', 0))`)
	return wrap("wait for another apply", err)
}

// Change applies one of r's lifecycle methods at the database's time, and saves the
// locked schedule r if that changed it.
func (tx Tx) Change(ctx context.Context, r *lifecycle.Record, change func(now time.Time) (changed bool, err error)) error {
	now, err := tx.Now(ctx)
	if err != nil {
		return err
	}
	changed, err := change(now)
	if err != nil || !changed {
		return err
	}
	return tx.Save(ctx, r)
}

// SaveRunRequest writes only the ManualAt of each locked schedule. It keeps the
// revision, so a check in flight goes on.
func (tx Tx) SaveRunRequest(ctx context.Context, records ...*lifecycle.Record) error {
	args := func(r *lifecycle.Record) []any { return []any{r.Key, nullable(r.ManualAt)} }
	return wrap("queue a run", repeat(ctx, tx, `UPDATE scheduler.queue SET manual_at = $2 WHERE key = $1`, records, args, nil))
}

// Remove deletes locked schedules with their history and wakes.
func (tx Tx) Remove(ctx context.Context, keys ...int64) error {
	return wrap("remove the schedule", repeat(ctx, tx, `DELETE FROM scheduler.schedules WHERE key = $1`, keys, asArgs, nil))
}
