package service

import (
	"context"
	"errors"
	"slices"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/store"
)

// reject rejects an approval and those that go with it. The reply names those.
func (s *Approvals) reject(ctx context.Context, open store.Approval, answer apitype.Answer) (apitype.Approval, error) {
	// The others are read first, so that what the session asks after the rejection is not rejected unseen.
	others, err := s.othersToReject(ctx, open, answer.Others)
	if err != nil {
		return apitype.Approval{}, err
	}
	rejection := settlement{status: apitype.Rejected, answer: answer}
	a, err := s.settleOrRefuse(ctx, open, rejection)
	rejected := approvalView(a)
	if err != nil {
		return rejected, err
	}
	for _, other := range others {
		_, err := s.settle(ctx, other, rejection)
		if errors.Is(err, store.ErrNotFound) {
			continue // another answer came first
		}
		if err != nil {
			return rejected, err
		}
		rejected.RejectedWith = append(rejected.RejectedWith, other.ID)
	}
	return rejected, nil
}

// othersToReject returns the approvals that are named, or without names the same agent's in the session.
func (s *Approvals) othersToReject(ctx context.Context, open store.Approval, named *[]string) ([]store.Approval, error) {
	others, err := s.store.OpenApprovals(ctx, store.ApprovalFilter{SessionID: open.SessionID})
	if err != nil {
		return nil, err
	}
	if named == nil {
		return slices.DeleteFunc(others, func(a store.Approval) bool { return a.ID == open.ID || a.Agent != open.Agent }), nil
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(*named))) {
		if slices.ContainsFunc(others, func(a store.Approval) bool { return a.ID == id }) {
			continue
		}
		// One that has been settled meanwhile is no mistake of the caller's.
		a, err := s.store.Approval(ctx, id)
		if errors.Is(err, store.ErrNotFound) || err == nil && a.SessionID != open.SessionID {
			err = apitype.Errorf(apitype.Invalid, "others: session %q has no approval %.60q; list its open ones to see their ids", open.SessionID, id).WithField("others")
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(others, func(a store.Approval) bool { return a.ID == open.ID || !slices.Contains(*named, a.ID) }), nil
}
