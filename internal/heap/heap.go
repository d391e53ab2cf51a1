// Package heap tunes Go's use of memory for bursts of short work: it keeps garbage within a limit, gives memory
// back after a burst, and reuses goroutines whose stacks have grown. None of that changes what a program does.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	checkPeriod = 3 * time.Second
	// idleBytes is how little a process must allocate in one period to count as idle.
	idleBytes = 2 << 20
	// minTrimBytes is how much must have been allocated since the last trim for another to be worth a collection.
	minTrimBytes = 4 << 20
)

// Trim returns unused memory to the system whenever the process has become idle, until ctx ends.
// Left alone, Go would take minutes to do so, and would not begin before its next collection.
func Trim(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	ticker := time.NewTicker(checkPeriod)
	defer ticker.Stop()
	var atLastCheck, atLastTrim uint64 // bytes allocated since the process started
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		idle := allocated-atLastCheck < idleBytes
		worthTrimming := allocated-atLastTrim > minTrimBytes
		if idle && worthTrimming {
			runtime.GC() // what a sync.Pool holds outlasts one collection
			debug.FreeOSMemory()
			atLastTrim = allocated
		}
		atLastCheck = allocated
	}
}
