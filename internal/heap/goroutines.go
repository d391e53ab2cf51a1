package heap

import (
	"slices"
	"sync"
	"time"
)

// idleLife is how long a goroutine waits for more work, at least.
const idleLife = time.Second

// Goroutines runs functions concurrently, where it can on a goroutine that has finished an earlier one.
// A new goroutine grows its stack by doubling, and each time Go walks and copies every frame.
// For checks that fetch, that comes to a tenth of the server's work.
//
// The one that finished last goes first, since its stack is still in the processor's cache. The zero value is ready.
type Goroutines struct {
	mu     sync.Mutex
	idle   []chan func() // the way to each waiting goroutine, longest waiting first
	unused int           // how many of those have waited since the last sweep
	sweeps bool          // a sweep is planned
	closed bool
}

// Go starts f at once, as a go statement does.
func (g *Goroutines) Go(f func()) {
	work := g.takeIdle()
	if work == nil {
		go g.serve(f)
		return
	}
	work <- f
}

// Close ends the goroutines that wait. From then on, each ends with its function.
func (g *Goroutines) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	g.dismiss(len(g.idle))
}

func (g *Goroutines) serve(f func()) {
	work := make(chan func(), 1)
	for f != nil {
		f()
		if !g.addIdle(work) {
			return
		}
		f = <-work
	}
}

// takeIdle returns nil if no goroutine waits.
func (g *Goroutines) takeIdle() chan<- func() {
	g.mu.Lock()
	defer g.mu.Unlock()
	last := len(g.idle) - 1
	if last < 0 {
		return nil
	}
	work := g.idle[last]
	g.idle = g.idle[:last]
	g.unused = min(g.unused, last)
	return work
}

// addIdle reports whether the goroutine is to wait.
func (g *Goroutines) addIdle(work chan func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return false
	}
	g.idle = append(g.idle, work)
	if !g.sweeps {
		g.sweeps = true
		time.AfterFunc(idleLife, g.sweep)
	}
	return true
}

// sweep ends the goroutines that have had no work since the last one.
func (g *Goroutines) sweep() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.dismiss(g.unused)
	g.sweeps = len(g.idle) > 0
	if g.sweeps {
		time.AfterFunc(idleLife, g.sweep)
	}
}

// dismiss ends the n goroutines that have waited longest. The caller holds g.mu.
func (g *Goroutines) dismiss(n int) {
	for _, work := range g.idle[:n] {
		close(work)
	}
	g.idle = slices.Delete(g.idle, 0, n)
	g.unused = len(g.idle)
}
