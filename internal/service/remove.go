package service

import (
	"context"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
)

// Remove deletes a schedule with its history and its wakes, delivered or not.
func (s *Schedules) Remove(ctx context.Context, c apitype.Caller, id string) error {
	r, err := s.withLock(ctx, c, id, func(tx store.Tx, r *lifecycle.Record) error { return remove(ctx, tx, c, r) })
	if err != nil {
		return err
	}
	s.hintRemoved(&r)
	s.deliverer.AwaitRuns(ctx)
	return nil
}

// hintRemoved stops the schedule's check, and has any notice of its removal sent.
func (s *Schedules) hintRemoved(r *lifecycle.Record) {
	s.notifier.SchedulesRemoved(r.Key)
	s.notifier.WakeQueued(r.Spec.SessionID, r.Spec.Target)
}

// remove deletes locked schedules.
func remove(ctx context.Context, tx store.Tx, c apitype.Caller, records ...*lifecycle.Record) error {
	if err := withdrawForRemoval(ctx, tx, c, records); err != nil {
		return err
	}
	var keys []int64
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	return tx.Remove(ctx, keys...)
}
