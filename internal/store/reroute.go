package store

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

const rerouteSQL = `
WITH held AS (
  UPDATE scheduler.held SET session_id = $2, agent = $3, target = $4, directory = $5, review_at = now()
  WHERE schedule_key = $1 AND NOT ` + isCopy + `
)
UPDATE scheduler.wakes w SET session_id = $2, agent = $3, target = $4, directory = $5, failures = 0, last_error = '', awaits_recovery = NULL,
  (attempt_at, delivered_at) = (SELECT ` + envelopeTimes + ` FROM (SELECT $4::text) n (target))
WHERE schedule_key = $1 AND read_at IS NULL AND NOT ` + isCopy + `
  AND (delivered_at IS NULL OR failures > 0 OR w.target = '` + Inbox + `' OR (w.session_id, w.target) <> ($2, $4))`

// Reroute starts a schedule's unread wakes afresh, with its present session and target. Those that are held are reviewed again.
func (tx Tx) Reroute(ctx context.Context, records ...*lifecycle.Record) error {
	byKey := map[int64]*lifecycle.Record{}
	for _, r := range records {
		byKey[r.Key] = r
	}
	args := func(key int64) []any { return routeArgs(byKey[key]) }
	owners, relayed, err := tx.lockOwned(ctx, slices.Sorted(maps.Keys(byKey)))
	if err != nil {
		return wrap("lock the wakes", err)
	}
	if err := repeat(ctx, tx, rerouteCopiesSQL, relayed, args, nil); err != nil {
		return wrap("reroute copies", err)
	}
	return wrap("reroute wakes", repeat(ctx, tx, rerouteSQL, owners, args, nil))
}

func routeArgs(r *lifecycle.Record) []any {
	return []any{r.Key, r.Spec.SessionID, r.Spec.Agent, r.Spec.Target, r.Spec.Directory}
}

// lockOwnedSQL waits for any review or relay that is under way, so that the statements after it see what that has queued.
var lockOwnedSQL = []string{
	`SELECT FROM unnest($1::bigint[]) key, LATERAL (SELECT FROM scheduler.held
  WHERE schedule_key = ANY (ARRAY[key]) ORDER BY schedule_key, seq FOR UPDATE) w`,
	`SELECT FROM unnest($1::bigint[]) key, LATERAL (SELECT FROM scheduler.wakes
  WHERE schedule_key = ANY (ARRAY[key]) AND read_at IS NULL ORDER BY schedule_key, seq FOR NO KEY UPDATE) w`,
}

const ownersSQL = `
SELECT key FROM unnest($1::bigint[]) key
WHERE (SELECT true FROM scheduler.held WHERE schedule_key = ANY (ARRAY[key]) ORDER BY schedule_key, seq LIMIT 1)
  OR (SELECT true FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[key]) AND read_at IS NULL ORDER BY schedule_key, seq LIMIT 1)`

const relayedSchedulesSQL = `
SELECT key FROM unnest($1::bigint[]) key WHERE (SELECT true FROM scheduler.wakes w
  WHERE schedule_key = ANY (ARRAY[key]) AND read_at IS NULL
    AND (SELECT true FROM scheduler.copies WHERE parent = ANY (ARRAY[w.seq]) ORDER BY parent LIMIT 1)
  ORDER BY schedule_key, seq LIMIT 1)`

// If a schedule's wakes are to go elsewhere, their unread copies end. Those that have been read stay, so that
// a member of the next target does not get the wake again. Otherwise the copies that fail start afresh.
const rerouteCopiesSQL = `
WITH unread AS (
  SELECT seq, session_id, target, failures, ` + isCopy + ` AS is_copy FROM scheduler.wakes
  WHERE schedule_key = ANY (ARRAY[$1::bigint]) AND read_at IS NULL ORDER BY schedule_key, seq
), moved AS (
  SELECT seq FROM unread WHERE NOT is_copy AND (session_id, target) <> ($2, $4)
), forgotten AS (
  DELETE FROM scheduler.copies WHERE parent = ANY (ARRAY(TABLE moved)) RETURNING parent, session_id = $2 AND member = $4 AND state = 'read' AS had_it
), parents AS (
  UPDATE scheduler.wakes w SET alerted = false, members_hold = false,
    (read_at, attempt_at) = (SELECT CASE WHEN had THEN now() END, CASE WHEN NOT had THEN w.attempt_at END
      FROM (SELECT bool_or(had_it) AS had FROM forgotten WHERE parent = w.seq) f)
  WHERE seq = ANY (ARRAY(SELECT parent FROM forgotten))
), ended AS (
  DELETE FROM scheduler.wakes WHERE seq = ANY (ARRAY(SELECT seq FROM unread WHERE is_copy AND EXISTS (TABLE moved)))
), ended_held AS (
  DELETE FROM scheduler.held WHERE schedule_key = $1 AND ` + isCopy + ` AND EXISTS (TABLE moved)
), kept_held AS (
  UPDATE scheduler.held SET agent = $3, directory = $5 WHERE schedule_key = $1 AND ` + isCopy + ` AND NOT EXISTS (TABLE moved)
)
UPDATE scheduler.wakes SET agent = $3, directory = $5, failures = 0, last_error = '', awaits_recovery = NULL,
  attempt_at = CASE WHEN failures > 0 THEN now() ELSE attempt_at END
WHERE seq = ANY (ARRAY(SELECT seq FROM unread WHERE is_copy AND NOT EXISTS (TABLE moved)))`

// lockOwned locks the held and unread wakes of schedules. It returns those that own any, and those with a wake that has been relayed.
func (tx Tx) lockOwned(ctx context.Context, keys []int64) (owners, relayed []int64, err error) {
	var batch pgx.Batch
	for _, sql := range lockOwnedSQL {
		batch.Queue(sql, keys)
	}
	batch.Queue(ownersSQL, keys).Query(collectInto(&owners, pgx.RowTo[int64]))
	batch.Queue(relayedSchedulesSQL, keys).Query(collectInto(&relayed, pgx.RowTo[int64]))
	err = tx.send(ctx, &batch)
	return owners, relayed, err
}
