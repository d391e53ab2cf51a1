package store

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/scheduler/scheduler/internal/loop"
)

const (
	defaultConnections = 12
	// minConnections is one for requests and one that they leave to the loops.
	minConnections = 2
	// pingTimeout is how long a connection that has lain idle has to show that it is alive.
	pingTimeout = 2 * time.Second
	// closeTimeout is how long a connection has to say goodbye.
	closeTimeout = time.Second
)

// poolConfig reads a URL, and fills in our defaults where it says nothing.
func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if !strings.Contains(url, "default_query_exec_mode") {
		// Named statements break behind a pooler, and their cached plans go stale on
		// tables that swing between empty and huge. For the few that have names, see prepared.go.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		config.ConnConfig.StatementCacheCapacity = 0 // this mode has no use for that cache, which every connection would allocate
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.MaxConns = max(config.MaxConns, minConnections)
	if config.PingTimeout == 0 {
		config.PingTimeout = pingTimeout
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = answerTimeout
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "scheduler"
	}
	// The driver sends and expects UTF-8, whatever the role's or the database's default is.
	if config.ConnConfig.RuntimeParams["client_encoding"] == "" {
		config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	}
	return config, nil
}

// Passwords returns those that a connection to url may use. Any of them may be empty.
func Passwords(url string) []string {
	passwords := []string{os.Getenv("PGPASSWORD"), os.Getenv("PGSSLPASSWORD")}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return passwords
	}
	return append(passwords, config.Password)
}

// newPool returns a pool that connects wherever the prober points, and shares itself between requests and loops.
func newPool(ctx context.Context, config *pgxpool.Config, p *prober) (*pgxpool.Pool, error) {
	config.BeforeConnect = func(_ context.Context, next *pgx.ConnConfig) error {
		l := p.link.Load()
		*next = *l.config.Copy()
		return context.Cause(l.up)
	}
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) { return !isStale(conn), nil }
	config.ConnConfig.Tracer = newRequestLimits(int(config.MaxConns))
	return pgxpool.NewWithConfig(ctx, config)
}

// isStale reports whether a connection is read-only, and old enough that a new one might not be.
// A session keeps the default that it began with, however the database has changed since.
func isStale(conn *pgx.Conn) bool {
	status := conn.PgConn().ParameterStatus
	readOnly := status("default_transaction_read_only") == "on" || status("in_hot_standby") == "on"
	return readOnly && socketOf(conn).age() > loop.Poll
}

// hangUp closes a connection that is not the pool's.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed either way
}
