package server

import (
	"context"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

// absences says since when each presence has been seen to be absent.
// The times are this process's own, so that no step of a clock shortens the grace.
type absences map[store.Presence]time.Time

// watchOtherServers ends the leases of servers that have died, until ctx ends.
func (p *parts) watchOtherServers(ctx context.Context) {
	errorLog := loop.ErrorLog{Log: p.log, Activity: "watching the other servers"}
	var waiting absences
	for {
		var err error
		waiting, err = p.takeOverAbsent(ctx, waiting)
		errorLog.Report(ctx, err)

		pause := loop.Poll
		for _, since := range waiting {
			pause = min(pause, store.TakeoverGrace-time.Since(since))
		}
		if !loop.Sleep(ctx, pause) {
			return
		}
	}
}

// takeOverAbsent takes over from the servers whose grace has passed, and returns the absences of the rest.
func (p *parts) takeOverAbsent(ctx context.Context, earlier absences) (absences, error) {
	ctx, cancel := context.WithTimeout(ctx, loop.QueryTimeout)
	defer cancel()
	absent, err := p.store.Absent(ctx)
	if err != nil {
		return nil, err
	}
	waiting := absences{}
	for _, presence := range absent {
		since, seen := earlier[presence]
		if !seen {
			since = time.Now()
		}
		if time.Since(since) < store.TakeoverGrace {
			waiting[presence] = since
			continue
		}
		taken, err := p.store.TakeOver(ctx, presence)
		if err != nil {
			return nil, err
		}
		if taken {
			p.log.Warn("a server has died or lost the database, so its checks and deliveries are taken over")
			p.notifier.Claims.RingWithin(0)
			p.notifier.Deliveries.RingWithin(0)
		}
	}
	return waiting, nil
}
