package tool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// shareWindow is how long after a request began another call may still have its answer.
const shareWindow = 2 * time.Second

// errCrashed is what the others get if the caller that makes their request panics.
var errCrashed = errors.New("the request crashed")

// flights lets identical GETs share one request.
//
// A call may have the answer to a request that was made for a check begun no
// earlier than its own. That request then began after whatever asked for this
// check, so it cannot have missed the change that the check is meant to see.
// Comparing two checks' times, and not one with this machine's clock, keeps
// that true when the database's clock differs.
type flights struct {
	window time.Duration

	mu     sync.Mutex
	flying map[string]*flight
	landed lru[*flight] // checks that begin together reach their first call one after another
}

type flight struct {
	check, began time.Time
	connecting   atomic.Bool
	done         chan struct{}
	ctx          context.Context //nolint:containedctx // It is the flight's own, and may outlive every caller's.
	cancel       context.CancelFunc
	callers      int // under flights.mu

	// These are set once done is closed.
	answer *answer
	err    error
	route  route
	barred bool
}

func (s *flights) serves(f *flight, check, now time.Time) bool {
	return f != nil && !f.check.Before(check) && now.Sub(f.began) < s.window
}

// share gets the answer to a GET from a request that other calls may join.
func (n *network) share(ctx context.Context, x *exchange, r *request) (*answer, error) {
	check, first := r.gate.Began()
	if check.IsZero() {
		return n.ask(x.watched(ctx), r)
	}
	// A call that follows another may depend on what that one saw or did.
	f, joined := n.flights.board(r.key, check, first && !slices.Contains(x.visited, r.url))
	switch {
	case joined:
	case x.timeout > 0:
		go n.fly(f, r)
	default:
		// It makes the request itself, which saves a goroutine per fetch. If its check ends while
		// others still want the answer, the request goes on, and that check waits for it only briefly.
		defer context.AfterFunc(ctx, func() { n.flights.leave(r.key, f) })()
		n.fly(f, r)
		return f.answer, f.err
	}
	select {
	case <-f.done:
	case <-ctx.Done():
		x.connecting.Store(f.connecting.Load())
		n.flights.leave(r.key, f)
		return nil, ctx.Err()
	}
	if joined && (f.err != nil && f.barred || !f.route.open(r.gate, r.url)) {
		return n.ask(x.watched(ctx), r) // its permissions differ from the first caller's
	}
	return f.answer, f.err
}

// board joins a flight if it may and there is one, and otherwise makes one, which the caller must fly.
func (s *flights) board(key string, check time.Time, mayJoin bool) (f *flight, joined bool) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if mayJoin {
		if f = s.flying[key]; !s.serves(f, check, now) {
			f = s.landed.get(key)
		}
		if s.serves(f, check, now) {
			f.callers++
			return f, true
		}
	}
	f = &flight{check: check, began: now, done: make(chan struct{}), callers: 1}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	s.flying[key] = f
	return f, false
}

func (n *network) fly(f *flight, r *request) {
	f.err = errCrashed
	defer func() {
		f.route, f.barred = r.route, r.barred
		n.flights.land(r.key, f)
		close(f.done)
		f.cancel()
	}()
	f.answer, f.err = n.ask(watchConnecting(f.ctx, &f.connecting), r)
}

func (s *flights) land(key string, f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flying[key] == f {
		delete(s.flying, key)
	}
	if other := s.landed.get(key); f.err == nil && (other == nil || other.began.Before(f.began)) {
		s.landed.put(key, f, f.answer.size())
	}
}

// leave gives up on a flight, and ends it if nobody else waits.
func (s *flights) leave(key string, f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.callers--; f.callers > 0 {
		return
	}
	f.cancel()
	if s.flying[key] == f {
		delete(s.flying, key)
	}
}
