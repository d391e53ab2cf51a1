package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
)

// SavedAllows lists what the reply "always" has saved, oldest first.
func (s *Approvals) SavedAllows(ctx context.Context, c apitype.Caller, limit int, cursor string) (page apitype.Page[apitype.SavedAllow], err error) {
	size, after, err := parsePaging(limit, cursor)
	if err != nil {
		return page, err
	}
	rows, err := s.store.SavedAllows(ctx, agentFilter(c), after, size+1)
	view := func(a store.SavedAllow) apitype.SavedAllow {
		return apitype.SavedAllow{ID: a.ID, Agent: a.Agent, Directory: a.Directory, Allow: a.Allow, CreatedAt: at(a.CreatedAt)}
	}
	return newPage(rows, size, view, func(a store.SavedAllow) string { return fmt.Sprint(a.Seq) }), err
}

// Revoke deletes a saved allow.
func (s *Approvals) Revoke(ctx context.Context, c apitype.Caller, id string) error {
	err := s.store.RevokeAllow(ctx, id, agentFilter(c))
	if errors.Is(err, store.ErrNotFound) {
		return apitype.Errorf(apitype.NotFound, "id %q: no such saved allow; `scheduler permissions saved` lists them", id).WithField("id")
	}
	return err
}

// newRequest returns a request that saved allows may answer.
func (s *Approvals) newRequest(c apitype.Caller, consent apitype.Consent) admission.Request {
	req := newRequest(s.settings, c, consent)
	req.Saved = s.savedFor
	return req
}

// savedFor reads all of an agent's saved allows.
func (s *Approvals) savedFor(ctx context.Context, agent string) ([]store.SavedAllow, error) {
	return s.store.SavedAllows(ctx, agent, 0, 0)
}

// saveAllows saves for the agent whose rules have asked. After an edit of the agent, that is the new one.
func saveAllows(ctx context.Context, tx store.Tx, a store.Approval) error {
	for _, allow := range a.Save {
		saved := store.SavedAllow{ID: newID("alw"), Agent: a.Spec.Agent, Directory: admission.DirectoryToSave(&a.Question, allow), Allow: allow}
		if err := tx.SaveAllow(ctx, saved); err != nil {
			return err
		}
	}
	return nil
}

// approveNowAllowed approves those of an agent's open approvals that its saved allows now answer.
func (s *Approvals) approveNowAllowed(ctx context.Context, agent string) error {
	open, err := s.store.OpenApprovals(ctx, store.ApprovalFilter{Agent: agent})
	if err != nil {
		return err
	}
	var approvals errgroup.Group
	approvals.SetLimit(firstChecksAtOnce)
	for _, a := range open {
		approvals.Go(func() error {
			if !s.nowAllowed(ctx, a) {
				return nil
			}
			if a.ScheduleID != "" {
				a.Edit = s.withFirstCheck(ctx, a, apitype.Consent{})
			}
			return s.settleIfOpen(ctx, a, settlement{status: apitype.Approved, answer: apitype.Answer{Reply: apitype.Once}})
		})
	}
	return approvals.Wait()
}

// nowAllowed reports whether an approval has nothing left to ask, and would still grant what it showed.
func (s *Approvals) nowAllowed(ctx context.Context, a store.Approval) bool {
	if a.ScheduleID != "" { // a schedule runs unattended, so only a saved recipe answers for it
		return admission.RecipeAnswersAll(ctx, s.settings.Load(), a.Question, s.savedFor)
	}
	q := a.Question
	if admission.Decide(ctx, s.settings.Load(), &q, s.savedFor) != nil {
		return false
	}
	return len(q.Asks) == 0 && q.Root == a.Root && slices.Equal(q.Grants, a.Grants)
}
