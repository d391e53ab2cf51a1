package api

import (
	"context"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// roomTimeout is how long a request waits for its share before it is refused.
	roomTimeout = 10 * time.Second
	// maxBodiesOnDisk bounds the bytes of the large bodies that are being received or served.
	maxBodiesOnDisk = 1 << 30
	// maxPages bounds the pages of lists that are being read or sent. Each may take some megabytes.
	maxPages = 8
)

// limits bound what requests take together. Each is shared fairly among callers.
type limits struct {
	requests *budget.Semaphore // those under way that have a token
	disk     *budget.Semaphore // bytes of large bodies
	memory   *budget.Semaphore // bytes of large bodies, and of what is decoded from them
	pages    *budget.Semaphore
}

func newLimits() limits {
	connections := budget.Descriptors().Connections
	return limits{
		requests: budget.New(connections - max(connections/8, 1)), // see [Connections] for the rest
		disk:     budget.New(maxBodiesOnDisk),
		memory:   budget.New(budget.Shares().Requests),
		pages:    budget.New(maxPages),
	}
}

// share is what one request holds of the limits, until its reply has been written.
type share struct {
	caller   apitype.Caller
	releases []func()
}

// take waits for n of a limit, but no longer than timeout. Those that hold it may be waiting for
// a database that hangs, so the wait is taken off the time for which this request will.
func (s *share) take(ctx context.Context, limit *budget.Semaphore, n int64, timeout time.Duration) *apitype.Error {
	ctx, endWait := store.BeginWait(ctx)
	defer endWait()
	ctx, cancel := context.WithTimeout(budget.WithOwner(ctx, s.caller.Owner()), timeout)
	defer cancel()
	hold, err := limit.Acquire(ctx, n)
	if err != nil {
		return apitype.Errorf(apitype.Unavailable, "the server is busy with other requests, and has not begun this one; send it again shortly")
	}
	s.keep(hold.Release)
	return nil
}

// keep has release called once the reply has been written.
func (s *share) keep(release func()) { s.releases = append(s.releases, release) }

func (s *share) release() {
	for _, release := range s.releases {
		release()
	}
}
