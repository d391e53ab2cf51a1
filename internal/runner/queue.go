package runner

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
)

const (
	// batchSize is the most rows in one statement.
	batchSize = 500
	// batchBytes is the most that one statement reads or writes, unless it has one row.
	batchBytes = 512 << 10
	// slowestLink is the bytes a second at which a statement still has time for its rows.
	slowestLink = 128 << 10
	// yieldTime is how long a job lets others go first, for each doubling of its size past a kilobyte.
	yieldTime = 2 * time.Second
)

// queue holds jobs until a statement takes them. Small ones go first, but no job yields for ever.
// Any goroutine may add to it, and one takes from it.
type queue struct {
	changed chan struct{}

	mu      sync.Mutex
	jobs    []*job
	bytes   int
	hasWake bool
	wanted  int // the rows that the taker waits for, so that it is not woken for each
}

func newQueue() *queue { return &queue{changed: make(chan struct{}, 1)} }

// push adds a job that is size bytes to read or write.
func (q *queue) push(j *job, size int) {
	j.size = size
	j.turn = time.Now().Add(yieldTime * time.Duration(bits.Len(uint(size>>10))))
	q.putBack(j)
}

// putBack adds jobs that keep their turns.
func (q *queue) putBack(jobs ...*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range jobs {
		q.append(j)
	}
	if q.isWorthTaking() {
		q.signal()
	}
}

// signal ends the taker's wait.
func (q *queue) signal() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// append is called with mu held.
func (q *queue) append(j *job) {
	q.jobs = append(q.jobs, j)
	q.bytes += j.size
	q.hasWake = q.hasWake || len(j.Wakes) > 0
}

// wait reports whether there is a job, after one [loop.Poll] at most.
func (q *queue) wait(ctx context.Context) bool { return q.waitFor(ctx, 1, loop.Poll) }

// waitFor reports whether the queue has that many rows, a full batch of bytes, or a wake.
// It waits for that until the timeout or a [queue.signal].
func (q *queue) waitFor(ctx context.Context, rows int, timeout time.Duration) bool {
	if q.want(rows) {
		return true
	}
	select {
	case <-q.changed:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return q.want(rows)
}

// want notes how many rows are worth taking, and reports whether the queue is.
func (q *queue) want(rows int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wanted = rows
	return q.isWorthTaking()
}

// isWorthTaking is called with mu held.
func (q *queue) isWorthTaking() bool {
	return len(q.jobs) >= q.wanted || q.bytes >= batchBytes || q.hasWake
}

// take removes the next batch, of at most limit jobs. It also gives the time that their statement may take.
func (q *queue) take(limit int) (batch []*job, timeout time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := q.jobs
	if len(all) > limit || q.bytes > batchBytes {
		slices.SortFunc(all, func(a, b *job) int { return a.turn.Compare(b.turn) })
	}
	n, bytes := 0, 0
	for n < min(len(all), limit) && (n == 0 || bytes+all[n].size <= batchBytes) {
		bytes += all[n].size
		n++
	}
	q.jobs = nil
	q.bytes = 0
	q.hasWake = false
	for _, j := range all[n:] {
		q.append(j)
	}
	return all[:n], transferTimeout(bytes)
}

// spillInto moves a full batch to another queue, if there is one and that queue is empty. Only the taker calls it.
func (q *queue) spillInto(other *queue) {
	if q.length() >= batchSize && other.length() == 0 {
		batch, _ := q.take(batchSize)
		other.putBack(batch...)
	}
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs)
}

// transferTimeout is how long a statement may take that reads or writes that many bytes.
func transferTimeout(bytes int) time.Duration {
	return loop.QueryTimeout + time.Duration(bytes/slowestLink)*time.Second
}

// rowLimit is the most rows in a loop's next statement. It halves after a failure and doubles
// after a success. So a batch that is too much, or has a bad row, is never tried again whole.
type rowLimit int

func (l *rowLimit) adjust(rows int, err error) {
	if err != nil {
		*l = rowLimit(max(rows/2, 1))
	} else {
		*l = min(*l*2, batchSize)
	}
}
