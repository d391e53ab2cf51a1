package runner

import (
	"context"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// maxCommitPause is the longest that a quiet outcome waits so that others can share its statement.
	maxCommitPause = 100 * time.Millisecond
	// worthCommitting is how many outcomes make the cost of their statement small beside their own.
	worthCommitting = 100
	// commitGrace is how long the committers go on trying after the checks were told to stop.
	commitGrace = 3 * time.Second
	// retryPause is the wait between two tries at a database that is away.
	retryPause = 250 * time.Millisecond
	// firstSetAside is how long a job is first set aside. That doubles each time, up to [loop.Poll].
	firstSetAside = 10 * time.Millisecond
	// smallOutcome is the most bytes of an outcome that is written with the small ones, and asks for no memory.
	smallOutcome = 4 << 10
)

// submit queues a job for its commit. A large outcome first waits for memory, and is handed back if ctx ends.
func (r *Runner) submit(ctx context.Context, j *job) {
	size := j.Size()
	if size > smallOutcome {
		r.inFlight.setWaiting(j, true)
		var err error
		j.outcomeMemory, err = r.outcomes.Acquire(ctx, int64(size))
		j.handBack = err != nil
	}
	r.inFlight.finish(j)
	switch {
	case j.handBack:
		r.queueHandBack(j)
	case size > smallOutcome:
		r.largeCommits.push(j, size)
	default:
		r.smallCommits.push(j, size)
	}
}

func (r *Runner) queueHandBack(j *job) {
	j.handBack = true
	j.Result = lifecycle.Result{}
	j.outcomeMemory.Release()
	r.smallCommits.push(j, 0)
}

// committer writes the outcomes of one queue. The large ones have their own, so that none is in a small one's way.
type committer struct {
	*Runner
	queue      *queue
	spare      *queue // if set, it gets the full batches that would have to wait here
	progress   *health.Loop
	outcomeLog outcomeLog
	limit      rowLimit
}

func (r *Runner) newCommitter(q, spare *queue) *committer {
	return &committer{
		Runner: r, queue: q, spare: spare,
		progress: r.Health.Watch(health.Committing, r.Log), outcomeLog: outcomeLog{log: r.Log}, limit: batchSize,
	}
}

// run commits until ctx ends. It outlasts an outage of the database.
func (c *committer) run(ctx context.Context) {
	var lastCommit time.Time
	for ctx.Err() == nil {
		if !c.queue.wait(ctx) {
			c.progress.Idle()
			continue
		}
		c.gather(ctx, lastCommit.Add(maxCommitPause))
		batch, timeout := c.queue.take(int(c.limit))
		if c.spare != nil {
			c.queue.spillInto(c.spare)
		}
		query, cancel := context.WithTimeout(ctx, timeout)
		unwritten, err := c.write(query, batch)
		cancel()
		lastCommit = time.Now()
		c.progress.Report(ctx, err)
		c.limit.adjust(len(batch), err)
		if err != nil {
			c.retry(ctx, unwritten, err)
		}
		if c.inFlight.full.Load() && c.inFlight.room().Total > 0 {
			c.Notifier.Claims.RingWithin(0)
		}
	}
}

// gather waits for more outcomes until the time given, unless there is a wake or the claimer needs the room.
// Nor does it wait if it has enough for a statement and no check is left to join them, as at the end of a burst.
func (c *committer) gather(ctx context.Context, until time.Time) {
	for ctx.Err() == nil {
		enough := min(int(c.limit), max(c.inFlight.count(), worthCommitting))
		if c.inFlight.full.Load() {
			enough = min(enough, c.inFlight.minRoom)
		}
		left := time.Until(until)
		if left <= 0 || c.queue.want(enough) {
			return
		}
		c.queue.waitFor(ctx, enough, left) // by its end, more checks may have been claimed
	}
}

// write records the batch's results and hands back its other claims. With an error it returns the jobs that are left.
func (c *committer) write(ctx context.Context, batch []*job) (unwritten []*job, err error) {
	var finished, handBack []*job
	for _, j := range batch {
		if j.handBack {
			handBack = append(handBack, j)
		} else {
			finished = append(finished, j)
		}
	}
	if err := c.writeResults(ctx, finished); err != nil {
		return slices.Concat(finished, handBack), err
	}
	return handBack, c.release(ctx, handBack)
}

func (c *committer) writeResults(ctx context.Context, batch []*job) error {
	if len(batch) == 0 {
		return nil
	}
	statuses, untilNext, err := c.Store.Finish(ctx, resultsOf(batch))
	if err != nil {
		return err
	}
	for i, j := range batch {
		switch statuses[i] {
		case store.Written:
			c.tally.count(j) // before it is settled, which lets a runner stop
			c.settle(j)
			c.announce(j)
		case store.Locked:
			c.putOff(j, c.queue)
		case store.Overtaken:
			c.queueHandBack(j)
		}
	}
	c.Notifier.Claims.RingWithin(untilNext)
	return nil
}

// announce tells of an outcome that has been written.
func (c *committer) announce(j *job) {
	c.Notifier.WakesQueued(j.Wakes...)
	if j.Entry != nil {
		firstTry := j.claim.OwedAt.IsZero()
		c.Metrics.SlotServed(j.Entry, j.checkTime, firstTry)
		c.outcomeLog.write(j)
	}
}

func (c *committer) release(ctx context.Context, batch []*job) error {
	if len(batch) == 0 {
		return nil
	}
	statuses, err := c.Store.Release(ctx, resultsOf(batch))
	if err != nil {
		return err
	}
	for i, j := range batch {
		if statuses[i] == store.Locked {
			c.putOff(j, c.queue)
		} else {
			c.settle(j)
		}
	}
	c.Notifier.Claims.RingWithin(0)
	return nil
}

func resultsOf(batch []*job) []store.FencedResult {
	results := make([]store.FencedResult, len(batch))
	for i, j := range batch {
		results[i] = j.FencedResult
	}
	return results
}

// retry deals with jobs whose statement failed. The fences make it harmless to repeat a write.
func (c *committer) retry(ctx context.Context, batch []*job, err error) {
	away := store.IsUnavailable(err)
	switch {
	case len(batch) > 1:
		c.queue.putBack(batch...) // the limit has halved, so one bad row will come to stand alone
	case !away:
		c.settle(batch[0]) // the lease runs out, and the third lost lease is a failed check
	default:
		c.putOff(batch[0], c.largeCommits) // out of the small ones' way, in case it is the cause
	}
	if away {
		loop.Sleep(ctx, retryPause)
	}
}

// putOff sets a job aside, and adds it to a queue after a while.
func (r *Runner) putOff(j *job, q *queue) {
	r.inFlight.setWaiting(j, true)
	delay := min(firstSetAside<<min(j.setAside, 10), loop.Poll)
	j.setAside++
	time.AfterFunc(delay, func() { q.push(j, j.size) })
}

// settle ends a job.
func (r *Runner) settle(j *job) {
	j.definitionMemory.Release()
	j.outcomeMemory.Release()
	r.inFlight.remove(j)
}
