package store

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Holder is a random number that stands for one [Store]. It is the upper half of the token of
// each of its leases, so that they can be found if its process dies. The lower half counts them.
type Holder int32

func newHolder() Holder { return Holder(rand.Int32()) }

// Holder returns the holder of the leases that this store takes, on schedules and on lanes.
func (s *Store) Holder() Holder { return s.leases.holder }

type leaseTokens struct {
	holder Holder
	count  atomic.Uint32
}

func (t *leaseTokens) next() int64 { return int64(t.holder)<<32 | int64(t.count.Add(1)) }

// The leases stay, so that the next claim counts them as lost.
const expireLeasesSQL = `
WITH checks AS (
  UPDATE scheduler.queue SET lease_until = now() + $2::interval
  WHERE key = ANY (ARRAY(SELECT key FROM scheduler.queue WHERE ` + leasedByDead + `))
)
UPDATE scheduler.lanes SET lease_until = now() + $2::interval
WHERE ctid = ANY (ARRAY(SELECT ctid FROM scheduler.lanes WHERE ` + leasedByDead + `))`

const leasedByDead = `lease >> 32 = $1 AND lease_until > now() + $2::interval FOR NO KEY UPDATE SKIP LOCKED`

// ExpireLeases makes the leases of a holder that has died run out within a time. It passes over rows that are locked.
// It connects by itself and migrates nothing, since the program may have been upgraded since the holder started.
func ExpireLeases(ctx context.Context, url string, dead Holder, within time.Duration) error {
	config, err := poolConfig(url)
	if err != nil {
		return err
	}
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return wrap("connect to the database", err)
	}
	defer hangUp(conn)
	_, err = conn.Exec(ctx, expireLeasesSQL, int64(dead), within)
	return wrap("expire leases", err)
}
