package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/segmentio/encoding/json" // every claim decodes a definition, and encoding/json takes three times as long

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/parallel"
	"github.com/scheduler/scheduler/schedule"
)

// These are read from scheduler.schedules s and scheduler.queue q.
const (
	shortColumns = `s.key, s.id, s.status, coalesce(s.source, ''), s.created_at, s.paused_until, q.revision, s.name, s.session_id, s.agent,
  q.due_at, q.owed_at, q.retry_at, q.manual_at, q.offline_since, q.last_fired_at,
  q.run_count, q.check_count, q.quiet_count, q.good_count, q.notice_count, q.failures, q.strikes,
  q.waiting, q.notified, q.last_outcome, q.health`
	longColumns   = `s.definition, q.last_error, q.state`
	recordColumns = shortColumns + `, ` + longColumns

	// withQueue joins q to the schedules s.
	withQueue = ` CROSS JOIN LATERAL (SELECT * FROM scheduler.queue WHERE key = s.key LIMIT 1) q`
)

// scanRecord reads recordColumns, then any further columns into more.
func scanRecord(r *lifecycle.Record, row interface{ Scan(...any) error }, more ...any) error {
	return row.Scan(recordTargets(r, more...)...)
}

// recordTargets says where recordColumns go, and any further columns.
func recordTargets(r *lifecycle.Record, more ...any) []any {
	return append([]any{
		&r.Key, &r.ID, (*string)(&r.Status), &r.Source, (*nullTime)(&r.CreatedAt), (*nullTime)(&r.PausedUntil), &r.Revision,
		&r.Spec.Name, &r.Spec.SessionID, &r.Spec.Agent,
		(*nullTime)(&r.DueAt), (*nullTime)(&r.OwedAt), (*nullTime)(&r.RetryAt), (*nullTime)(&r.ManualAt),
		(*nullTime)(&r.OfflineSince), (*nullTime)(&r.LastFiredAt),
		&r.RunCount, &r.CheckCount, &r.QuietCount, &r.GoodCount, &r.NoticeCount, &r.Failures, &r.Strikes,
		&r.Waiting, &r.Notified, (*string)(&r.LastOutcome), (*storedHealth)(&r.Health), (*storedDefinition)(r), &r.LastError, &r.State,
	}, more...)
}

// storedDefinition is the column "definition", of a record whose name, session and agent have been read.
type storedDefinition lifecycle.Record

// ScanBytes leaves the record's spec with only those three if the column is NULL.
func (d *storedDefinition) ScanBytes(stored []byte) error {
	if stored != nil {
		setDefinition((*lifecycle.Record)(d), stored)
	}
	return nil
}

// fieldOf is [column] for records that are held by pointers.
func fieldOf[V any](records []*lifecycle.Record, field func(*lifecycle.Record) V) []V {
	return column(records, func(r **lifecycle.Record) V { return field(*r) })
}

// encodeDefinitions gives the columns definition and search.
func encodeDefinitions(records []*lifecycle.Record) (definitions, searches []string) {
	const perStep = 50
	definitions = make([]string, len(records))
	searches = make([]string, len(records))
	_ = parallel.Ranges(len(records), perStep, func(start, end int) error { // no step fails
		for i := start; i < end; i++ {
			definitions[i] = encode(&records[i].Definition)
			searches[i] = searchText(records[i])
		}
		return nil
	})
	return definitions, searches
}

// setDefinition decodes a definition. One that cannot be used is no error: the record
// then keeps its name, session and agent, and has [lifecycle.Definition.Damage].
func setDefinition(r *lifecycle.Record, stored []byte) {
	owner := schedule.Spec{Name: r.Spec.Name, SessionID: r.Spec.SessionID, Agent: r.Spec.Agent}
	r.Definition = lifecycle.Definition{}
	if err := decodeDefinition(stored, &r.Definition); err != nil {
		owner.Target = r.Spec.Target // if the decoding came that far
		r.Definition = lifecycle.Definition{Spec: owner, Damage: storable(err.Error())}
	}
}

func decodeDefinition(stored []byte, d *lifecycle.Definition) error {
	if json.Unmarshal(stored, d) != nil {
		// The decoder's own error quotes the text, which may hold a secret.
		return errors.New("it is not the JSON of a schedule")
	}
	return d.Verify()
}

// PackedEdit is an edit in the form in which it would be stored. That leaves out its FirstState.
type PackedEdit []byte

// PackEdit returns the packed form of an edit.
func PackEdit(edit *lifecycle.Edit) PackedEdit { return PackedEdit(encode(edit)) }

// Unpack fills in a zero edit.
func (p PackedEdit) Unpack(edit *lifecycle.Edit) error { return json.Unmarshal(p, edit) }

// A damaged schedule is paused when it comes due, so it is among these.
const suspectsSQL = `
SELECT id, definition FROM scheduler.schedules WHERE key = ANY (ARRAY(
  (SELECT key FROM scheduler.schedules WHERE status = ANY ('{paused}') ORDER BY status DESC, key DESC LIMIT $1)
  UNION ALL (SELECT key FROM scheduler.queue WHERE run_at IS NOT NULL ORDER BY slow, run_at LIMIT $1)))
ORDER BY key`

// Damaged returns the ids of the damaged schedules, among up to limit that are paused and limit that are due next.
func (q queries) Damaged(ctx context.Context, limit int) ([]string, error) {
	var damaged []string
	var id string
	var definition []byte
	rows, _ := q.db.Query(ctx, suspectsSQL, limit)
	_, err := pgx.ForEachRow(rows, []any{&id, &definition}, func() error {
		if decodeDefinition(definition, new(lifecycle.Definition)) != nil {
			damaged = append(damaged, id)
		}
		return nil
	})
	return damaged, wrap("look for damaged schedules", err)
}
