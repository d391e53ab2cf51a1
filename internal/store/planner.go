package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// plannerSQL keeps a statement's plan from depending on the tables' statistics, which are
// stale just when a burst has come. The planner then scans a table or sorts only if it has
// no other way, and that holds for the statements behind foreign keys too. So:
//   - ORDER BY the columns of an index, and that index is used. Test the first of them
//     with = ANY (ARRAY[value]), since a plain = takes a column out of the order;
//   - join through a LATERAL subquery with a LIMIT, and the order of the join is as written.
//
// A bitmap scan would visit each dead row again and again, where an index scan marks it once.
// Memoizing would copy each row of a batch, though none is looked up twice.
// The settings end with the transaction, so a pooler passes them to no other client.
const plannerSQL = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
  set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true),
  set_config('enable_memoize', 'off', true), set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)`

// planned sends [plannerSQL] ahead of each statement, in the same transaction and round trip.
type planned struct{ pool *pgxpool.Pool }

func (p planned) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	var whole pgx.Batch
	whole.Queue(plannerSQL)
	whole.QueuedQueries = append(whole.QueuedQueries, b.QueuedQueries...)
	results := p.pool.SendBatch(ctx, &whole)
	_, _ = results.Exec() // every later call on results gives its error again
	return results
}

func (p planned) send(ctx context.Context, sql string, args []any) pgx.BatchResults {
	var b pgx.Batch
	b.Queue(sql, args...)
	return p.SendBatch(ctx, &b)
}

func (p planned) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	results := p.send(ctx, sql, args)
	tag, _ := results.Exec() // Close gives its error again
	return tag, results.Close()
}

func (p planned) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results := p.send(ctx, sql, args)
	rows, err := results.Query()
	whole := &plannedRows{Rows: rows, results: results}
	if err != nil {
		whole.Close()
	}
	return whole, err
}

func (p planned) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return plannedRow{p.send(ctx, sql, args)}
}

// plannedRows ends its batch with its last row, and reports a failure to commit it.
type plannedRows struct {
	pgx.Rows
	results  pgx.BatchResults // nil once it is closed
	closeErr error
}

func (r *plannedRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *plannedRows) Close() {
	if r.results != nil {
		r.Rows.Close()
		r.closeErr = r.results.Close()
		r.results = nil
	}
}

func (r *plannedRows) Err() error {
	if err := r.Rows.Err(); err != nil {
		return err
	}
	return r.closeErr
}

type plannedRow struct{ results pgx.BatchResults }

func (r plannedRow) Scan(into ...any) error {
	err := r.results.QueryRow().Scan(into...)
	closeErr := r.results.Close()
	if err == nil || closeErr != nil && errors.Is(err, pgx.ErrNoRows) {
		return closeErr
	}
	return err
}
