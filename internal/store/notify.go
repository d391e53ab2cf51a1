package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
func (s *Store) Listen(ctx context.Context, heard func(topic string)) error {
	conn, err := pgx.ConnectConfig(ctx, s.prober.link.Load().config)
	if err != nil {
		return wrap("listen for hints", err)
	}
	defer hangUp(conn)
	for {
		// Asking again changes nothing, so this is also the ping.
		asking, cancel := context.WithTimeout(ctx, answerTimeout)
		_, err := conn.Exec(asking, `LISTEN scheduler`)
		cancel()
		if err == nil {
			err = hearUntilQuiet(ctx, conn, heard)
		}
		if err != nil {
			return wrap("listen for hints", err)
		}
	}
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
