package service

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/service/admission"
)

// maxRequestChecks bounds the checks that requests run at once: trials, and the first checks
// of recipes. They are shared fairly among callers, and others wait.
const maxRequestChecks = 64

// firstChecksAtOnce bounds those of one request.
const firstChecksAtOnce = 16

// checkFirst is [admission.Draft.CheckFirst] for a draft that needs it, within that bound.
func checkFirst(ctx context.Context, running *budget.Semaphore, req admission.Request, d *admission.Draft, since time.Time) error {
	if !d.NeedsFirstCheck() {
		return nil
	}
	slot, err := running.Acquire(budget.WithOwner(ctx, req.Caller.Owner()), 1)
	if err != nil {
		return err
	}
	defer slot.Release()
	return d.CheckFirst(ctx, req.Settings, since)
}

// checkRecipes makes the first checks that cannot be left to the runner: those that settle grants, and those
// of edits, to which all since the schedule's creation would be news. A failure is only a warning, so that
// a service which is away does not hold up the rest of the batch.
func (p *applyPlan) checkRecipes(ctx context.Context, running *budget.Semaphore) {
	var checks errgroup.Group
	checks.SetLimit(firstChecksAtOnce)
	for i := range p.steps {
		step := &p.steps[i]
		if step.draft == nil || !step.draft.NeedsFirstCheck() || !step.draft.Settles && step.change == apitype.Created {
			continue
		}
		checks.Go(func() error {
			known := len(step.draft.ContextWarnings)
			if err := checkFirst(ctx, running, p.req, step.draft, time.Now()); err != nil {
				step.warnings = append(step.warnings, err.Error())
			}
			step.warnings = append(step.warnings, step.draft.ContextWarnings[known:]...)
			return nil
		})
	}
	_ = checks.Wait() // none returns an error
}
