package service

import (
	"context"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// withdrawalNotices gives what a session is told when its request about the schedule at an index is withdrawn.
type withdrawalNotices func(index int, request lifecycle.Request) []lifecycle.Envelope

// withdrawForRemoval is [withdrawApprovals] for schedules that are being deleted.
func withdrawForRemoval(ctx context.Context, tx store.Tx, c apitype.Caller, records []*lifecycle.Record) error {
	return withdrawApprovals(ctx, tx, c, records, func(i int, request lifecycle.Request) []lifecycle.Envelope {
		return []lifecycle.Envelope{records[i].RemovalNotice(request)}
	})
}

// withdrawForEdits is [withdrawApprovals] for schedules that each get an edit. A session is told nothing if the
// edit is the one that it asked for, or if the schedule is pending, which an edit either starts or leaves waiting.
func withdrawForEdits(ctx context.Context, tx store.Tx, c apitype.Caller, records []*lifecycle.Record, edits []lifecycle.Edit) error {
	return withdrawApprovals(ctx, tx, c, records, func(i int, request lifecycle.Request) []lifecycle.Envelope {
		if records[i].Status == schedule.Pending || lifecycle.Same(request.Spec, edits[i].Spec) {
			return nil
		}
		return []lifecycle.Envelope{records[i].ReplacementNotice(request)}
	})
}

// withdrawApprovals closes the open approvals of locked schedules.
// If the operator does that, the sessions that wait are told. An agent knows what it has done.
func withdrawApprovals(ctx context.Context, tx store.Tx, c apitype.Caller, records []*lifecycle.Record, noticesOf withdrawalNotices) error {
	ids := make([]string, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	open, err := tx.OpenRequests(ctx, ids...)
	if err != nil {
		return err
	}
	var waiting []string
	var notices []lifecycle.Envelope
	for i, r := range records {
		request, waits := open[r.ID]
		if !waits {
			continue
		}
		waiting = append(waiting, r.ID)
		if c.Operator {
			notices = append(notices, noticesOf(i, request)...)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	if err := tx.QueueWakes(ctx, notices...); err != nil {
		return err
	}
	return tx.WithdrawApproval(ctx, waiting...)
}
