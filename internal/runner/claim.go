package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/heap"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// roomRetry is how soon a full runner looks for room again. Room also appears
	// with no hint, when checks turn out to be waiting on slow hosts.
	roomRetry = 10 * time.Millisecond
	// slowRoomRetry is the same for a runner that is full only of slow checks.
	slowRoomRetry = 100 * time.Millisecond
	// newcomerRetry is how soon a full runner looks again for schedules that have come due.
	newcomerRetry = 20 * time.Millisecond
	// evictAfter is how long a runner is full before it stops waiting checks to make room.
	evictAfter = 500 * time.Millisecond
	// Between two sweeps of the whole queue, a claim looks back only so far behind the last one.
	sweepEvery = 250 * time.Millisecond
	lookBack   = time.Second
	// newestShare is the part of a claim, one in so many, that is taken from the far end of a backlog.
	// So a schedule that comes due behind a burst does not wait for all of it.
	newestShare = 10
)

var errNoRoom = errors.New("there is no room, since the checks in flight are not ending")

// claimer takes due schedules, and starts a check for each.
type claimer struct {
	*Runner
	progress   *health.Loop
	checks     sync.WaitGroup
	goroutines heap.Goroutines // run the checks
	limit      rowLimit
	size       int // of the next claim, by how fast the last one started
	presence   presence
	lastRoom   time.Time
	lastAsked  time.Time
	nextSweep  time.Time
	lastSeen   time.Time // the database's time at the last ordinary claim that took any
	behind     bool      // the last claim may have left some that are due
}

// batch is the checks of one claim, which have been started.
type batch struct {
	claims    []*store.Claim
	startup   *startup
	asked     time.Time
	answered  time.Time
	untilNext time.Duration // from answered until the next schedule is due
}

// claim goes on until ctx ends, and returns when all checks are over. The checks end with work.
func (r *Runner) claim(ctx, work context.Context) {
	c := claimer{Runner: r, progress: r.Health.Watch(health.Claiming, r.Log), limit: batchSize, size: minClaim, lastRoom: time.Now()}
	defer c.goroutines.Close()
	defer c.checks.Wait()
	timer := r.Notifier.Claims
	timer.RingWithin(0)
	for timer.Wait(ctx) {
		room := r.inFlight.reserveRoom()
		if room.Total == 0 {
			c.awaitRoom(ctx)
			timer.RingWithin(c.claimNewcomers(work))
			continue
		}
		timer.RingWithin(c.claimOnce(ctx, work, c.narrow(c.divide(room))))
		c.lastRoom = time.Now()
	}
}

func (c *claimer) awaitRoom(ctx context.Context) {
	c.smallCommits.signal()
	c.spareCommits.signal()
	c.largeCommits.signal()
	waited := time.Since(c.lastRoom)
	if waited > evictAfter {
		c.inFlight.evict()
	}
	if waited > loop.QueryTimeout {
		c.progress.Report(ctx, errNoRoom)
	} else {
		c.progress.Idle()
	}
}

// divide shares one claim among the oldest, the slow and the newest, so that none of them shuts out another.
func (c *claimer) divide(room store.Room) store.Room {
	room.Total = min(room.Total, int(c.limit), c.size)
	room.Slow = min(room.Slow, (room.Total+1)/2)
	if c.behind {
		room.Newest = max(room.Total/newestShare, 1)
	}
	return room
}

// narrow keeps most claims under steady load to the recent slots. Until the next vacuum the
// index has two dead entries for every check, and a claim from its start must pass them all.
func (c *claimer) narrow(room store.Room) store.Room {
	mustSweep := c.behind || c.lastSeen.IsZero() || time.Now().After(c.nextSweep)
	if mustSweep {
		c.nextSweep = time.Now().Add(sweepEvery)
	} else {
		room.DueAfter = c.lastSeen.Add(-lookBack)
	}
	return room
}

// claimOnce returns how long it is until the next claim.
func (c *claimer) claimOnce(ctx, work context.Context, room store.Room) time.Duration {
	b, err := c.take(work, room, false)
	c.progress.Report(ctx, err)
	c.limit.adjust(room.Total, err)
	taken := len(b.claims)
	sinceLast := b.asked.Sub(c.lastAsked)
	c.lastAsked = b.asked
	if taken > 0 {
		c.lastSeen = b.claims[0].Now
	}

	mayBeMore := taken > 0 && taken >= room.Total-room.Newest // a row that is both oldest and newest counts twice
	c.behind = mayBeMore || err != nil
	if err != nil {
		return retryPause
	}
	slowWereLeft := room.Slow > 0 && b.countSlow() == room.Slow
	if mayBeMore || slowWereLeft {
		c.nextSweep = time.Time{}
		c.size = nextClaimSize(room.Total, b.startup.wait(b.answered))
		return 0
	}
	c.size = max(2*taken, minClaim)
	loop.Sleep(ctx, claimPause(taken, sinceLast)-time.Since(b.asked))
	untilNext := b.untilNext - time.Since(b.answered)
	if !room.DueAfter.IsZero() {
		untilNext = min(untilNext, time.Until(c.nextSweep))
	}
	if room.Slow == 0 {
		return min(untilNext, slowRoomRetry)
	}
	return untilNext
}

// claimNewcomers is for a runner that has no room for more of a backlog. It takes the schedules that have
// come due since, into the places that are kept for them. It returns how long it is until the next claim.
// It reports no progress, since the backlog makes none.
func (c *claimer) claimNewcomers(work context.Context) time.Duration {
	room := c.inFlight.roomForNewcomers()
	if room.Total == 0 {
		return roomRetry
	}
	room.Total = min(room.Total, int(c.limit), minClaim)
	room.DueAfter = c.lastSeen
	if _, err := c.take(work, room, true); err != nil {
		return retryPause
	}
	return newcomerRetry
}

// take claims what the room allows, and starts the checks.
func (c *claimer) take(work context.Context, room store.Room, newcomers bool) (b batch, err error) {
	// The statement runs under work: if a stop cut it short, it might commit
	// unseen, and its schedules would lie idle for a whole lease.
	query, cancel := context.WithTimeout(work, loop.QueryTimeout)
	defer cancel()
	b.asked = time.Now()
	b.claims, b.untilNext, err = c.Store.ClaimDue(query, room, c.Timing.Lease, loop.Poll)
	b.answered = time.Now()
	upFor := c.presence.note(b.answered, err)

	b.startup = newStartup(len(b.claims))
	for _, claim := range b.claims {
		check, cancel := context.WithCancel(work)
		j := newJob(claim, b.asked, cancel)
		j.upFor = upFor
		j.startup = b.startup
		j.newcomer = newcomers
		c.start(check, j)
	}
	return b, err
}

func (c *claimer) start(check context.Context, j *job) {
	c.inFlight.add(j, c.Timing.SafeUntil(j.claimed))
	c.checks.Add(1)
	c.goroutines.Go(func() {
		defer c.checks.Done()
		defer j.cancel()
		c.serve(budget.WithOwner(check, j.claim.ID), j)
	})
}

func (b *batch) countSlow() (n int) {
	for _, claim := range b.claims {
		if claim.Slow {
			n++
		}
	}
	return n
}
