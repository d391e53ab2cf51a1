package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

const (
	maxFeedback = 8 << 10
	// expiryBatch is the most approvals that one call expires.
	expiryBatch = 500
)

// Reply answers an approval. A rejection also rejects others of the session; see [apitype.Answer].
func (s *Approvals) Reply(ctx context.Context, c apitype.Caller, id string, answer apitype.Answer) (apitype.Approval, error) {
	switch {
	case !c.Operator:
		return apitype.Approval{}, apitype.Errorf(apitype.Forbidden, "only the operator can answer an approval; ask them to run: scheduler approve %.40s", id)
	case !slices.Contains([]string{apitype.Once, apitype.Always, apitype.Reject}, answer.Reply):
		return apitype.Approval{}, apitype.Errorf(apitype.Invalid, "reply %.40q: use once, always or reject", answer.Reply).WithField("reply")
	case len(answer.Message) > maxFeedback:
		return apitype.Approval{}, apitype.Errorf(apitype.TooLarge, "message: %d bytes; keep it within %d", len(answer.Message), maxFeedback).WithField("message")
	case answer.Others != nil && answer.Reply != apitype.Reject:
		return apitype.Approval{}, apitype.Errorf(apitype.Invalid, "others: only a rejection takes others with it; approve each by itself").WithField("others")
	}
	a, err := s.read(ctx, c, id)
	if err != nil {
		return apitype.Approval{}, err
	}
	if answer.Reply == apitype.Reject {
		return s.reject(ctx, a, answer)
	}
	a, err = s.approve(ctx, a, answer)
	return approvalView(a), err
}

func (s *Approvals) approve(ctx context.Context, open store.Approval, answer apitype.Answer) (store.Approval, error) {
	if open.ScheduleID != "" && open.Status == apitype.Open {
		open.Edit = s.withFirstCheck(ctx, open, apitype.Consent{Approve: true})
	}
	a, err := s.settleOrRefuse(ctx, open, settlement{status: apitype.Approved, answer: answer})
	if err == nil && answer.Reply == apitype.Always && len(a.Save) > 0 {
		err = s.approveNowAllowed(ctx, a.Spec.Agent)
	}
	return a, err
}

// withFirstCheck returns the edit of an approval after its recipe's first check, if it has a recipe. If that
// fails, so will the schedule's own checks, which tell the session.
func (s *Approvals) withFirstCheck(ctx context.Context, a store.Approval, consent apitype.Consent) lifecycle.Edit {
	earlier, err := s.store.Get(ctx, a.ScheduleID)
	if err != nil {
		return a.Edit
	}
	since := time.Now()
	if earlier.Status == schedule.Pending {
		since = earlier.CreatedAt // nothing has been watching meanwhile
	}
	draft := admission.Approved(a.Edit, &earlier.Definition, consent)
	_ = checkFirst(ctx, s.running, newRequest(s.settings, operator, apitype.Consent{}), &draft, since)
	return draft.Edit
}

// Withdraw takes back an open approval, as if what it asks had never been requested.
// If the operator does that, the session is told. An agent knows what it has withdrawn.
func (s *Approvals) Withdraw(ctx context.Context, c apitype.Caller, id string) error {
	a, err := s.read(ctx, c, id)
	if err != nil {
		return err
	}
	_, err = s.settleOrRefuse(ctx, a, settlement{status: apitype.Withdrawn, byAgent: !c.Operator})
	return err
}

// ExpireOverdue closes the approvals that nobody has answered in time.
func (s *Approvals) ExpireOverdue(ctx context.Context) error {
	overdue, err := s.store.OpenApprovals(ctx, store.ApprovalFilter{Overdue: true, Limit: expiryBatch})
	for _, a := range overdue {
		err = errors.Join(err, s.settleIfOpen(ctx, a, settlement{status: apitype.Expired}))
	}
	return err
}

// settlement is how an approval is closed.
type settlement struct {
	status  string
	answer  apitype.Answer
	byAgent bool // so its session need not be told
}

// settleIfOpen is settle for a caller that does not mind if another came first.
func (s *Approvals) settleIfOpen(ctx context.Context, open store.Approval, how settlement) error {
	_, err := s.settle(ctx, open, how)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// settleOrRefuse is settle for a caller that must be told if another came first.
func (s *Approvals) settleOrRefuse(ctx context.Context, open store.Approval, how settlement) (store.Approval, error) {
	a, err := s.settle(ctx, open, how)
	if !errors.Is(err, store.ErrNotFound) {
		return a, err
	}
	a, err = s.read(ctx, operator, open.ID)
	if err != nil {
		return a, err
	}
	return a, apitype.Errorf(apitype.Conflict, "approval %s is %s already; `scheduler approvals` lists the open ones", a.ID, a.Status)
}

// settle closes an approval and does what follows from that, in one transaction.
// It gives [store.ErrNotFound] if the approval is open no longer.
func (s *Approvals) settle(ctx context.Context, open store.Approval, how settlement) (store.Approval, error) {
	var a store.Approval
	var r lifecycle.Record
	hasSchedule := open.ScheduleID != ""
	err := s.store.Atomically(ctx, func(tx store.Tx) (err error) {
		if hasSchedule {
			r, err = tx.Lock(ctx, open.ScheduleID)
			if err != nil {
				return err
			}
		}
		a, err = tx.SettleApproval(ctx, open.ID, how.status, how.answer.Reply, how.answer.Message)
		if err == nil && how.answer.Reply == apitype.Always {
			err = saveAllows(ctx, tx, a)
		}
		switch {
		case err != nil:
			return err
		case hasSchedule && how.status == apitype.Approved:
			err = applyEdit(ctx, tx, &r, open.Edit) // the edit that was shown, with what its first check has settled
		case hasSchedule:
			return dropUnapproved(ctx, tx, &r, a, how)
		}
		if err != nil || !approvedWithFeedback(a) {
			return err
		}
		return tx.QueueWakes(ctx, feedbackWake(&r, a))
	})
	if err != nil {
		return a, err
	}
	s.notifier.ApprovalSettled(a.ID)
	if hasSchedule {
		s.notifier.ScheduleChanged(&r)
	} else if approvedWithFeedback(a) {
		s.notifier.WakeQueued(a.SessionID, a.Spec.Target)
	}
	return a, nil
}

func approvedWithFeedback(a store.Approval) bool {
	return a.Status == apitype.Approved && strings.TrimSpace(a.Message) != ""
}

// feedbackWake tells the session what the operator said with a yes. r is used only if the approval has a schedule.
func feedbackWake(r *lifecycle.Record, a store.Approval) lifecycle.Envelope {
	text := fmt.Sprintf("%s was approved by the operator. Feedback: %s", subject(a), a.Message)
	if a.ScheduleID == "" {
		return lifecycle.RequestFeedback(&a.Spec, a.ID, text)
	}
	return r.ApprovalNotice(a.ID, a.CreatedAt, text)
}

// dropUnapproved removes a schedule that is still pending, and tells the session unless that withdrew the approval itself.
func dropUnapproved(ctx context.Context, tx store.Tx, r *lifecycle.Record, a store.Approval, how settlement) error {
	if r.Status == schedule.Pending {
		if err := tx.Remove(ctx, r.Key); err != nil {
			return err
		}
	}
	if how.byAgent {
		return nil
	}
	return tx.QueueWakes(ctx, r.RejectionNotice(lifecycle.Rejection{ApprovalID: a.ID, AskedAt: a.CreatedAt, Text: rejectionText(a)}))
}
