package service

import (
	"context"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// noSource marks a schedule that was applied without a source, or was made by hand and then matched by an apply.
	noSource  = "-"
	maxSource = 1024
	// applyChunk is how many stored schedules an apply has in memory at once, and writes in one round trip.
	applyChunk = 100
)

// Apply creates or updates schedules, matched by session and name, all or none.
// An unchanged one is neither validated again nor touched, so that applying the
// same files at every start fires nothing twice. Of the consent, only Approve counts.
func (s *Schedules) Apply(ctx context.Context, c apitype.Caller, b apitype.Batch, consent apitype.Consent) ([]apitype.Applied, error) {
	req := s.approvals.newRequest(c, apitype.Consent{Approve: consent.Approve})
	names, err := batchNames(req, b)
	if err != nil {
		return nil, err
	}
	var steps []applyStep
	err = retryWhileStale(func() error {
		plan, err := planApply(ctx, s.store, req, b, names)
		if err != nil {
			return err
		}
		if !b.DryRun {
			plan.checkRecipes(ctx, s.running)
		}
		return s.store.Atomically(ctx, func(tx store.Tx) (err error) {
			steps, err = plan.commit(ctx, tx)
			return err
		})
	})
	if err != nil {
		return nil, err
	}

	applied := make([]apitype.Applied, len(steps))
	for i := range steps {
		step := &steps[i]
		applied[i] = step.report(b.DryRun)
		switch {
		case b.DryRun, step.change == apitype.Unchanged:
		case step.change == apitype.Removed:
			s.notifier.SchedulesRemoved(step.judged.key)
		default:
			changed := lifecycle.Record{Key: step.saved.key, Revision: step.saved.revision, Definition: step.draft.Definition}
			s.notifier.ScheduleChanged(&changed)
		}
	}
	if b.Prune && !b.DryRun {
		s.deliverer.AwaitRuns(ctx)
	}
	return applied, nil
}

// batchNames checks a batch as a whole, and returns the name of each of its schedules.
func batchNames(req admission.Request, b apitype.Batch) ([]store.Name, error) {
	if b.Prune && (b.Source == "" || b.Source == noSource) {
		return nil, apitype.Errorf(apitype.Invalid, "prune: it needs a source, since it removes only what that source made; give one").WithField("prune")
	}
	if len(b.Source) > maxSource {
		return nil, apitype.Errorf(apitype.TooLarge, "source: %d bytes; keep it within %d", len(b.Source), maxSource).WithField("source")
	}
	names := make([]store.Name, len(b.Specs))
	indexOf := map[store.Name]int{}
	for i, spec := range b.Specs {
		if spec.Name == "" {
			missing := apitype.Errorf(apitype.Invalid, "name: missing; an applied schedule needs one, by which the next apply finds it")
			return nil, apitype.AtIndex(i, missing.WithField("name"))
		}
		names[i] = store.Name{SessionID: req.Complete(spec).SessionID, Name: spec.Name}
		if earlier, twice := indexOf[names[i]]; twice {
			return nil, apitype.DuplicateName(spec.Name, i, earlier)
		}
		indexOf[names[i]] = i
	}
	return names, nil
}

// applyPlan is a batch that has been judged, with no lock held.
type applyPlan struct {
	req   admission.Request
	batch apitype.Batch
	now   time.Time
	names []store.Name
	steps []applyStep // one for each of names
	shown shownBytes
}

func planApply(ctx context.Context, db *store.Store, req admission.Request, b apitype.Batch, names []store.Name) (*applyPlan, error) {
	now, err := db.Now(ctx)
	if err != nil {
		return nil, err
	}
	p := &applyPlan{req: req, batch: b, now: now, names: names, steps: make([]applyStep, len(names))}
	err = eachNamed(ctx, db, names, func(i int, old lifecycle.Record) (err error) {
		p.steps[i], err = p.planStep(ctx, i, old)
		if err == nil && b.OnlyIfRoutine {
			err = p.steps[i].checkRoutine()
		}
		if err != nil {
			return apitype.AtIndex(i, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, p.checkApproved()
}

// nameFinder is the store, or one of its transactions.
type nameFinder interface {
	Named(ctx context.Context, names []store.Name) (map[store.Name]lifecycle.Record, error)
}

// eachNamed calls do with the index of each name and its schedule, which is the zero record if there is none.
func eachNamed(ctx context.Context, db nameFinder, names []store.Name, do func(int, lifecycle.Record) error) error {
	for start := 0; start < len(names); start += applyChunk {
		chunk := names[start:min(start+applyChunk, len(names))]
		found, err := db.Named(ctx, chunk)
		if err != nil {
			return err
		}
		for i, name := range chunk {
			if err := do(start+i, found[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkApproved refuses the batch with all that it asks for, since all or none leaves no room for waiting.
func (p *applyPlan) checkApproved() error {
	first := slices.IndexFunc(p.steps, func(s applyStep) bool { return len(s.asks()) > 0 })
	if p.batch.DryRun || first < 0 {
		return nil
	}
	draft := p.steps[first].draft
	refused := admission.ConditionNeedsApproval(draft)
	for _, step := range p.steps[first+1:] {
		refused.Asks = append(refused.Asks, step.asks()...)
	}
	return apitype.AtIndex(first, refused)
}
