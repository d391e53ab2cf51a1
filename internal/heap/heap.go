// Package heap tunes Go's use of memory for bursts of short work.
package heap

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	period = 3 * time.Second
	// calm is the most that a process allocates in a period in which it counts as idle.
	calm = 2 << 20
	// worthwhile is how much must have been allocated since the last time.
	worthwhile = 4 << 20
)

// Trim frees unused memory whenever the process has become idle, until ctx ends.
// Go would take minutes to, and not begin before its next collection.
func Trim(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	tick := time.NewTicker(period)
	defer tick.Stop()
	for before, trimmed := uint64(0), uint64(0); ; {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		metrics.Read(sample)
		now := sample[0].Value.Uint64()
		if now-before < calm && now-trimmed > worthwhile {
			debug.FreeOSMemory()
			trimmed = now
		}
		before = now
	}
}
