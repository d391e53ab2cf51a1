package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/scheduler/scheduler/internal/loop"
)

const (
	// minPatience is what a statement gets however long its request has queued.
	minPatience = 2 * time.Second
	// briefWait is a wait behind others that is not held against a request, or a long poll would add them up.
	briefWait = 500 * time.Millisecond
	// maxSilentWork bounds a statement that Postgres is seen to be working on.
	maxSilentWork = 5 * time.Minute
)

// ErrBusy means that a request ran out of patience while it waited behind others.
var ErrBusy = errors.New("the server is busy with other requests")

// ForRequest marks a context as a request's. Requests together leave a third of the connections
// to the loops. Their statements have no deadline, since legal work may be long, but
// fail once the database is silent and is not working on them. The patience is for
// its waits behind others (see [BeginWait]) and for a silent database, together.
func ForRequest(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, requestKey{}, &request{limit: patience})
}

type request struct {
	limit  time.Duration
	queued atomic.Int64 // how long it has waited behind others, in nanoseconds
}

func (r *request) patience() time.Duration { return r.limit - time.Duration(r.queued.Load()) }

// BeginWait is for a request's wait behind others, which may be waiting for a database that hangs. The context ends with
// [ErrBusy] when the request's patience does, and endWait takes the wait off that patience. It leaves other work alone.
func BeginWait(ctx context.Context) (_ context.Context, endWait func()) {
	req, ok := ctx.Value(requestKey{}).(*request)
	if !ok {
		return ctx, func() {}
	}
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, max(req.patience(), briefWait), ErrBusy)
	return ctx, func() {
		cancel()
		waited := time.Since(began)
		if waited > briefWait {
			req.queued.Add(int64(waited))
		}
	}
}

// loan is one request's use of one connection.
type loan struct {
	request      *request
	hasSlot      bool
	endWait      func()
	stopWatching context.CancelFunc // nil until it has the connection
}

type (
	requestKey struct{}
	loanKey    struct{}
)

// loanData names a connection's loan in its custom data.
const loanData = "loan"

// requestLimits applies the rules of [ForRequest]. It is a tracer because those are
// the pool's only hooks around both the wait for a connection and its return.
type requestLimits struct {
	slots *semaphore.Weighted
}

func newRequestLimits(connections int) *requestLimits {
	return &requestLimits{slots: semaphore.NewWeighted(int64(connections * 2 / 3))}
}

// TraceAcquireStart waits for a slot. If none comes, the context that it returns has ended, and the pool gives up.
func (r *requestLimits) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	req, ok := ctx.Value(requestKey{}).(*request)
	if !ok {
		return ctx
	}
	l := &loan{request: req}
	ctx, l.endWait = BeginWait(ctx)
	l.hasSlot = r.slots.Acquire(ctx, 1) == nil
	return context.WithValue(ctx, loanKey{}, l)
}

func (r *requestLimits) TraceAcquireEnd(ctx context.Context, pool *pgxpool.Pool, acquired pgxpool.TraceAcquireEndData) {
	l, ok := ctx.Value(loanKey{}).(*loan)
	if !ok {
		return
	}
	l.endWait()
	if acquired.Err != nil {
		r.freeSlot(l)
		return
	}
	conn := acquired.Conn
	watching, stop := context.WithCancel(context.Background())
	l.stopWatching = stop
	conn.PgConn().CustomData()[loanData] = l
	go closeIfSilent(watching, pool, socketOf(conn), conn.PgConn().PID(), max(l.request.patience(), minPatience))
}

func (r *requestLimits) TraceRelease(_ *pgxpool.Pool, released pgxpool.TraceReleaseData) {
	data := released.Conn.PgConn().CustomData()
	l, ok := data[loanData].(*loan)
	if ok {
		delete(data, loanData)
		l.stopWatching()
		r.freeSlot(l)
	}
}

func (r *requestLimits) freeSlot(l *loan) {
	if l.hasSlot {
		r.slots.Release(1)
	}
}

func (*requestLimits) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (*requestLimits) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// closeIfSilent watches a connection until ctx ends. Closing it fails the statement, and pgx then asks Postgres to cancel that.
func closeIfSilent(ctx context.Context, pool *pgxpool.Pool, s *socket, backend uint32, patience time.Duration) {
	for pause := patience; loop.Sleep(ctx, pause); {
		silence := s.silentFor()
		pause = max(patience-silence, loop.Poll/2)
		if silence < patience || silence < maxSilentWork && isWorking(ctx, pool, backend) {
			continue
		}
		if ctx.Err() == nil && s.silentFor() >= patience {
			_ = s.Close()
			return
		}
	}
}

// A backend with no wait event is on a processor. One behind a pooler has another id, and is never found.
const workingSQL = `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND state = 'active' AND wait_event IS NULL)`

// isWorking looks several times, since a backend at work also waits for its disk now and then.
func isWorking(ctx context.Context, pool *pgxpool.Pool, backend uint32) bool {
	looking, cancel := context.WithTimeout(ctx, loop.Poll/2)
	defer cancel()
	// A look that is cut short costs its connection, so the last one may run over.
	query, cancel := context.WithTimeout(ctx, loop.Poll)
	defer cancel()
	for {
		var working bool
		err := pool.QueryRow(query, workingSQL, int64(backend)).Scan(&working)
		if working || err != nil || !loop.Sleep(looking, 20*time.Millisecond) {
			return working
		}
	}
}
