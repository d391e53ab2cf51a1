package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/scheduler/scheduler/internal/loop"
)

// Notify tells every listening server that these topics may have news. Hints get
// lost, so nothing may depend on them but speed.
func (s *Store) Notify(ctx context.Context, topics []string) error {
	_, err := s.db.Exec(ctx, `SELECT pg_notify('scheduler', topic) FROM unnest($1::text[]) topic`, topics)
	return wrap("notify other servers", err)
}

// listenPing is how long a listener hears nothing before it asks whether its connection is alive.
const listenPing = 3 * time.Second

// Listen passes hints to heard until its connection breaks or hangs, or ctx ends.
//
// That connection is also the server's [Presence], and to close it looks like a death. So it has a link of its
// own, and outlasts a silence that cuts the pool's: until the pool works again, or the leases have run out anyway.
func (s *Store) Listen(ctx context.Context, heard func(topic string)) error {
	pools := s.prober.link.Load()
	if pools.isCut() {
		return wrap("listen for hints", context.Cause(pools.up))
	}
	own := newLink(pools.host, s.prober.hosts[pools.host])
	defer own.cut(nil)
	stop := context.AfterFunc(pools.current, func() { own.cut(errSilent) })
	defer stop()

	conn, err := pgx.ConnectConfig(ctx, own.config)
	if err != nil {
		return wrap("listen for hints", err)
	}
	defer hangUp(conn)
	var presence *Presence
	for err == nil {
		// Asking again changes nothing, so this is also the ping.
		asking, cancel := context.WithTimeout(ctx, loop.DefaultTiming.Lease)
		_, err = conn.Exec(asking, `LISTEN scheduler`)
		if err == nil && presence == nil {
			presence = s.registerPresence(asking, conn)
		}
		cancel()
		if err == nil {
			err = hearUntilQuiet(ctx, conn, heard)
		}
	}
	if presence != nil {
		s.endPresence(ctx, *presence, err)
	}
	return wrap("listen for hints", err)
}

func hearUntilQuiet(ctx context.Context, conn *pgx.Conn, heard func(topic string)) error {
	for {
		waiting, cancel := context.WithTimeout(ctx, listenPing)
		hint, err := conn.WaitForNotification(waiting)
		cancel()
		if pgconn.Timeout(err) {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		heard(hint.Payload)
	}
}
