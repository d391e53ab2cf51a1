package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/scheduler/scheduler/internal/loop"
)

// answerTimeout is how long a host may take over a trivial question before it counts as hung.
const answerTimeout = 5 * time.Second

var (
	// errReadOnly means that the database answers, but takes no writes.
	errReadOnly = errors.New("the database is read-only")
	// errSilent means that the database holds its connections open and does not answer.
	errSilent = errors.New("the database does not answer")
)

// prober keeps the pool pointed at a host that answers and takes writes. It asks once a
// [loop.Poll] on a connection of its own, so that a busy pool is not taken for a hung host.
type prober struct {
	hosts []*pgx.ConnConfig
	link  atomic.Pointer[link] // to the host in use
	clock steadyClock
	asks  chan chan error // from those who want a probe now

	// These belong to the goroutine that probes.
	conn      *pgx.Conn // nil unless the last probe succeeded
	connLink  *link     // conn's own, so that it outlasts a cut of the pool's
	resetPool func()
}

func newProber(config *pgx.ConnConfig) *prober {
	p := &prober{hosts: splitHosts(config), asks: make(chan chan error)}
	p.link.Store(newLink(0, p.hosts[0]))
	return p
}

// Check reports whether the database answers and takes writes, by a probe that begins after the call.
// It takes no connection from the pool, and calls that come together share one probe.
func (s *Store) Check(ctx context.Context) error {
	answer := make(chan error, 1)
	select {
	case s.prober.asks <- answer:
	case <-ctx.Done():
		return errSilent
	}
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return errSilent
	}
}

// run probes until ctx ends.
func (p *prober) run(ctx context.Context) {
	defer p.disconnect()
	for {
		var askers []chan error
		select {
		case <-ctx.Done():
			return
		case <-time.After(loop.Poll):
		case first := <-p.asks:
			askers = p.gatherAskers(first)
		}
		err := p.probe(ctx)
		for _, asker := range askers {
			asker <- err
		}
	}
}

func (p *prober) gatherAskers(askers ...chan error) []chan error {
	for {
		select {
		case next := <-p.asks:
			askers = append(askers, next)
		default:
			return askers
		}
	}
}

// probe asks the host in use, and looks for another if that fails.
func (p *prober) probe(ctx context.Context) error {
	if p.conn == nil {
		return p.findHost(ctx)
	}
	err := p.ask(ctx)
	if err == nil {
		return nil
	}
	p.giveUpOn(p.link.Load().host, err)
	return p.findHost(ctx)
}

// findHost points the pool at the first host that takes writes. It begins with
// the one in use, unless that has hung and may cost a timeout to try.
func (p *prober) findHost(ctx context.Context) error {
	current := p.link.Load()
	first := current.host
	if current.isCut() {
		first++
	}
	var failures []error
	for i := range p.hosts {
		host := (first + i) % len(p.hosts)
		err := p.connect(ctx, host)
		if err == nil {
			p.use(host)
			return nil
		}
		p.giveUpOn(host, err)
		if errors.Is(err, errReadOnly) && p.link.Load().isCut() {
			p.use(host) // it can at least be read
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (p *prober) connect(ctx context.Context, host int) (err error) {
	p.connLink = newLink(host, p.hosts[host])
	// The config's timeout is for each address, and leaves out the look-up of the name.
	connecting, cancel := context.WithTimeout(ctx, 3*p.hosts[host].ConnectTimeout)
	defer cancel()
	p.conn, err = pgx.ConnectConfig(connecting, p.connLink.config)
	if err != nil {
		return err
	}
	return p.ask(ctx)
}

const probeSQL = `SELECT current_setting('transaction_read_only')::bool, clock_timestamp()`

func (p *prober) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var readOnly bool
	var now time.Time
	asked := time.Now()
	if err := p.conn.QueryRow(ctx, probeSQL).Scan(&readOnly, &now); err != nil {
		return wrap("probe the database", err)
	}
	p.clock.note(asked, now)
	if readOnly {
		// A pooler would keep its read-only session, unless a client leaves it in mid-transaction.
		_, _ = p.conn.Exec(ctx, `BEGIN`)
		return errReadOnly
	}
	return nil
}

// use points the pool at a host, and has it drop the connections from before the trouble.
func (p *prober) use(host int) {
	old := p.link.Load()
	if old.host != host || old.isCut() {
		p.link.Store(newLink(host, p.hosts[host]))
		old.cut(errSilent)
	}
	p.resetPool()
}

// giveUpOn ends a probe that failed. Only silence cuts the pool's link: after any
// other failure its connections either work or fail by themselves.
func (p *prober) giveUpOn(host int, err error) {
	p.disconnect()
	current := p.link.Load()
	if host == current.host && isTimeout(err) {
		current.cut(fmt.Errorf("%w within %s", errSilent, answerTimeout))
		p.resetPool()
	}
}

func (p *prober) disconnect() {
	if p.conn != nil {
		hangUp(p.conn)
		p.conn = nil
	}
	p.connLink.cut(nil) // or pgx would go on trying to cancel a statement that timed out
}

func isTimeout(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return pgconn.Timeout(err) || ok && network.Timeout()
}
