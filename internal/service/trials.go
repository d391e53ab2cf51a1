package service

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/lifecycle/updown"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/workdir"
	"github.com/scheduler/scheduler/schedule"
)

// Trials serves those who are writing a condition.
type Trials struct {
	store     *store.Store
	settings  *settings.Current
	approvals *Approvals
	running   *budget.Semaphore
}

// Tools lists what a condition may be granted.
func (s *Trials) Tools(ctx context.Context) ([]condition.ToolInfo, error) {
	return s.settings.Load().Evaluator.List(ctx)
}

// Try checks a condition as a schedule would, and stores nothing of the check.
// If it needs approval, the result has an ApprovalID, and the same request runs
// once after the operator has agreed.
func (s *Trials) Try(ctx context.Context, c apitype.Caller, t apitype.Trial, consent apitype.Consent) (apitype.TrialResult, error) {
	from, err := s.startingPoint(ctx, c, t)
	if err != nil {
		return apitype.TrialResult{}, err
	}
	t.State = json.RawMessage(from.State)
	req := s.approvals.newRequest(c, consent)
	q, host, err := req.Trial(ctx, t)
	if err != nil {
		return apitype.TrialResult{}, err
	}
	if len(q.Asks) == 0 || consent.Approve {
		return s.run(ctx, c, t, &q.Definition, &from)
	}

	// An operator who does not wait would have to answer their own question, so they are shown the asks.
	if consent.NoPending || c.Operator && consent.Wait == 0 {
		return apitype.TrialResult{}, admission.ConditionNeedsApproval(&admission.Draft{Edit: q.Edit, Asks: q.Asks})
	}
	q.Save, err = admission.AllowsToSave(t.Save, q.Asks)
	if err != nil {
		return apitype.TrialResult{}, err
	}
	q.Save = append(q.Save, admission.RecipeToSave(&q)...)
	a, err := s.approvals.askOnce(ctx, req, host, store.Approval{Kind: apitype.AboutTry, Question: q}, q.Definition)
	if err != nil {
		return apitype.TrialResult{}, err
	}
	if a.Status == apitype.Open {
		return apitype.TrialResult{
			ApprovalID: a.ID,
			State:      t.State,
			Logs:       []string{},
			Calls:      []schedule.Call{},
			Error:      "not run: it waits for the operator, who can answer with: scheduler approve " + a.ID,
		}, nil
	}
	return s.run(ctx, c, t, &q.Definition, &from)
}

// startingPoint returns the stored schedule whose progress a trial takes up, or else a new one with the trial's state.
func (s *Trials) startingPoint(ctx context.Context, c apitype.Caller, t apitype.Trial) (from lifecycle.Record, err error) {
	if t.ScheduleID == "" {
		from.State = cmp.Or(string(t.State), lifecycle.NoState)
		from.Edition = lifecycle.CurrentEdition
		return from, nil
	}
	if len(t.State) > 0 {
		return from, apitype.Errorf(apitype.Invalid, "state: scheduleID is set too; give one of the two").WithField("state")
	}
	found, err := getVisible(ctx, s.store, c, t.ScheduleID)
	return found.Record, err
}

// run reads the settings anew, since the rules may have changed during a wait for approval.
func (s *Trials) run(ctx context.Context, c apitype.Caller, t apitype.Trial, d *lifecycle.Definition, from *lifecycle.Record) (apitype.TrialResult, error) {
	slot, err := s.running.Acquire(budget.WithOwner(ctx, c.Owner()), 1)
	if err != nil {
		return apitype.TrialResult{}, err
	}
	defer slot.Release()
	if err := workdir.Verify(d); err != nil {
		return apitype.TrialResult{}, apitype.Errorf(apitype.Forbidden, "%s", err)
	}
	current := s.settings.Load()
	start := time.Now()
	v, err := current.Evaluator.Evaluate(ctx, condition.Check{
		Condition: t.If,
		Grants:    d.Grants,
		Policy:    current.Policy(d.Spec.Agent, d.Spec.SessionID),
		Directory: t.Directory,
		State:     t.State,
		Now:       start,
		CreatedAt: cmp.Or(from.CreatedAt, start),
		Runs:      from.GoodCount,
		Record:    t.Record,

		KeepReplies:  t.Replies,
		FirstEdition: from.Edition == lifecycle.FirstEdition && from.Spec.Check() != nil && from.Spec.Check().Watched() == t.If.Watched(),
	})
	result := apitype.TrialResult{
		OK:         v.Error == "",
		Wake:       v.Wake,
		Done:       v.Done,
		State:      v.State,
		Message:    v.Message,
		Error:      v.Error,
		ErrorLine:  v.ErrorLine,
		Logs:       orEmpty(v.Logs),
		Calls:      orEmpty(v.Calls),
		DurationMs: time.Since(start).Milliseconds(),
		Value:      v.Value,
	}
	if v.Probe != nil {
		result.Up = &v.Probe.Up
	}
	if v.Probe != nil && t.Once && !t.If.IsWatch() {
		// A watch has counted its probe itself, in its state.
		result.Wake = from.Health.Machine.Next(v.Probe.Up, d.HealthRules(true), updown.At(start)).Wake
	}
	if t.Record {
		result.Case = v.Case
	}
	return result, err
}
