package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// keepPlanSQL is [plannerSQL] for statements whose one plan serves all arguments.
const keepPlanSQL = plannerSQL + `, set_config('plan_cache_mode', 'force_generic_plan', true)`

// ownSessionData names, in a connection's custom data, the answer of [hasOwnSession].
const ownSessionData = "own session"

// sendFunc runs a batch in one round trip, and returns when its results have been read.
type sendFunc func(context.Context, *pgx.Batch) error

// send has the statements planned afresh.
func (q queries) send(ctx context.Context, batch *pgx.Batch) error {
	return q.db.SendBatch(ctx, batch).Close()
}

// sendPrepared runs a batch of the statements that every check or delivery needs. Planning one of them
// costs as much as running it for dozens of rows, so a connection prepares them and keeps their plans.
// A kept plan may have been made while its tables were empty, and a test holds that it is as good.
//
// Behind a pooler a name would be lost or shared, so there they are planned each time, as all others are.
func (s *Store) sendPrepared(ctx context.Context, batch *pgx.Batch) error {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release()
	conn := pooled.Conn()

	var whole pgx.Batch
	whole.Queue(keepPlanSQL)
	whole.QueuedQueries = append(whole.QueuedQueries, batch.QueuedQueries...)
	if err := prepare(ctx, conn, &whole); err != nil {
		return err
	}
	err = conn.SendBatch(ctx, &whole).Close()
	if isPreparedUnusable(err) {
		hangUp(conn)
	}
	return err
}

// prepare gives names to a batch's statements, if the connection can keep them. It sends nothing for those that have one.
func prepare(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch) error {
	own, err := hasOwnSession(ctx, conn)
	if err != nil || !own {
		return err
	}
	for _, query := range batch.QueuedQueries {
		if _, err := conn.Prepare(ctx, query.SQL, query.SQL); err != nil {
			return err
		}
	}
	return nil
}

// hasOwnSession reports whether one backend serves the connection for all its life.
// A pooler gives its client a made-up process id, since it must route requests to cancel.
func hasOwnSession(ctx context.Context, conn *pgx.Conn) (bool, error) {
	data := conn.PgConn().CustomData()
	own, known := data[ownSessionData].(bool)
	if known {
		return own, nil
	}
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid() = $1::bigint`, int64(conn.PgConn().PID())).Scan(&own); err != nil {
		return false, err
	}
	data[ownSessionData] = own
	return own, nil
}

// isPreparedUnusable reports whether a prepared statement is gone, or a migration has changed the types
// that it returns. It would fail for as long as its connection lasts.
func isPreparedUnusable(err error) bool {
	state := sqlState(err)
	return state == "26000" || state == "0A000"
}
