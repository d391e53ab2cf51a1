package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// FencedResult is what a claim came to, with the claim's fence.
type FencedResult struct {
	Fence
	lifecycle.Result
	Slow bool // its check spent long waiting
}

func fencesOf(results []FencedResult) []Fence {
	return column(results, func(r *FencedResult) Fence { return r.Fence })
}

// Size is about how many bytes it takes to write the result.
func (r *FencedResult) Size() int {
	const perRow, perCall = 300, 60
	size := perRow + len(r.State) + len(r.LastError) + len(r.Health.Cause) + len(r.Health.Incident.Cause)
	if r.Baseline != nil {
		size += len(*r.Baseline)
	}
	for i := range r.Wakes {
		size += perRow + len(r.Wakes[i].Text)
		origin := r.Wakes[i].Metadata.Schedule
		if origin == nil {
			continue
		}
		if origin.Check != nil {
			size += len(origin.Check.Message)
		}
		for _, label := range origin.Labels.Pairs() {
			size += len(label)
		}
	}
	e := r.Entry
	if e == nil {
		return size
	}
	size += len(e.Text) + len(e.Error) + len(e.Case)
	for _, line := range slices.Concat(e.Logs, e.LeftOut) {
		size += len(line)
	}
	for _, call := range e.Calls {
		size += perCall + len(call.Resource) + len(call.Result) + len(call.Error) + len(call.Reply) + len(call.Stderr)
	}
	return size
}

// rowsAreFree locks the other rows that a result f needs, and is not true if someone else holds one.
// A row that is added needs its schedule's row, for the foreign key. A quiet check needs none.
const rowsAreFree = `CASE
      WHEN f.done THEN (SELECT true FROM scheduler.schedules WHERE key = f.key FOR NO KEY UPDATE SKIP LOCKED)
      WHEN f.adds_rows OR streak_count > 0 AND NOT f.continues_streak
        THEN (SELECT true FROM scheduler.schedules WHERE key = f.key FOR KEY SHARE SKIP LOCKED)
      ELSE true END
    AND (NOT f.has_baseline OR (SELECT true FROM scheduler.baselines WHERE key = f.key) IS NULL
      OR (SELECT true FROM scheduler.baselines WHERE key = f.key FOR NO KEY UPDATE SKIP LOCKED))`

// This is one statement, so it commits whole even if this server freezes
// or dies after sending it. Its parts, each of which reads the queue as it was before:
//   - updated writes the progress of the rows whose fence still stands, and that nobody has locked;
//   - new_history adds their entries to the history, and any streak that has ended;
//   - new_wakes queues their wakes, and new_held those that may be held;
//   - new_baselines replaces their baselines;
//   - new_periods adds the incidents, and the times without a check, that have ended;
//   - marked_done marks those that are done.
//
// In a select list, unnest streams; in FROM it would first copy each array.
const finishSQL = `
WITH updated AS (
  UPDATE scheduler.queue q SET lease = NULL, lease_until = NULL, lost = 0, slow = f.slow, active = q.active AND NOT f.done,
    due_at = f.due_at, owed_at = f.owed_at, retry_at = f.retry_at,
    manual_at = CASE WHEN NOT f.done THEN nullif(q.manual_at, f.manual_at) END,
    offline_since = f.offline_since, last_fired_at = f.last_fired_at,
    run_count = f.run_count, check_count = f.check_count, quiet_count = f.quiet_count,
    good_count = f.good_count, notice_count = f.notice_count,
    failures = f.failures, strikes = f.strikes, waiting = f.waiting, notified = f.notified,
    last_outcome = f.last_outcome, last_error = f.last_error, state = coalesce(nullif(f.state, ''), q.state),
    health = f.health, health_status = f.health_status,
    streak = CASE WHEN f.entry IS NULL THEN q.streak WHEN f.in_streak THEN f.entry END,
    streak_at = CASE WHEN f.entry IS NULL THEN q.streak_at WHEN f.in_streak THEN f.started_at END,
    streak_count = CASE WHEN f.entry IS NULL THEN q.streak_count WHEN f.continues_streak THEN q.streak_count + 1 ELSE f.in_streak::int END,
    recent = substr(f.recent_entry || q.recent, 1, length(q.recent))
  FROM (SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::int[]), unnest($4::bool[]),
    unnest($5::timestamptz[]), unnest($6::timestamptz[]), unnest($7::timestamptz[]),
    unnest($8::timestamptz[]), unnest($9::timestamptz[]), unnest($10::timestamptz[]),
    unnest($11::bigint[]), unnest($12::bigint[]), unnest($13::bigint[]), unnest($14::int[]), unnest($15::int[]), unnest($16::int[]),
    unnest($17::bool[]), unnest($18::bool[]), unnest($19::text[]), unnest($20::text[]), unnest($21::text[]), unnest($22::text[]),
    unnest($23::timestamptz[]), unnest($24::bool[]), unnest($25::bool[]), unnest($26::bytea[]), unnest($27::bigint[]),
    unnest($28::bool[]), unnest($29::bool[]), unnest($30::bool[]), unnest($31::text[]), unnest($32::text[]), generate_series(1, cardinality($1))
  ) f (key, lease, revision, done,
    due_at, owed_at, retry_at, manual_at, offline_since, last_fired_at,
    run_count, check_count, good_count, notice_count, failures, strikes, waiting, notified,
    last_outcome, last_error, state, entry, started_at, in_streak, continues_streak, recent_entry, quiet_count,
    slow, adds_rows, has_baseline, health, health_status, place),
  LATERAL (SELECT ctid FROM scheduler.queue WHERE ` + fenceStands + ` AND ` + rowsAreFree + `
    FOR NO KEY UPDATE SKIP LOCKED) held
  WHERE q.ctid = held.ctid
  RETURNING q.key, f.place, q.run_at, f.done, f.started_at,
    f.entry IS NOT NULL AND NOT f.continues_streak AS ends_streak, CASE WHEN NOT f.in_streak THEN f.entry END AS entry
), new_history AS (
  INSERT INTO scheduler.history (schedule_key, started_at, count, entry)
  SELECT m.key, old.streak_at, old.streak_count, old.streak FROM updated m,
    LATERAL (SELECT * FROM scheduler.queue WHERE key = m.key AND streak_count > 0 LIMIT 1) old WHERE m.ends_streak
  UNION ALL
  SELECT key, started_at, 1, entry FROM updated WHERE entry IS NOT NULL
), queued AS (
  SELECT *, ` + needsReview + `
  FROM unnest($33::int[], $34::bigint[], $35::text[], $36::text[], $37::text[], $38::text[], $39::text[], $40::text[], $41::text[], $42::bool[])
    WITH ORDINALITY w (result, ` + envelopeColumns + `, may_be_held, place)
  WHERE w.result = ANY (ARRAY(SELECT place FROM updated))
), new_wakes AS (` + insertUnheld + `
), new_held AS (` + insertHeld + `
), new_baselines AS (
  INSERT INTO scheduler.baselines SELECT key, baseline FROM unnest($43::int[], $44::bigint[], $45::bytea[]) b (result, key, baseline)
  WHERE b.result = ANY (ARRAY(SELECT place FROM updated))
  ON CONFLICT (key) DO UPDATE SET baseline = excluded.baseline
), new_periods AS (
  INSERT INTO scheduler.periods (schedule_key, down, started_at, ended_at, cause) SELECT key, down, started_at, ended_at, cause
  FROM unnest($46::int[], $47::bigint[], $48::bool[], $49::timestamptz[], $50::timestamptz[], $51::text[]) p (result, key, down, started_at, ended_at, cause)
  WHERE p.result = ANY (ARRAY(SELECT place FROM updated))
), marked_done AS (
  UPDATE scheduler.schedules SET status = 'done', done_at = coalesce(done_at, now()), paused_until = NULL
  WHERE key = ANY (ARRAY(SELECT key FROM updated WHERE done))
)
SELECT array_agg(place), extract(epoch FROM min(run_at) - clock_timestamp())::float8 FROM updated`

// Finish records the results and queues their wakes in one transaction. It
// writes nothing for a schedule that was edited or claimed again meanwhile, so
// repeating it is harmless. It gives a status for each result, and says how long
// it is until the first of those that were written is due again.
func (s *Store) Finish(ctx context.Context, results []FencedResult) ([]WriteStatus, time.Duration, error) {
	args := slices.Concat(resultColumns(results), s.wakeColumns(results), baselineColumns(results), periodColumns(results))
	var written []int
	var seconds *float64
	var batch pgx.Batch
	batch.Queue(finishSQL, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&written, &seconds) })
	if err := s.sendPrepared(ctx, &batch); err != nil {
		return nil, Never, wrap("record outcomes", err)
	}
	return s.statuses(ctx, fencesOf(results), written, fenceStands), untilOrNever(seconds), nil
}

func resultColumns(rs []FencedResult) []any {
	times := func(field func(*FencedResult) time.Time) any {
		return column(rs, func(r *FencedResult) pgtype.Timestamptz { return nullable(field(r)) })
	}
	return append(fenceColumns(fencesOf(rs)),
		column(rs, func(r *FencedResult) bool { return r.Done }),
		times(func(r *FencedResult) time.Time { return r.DueAt }),
		times(func(r *FencedResult) time.Time { return r.OwedAt }),
		times(func(r *FencedResult) time.Time { return r.RetryAt }),
		times(func(r *FencedResult) time.Time { return r.ManualAt }),
		times(func(r *FencedResult) time.Time { return r.OfflineSince }),
		times(func(r *FencedResult) time.Time { return r.LastFiredAt }),
		column(rs, func(r *FencedResult) int64 { return int64(r.RunCount) }),
		column(rs, func(r *FencedResult) int64 { return int64(r.CheckCount) }),
		column(rs, func(r *FencedResult) int64 { return int64(r.GoodCount) }),
		column(rs, func(r *FencedResult) int32 { return int32(r.NoticeCount) }),
		column(rs, func(r *FencedResult) int32 { return int32(r.Failures) }),
		column(rs, func(r *FencedResult) int32 { return int32(r.Strikes) }),
		column(rs, func(r *FencedResult) bool { return r.Waiting }),
		column(rs, func(r *FencedResult) bool { return r.Notified }),
		column(rs, func(r *FencedResult) string { return string(r.LastOutcome) }),
		column(rs, func(r *FencedResult) string { return storable(r.LastError) }),
		column(rs, func(r *FencedResult) string { return storable(r.State) }),
		column(rs, func(r *FencedResult) pgtype.Text {
			if r.Entry == nil {
				return pgtype.Text{}
			}
			return pgtype.Text{String: encodeEntry(r.Entry), Valid: true}
		}),
		times(func(r *FencedResult) time.Time {
			if r.Entry == nil {
				return time.Time{}
			}
			return r.Entry.StartedAt.Time
		}),
		column(rs, func(r *FencedResult) bool { return r.InStreak }),
		column(rs, func(r *FencedResult) bool { return r.ContinuesStreak }),
		column(rs, func(r *FencedResult) []byte { return encodeRecent(r.Entry) }),
		column(rs, func(r *FencedResult) int64 { return int64(r.QuietCount) }),
		column(rs, func(r *FencedResult) bool { return r.Slow }),
		column(rs, func(r *FencedResult) bool {
			return len(r.Wakes) > 0 || len(r.Periods) > 0 || r.Baseline != nil || r.Entry != nil && !r.InStreak
		}),
		column(rs, func(r *FencedResult) bool { return r.Baseline != nil }),
		column(rs, func(r *FencedResult) string { return encodeHealth(&r.Health) }),
		column(rs, func(r *FencedResult) string { return string(r.Health.Status) }),
	)
}

// wakeColumns gives each wake the place of its result, so that it is written only with that.
func (s *Store) wakeColumns(results []FencedResult) []any {
	var places []int
	var wakes []lifecycle.Envelope
	for i := range results {
		for _, w := range results[i].Wakes {
			places = append(places, i+1)
			wakes = append(wakes, w)
		}
	}
	return append([]any{places}, s.queueArgs(wakes)...)
}

func baselineColumns(results []FencedResult) []any {
	var places []int
	var keys []int64
	var baselines [][]byte
	for i := range results {
		r := &results[i]
		if r.Baseline != nil {
			places = append(places, i+1)
			keys = append(keys, r.Key)
			baselines = append(baselines, []byte(*r.Baseline))
		}
	}
	return []any{places, keys, baselines}
}
