package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// CountLive counts an agent's schedules in a session that are not done. Until the
// transaction ends, others who count in that session wait.
func (tx Tx) CountLive(ctx context.Context, session, agent string) (n int, err error) {
	if _, err := tx.db.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('scheduler.session ' || $1, 0))`, session); err != nil {
		return 0, wrap("count schedules", err)
	}
	err = tx.db.QueryRow(ctx, `SELECT count(*) FROM scheduler.schedules WHERE session_id = $1 AND agent = $2 AND status <> 'done'`,
		session, agent).Scan(&n)
	return n, wrap("count schedules", err)
}

const removeSessionSQL = `
WITH gone AS (
  DELETE FROM scheduler.schedules WHERE key = ANY (ARRAY(
    SELECT key FROM scheduler.queue q JOIN scheduler.schedules s USING (key)
    WHERE s.session_id = $1 AND $2 IN ('', s.agent) ORDER BY key FOR UPDATE OF q, s))
  RETURNING key
)
SELECT key FROM gone`

// RemoveSession deletes a session's schedules and wakes, withdraws its approvals,
// and returns the schedules' keys. An empty agent means every agent's.
func (tx Tx) RemoveSession(ctx context.Context, session, agent string) ([]int64, error) {
	rows, _ := tx.db.Query(ctx, removeSessionSQL, session, agent)
	keys, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for _, sql := range []string{
		`DELETE FROM scheduler.wakes WHERE session_id = $1 AND $2 IN ('', agent)`,
		`UPDATE scheduler.approvals SET status = 'withdrawn', settled_at = now() WHERE status = 'open' AND session_id = $1 AND $2 IN ('', agent)`,
		`UPDATE scheduler.approvals SET digest = '' WHERE digest <> '' AND session_id = $1 AND $2 IN ('', agent)`,
		`INSERT INTO scheduler.removed_sessions VALUES ($1, $2, clock_timestamp()) ON CONFLICT (session_id, agent) DO UPDATE SET removed_at = excluded.removed_at`,
	} {
		if err == nil {
			_, err = tx.db.Exec(ctx, sql, session, agent)
		}
	}
	return keys, wrap("remove the session", err)
}

// RemovedAt returns when a session was last deleted for an agent, or zero.
func (q queries) RemovedAt(ctx context.Context, session, agent string) (at time.Time, err error) {
	err = q.db.QueryRow(ctx, `SELECT max(removed_at) FROM scheduler.removed_sessions WHERE session_id = $1 AND agent IN ('', $2)`,
		session, agent).Scan((*moment)(&at))
	return at, wrap("look up the session", err)
}

// Wake reads one of a session's wakes.
func (q queries) Wake(ctx context.Context, session, id string) (Queued, error) {
	rows, _ := q.db.Query(ctx, `SELECT `+queuedColumns+` FROM scheduler.wakes w WHERE session_id = $1 AND id = $2`, session, id)
	w, err := pgx.CollectOneRow(rows, scanQueued)
	return w, wrap("read the wake", err)
}

// The wait before the next look grows with the time that the wake has lain there.
const markUnreadSQL = `
UPDATE scheduler.wakes SET delivered_at = coalesce(delivered_at, now()), failures = 0, last_error = '',
  attempt_at = now() + least($5::interval, greatest($4::interval, (now() - delivered_at) / 2))
WHERE seq = $1 AND session_id = $2 AND target = $3 AND read_at IS NULL`

// MarkUnread records that a receiver has a wake and has not read it. The wake is
// ready again, to be asked after, between soonest and latest from now.
func (s *Store) MarkUnread(ctx context.Context, w Queued, soonest, latest time.Duration) error {
	_, err := s.db.Exec(ctx, markUnreadSQL, w.Seq, w.SessionID, w.Target, soonest, latest)
	return wrap("record a delivery", err)
}

const askAfterSQL = `
UPDATE scheduler.wakes SET attempt_at = now()
WHERE session_id = $1 AND id = $2 AND target = $3 AND read_at IS NULL AND delivered_at IS NOT NULL`

// AskAfter makes a delivered, unread wake ready at once, and reports whether there was one.
func (s *Store) AskAfter(ctx context.Context, session, id, target string) (bool, error) {
	tag, err := s.db.Exec(ctx, askAfterSQL, session, id, target)
	return tag.RowsAffected() > 0, wrap("ask after a wake", err)
}
