package runner

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestCommitWaitsOnlyWhileItMayGainByIt(t *testing.T) {
	for _, c := range []struct {
		finished, running int
		waits             bool
	}{
		{finished: worthCommitting - 1, waits: true},
		{finished: worthCommitting, running: 1, waits: true},
		{finished: worthCommitting},
		{finished: batchSize, running: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			committer := committer{Runner: &Runner{inFlight: newInFlight(maxInFlight)}, queue: newQueue(), limit: batchSize}
			committer.inFlight.held = c.finished + c.running
			for range c.finished {
				committer.queue.push(new(job), 1)
			}
			began := time.Now()
			committer.gather(t.Context(), began.Add(maxCommitPause))
			if waited := time.Since(began); (waited > 0) != c.waits {
				t.Errorf("with %d finished and %d running, it waited %s", c.finished, c.running, waited)
			}
		})
	}
}

func TestOnlyAFullBatchSpillsAndOnlyIntoAnEmptyQueue(t *testing.T) {
	for _, c := range []struct{ here, there, wantHere, wantThere int }{
		{batchSize - 1, 0, batchSize - 1, 0},
		{2*batchSize + 1, 0, batchSize + 1, batchSize},
		{batchSize, 1, batchSize, 1},
	} {
		here, there := newQueue(), newQueue()
		for range c.here {
			here.push(new(job), 1)
		}
		for range c.there {
			there.push(new(job), 1)
		}
		here.spillInto(there)
		if here.length() != c.wantHere || there.length() != c.wantThere {
			t.Errorf("%+v: %d are here and %d there", c, here.length(), there.length())
		}
	}
}

func TestQueueGivesSmallJobsFirstInBatchesOfBoundedBytes(t *testing.T) {
	t.Parallel()
	const large, huge = batchBytes / 2, 4 * batchBytes
	q := newQueue()
	for _, size := range []int{huge, large, large, large, 5000, 300} {
		q.push(new(job), size)
	}
	for _, want := range [][]int{{300, 5000, large}, {large, large}, {huge}} {
		batch, _ := q.take(batchSize)
		var sizes []int
		for _, j := range batch {
			sizes = append(sizes, j.size)
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("a batch has the sizes %v, want %v", sizes, want)
		}
	}
}
