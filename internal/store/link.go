package store

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// writeStep is the most that a socket writes at once, so that a long write shows progress.
const writeStep = 64 << 10

// link is the way to one host. Cutting it closes every connection made through it and
// refuses new ones, which is the only way to end at once all that waits on a silent host.
type link struct {
	host   int // its place in the URL
	config *pgx.ConnConfig
	up     context.Context
	cut    context.CancelCauseFunc
}

func newLink(host int, config *pgx.ConnConfig) *link {
	l := &link{host: host, config: config.Copy()}
	l.up, l.cut = context.WithCancelCause(context.Background())
	l.config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if l.isCut() {
			return nil, context.Cause(l.up)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stop := context.AfterFunc(l.up, cancel)
		defer stop()
		conn, err := config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		forget := context.AfterFunc(l.up, func() { _ = conn.Close() })
		return &socket{Conn: conn, opened: time.Now(), forget: forget}, nil
	}
	return l
}

func (l *link) isCut() bool { return l.up.Err() != nil }

// splitHosts returns a config for each host of a URL. A host may have several
// entries in a row, such as one with TLS and one without.
func splitHosts(config *pgx.ConnConfig) []*pgx.ConnConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	var hosts []*pgx.ConnConfig
	var host *pgx.ConnConfig
	for _, entry := range slices.Concat([]*pgconn.FallbackConfig{first}, config.Fallbacks) {
		if host != nil && host.Host == entry.Host && host.Port == entry.Port {
			host.Fallbacks = append(host.Fallbacks, entry)
			continue
		}
		host = config.Copy()
		host.Host = entry.Host
		host.Port = entry.Port
		host.TLSConfig = entry.TLSConfig
		host.Fallbacks = nil
		hosts = append(hosts, host)
	}
	return hosts
}

// socket is a connection made through a link. It knows when it last carried a byte.
type socket struct {
	net.Conn
	opened   time.Time
	forget   func() bool  // tells the link that it need not close this one
	lastUsed atomic.Int64 // in nanoseconds after opened
}

// socketOf returns the socket below a connection of the pool.
func socketOf(conn *pgx.Conn) *socket {
	raw := conn.PgConn().Conn()
	if secured, ok := raw.(*tls.Conn); ok {
		raw = secured.NetConn()
	}
	return raw.(*socket)
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.markUsed()
	return n, err
}

func (s *socket) Write(p []byte) (written int, err error) {
	for step := range slices.Chunk(p, writeStep) {
		n, err := s.Conn.Write(step)
		written += n
		if err != nil {
			return written, err
		}
		s.markUsed()
	}
	return written, nil
}

func (s *socket) Close() error {
	s.forget()
	return s.Conn.Close()
}

func (s *socket) markUsed()          { s.lastUsed.Store(int64(s.age())) }
func (s *socket) age() time.Duration { return time.Since(s.opened) }

func (s *socket) silentFor() time.Duration { return s.age() - time.Duration(s.lastUsed.Load()) }
