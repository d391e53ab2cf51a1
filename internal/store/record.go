package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/encoding/json" // every claim decodes a definition, and encoding/json takes three times as long

	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Record is a stored schedule.
type Record struct {
	Key       int64
	ID        string
	Status    schedule.Status
	Source    string // where it was applied from; empty if it was not
	CreatedAt time.Time
	Revision  int // rises with every [Tx.Save]
	Definition
	Progress
}

// Definition is what a check needs and never changes. Its JSON is stored.
type Definition struct {
	Spec         schedule.Spec      `json:"spec"`
	Timing       schedule.Timing    `json:"timing"`
	Grants       []permission.Grant `json:"grants,omitempty"`
	ContextGrant *permission.Grant  `json:"contextGrant,omitempty"` // apart from Grants, so that the script does not get it
	Root         string             `json:"root,omitempty"`         // if set, where the directory must still lead
	Warnings     []string           `json:"warnings,omitempty"`
}

// AllGrants is all that the schedule may reach.
func (d *Definition) AllGrants() []permission.Grant {
	if d.ContextGrant == nil {
		return d.Grants
	}
	return append(slices.Clone(d.Grants), *d.ContextGrant)
}

// Progress is what slots change. A zero time means "none". The first migration
// explains the fields.
type Progress struct {
	DueAt, OwedAt, RetryAt, ManualAt time.Time
	OfflineSince, LastFiredAt        time.Time

	RunCount, CheckCount, GoodCount, NoticeCount int
	Failures, Strikes                            int
	Waiting, Notified                            bool

	LastOutcome schedule.Outcome
	LastError   string
	State       string
}

// recordColumns are read from scheduler.schedules s and scheduler.queue q.
const recordColumns = `s.key, s.id, s.status, coalesce(s.source, ''), s.created_at, q.revision, s.definition,
  q.due_at, q.owed_at, q.retry_at, q.manual_at, q.offline_since, q.last_fired_at,
  q.run_count, q.check_count, q.good_count, q.notice_count, q.failures, q.strikes,
  q.waiting, q.notified, q.last_outcome, q.last_error, q.state`

// scan reads recordColumns, then any further columns into more.
func (r *Record) scan(row interface{ Scan(...any) error }, more ...any) error {
	var definition []byte
	err := row.Scan(append([]any{
		&r.Key, &r.ID, (*string)(&r.Status), &r.Source, (*moment)(&r.CreatedAt), &r.Revision, &definition,
		(*moment)(&r.DueAt), (*moment)(&r.OwedAt), (*moment)(&r.RetryAt), (*moment)(&r.ManualAt),
		(*moment)(&r.OfflineSince), (*moment)(&r.LastFiredAt),
		&r.RunCount, &r.CheckCount, &r.GoodCount, &r.NoticeCount, &r.Failures, &r.Strikes,
		&r.Waiting, &r.Notified, (*string)(&r.LastOutcome), &r.LastError, &r.State,
	}, more...)...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(definition, &r.Definition); err != nil {
		return &damagedError{r.ID, err}
	}
	return nil
}

// damagedError is about one row and says nothing of the others.
type damagedError struct {
	id  string
	err error
}

func (e *damagedError) Error() string {
	return fmt.Sprintf("the stored definition of %s cannot be read: %v", e.id, e.err)
}
