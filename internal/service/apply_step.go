package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// maxShown bounds the bytes of stored schedules that a dry run shows.
const maxShown = 48 << 20

// applyStep is what an apply does to one schedule. Only in a dry run does it keep what
// is stored, which may be far larger than the batch.
type applyStep struct {
	change      string
	index       int // in the batch
	id          string
	name        store.Name
	judged      store.Version    // of the schedule that had the name; zero if none did
	saved       store.Version    // once it has been created or updated
	draft       *admission.Draft // for one that is created or updated, unless it is packed
	packed      store.PackedEdit
	target      string         // of one that is created or updated
	source      string         // for one that is created, or is unchanged and gets another
	before      *schedule.Spec // in a dry run, what would be replaced or removed
	warnings    []string
	storedBytes int // of the schedule that had the name

	resetsState  bool
	nameIsTaken  bool // by a live schedule that the caller may not see
	wasHeartbeat bool
	wasPending   bool
	withdraws    bool              // an edit waits for approval, and the operator's takes its place
	trigger      *schedule.Trigger // made for a new heartbeat
}

func versionOf(r *lifecycle.Record) store.Version {
	return store.Version{Key: r.Key, Revision: r.Revision}
}

// planStep judges one entry. Stored is zero if no schedule has its name.
func (p *applyPlan) planStep(ctx context.Context, step *applyStep, spec schedule.Spec, stored *store.Sized) (err error) {
	old := &stored.Record
	step.id = old.ID
	step.judged = versionOf(old)
	step.storedBytes = stored.Bytes
	source := sourceAfterMatch(old, p.batch.Source)
	exists := old.Key != 0 && p.req.Caller.Sees(old.Spec.Agent)
	switch {
	case !exists:
		step.nameIsTaken = old.Key != 0 && old.Status != schedule.Done
		err = p.planCreation(ctx, step, spec)
	case old.Status == schedule.Pending || !lifecycle.Same(old.Spec, p.req.Complete(spec)):
		err = p.planUpdate(ctx, step, old, spec)
	default:
		step.change = apitype.Unchanged
		step.warnings = secrets.PlaceholderWarnings(&old.Spec) // it has no draft to bring them
		if source != old.Source {
			step.source = source
		}
	}
	if old.Source != "" && source != old.Source {
		step.warnings = append(step.warnings, fmt.Sprintf("it passes to this source from %q, whose prune will no longer remove it", old.Source))
	}
	return err
}

func (p *applyPlan) planCreation(ctx context.Context, step *applyStep, spec schedule.Spec) error {
	step.change = apitype.Created
	step.id = newID("sch")
	step.source = cmp.Or(p.batch.Source, noSource)
	host := p.req.FindHost(ctx, &spec)
	draft, err := p.req.NewSchedule(ctx, host, step.id, spec, p.now)
	if err != nil {
		return err
	}
	step.draft = &draft
	step.target = draft.Spec.Target
	step.warnings = slices.Concat(draft.Warnings, admission.DirectoryWarnings(&draft.Definition), draft.ContextWarnings)
	return nil
}

func (p *applyPlan) planUpdate(ctx context.Context, step *applyStep, old *lifecycle.Record, spec schedule.Spec) error {
	step.change = apitype.Updated
	step.wasPending = old.Status == schedule.Pending
	host := p.req.FindHost(ctx, &spec)
	// A file restates every time at each apply, which is no wish to start them again.
	draft, err := p.req.EditSchedule(ctx, host, old, spec, lifecycle.Written{}, p.now)
	if err != nil {
		return err
	}
	step.draft = &draft
	step.target = draft.Spec.Target
	if p.batch.KeepState {
		draft.ResetState = false
	}
	step.resetsState = draft.LosesState()
	if step.resetsState {
		step.warnings = append(step.warnings, apitype.StateResetWarning)
	}
	step.warnings = append(step.warnings, draft.ContextWarnings...)
	if p.batch.DryRun {
		return p.shown.add(step, old.Spec)
	}
	return nil
}

// shownBytes counts what a dry run shows of the stored schedules.
type shownBytes struct{ atomic.Int64 }

func (s *shownBytes) add(step *applyStep, before schedule.Spec) error {
	encoded, err := json.Marshal(before)
	if s.Add(int64(len(encoded))) > maxShown {
		return apitype.Errorf(apitype.TooLarge, "dryRun: it would show more than %d bytes of stored schedules; try fewer at a time", maxShown).WithField("dryRun")
	}
	step.before = &before
	return err
}

// sourceAfterMatch gives the source of a schedule that an apply has matched. One that
// moves from file to file moves along, but no source may prune one that was made by hand.
func sourceAfterMatch(r *lifecycle.Record, source string) string {
	if r.Source == "" || r.Source == noSource {
		return noSource
	}
	return cmp.Or(source, r.Source)
}

func (step *applyStep) asks() []permission.Ask {
	if step.draft == nil {
		return nil
	}
	return step.draft.Asks
}

// pack replaces the draft by its edit as text, if only the commit has a use for it. The
// collector would go through every draft of a large batch, again and again, and it skips text.
func (step *applyStep) pack() {
	if step.draft == nil || len(step.draft.Asks) > 0 || step.draft.NeedsFirstCheck() {
		return
	}
	step.packed = store.PackEdit(&step.draft.Edit)
	step.draft = nil
}

// editsOf returns the edits of steps that create or update.
func editsOf(steps []*applyStep) ([]lifecycle.Edit, error) {
	edits := make([]lifecycle.Edit, len(steps))
	for i, step := range steps {
		if step.draft != nil {
			edits[i] = step.draft.Edit
			continue
		}
		if err := step.packed.Unpack(&edits[i]); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// checkRoutine refuses a step that a person should hear of beforehand.
func (step *applyStep) checkRoutine() error {
	var reason string
	switch {
	case len(step.asks()) > 0:
		reason = "needs approval"
	case step.resetsState:
		reason = "would lose its state"
	default:
		return nil
	}
	return apitype.Errorf(apitype.Conflict, "%s: it %s; a dry run shows all that do", apitype.OnlyIfRoutineField, reason).WithField(apitype.OnlyIfRoutineField)
}

func (step *applyStep) report(dryRun bool) apitype.Applied {
	applied := apitype.Applied{ID: step.id, Name: step.name.Name, SessionID: step.name.SessionID, Change: step.change, Warnings: step.warnings}
	applied.ResetsState = step.resetsState
	applied.Trigger = step.trigger
	if step.withdraws {
		applied.Warnings = append(applied.Warnings, "this takes the place of an edit that waits for approval")
	}
	if !dryRun {
		return applied
	}
	applied.Asks = step.asks()
	if len(applied.Asks) > 0 {
		applied.RecipeUse = step.draft.RecipeUse()
	}
	applied.Before = step.before
	if step.draft != nil {
		applied.After = &step.draft.Spec
	}
	if step.change == apitype.Created {
		applied.ID = ""
	}
	return applied
}
