// Package store holds every SQL statement of the product.
//
// It decides nothing: it claims rows under leases, and writes what it is given
// only while the lease and the revision still stand. It needs nothing of a
// database session but LISTEN, so it works behind a transaction pooler.
//
// Its connections mend themselves: see probe.go. What requests may take of them is in requests.go.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

var (
	// ErrNotFound means that there is no such row.
	ErrNotFound = errors.New("not found")
	// ErrNameTaken means that the session has a live schedule of that name.
	ErrNameTaken = errors.New("the name is taken")
)

// Store is a migrated database.
type Store struct {
	queries
	pool   *pgxpool.Pool
	leases leaseTokens

	// The lanes share these statements.
	takes     *group[*take]
	readMarks *group[*readMark]
	releases  *group[Lane]

	prober      *prober
	probing     sync.WaitGroup
	stopProbing context.CancelFunc
}

// Tx is a transaction begun by [Store.Atomically].
type Tx struct{ queries }

// queries carries the statements that make sense both alone and in a Tx.
type queries struct {
	db interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
		SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
	}
	configHolds func(*lifecycle.Envelope) bool // see [Store.HoldIf]; it may be nil
}

// Open connects to the database at url and migrates it. Of several hosts, it takes the first that can be written to.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	return openPool(ctx, config)
}

func openPool(ctx context.Context, config *pgxpool.Config) (*Store, error) {
	p := newProber(config.ConnConfig)
	pool, err := newPool(ctx, config, p)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	p.resetPool = pool.Reset
	if err := p.probe(ctx); err != nil {
		pool.Close()
		return nil, explainConnect(wrap("connect to the database", err), config.ConnConfig)
	}
	probing, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Store{queries: queries{db: planned{pool}}, pool: pool, prober: p, stopProbing: stop}
	s.leases.holder = newHolder()
	s.takes = newGroup(s.sendTakes, time.Millisecond) // wakes wait for this one
	s.readMarks = newGroup(s.sendReadMarks, 5*time.Millisecond)
	s.releases = newGroup(s.sendReleases, 5*time.Millisecond)
	s.probing.Go(func() { p.run(probing) })
	if err := s.migrate(ctx); err != nil {
		defer s.Close()
		return nil, s.explainMigrate(ctx, err)
	}
	return s, nil
}

// Close ends all connections, and does not wait long for a database that hangs.
func (s *Store) Close() {
	s.stopProbing()
	s.probing.Wait()
	cut := time.AfterFunc(closeTimeout, func() { s.prober.link.Load().cut(errSilent) })
	defer cut.Stop()
	s.pool.Close()
}

// The timeout frees the row locks of a server that freezes in mid-transaction.
const beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; ` + plannerSQL

// Atomically runs do in a transaction, and again if Postgres picks it as the
// victim of a deadlock. do must wait for nothing but the database.
func (s *Store) Atomically(ctx context.Context, do func(Tx) error) error {
	for try := 1; ; try++ {
		if err := s.transact(ctx, do); sqlState(err) != "40P01" || try == 5 {
			return err
		}
	}
}

func (s *Store) transact(ctx context.Context, do func(Tx) error) error {
	tx, err := s.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginSQL})
	if err != nil {
		return wrap("begin a transaction", err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // a failed rollback closes the connection, which rolls back too
	if err := do(Tx{queries{db: tx, configHolds: s.configHolds}}); err != nil {
		return err
	}
	return wrap("commit", tx.Commit(ctx))
}

// IsUnavailable reports whether err means that the database cannot be used just now,
// so that the same call may succeed later.
func IsUnavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if state := sqlState(err); state != "" {
		switch state[:2] {
		case "08", "40", "53", "57", "58": // connection, rollback, resources, shutdown, I/O
			return true
		}
		return state == "25006" || state == "25P03" // a standby; our own idle timeout
	}
	if _, ours := errors.AsType[*queryError](err); !ours {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || pgconn.Timeout(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, errSilent)
}

// Cause says what kind of failure err is, in words that name no host, user or table.
func Cause(err error) string {
	state := sqlState(err)
	switch {
	case errors.Is(err, errReadOnly) || state == "25006":
		return errReadOnly.Error()
	case errors.Is(err, errSilent) || isTimeout(err):
		return errSilent.Error()
	case state == "53100":
		return "the database's disk is full"
	case state == insufficientPrivilege:
		return "the database denies the server a privilege, and the log has the GRANT to run"
	case state != "":
		return "the database gives error " + state
	case IsUnavailable(err):
		return "the database cannot be reached"
	}
	return "a fault in the server"
}

// IsBadText reports whether Postgres refused an argument for holding NUL or
// invalid UTF-8.
func IsBadText(err error) bool { return sqlState(err) == "22021" }

func sqlState(err error) string {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg.Code
	}
	return ""
}

// queryError marks an error as the database's, so that IsUnavailable does not take any network error for an outage.
type queryError struct {
	action string
	err    error
	fix    string // empty if none is known
}

func (e *queryError) Error() string {
	if e.fix == "" {
		return e.action + ": " + e.err.Error()
	}
	return e.action + ": " + e.err.Error() + "; " + e.fix
}

func (e *queryError) Unwrap() error { return e.err }

func wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok && pg.ConstraintName == "live_name_is_unique" {
		return ErrNameTaken
	}
	wrapped := &queryError{action: action, err: err}
	_, wrappedBefore := errors.AsType[*queryError](err)
	if sqlState(err) == insufficientPrivilege && !wrappedBefore {
		wrapped.fix = grantFix("<the server's role>")
	}
	return wrapped
}
