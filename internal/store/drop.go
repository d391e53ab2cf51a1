package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A dropped wake stays in the table of wakes as one that has been read. So nothing waits for it,
// its id stays taken, and it is pruned like the others.

const (
	dropHeldSQL = `
WITH taken AS (DELETE FROM scheduler.held WHERE seq = ANY ($1) AND $2 IN ('', agent) RETURNING *)
INSERT INTO scheduler.wakes AS w (` + envelopeColumns + `, created_at, delivered_at, read_at, dropped)
SELECT ` + envelopeColumns + `, created_at, now(), now(), true FROM taken ORDER BY seq ON CONFLICT ON CONSTRAINT wake_id_is_unique DO NOTHING`
	setDropped    = setDelivered + `, read_at = now(), attempt_at = NULL, dropped = true`
	dropQueuedSQL = `UPDATE scheduler.wakes w SET ` + setDropped + ` WHERE seq = ANY ($1) AND (read_at IS NULL AND $2 IN ('', agent)) IS TRUE`
	// A copy that is in a digest is left to [Store.DropUnwanted].
	dropCopiesSQL = `
WITH ended AS (
  UPDATE scheduler.copies SET state = 'dropped' WHERE parent = ANY ($1) AND (state <> 'read') IS TRUE RETURNING session_id, wake_id || via AS id
), held AS (
  DELETE FROM scheduler.held WHERE seq = ANY (ARRAY(
    SELECT (SELECT seq FROM scheduler.held WHERE session_id = ended.session_id AND id = ended.id) FROM ended))
)
UPDATE scheduler.wakes SET ` + setDropped + ` WHERE (read_at IS NULL) IS TRUE AND seq = ANY (ARRAY(
  SELECT (SELECT seq FROM scheduler.wakes WHERE session_id = ended.session_id AND id = ended.id) FROM ended))`

	// neverLeft holds for a wake that was dropped before it was delivered.
	neverLeft = `(dropped AND delivered_at = read_at)`
)

// DropHeld drops locked wakes.
func (tx Tx) DropHeld(ctx context.Context, wakes []HeldWake) error {
	_, err := tx.db.Exec(ctx, dropHeldSQL, heldSeqs(wakes), AnyAgent)
	return wrap("drop held wakes", err)
}

// Drop drops an agent's wakes with any copies, and returns whole those that were still where they had been listed.
func (tx Tx) Drop(ctx context.Context, wakes []ListedWake, agent string) ([]QueuedWake, error) {
	held, queued := seqsByTable(wakes)
	var wereHeld, wereQueued []QueuedWake
	var batch pgx.Batch
	batch.Queue(dropHeldSQL+` RETURNING `+queuedColumns, held, agent).Query(collectInto(&wereHeld, scanQueued))
	batch.Queue(dropQueuedSQL+` RETURNING `+queuedColumns, queued, agent).Query(collectInto(&wereQueued, scanQueued))
	err := tx.send(ctx, &batch)
	if err == nil {
		_, err = tx.db.Exec(ctx, dropCopiesSQL, queuedSeqs(wereQueued))
	}
	return append(wereHeld, wereQueued...), wrap("drop wakes", err)
}

const lockKeysSQL = `
SELECT id, key FROM (SELECT DISTINCT unnest($1::text[])) wanted (wanted), LATERAL (SELECT id, key FROM scheduler.schedules WHERE id = wanted FOR KEY SHARE) s`

// KeysOf returns by id the keys of those schedules that exist, and keeps them from being removed until the transaction ends.
func (tx Tx) KeysOf(ctx context.Context, ids []string) (map[string]int64, error) {
	keys := map[string]int64{}
	var id string
	var key int64
	rows, _ := tx.db.Query(ctx, lockKeysSQL, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &key}, func() error {
		keys[id] = key
		return nil
	})
	return keys, wrap("look up schedules", err)
}

// The first undelivered wake of a schedule that has not failed itself was waiting for another, and those after it for that.
const afterDropSQL = `
WITH freed (key) AS (SELECT unnest($1::bigint[])), ` + freeWaiting + `, behind AS (
  UPDATE scheduler.wakes SET attempt_at = least(attempt_at, now()) WHERE seq = ANY (ARRAY(
    SELECT w.seq FROM freed, LATERAL (SELECT seq FROM scheduler.wakes WHERE schedule_key = ANY (ARRAY[freed.key]) AND delivered_at IS NULL
      AND (NOT handed) IS TRUE ORDER BY schedule_key, seq DESC FOR NO KEY UPDATE SKIP LOCKED) w))
)
SELECT`

// AfterDrop is [Store.AfterRead] for the schedules of dropped wakes. It also makes due the wakes that were queued behind those.
func (tx Tx) AfterDrop(ctx context.Context, keys []int64) error {
	_, err := tx.db.Exec(ctx, afterDropSQL, keys, []Reason{ForUnread, ForCooldown})
	return wrap("release what waited for dropped wakes", err)
}
