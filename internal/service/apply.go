package service

import (
	"context"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/parallel"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// noSource marks a schedule that was applied without a source, or was made by hand and then matched by an apply.
	noSource  = "-"
	maxSource = 1024
	// readChunk is how many stored schedules of unknown size an apply reads in one statement.
	readChunk = 100
	// writeChunk is how many it writes in one, unless what is stored of them comes to writeChunkBytes.
	writeChunk      = 1000
	writeChunkBytes = 4 << 20
)

// Entries are the schedules of an apply. Each is read when it is judged, so that they are never all decoded at once.
type Entries struct {
	Count int
	Read  func(index int) (schedule.Spec, error) // called from several goroutines
}

// Apply creates or updates schedules, matched by session and name, all or none.
// An unchanged one is neither validated again nor touched, so that applying the
// same files at every start fires nothing twice. Of the consent, only Approve counts.
func (s *Schedules) Apply(ctx context.Context, c apitype.Caller, b apitype.Batch, consent apitype.Consent) ([]apitype.Applied, error) {
	read := func(i int) (schedule.Spec, error) { return b.Specs[i], nil }
	return s.ApplyEntries(ctx, c, b, Entries{Count: len(b.Specs), Read: read}, consent)
}

// ApplyEntries is [Schedules.Apply] with entries in place of the batch's specs.
func (s *Schedules) ApplyEntries(ctx context.Context, c apitype.Caller, b apitype.Batch, entries Entries, consent apitype.Consent) ([]apitype.Applied, error) {
	if err := checkSource(b); err != nil {
		return nil, err
	}
	req := s.approvals.newRequest(c, apitype.Consent{Approve: consent.Approve})
	var steps []*applyStep
	err := retryWhileStale(func() error {
		plan, err := planApply(ctx, s.store, req, b, entries)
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
	for i, step := range steps {
		applied[i] = step.report(b.DryRun)
		switch {
		case b.DryRun, step.change == apitype.Unchanged:
		case step.change == apitype.Removed:
			s.notifier.SchedulesRemoved(step.judged.Key)
		default:
			changed := lifecycle.Record{Key: step.saved.Key, Revision: step.saved.Revision}
			changed.Spec = schedule.Spec{SessionID: step.name.SessionID, Target: step.target}
			s.notifier.ScheduleChanged(&changed)
		}
	}
	if b.Prune && !b.DryRun {
		s.deliverer.AwaitRuns(ctx)
	}
	return applied, nil
}

func checkSource(b apitype.Batch) error {
	if b.Prune && (b.Source == "" || b.Source == noSource) {
		return apitype.Errorf(apitype.Invalid, "prune: it needs a source, since it removes only what that source made; give one").WithField("prune")
	}
	if len(b.Source) > maxSource {
		return apitype.Errorf(apitype.TooLarge, "source: %d bytes; keep it within %d", len(b.Source), maxSource).WithField("source")
	}
	return nil
}

// applyPlan is a batch that has been judged, with no lock held.
type applyPlan struct {
	req   admission.Request
	batch apitype.Batch
	now   time.Time
	steps []applyStep // one for each entry
	shown shownBytes
}

func planApply(ctx context.Context, db *store.Store, req admission.Request, b apitype.Batch, entries Entries) (*applyPlan, error) {
	now, err := db.Now(ctx)
	if err != nil {
		return nil, err
	}
	p := &applyPlan{req: req, batch: b, now: now, steps: make([]applyStep, entries.Count)}
	err = parallel.Ranges(entries.Count, readChunk, func(start, end int) error {
		specs, err := p.readEntries(entries, start, end)
		if err != nil {
			return err
		}
		return p.planSteps(ctx, db, p.steps[start:end], specs)
	})
	if err != nil {
		return nil, err
	}
	if err := p.checkNamesDiffer(); err != nil {
		return nil, err
	}
	return p, p.checkApproved()
}

// readEntries returns the entries from start to end-1, and gives their steps an index and a name.
func (p *applyPlan) readEntries(entries Entries, start, end int) ([]schedule.Spec, error) {
	specs := make([]schedule.Spec, 0, end-start)
	for i := start; i < end; i++ {
		spec, err := entries.Read(i)
		if err != nil {
			return nil, apitype.AtIndex(i, err)
		}
		if spec.Name == "" {
			missing := apitype.Errorf(apitype.Invalid, "name: missing; an applied schedule needs one, by which the next apply finds it")
			return nil, apitype.AtIndex(i, missing.WithField("name"))
		}
		p.steps[i].index = i
		p.steps[i].name = store.Name{SessionID: p.req.Complete(spec).SessionID, Name: spec.Name}
		specs = append(specs, spec)
	}
	return specs, nil
}

// planSteps judges some entries against what is stored under their names.
func (p *applyPlan) planSteps(ctx context.Context, db *store.Store, steps []applyStep, specs []schedule.Spec) error {
	stored, err := db.Named(ctx, namesOf(steps))
	if err != nil {
		return err
	}
	for i := range steps {
		step := &steps[i]
		err := p.planStep(ctx, step, specs[i], &stored[i])
		if err == nil && p.batch.OnlyIfRoutine {
			err = step.checkRoutine()
		}
		if err != nil {
			return apitype.AtIndex(step.index, err)
		}
		if !p.batch.DryRun {
			step.pack()
		}
	}
	return nil
}

func namesOf(steps []applyStep) []store.Name {
	names := make([]store.Name, len(steps))
	for i := range steps {
		names[i] = steps[i].name
	}
	return names
}

func (p *applyPlan) checkNamesDiffer() error {
	indexOf := make(map[store.Name]int, len(p.steps))
	for i := range p.steps {
		name := p.steps[i].name
		if earlier, twice := indexOf[name]; twice {
			return apitype.DuplicateName(name.Name, i, earlier)
		}
		indexOf[name] = i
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
