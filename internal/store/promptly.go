package store

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// promptlySQL makes a transaction give up at a lock, so that many of them cannot fill the pool while they wait.
const promptlySQL = `SELECT set_config('lock_timeout', '5ms', true)`

// noFlushSQL lets a transaction end without waiting for the disk. It is for writes that a crash may lose.
const noFlushSQL = `SELECT set_config('synchronous_commit', 'off', true)`

// maxLockPause is the longest pause between two tries at a locked row.
const maxLockPause = 500 * time.Millisecond

// IsLocked reports whether a statement gave up because another transaction holds what it needs.
func IsLocked(err error) bool { return sqlState(err) == "55P03" }

// Promptly is [Store.Atomically] without waiting for a lock. If it meets one, do is run
// again after a pause, in which it holds no connection and no row.
func (s *Store) Promptly(ctx context.Context, do func(Tx) error) error {
	return whileLocked(ctx, func() error {
		return s.Atomically(ctx, func(tx Tx) error {
			if _, err := tx.db.Exec(ctx, promptlySQL); err != nil {
				return wrap("begin a transaction", err)
			}
			return do(tx)
		})
	})
}

// sendPromptly is like [Store.Promptly], for statements that go in one round trip.
func (s *Store) sendPromptly(ctx context.Context, queue func(*pgx.Batch)) error {
	return whileLocked(ctx, func() error { return s.send(ctx, promptBatch(queue)) })
}

// promptBatch returns statements that give up at a lock.
func promptBatch(queue func(*pgx.Batch)) *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(promptlySQL)
	queue(&batch)
	return &batch
}

// whileLocked tries until it meets no lock. It gives up a little before ctx's deadline or the end of a request's
// patience, so that its error is the lock, and cannot be taken for a database that does not answer.
func whileLocked(ctx context.Context, try func() error) error {
	ctx, endWait := BeginWait(ctx)
	defer endWait()
	for pause := 4 * time.Millisecond; ; pause = min(2*pause, maxLockPause) {
		err := try()
		deadline, limited := ctx.Deadline()
		if !IsLocked(err) || limited && time.Until(deadline) < 2*maxLockPause {
			return err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return err
		}
	}
}

// collectInto returns a batch's callback that reads all of a statement's rows.
func collectInto[T any](list *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*list, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// changeRows runs one statement promptly, and returns how many rows it changed.
func (s *Store) changeRows(ctx context.Context, sql string, args ...any) (changed int64, err error) {
	err = s.sendPromptly(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
			changed = tag.RowsAffected()
			return nil
		})
	})
	return changed, err
}
