package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// Claim is a due schedule under a lease.
type Claim struct {
	lifecycle.Claim
	Lease int64
	Slow  bool // its last check spent long waiting
	// Unloaded is the size of a definition, state and last error that were too large to come with
	// the claim. Unless it is zero, the claim is of no use before [Store.Load].
	Unloaded int
}

// Fence returns the fence for the claim's later writes.
func (c *Claim) Fence() Fence { return Fence{Key: c.Key, Lease: c.Lease, Revision: c.Revision} }

// Room says which due schedules a claim may take. It takes those that have been due longest.
type Room struct {
	Total    int
	Slow     int       // how many of the total may be slow
	Newest   int       // how many of the total are instead those that came due last
	Except   []int64   // keys
	DueAfter time.Time // it takes none that was due by then
}

// inlineBytes is the most text that a row brings with its claim. So a claim is bounded in bytes by its rows.
const inlineBytes = `2048`

// A lease must also have run out by the [steadyClock], which is $7.
const claimable = `run_at <= now() AND run_at > $8 AND key <> ALL ($6::bigint[]) AND (lease_until > $7) IS NOT TRUE`

// Matching on ctid drops a row that changed after this statement's snapshot was
// taken. Matching on key would pair that newer row with an older definition and
// an older view of its wakes. octet_length reads a long text's size and not the text.
const claimSQL = `
WITH q AS (
  UPDATE scheduler.queue SET lease = $1, lease_until = now() + $2::interval, lost = lost + (lease IS NOT NULL)::int
  WHERE ctid = ANY (ARRAY(
    SELECT * FROM (SELECT ctid FROM scheduler.queue WHERE NOT slow AND ` + claimable + `
      ORDER BY run_at DESC LIMIT $5 FOR NO KEY UPDATE SKIP LOCKED) newest
    UNION ALL SELECT * FROM (SELECT ctid FROM scheduler.queue WHERE slow AND ` + claimable + `
      ORDER BY run_at LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED) slow
    UNION ALL SELECT * FROM (SELECT ctid FROM scheduler.queue WHERE NOT slow AND ` + claimable + `
      ORDER BY run_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED) oldest
    LIMIT $3))
  RETURNING *
)
SELECT ` + shortColumns + `,
  CASE WHEN s.small THEN s.definition END, CASE WHEN s.small THEN q.last_error ELSE '' END, CASE WHEN s.small THEN q.state ELSE '' END,
  CASE WHEN s.small THEN 0 ELSE s.size END, now(), q.lost, q.slow, q.run_count > 0 AND (` + runIsUnread + ` OR ` + holdIsFull + `)
FROM q, LATERAL (
  SELECT *, size <= ` + inlineBytes + ` AS small FROM scheduler.schedules,
    LATERAL (SELECT octet_length(definition) + octet_length(q.last_error) + octet_length(q.state)) texts (size)
  WHERE key = q.key LIMIT 1) s`

// This looks no further than the horizon. Beyond it lie the index entries of every lease
// that has ended lately, and each would cost a look at the table.
const untilDueSQL = `
SELECT extract(epoch FROM min(run_at) - clock_timestamp())::float8 FROM (VALUES (false), (true)) kinds (slow), LATERAL (
  SELECT run_at FROM scheduler.queue WHERE slow = kinds.slow AND run_at > now() AND run_at <= now() + $1::interval
  ORDER BY run_at LIMIT 1) q`

// ClaimDue leases due schedules, and says how long it is until the next one, or
// [Never] if that is beyond the horizon. It passes over rows that are locked.
func (s *Store) ClaimDue(ctx context.Context, room Room, lease, horizon time.Duration) ([]*Claim, time.Duration, error) {
	var (
		claims  []*Claim
		seconds *float64
		batch   pgx.Batch
		token   = s.leases.next()
		except  = append([]int64{}, room.Except...) // nil would be NULL
		steady  = s.prober.clock.at(time.Now())
	)
	batch.Queue(claimSQL, token, lease, room.Total, room.Slow, room.Newest, except, steady, room.DueAfter).Query(func(rows pgx.Rows) error {
		c := Claim{Lease: token}
		targets := recordTargets(&c.Record, &c.Unloaded, (*nullTime)(&c.Now), &c.LostLeases, &c.Slow, &c.Unread)
		_, err := pgx.ForEachRow(rows, targets, func() error {
			claims = append(claims, new(c))
			c = Claim{Lease: token}
			return nil
		})
		return err
	})
	batch.Queue(untilDueSQL, horizon).QueryRow(func(row pgx.Row) error { return row.Scan(&seconds) })
	if err := s.sendPrepared(ctx, &batch); err != nil {
		return nil, Never, wrap("claim due schedules", err)
	}
	return claims, untilOrNever(seconds), nil
}

// While a fence stands, none of these texts can change.
const loadSQL = `
SELECT f.place, ` + longColumns + ` FROM ` + fenceRows + `,
  LATERAL (SELECT * FROM scheduler.queue WHERE ` + fenceStands + ` LIMIT 1) q,
  LATERAL (SELECT * FROM scheduler.schedules WHERE key = f.key LIMIT 1) s`

// Load reads what the claims came without, and sets their Unloaded to zero. It leaves
// alone one whose schedule has been edited or claimed again.
func (s *Store) Load(ctx context.Context, claims []*Claim) error {
	var place int
	var definition []byte
	var lastError, state string
	fences := column(claims, func(c **Claim) Fence { return (*c).Fence() })
	rows, _ := s.db.Query(ctx, loadSQL, fenceColumns(fences)...)
	_, err := pgx.ForEachRow(rows, []any{&place, &definition, &lastError, &state}, func() error {
		c := claims[place-1]
		setDefinition(&c.Record, definition)
		c.LastError = lastError
		c.State = state
		c.Unloaded = 0
		return nil
	})
	return wrap("read claimed schedules", err)
}
