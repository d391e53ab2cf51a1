package store

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/loop"
)

// This file lets servers take a dead one's work before its leases run out.
//
// A server's listening connection holds an advisory lock, which a row of scheduler.holders names.
// The kernel closes that connection when the process dies, and never because it is slow. If the lock
// has been free for [TakeoverGrace], any server may delete the row and end that holder's leases.
//
// A live server can lose the connection too. It then withdraws its row, which leaves it its whole leases.
// If it cannot do that within withdrawTimeout, it abandons its work before another can begin it.

const (
	// TakeoverGrace is how long a holder must have been absent before [Store.TakeOver].
	// It is withdrawTimeout, and then the [loop.Timing.Margin] in which abandoned work stops.
	TakeoverGrace   = 3500 * time.Millisecond
	withdrawTimeout = 2 * time.Second
	withdrawRetry   = 100 * time.Millisecond
)

// Presence is one listening connection of one server. Once that has gone, it never comes back.
type Presence struct {
	holder  int32
	lockKey int64
}

// AllowTakeover makes [Store.Listen] register this server's presence. Call it before that.
// The caller must then call [Store.Absent] once a [loop.Poll].
func (s *Store) AllowTakeover() { s.allowsTakeover = true }

// The lock is taken before the row can be seen.
const registerPresenceSQL = `
WITH stale AS (
  DELETE FROM scheduler.holders WHERE holder IN (
    SELECT holder FROM scheduler.holders WHERE holder <> $1 AND postgres_started <> pg_postmaster_start_time() FOR UPDATE SKIP LOCKED)
)
INSERT INTO scheduler.holders SELECT $1, $2, pg_postmaster_start_time() FROM pg_advisory_lock($2)
ON CONFLICT (holder) DO UPDATE SET lock_key = excluded.lock_key, postgres_started = excluded.postgres_started`

// registerPresence ties this server's leases to a connection. It returns nil if no row was written.
// That leaves the leases to run out, as they must behind a pooler, whose sessions outlive their clients.
func (s *Store) registerPresence(ctx context.Context, conn *pgx.Conn) *Presence {
	if !s.allowsTakeover {
		return nil
	}
	own, err := hasOwnSession(ctx, conn)
	if err != nil || !own {
		return nil
	}
	p := &Presence{holder: s.leases.holder.Load().id, lockKey: rand.Int64()}
	_, err = conn.Exec(ctx, registerPresenceSQL, p.holder, p.lockKey)
	if err != nil && !conn.IsClosed() { // on a broken connection, only the reply may have been lost
		_, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) // or each try would leave a lock behind
		return nil
	}
	return p
}

// endPresence follows the end of a presence's connection, for which cause is the reason.
func (s *Store) endPresence(ctx context.Context, p Presence, cause error) {
	ctx, cancel := loop.Detached(ctx, withdrawTimeout)
	defer cancel()
	lastWord := sqlState(cause)
	for {
		err := s.withdraw(ctx, p)
		if err == nil {
			return
		}
		if state := sqlState(err); state != "" {
			lastWord = state
		}
		if !loop.Sleep(ctx, withdrawRetry) {
			break
		}
	}
	// A restart voids the row.
	if !isRestarting(lastWord) {
		s.leases.abandon()
	}
}

// isRestarting reports whether an SQL state says that Postgres is stopping, has crashed or is starting.
func isRestarting(state string) bool { return state == "57P01" || state == "57P02" || state == "57P03" }

const thisPresence = `holder = $1 AND lock_key = $2`

func (s *Store) withdraw(ctx context.Context, p Presence) error {
	_, err := s.db.Exec(ctx, `DELETE FROM scheduler.holders WHERE `+thisPresence, p.holder, p.lockKey)
	return wrap("withdraw this server's presence", err)
}

const (
	sinceRestart = `postgres_started = pg_postmaster_start_time()`
	// The lock is shared, so that servers that look at the same moment do not take each other for its owner.
	absentSQL = `SELECT holder, lock_key FROM scheduler.holders WHERE ` + sinceRestart + ` AND pg_try_advisory_xact_lock_shared(lock_key)`
)

// Absent lists the presences whose connections have gone. If this server's own
// is among them, as after a break that only Postgres has seen, it withdraws that.
func (s *Store) Absent(ctx context.Context) ([]Presence, error) {
	rows, _ := s.db.Query(ctx, absentSQL) // the rows carry the error
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Presence, err error) {
		err = row.Scan(&p.holder, &p.lockKey)
		return p, err
	})
	if err != nil {
		return nil, wrap("look for servers that have died", err)
	}
	var others []Presence
	for _, p := range found {
		if p.holder != s.leases.holder.Load().id {
			others = append(others, p)
		} else if err := s.withdraw(ctx, p); err != nil {
			return nil, err
		}
	}
	return others, nil
}

// The leases stay, so that the next claim counts them as lost. Without the row, neither table is read.
const takeOverSQL = `
WITH dead AS (
  DELETE FROM scheduler.holders WHERE ` + thisPresence + ` AND ` + sinceRestart + ` RETURNING holder
), checks AS (
  UPDATE scheduler.queue SET lease_until = now() WHERE key = ANY (ARRAY(
    SELECT key FROM scheduler.queue WHERE ` + leasedByDead + ` FOR NO KEY UPDATE SKIP LOCKED))
), deliveries AS (
  UPDATE scheduler.lanes SET lease_until = now() WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM scheduler.lanes WHERE ` + leasedByDead + ` FOR NO KEY UPDATE SKIP LOCKED))
)
SELECT EXISTS (TABLE dead)`

const leasedByDead = `EXISTS (TABLE dead) AND lease >> 32 = $1 AND lease_until > now()`

// TakeOver ends the leases of a presence that has been absent for [TakeoverGrace], and passes over rows that are locked.
// It reports false if the presence has been withdrawn or taken over already.
func (s *Store) TakeOver(ctx context.Context, p Presence) (taken bool, err error) {
	err = s.db.QueryRow(ctx, takeOverSQL, p.holder, p.lockKey).Scan(&taken)
	return taken, wrap("end a dead server's leases", err)
}
