package heap

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// runTogether has count functions run at once, and returns when they have ended.
func runTogether(t *testing.T, goroutines *Goroutines, count int32) {
	t.Helper()
	var running atomic.Int32
	release := make(chan struct{})
	for range count {
		goroutines.Go(func() {
			running.Add(1)
			<-release
		})
	}
	synctest.Wait()
	if running.Load() != count {
		t.Errorf("%d of %d run", running.Load(), count)
	}
	close(release)
	synctest.Wait()
}

func wantIdle(t *testing.T, goroutines *Goroutines, want int) {
	t.Helper()
	goroutines.mu.Lock()
	defer goroutines.mu.Unlock()
	if len(goroutines.idle) != want {
		t.Errorf("%d goroutines wait for work, want %d", len(goroutines.idle), want)
	}
}

// These tests also fail if a goroutine outlives them, which synctest reports.
func TestNoFunctionWaitsForAnotherAndIdleGoroutinesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var goroutines Goroutines
		runTogether(t, &goroutines, 3)
		runTogether(t, &goroutines, 5)
		wantIdle(t, &goroutines, 5)
		for range 30 {
			runTogether(t, &goroutines, 2)
			time.Sleep(idleLife / 10)
		}
		wantIdle(t, &goroutines, 2)
		time.Sleep(3 * idleLife)
		wantIdle(t, &goroutines, 0)
	})
}

func TestClosedGoroutinesStillRunFunctionsAndWaitForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var goroutines Goroutines
		runTogether(t, &goroutines, 3)
		goroutines.Close()
		runTogether(t, &goroutines, 2)
		wantIdle(t, &goroutines, 0)
	})
}
