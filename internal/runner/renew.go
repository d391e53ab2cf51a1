package runner

import (
	"context"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

// renewLeases extends the leases that are a fifth used, until ctx ends. Most checks are over before that.
// It only logs a failure. If that lasts, the checks are cancelled, and claims and commits fail too.
func (r *Runner) renewLeases(ctx context.Context) {
	renewals := loop.ErrorLog{Log: r.Log, Activity: "renewing leases"}
	lease := r.Timing.Lease
	limit := rowLimit(batchSize)
	for loop.Sleep(ctx, lease/20) {
		due := r.inFlight.unsafeAt(time.Now().Add(lease * 7 / 10))
		for batch := range slices.Chunk(due, int(limit)) {
			err := r.renew(ctx, batch)
			limit.adjust(len(batch), err)
			renewals.Report(ctx, err)
			if store.IsUnavailable(err) {
				break
			}
		}
	}
}

func (r *Runner) renew(ctx context.Context, batch []*job) error {
	fences := make([]store.Fence, len(batch))
	for i, j := range batch {
		fences[i] = j.Fence
	}
	query, cancel := context.WithTimeout(ctx, r.Timing.Lease/3)
	defer cancel()
	asked := time.Now()
	statuses, err := r.Store.Renew(query, fences, r.Timing.Lease)
	for i, status := range statuses {
		switch status {
		case store.Written:
			r.inFlight.extend(batch[i], r.Timing.SafeUntil(asked))
		case store.Overtaken:
			batch[i].cancel()
		case store.Locked: // It is asked for again in the next round.
		}
	}
	return err
}

// cancelUnrenewed cancels the checks whose leases could not be renewed in time. It
// never waits on the database, which may be the very thing that hangs.
func (r *Runner) cancelUnrenewed(ctx context.Context) {
	for loop.Sleep(ctx, r.Timing.Lease/20) {
		r.inFlight.cancelUnsafe(time.Now())
	}
}
