package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// A wake cannot pass a held or undelivered one of its schedule and target, so those ahead of it are hurried too.
const hurrySQL = `
WITH held AS (
  UPDATE scheduler.held SET urgency = greatest(urgency, $4), review_at = now() WHERE seq = ANY ($1) AND $3 IN ('', agent)
  RETURNING schedule_key, target, seq
), held_ahead AS (
  UPDATE scheduler.held SET urgency = greatest(urgency, $4), review_at = now() WHERE seq = ANY (ARRAY(
    SELECT ahead.seq FROM (SELECT schedule_key, target, max(seq) AS seq FROM held GROUP BY schedule_key, target) newest, LATERAL (
      SELECT seq FROM scheduler.held WHERE schedule_key = ANY (ARRAY[newest.schedule_key]) AND seq < newest.seq
        AND (target = newest.target) IS TRUE ORDER BY schedule_key, seq OFFSET 0) ahead
    EXCEPT SELECT seq FROM held))
), asked AS (
  SELECT schedule_key, target, seq FROM scheduler.wakes WHERE seq = ANY ($2) AND (attempt_at IS NOT NULL AND $3 IN ('', agent)) IS TRUE
), newest AS (
  SELECT schedule_key, target, max(seq) AS seq FROM (TABLE asked UNION ALL SELECT schedule_key, target, 9223372036854775807 FROM held) wakes
  GROUP BY schedule_key, target
), queued AS (
  UPDATE scheduler.wakes SET urgency = greatest(urgency, $4), attempt_at = least(attempt_at, now()),
    silenced_until = CASE WHEN silenced_until > now() THEN now() ELSE silenced_until END
  WHERE (attempt_at IS NOT NULL) IS TRUE AND seq = ANY (ARRAY(
    SELECT seq FROM asked UNION SELECT ahead.seq FROM newest, LATERAL (
      SELECT seq FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[newest.schedule_key]) AND seq < newest.seq AND delivered_at IS NULL
        AND (target = newest.target) IS TRUE ORDER BY schedule_key, seq DESC OFFSET 0) ahead))
)
SELECT (SELECT count(*) FROM held) + (SELECT count(*) FROM asked)`

// carriersSQL finds what takes the copies of some wakes to their members, among the held wakes and the queued ones.
const carriersSQL = `
SELECT array_agg((SELECT seq FROM scheduler.held WHERE session_id = c.session_id AND id = c.wake_id || c.via)), array_agg(` + carrierSeq + `)
FROM (SELECT * FROM scheduler.copies WHERE parent = ANY ($1) AND (state = 'given') IS TRUE ORDER BY parent OFFSET 0) c`

// Hurry has an agent's wakes sent now, with any copies, and returns how many of them were still where they had been listed.
func (tx Tx) Hurry(ctx context.Context, wakes []ListedWake, agent string, urgency lifecycle.Urgency) (n int, err error) {
	held, queued := seqsByTable(wakes)
	var heldCopies, queuedCopies []*int64
	var batch pgx.Batch
	batch.Queue(hurrySQL, held, queued, agent, urgency).Query(scanIfAny(&n))
	batch.Queue(carriersSQL, queued).Query(scanIfAny(&heldCopies, &queuedCopies))
	err = tx.send(ctx, &batch)
	if err == nil && len(heldCopies) > 0 {
		_, err = tx.db.Exec(ctx, hurrySQL, heldCopies, queuedCopies, agent, urgency)
	}
	return n, wrap("send wakes now", err)
}
