package httptool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scheduler/scheduler/internal/budget"
)

// shareWindow is how long after a request began another call may still have its response.
const shareWindow = 2 * time.Second

// errCrashed is what the other callers get if the one that sends their request panics.
var errCrashed = errors.New("the request crashed")

// alreadyDone is a closed channel.
var alreadyDone = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// sharedRequests lets identical GETs make one request.
//
// A call may join a request only if that was made for a check which began no earlier than its own.
// The request then began after whatever caused this check, so it cannot have missed the change
// that the check is meant to see. Both times are the checks' own, from the database's clock, so
// this holds even if our clock differs.
type sharedRequests struct {
	window time.Duration

	mu       sync.Mutex
	inFlight map[string]*sharedRequest // by request key
	// finished is kept because checks that begin together reach their first call one after another.
	finished *cache[*sharedRequest]
	sweeping bool // a call of sweep is planned
}

// sharedRequest is one request, and its outcome for all of its callers.
type sharedRequest struct {
	checkBegan   time.Time // of the check that it was made for
	began        time.Time
	connectingTo atomic.Pointer[string]
	ctx          context.Context // its own, since it may outlive the caller that sent it
	cancel       context.CancelFunc
	task         *budget.Task // a part of that caller's, which gets its memory
	callers      int          // those that have not given up; guarded by sharedRequests.mu

	done          chan struct{} // closed once the fields below are set
	response      *response
	err           error
	addresses     privateAddresses
	addressDenied bool
}

func newSharedRequests() *sharedRequests {
	return &sharedRequests{
		window:   shareWindow,
		inFlight: map[string]*sharedRequest{},
		finished: newCache[*sharedRequest](cacheBytes(sharedEighths)),
	}
}

// doShared is [Client.do] for a GET that may join another call's request, or be joined.
func (c *Client) doShared(ctx context.Context, call *call, r *request) (*response, error) {
	checkBegan, noCallHasEnded := r.gate.Began()
	if checkBegan.IsZero() {
		return c.do(call.traced(ctx), r)
	}
	// A request that follows another may depend on what that one saw or did, so it must be sent
	// afresh. That goes for a check's later calls, and for a redirect back to an earlier URL.
	mayJoin := noCallHasEnded && !slices.Contains(call.redirectedFrom, r.url)
	shared, joined := c.shared.joinOrCreate(ctx, r.key, checkBegan, mayJoin)

	if !joined && call.timeout == 0 {
		// The usual case sends on this goroutine, which saves starting one. If the check ends while
		// others want the response, the request goes on, and that check waits for it only briefly.
		stop := context.AfterFunc(ctx, func() { c.shared.leave(r.key, shared) })
		defer stop()
		c.sendShared(shared, r)
		return shared.response, shared.err
	}
	if !joined {
		go c.sendShared(shared, r) // this call must be free to return at its timeout
	}
	finished := shared.wait(ctx, joined)
	if !finished {
		c.shared.leave(r.key, shared)
	}
	switch {
	case !finished && ctx.Err() != nil:
		call.connectingTo.Store(shared.connectingTo.Load())
		return nil, context.Cause(ctx)
	case !finished, joined && !shared.appliesTo(r):
		return c.do(call.traced(ctx), r)
	}
	return shared.response, shared.err
}

// wait reports whether the request has finished. The clock of a caller that joined stops with the sender's.
// Such a caller also gives up if it comes to overdraw, since the sender may be waiting for its memory.
func (s *sharedRequest) wait(ctx context.Context, joined bool) (finished bool) {
	var overdraws <-chan struct{}
	if joined {
		select {
		case <-s.done:
			return true
		default:
		}
		stop := s.task.Follow(ctx)
		defer stop()
		overdraws = budget.Overdraws(ctx)
	}
	select {
	case <-s.done:
		return true
	case <-overdraws:
	case <-ctx.Done():
	}
	return false
}

// appliesTo reports whether the outcome holds for a caller that joined, whose permissions may be
// wider or narrower than the sender's. A redirect's cookies are for the sender alone.
func (s *sharedRequest) appliesTo(r *request) bool {
	senderWasDenied := s.err != nil && s.addressDenied
	beginsSession := s.err == nil && s.response.isRedirect() && s.response.setsCookies()
	return !senderWasDenied && !beginsSession && r.mayReach(s.addresses)
}

// sendShared sends r, and gives the outcome to all the callers, even if it panics.
func (c *Client) sendShared(shared *sharedRequest, r *request) {
	shared.err = errCrashed
	defer func() {
		shared.addresses = r.addresses
		shared.addressDenied = r.addressDenied
		shared.task.End()
		shared.cancel()
		c.shared.finish(r.key, shared)
		close(shared.done)
	}()
	shared.response, shared.err = c.do(traceConnecting(shared.ctx, &shared.connectingTo), r)
}

// joinOrCreate joins a request that is recent enough, if mayJoin. Otherwise it creates one, which
// the caller must pass to [Client.sendShared].
func (s *sharedRequests) joinOrCreate(ctx context.Context, key string, checkBegan time.Time, mayJoin bool) (_ *sharedRequest, joined bool) {
	now := time.Now()
	isRecent := func(shared *sharedRequest) bool {
		return shared != nil && !shared.checkBegan.Before(checkBegan) && now.Sub(shared.began) < s.window
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if mayJoin {
		existing := s.inFlight[key]
		if !isRecent(existing) {
			existing = s.finished.get(key)
		}
		if isRecent(existing) {
			existing.callers++
			return existing, true
		}
	}
	created := &sharedRequest{checkBegan: checkBegan, began: now, done: make(chan struct{}), callers: 1}
	ctx, created.task = budget.Begin(budget.Detach(ctx))
	created.ctx, created.cancel = context.WithCancel(ctx)
	s.inFlight[key] = created
	return created, false
}

// finish keeps a request's response for later callers, unless it failed or a newer one is kept.
func (s *sharedRequests) finish(key string, shared *sharedRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeInFlight(key, shared)
	kept := s.finished.get(key)
	isNewest := kept == nil || kept.began.Before(shared.began)
	if shared.err != nil || !isNewest {
		return
	}
	s.finished.put(key, shared.outcome(), shared.response.size())
	if !s.sweeping {
		s.sweeping = true
		time.AfterFunc(s.window, s.sweep)
	}
}

// outcome is all that a later caller needs of a request that succeeded. The garbage collector
// walks thousands of these, so it leaves out the request's contexts and its task.
func (s *sharedRequest) outcome() *sharedRequest {
	return &sharedRequest{checkBegan: s.checkBegan, began: s.began, done: alreadyDone, response: s.response, addresses: s.addresses}
}

// sweep forgets the responses that are too old to share, so that an idle server keeps none.
func (s *sharedRequests) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	left := s.finished.removeOldestWhile(func(kept *sharedRequest) bool { return time.Since(kept.began) >= s.window })
	s.sweeping = left > 0
	if s.sweeping {
		time.AfterFunc(s.window, s.sweep)
	}
}

// leave records that a caller has given up. The last to do so cancels the request.
func (s *sharedRequests) leave(key string, shared *sharedRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shared.callers--
	if shared.callers > 0 {
		return
	}
	shared.cancel()
	s.removeInFlight(key, shared)
}

// removeInFlight leaves alone a newer request that has taken the key. The caller holds s.mu.
func (s *sharedRequests) removeInFlight(key string, shared *sharedRequest) {
	if s.inFlight[key] == shared {
		delete(s.inFlight, key)
	}
}
