package service

import (
	"context"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// withdrawalNotices gives what a session is told when its request is withdrawn.
type withdrawalNotices func(*lifecycle.Record, lifecycle.Request) []lifecycle.Envelope

func removalNotices(r *lifecycle.Record, request lifecycle.Request) []lifecycle.Envelope {
	return []lifecycle.Envelope{r.RemovalNotice(request)}
}

// editNotices has none for a pending schedule, which an edit either starts or leaves waiting.
func editNotices(r *lifecycle.Record, request lifecycle.Request) []lifecycle.Envelope {
	if r.Status == schedule.Pending {
		return nil
	}
	return []lifecycle.Envelope{r.ReplacementNotice(request)}
}

// withdrawApprovals closes the open approvals of locked schedules that are being edited or deleted.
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
	for _, r := range records {
		request, waits := open[r.ID]
		if !waits {
			continue
		}
		waiting = append(waiting, r.ID)
		if c.Operator {
			notices = append(notices, noticesOf(r, request)...)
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
