package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

const (
	// SmallWake is the size up to which [Store.TakeWakes] brings a wake's body along.
	SmallWake = 8 << 10
	// takenBytes is about how much of their bodies it reads for one lane.
	takenBytes = 64 << 10
)

// TakenWake is a due wake of a leased lane.
type TakenWake struct {
	QueuedWake
	// Behind means that it waits for a silence, or for an undelivered wake of its schedule that was not taken with it.
	// Otherwise it counts as handed out from now on.
	Behind bool
	// Last means that its lane had no later wake due.
	Last bool

	wasHanded bool
}

// take is one call of [Store.TakeWakes].
type take struct {
	Lane
	after int64
	limit int

	wakes []TakenWake
}

// The lock serves to pass over a wake that is being moved or deleted, and the mark keeps a
// silence from taking it back. Neither is worth a wait for the disk.
// It looks at one wake more than the limit, to tell whether there is one.
var takeWakesSQL = `
WITH taken AS (
  SELECT l.place, w.* FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bool[], $5::bigint[], $6::int[])
    WITH ORDINALITY l (session_id, target, lease, paced, after, most, place),
  LATERAL (
    SELECT w.*, row_number() OVER so_far AS number, sum(octet_length(body)) OVER so_far AS bytes, lead(false, 1, true) OVER so_far AS last,
      ` + waitsInPlace + ` OR coalesce((SELECT ahead.seq ` + wakeAhead + `) <> ALL (array_agg(seq) OVER so_far), false) AS behind
    FROM (
      SELECT * FROM scheduler.wakes WHERE session_id = l.session_id AND target = ANY (ARRAY[l.target]) AND attempt_at <= now() AND seq > l.after
      ORDER BY target, seq LIMIT l.most + 1 FOR NO KEY UPDATE SKIP LOCKED) w
    WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) w
  WHERE (SELECT lease = l.lease AND lease_until > now() FROM scheduler.lanes WHERE session_id = l.session_id AND target = l.target)
    AND (l.paced OR NOT ` + isSlowedSQL("l.target") + `)
    AND (number = 1 OR number <= l.most AND bytes <= $8)
), marked AS (
  UPDATE scheduler.wakes SET handed = true WHERE seq = ANY (ARRAY(SELECT seq FROM taken WHERE NOT behind AND NOT handed))
)
SELECT ` + headColumns + `, CASE WHEN octet_length(body) <= $7 THEN body END, behind, last, handed, place FROM taken w`

// TakeWakes reads up to limit of the lane's oldest due wakes whose Seq is above after, each with its body unless that is larger than [SmallWake].
// It gives [ErrNotFound] if there is none, if the lease is gone, or if the target has asked for a wait and the lease is not paced.
func (s *Store) TakeWakes(ctx context.Context, l Lane, after int64, limit int) ([]TakenWake, error) {
	t := &take{Lane: l, after: after, limit: limit}
	if err := s.takes.do(ctx, t); err != nil {
		return nil, wrap("read the next wakes", err)
	}
	if len(t.wakes) == 0 {
		return nil, ErrNotFound
	}
	return t.wakes, nil
}

func (s *Store) sendTakes(ctx context.Context, takes []*take) error {
	for _, t := range takes {
		t.wakes = nil
	}
	return s.sendPrepared(ctx, promptBatch(func(batch *pgx.Batch) {
		batch.Queue(noFlushSQL)
		batch.Queue(takeWakesSQL,
			column(takes, func(t **take) string { return (*t).SessionID }),
			column(takes, func(t **take) string { return (*t).Target }),
			column(takes, func(t **take) int64 { return (*t).Lease }),
			column(takes, func(t **take) bool { return (*t).Paced }),
			column(takes, func(t **take) int64 { return (*t).after }),
			column(takes, func(t **take) int { return (*t).limit }),
			SmallWake, takenBytes,
		).Query(func(rows pgx.Rows) error { return scanTaken(rows, takes) })
	}))
}

// scanTaken gives each row to the call that asked for it.
func scanTaken(rows pgx.Rows, takes []*take) error {
	for rows.Next() {
		var w TakenWake
		var raw []byte
		var place int
		if err := scanHead(&w.QueuedWake, rows, &raw, &w.Behind, &w.Last, &w.wasHanded, &place); err != nil {
			return err
		}
		if w.Size <= SmallWake {
			w.decode(raw)
		}
		t := takes[place-1]
		t.wakes = append(t.wakes, w)
	}
	return rows.Err()
}

// Without the lease, another server may have sent them since. One that is locked keeps its mark, which is always safe.
const putBackSQL = `
UPDATE scheduler.wakes SET handed = false WHERE seq = ANY (ARRAY(
  SELECT seq FROM scheduler.wakes WHERE seq = ANY ($4) AND ` + stillInLane + ` FOR NO KEY UPDATE SKIP LOCKED)) AND ` + laneIsHeld

// PutBack records that wakes were taken and not tried, so that a silence may still hold them like new ones.
func (s *Store) PutBack(ctx context.Context, l Lane, wakes []TakenWake) error {
	var seqs []int64
	for _, w := range wakes {
		if !w.wasHanded && !w.Behind {
			seqs = append(seqs, w.Seq)
		}
	}
	if len(seqs) == 0 {
		return nil
	}
	err := s.sendPromptly(ctx, func(batch *pgx.Batch) {
		batch.Queue(noFlushSQL)
		batch.Queue(putBackSQL, l.SessionID, l.Target, l.Lease, seqs)
	})
	return wrap("put wakes back", err)
}
