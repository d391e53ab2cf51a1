package runner

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scheduler/scheduler/internal/store"
)

const (
	// maxInFlight bounds the claims that one server holds, however much memory it has.
	maxInFlight = 20000
	// busyPerCore bounds the claims that need the CPU, now or shortly.
	busyPerCore = 1000
	// quickShare is the part of the places, one in so many, that slow checks leave to the others.
	quickShare = 6
	// newcomerShare is the part of the places that a backlog leaves to schedules that come due behind it.
	newcomerShare = 32
	// slowAfter is how long a check that waits has to take for its schedule to count as slow.
	slowAfter = 2 * time.Second
	// answerWindow is how long an answered tool call counts toward the load.
	answerWindow = 250 * time.Millisecond
)

// inFlight is the claims that this server holds, from their claim until their commit.
//
// It also limits them, so that a backlog stays in the database. There it costs no
// memory, and other servers can share it.
type inFlight struct {
	places  int // for claims of any kind
	maxSlow int // of those, for checks that wait long
	kept    int // of the others, for newcomers
	maxBusy int
	minRoom int         // the smallest claim that is worth its statement
	full    atomic.Bool // the claimer is waiting for room

	mu        sync.Mutex
	jobs      map[int64]*job // the newest of each schedule, by its key
	lapsed    map[int64]bool // the keys of finished jobs whose leases may have run out
	held      int
	slow      int     // jobs that were claimed as slow
	newcomers int     // jobs in the places that are kept
	waiting   int     // jobs that need no CPU just now
	answered  float64 // waits that ended lately; decays over answerWindow
	decayedAt time.Time
}

// holding is the part of a job that inFlight.mu guards.
type holding struct {
	safeUntil time.Time // until then its lease certainly stands
	waiting   bool      // for a tool, for memory, or for a row that is locked
	startup   *startup  // of its claim; nil once it has started
	hasWaited bool
	evicted   bool
	finished  bool // its check is over
}

// noteStarted is called when a job waits, and when its check is over.
func (h *holding) noteStarted() {
	if h.startup != nil {
		h.startup.started()
		h.startup = nil
	}
}

func newInFlight(places int) *inFlight {
	places = min(places, maxInFlight)
	return &inFlight{
		places:  places,
		maxSlow: places - places/quickShare,
		kept:    places / newcomerShare,
		maxBusy: busyPerCore * max(runtime.GOMAXPROCS(0), 2),
		minRoom: min(batchSize, places/quickShare) / 2,
		jobs:    map[int64]*job{},
		lapsed:  map[int64]bool{},
	}
}

// reserveRoom is room for the claimer, which is marked as waiting if there is none.
// The mark is set first, so that a commit in between cannot miss it.
func (f *inFlight) reserveRoom() store.Room {
	f.full.Store(true)
	room := f.room()
	f.full.Store(room.Total == 0)
	return room
}

// room returns what may be claimed now, or nothing if that is less than minRoom.
//
// A check that waits on a slow host is not busy. But recently answered checks
// count as busy: on a fast host the waiting ones will need the CPU again at once,
// and a burst would otherwise be claimed whole, only to queue here.
func (f *inFlight) room() store.Room {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if elapsed := now.Sub(f.decayedAt); elapsed > time.Millisecond {
		f.answered *= math.Exp(-float64(elapsed) / float64(answerWindow))
		f.decayedAt = now
	}
	idle := max(f.waiting-int(f.answered), 0)
	busy := f.held - idle
	free := f.places - f.kept - (f.held - f.newcomers)
	total := min(batchSize, free, f.maxBusy-busy)
	if total < f.minRoom {
		return store.Room{}
	}
	return store.Room{Total: total, Slow: max(f.maxSlow-max(f.slow, f.waiting), 0), Except: f.lapsedKeys()}
}

// roomForNewcomers returns what is left of the places that are kept. No slow check may have one.
func (f *inFlight) roomForNewcomers() store.Room {
	f.mu.Lock()
	defer f.mu.Unlock()
	return store.Room{Total: f.kept - f.newcomers, Except: f.lapsedKeys()}
}

// lapsedKeys is called with mu held. To claim one of these again would throw away a result that can still be written.
func (f *inFlight) lapsedKeys() []int64 { return slices.Collect(maps.Keys(f.lapsed)) }

// evict makes room if checks that have turned out slow are in the places of quick ones. It stops
// the newest, which have done least. They are handed back as slow, and so are not stopped twice.
// It spares those that have only just begun, since a quick check that counted as slow would wait for a slow one's place.
func (f *inFlight) evict() {
	f.mu.Lock()
	defer f.mu.Unlock()
	excess := f.waiting - f.maxSlow
	if excess <= 0 {
		return
	}
	var candidates []*job
	for _, j := range f.jobs {
		turnedOutSlow := !j.claim.Slow && time.Since(j.claimed) > evictAfter
		if j.waiting && !j.finished && turnedOutSlow {
			candidates = append(candidates, j)
		}
	}
	slices.SortFunc(candidates, func(a, b *job) int { return b.claimed.Compare(a.claimed) })
	for _, j := range candidates[:min(excess, len(candidates))] {
		j.evicted = true
		j.cancel()
	}
}

func (f *inFlight) count() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.held
}

// setWaiting is told when a job starts to wait, and when it stops.
func (f *inFlight) setWaiting(j *job, waiting bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case waiting && !j.waiting:
		f.waiting++
		j.hasWaited = true
		j.noteStarted()
	case !waiting && j.waiting:
		f.waiting--
		f.answered++
	}
	j.waiting = waiting
}

// add holds a job. An earlier one of the same schedule has lost its lease, and is cancelled.
func (f *inFlight) add(j *job, safeUntil time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier, ok := f.jobs[j.Key]; ok {
		earlier.cancel()
	}
	j.safeUntil = safeUntil
	f.jobs[j.Key] = j
	f.held++
	if j.claim.Slow {
		f.slow++
	}
	if j.newcomer {
		f.newcomers++
	}
}

// finish notes that a job's check is over, and whether it was slow.
func (f *inFlight) finish(j *job) {
	f.mu.Lock()
	defer f.mu.Unlock()
	j.finished = true
	j.noteStarted()
	j.Slow = j.evicted || j.hasWaited && time.Since(j.claimed) > slowAfter
}

func (f *inFlight) remove(j *job) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.jobs[j.Key] == j {
		delete(f.jobs, j.Key)
	}
	delete(f.lapsed, j.Key)
	f.held--
	if j.claim.Slow {
		f.slow--
	}
	if j.newcomer {
		f.newcomers--
	}
	if j.waiting {
		f.waiting--
	}
}

// cancelOlder stops a schedule's check if that is of a revision below the one given.
func (f *inFlight) cancelOlder(key int64, revision int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if j, ok := f.jobs[key]; ok && j.Revision < revision {
		j.cancel()
	}
}

// cancelUnsafe stops the checks whose leases may have run out by now.
func (f *inFlight) cancelUnsafe(now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key, j := range f.jobs {
		if !j.safeUntil.Before(now) {
			continue
		}
		j.cancel()
		if j.finished {
			f.lapsed[key] = true
		}
	}
}

// unsafeAt lists the jobs whose leases may have run out by the time given.
func (f *inFlight) unsafeAt(at time.Time) []*job {
	f.mu.Lock()
	defer f.mu.Unlock()
	var jobs []*job
	for _, j := range f.jobs {
		if j.safeUntil.Before(at) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// extend notes that a job's lease has been renewed.
func (f *inFlight) extend(j *job, safeUntil time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	j.safeUntil = safeUntil
}
