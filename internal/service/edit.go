package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

// maxStaleTries bounds how often a request starts again because of errStale.
const maxStaleTries = 10

// errStale means that a schedule was changed between being judged and being locked.
var errStale = apitype.Errorf(apitype.Conflict, "the schedule keeps being changed by someone else; try again")

func retryWhileStale(do func() error) (err error) {
	for range maxStaleTries {
		err = do()
		if !errors.Is(err, errStale) {
			break
		}
	}
	return err
}

// Edit replaces the top-level fields that patch names. Beside them it may hold
// keepState. If the edit needs approval, the schedule runs on as it was, and has
// an ApprovalID.
func (s *Schedules) Edit(ctx context.Context, c apitype.Caller, id string, patch []byte, consent apitype.Consent) (edited schedule.Schedule, err error) {
	patch, keepState, err := cutKeepState(patch)
	if err != nil {
		return edited, err
	}
	req := s.approvals.newRequest(c, consent)
	var host admission.SessionHost
	var draft admission.Draft
	var trigger *schedule.Trigger
	var becomesHeartbeat bool
	var withdrawn string
	err = retryWhileStale(func() error {
		old, err := getVisible(ctx, s.store, c, id)
		if err != nil {
			return err
		}
		spec, err := old.Spec.Patch(patch)
		if err != nil && old.Damage != "" {
			return apitype.Errorf(apitype.Conflict, "%s", &lifecycle.StatusError{Verb: "edit a part of", Record: &old.Record})
		}
		if err != nil {
			return err
		}
		becomesHeartbeat = spec.IsHeartbeat() && !old.Health.Heartbeat.Exists()
		if c.Operator && old.Status != schedule.Pending {
			withdrawn = old.ApprovalID
		}
		host = req.FindHost(ctx, &spec)
		now, err := s.store.Now(ctx)
		if err != nil {
			return err
		}
		draft, err = req.EditSchedule(ctx, host, &old.Record, spec, lifecycle.WrittenIn(patch), now)
		if err != nil {
			return err
		}
		if err := checkFirst(ctx, s.running, req, &draft, time.Now()); err != nil {
			return err
		}
		if keepState {
			draft.ResetState = false
		}
		edited, err = s.update(ctx, c, id, func(tx store.Tx, r *lifecycle.Record) error {
			if r.Revision != old.Revision {
				return errStale
			}
			if err := submitEdit(ctx, tx, req, r, draft); err != nil {
				return err
			}
			if !becomesHeartbeat || !r.Health.Heartbeat.Exists() {
				return nil // it needs no URL, or not before its approval
			}
			made, err := offerTriggers(ctx, tx, r)
			trigger = made[r.Key]
			return err
		})
		return err
	})
	if err != nil {
		return edited, err
	}
	edited, err = s.awaitApproval(ctx, req, host, edited)
	edited.Warnings = slices.Concat(edited.Warnings, editWarnings(draft, edited))
	edited.Warnings = append(edited.Warnings, heartbeatWarnings(draft.Spec, lifecycle.WrittenIn(patch))...)
	if becomesHeartbeat && trigger == nil {
		edited.Warnings = append(edited.Warnings, "its job must call the schedule's secret URL; if you do not have that, make one with: scheduler trigger "+id)
	}
	if withdrawn != "" {
		edited.Warnings = append(edited.Warnings, "this withdrew an earlier edit that waited for approval ("+withdrawn+")")
	}
	edited.FirstCheck = draft.FirstMessage
	edited.Trigger = trigger
	return edited, err
}

// cutKeepState takes the key keepState out of a patch.
func cutKeepState(patch []byte) (rest []byte, keep bool, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(patch, &fields) != nil || fields["keepState"] == nil {
		return patch, false, nil // if it is no object, Patch explains that
	}
	if json.Unmarshal(fields["keepState"], &keep) != nil {
		return nil, false, &strict.Error{Field: "keepState", Value: string(fields["keepState"]), Problem: "want true or false"}
	}
	delete(fields, "keepState")
	rest, err = json.Marshal(fields)
	return rest, keep, err
}

func editWarnings(draft admission.Draft, edited schedule.Schedule) []string {
	var warnings []string
	inForce := edited.ApprovalID == ""
	switch {
	case draft.LosesState() && inForce:
		warnings = append(warnings, "state was reset, because the condition changed; set keepState (--keep-state) to keep it")
	case draft.LosesState():
		warnings = append(warnings, "state will be reset on approval, because the condition changes; set keepState (--keep-state) to keep it")
	}
	if draft.HasDefaultEnd() && draft.NewEnds {
		warnings = append(warnings, fmt.Sprintf("an until always has an end, so it ends after %s from now; set ends for another", schedule.DefaultUntilEnd))
	}
	if inForce && edited.Status == schedule.Done {
		warnings = append(warnings, "it is done, and will not run; "+lifecycle.RestartAdvice(edited.Spec, edited.RunCount))
	}
	return slices.Concat(warnings, draft.ContextWarnings, admission.DirectoryWarnings(&draft.Definition))
}

// submitEdit puts an edit of the locked schedule r in force, or opens its approval.
// Either way it withdraws any earlier approval, so that one approval covers one edit.
func submitEdit(ctx context.Context, tx store.Tx, req admission.Request, r *lifecycle.Record, draft admission.Draft) error {
	if err := withdrawForEdits(ctx, tx, req.Caller, []*lifecycle.Record{r}, []lifecycle.Edit{draft.Edit}); err != nil {
		return err
	}
	if len(draft.Asks) > 0 {
		if r.Status == schedule.Pending {
			r.AwaitApproval(draft.Definition)
			if err := tx.Save(ctx, r); err != nil {
				return explainNameTaken(err, r.Spec)
			}
		}
		_, err := openForSchedule(ctx, tx, req, r, draft)
		return err
	}

	countedAlready := r.Status != schedule.Done && r.Spec.SessionID == draft.Spec.SessionID
	if err := applyEdit(ctx, tx, r, draft.Edit); err != nil {
		return err
	}
	if countedAlready || r.Status == schedule.Done {
		return nil
	}
	return checkQuota(ctx, tx, req, r)
}

func applyEdit(ctx context.Context, tx store.Tx, r *lifecycle.Record, edit lifecycle.Edit) error {
	err := applyEdits(ctx, tx, []*lifecycle.Record{r}, []lifecycle.Edit{edit})
	return explainNameTaken(err, r.Spec)
}

// applyEdits saves each locked schedule with its edit in force, and retries its unread wakes on its present route.
func applyEdits(ctx context.Context, tx store.Tx, records []*lifecycle.Record, edits []lifecycle.Edit) error {
	now, err := tx.Now(ctx)
	if err != nil {
		return err
	}
	var notices []lifecycle.Envelope
	var reset, formerHeartbeats []int64
	for i, r := range records {
		if r.Health.Heartbeat.Exists() && !edits[i].Spec.IsHeartbeat() {
			formerHeartbeats = append(formerHeartbeats, r.Key)
		}
		notices = append(notices, r.Apply(edits[i], now)...)
		if edits[i].ResetState {
			reset = append(reset, r.Key)
		}
	}
	if err := tx.DeleteBaseline(ctx, reset...); err != nil {
		return err
	}
	if err := tx.ForgetCalls(ctx, formerHeartbeats...); err != nil {
		return err
	}
	if err := tx.Save(ctx, records...); err != nil {
		return err
	}
	if err := tx.Reroute(ctx, records...); err != nil {
		return err
	}
	return tx.QueueWakes(ctx, notices...)
}
