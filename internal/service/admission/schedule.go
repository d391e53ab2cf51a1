package admission

import (
	"context"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/contextfiles"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/workdir"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Draft is a new schedule or an edit that has passed every check. Its grants are
// those that it will have once its asks, if any, have been approved.
type Draft struct {
	lifecycle.Edit
	Asks            []permission.Ask // what the operator must first agree to
	ContextWarnings []string         // what its checks or wakes would lack

	Settles      bool     // its recipe has grants that only [Draft.CheckFirst] can add
	LaterGrants  []string // what those may be, for a person to see
	FirstMessage string   // what that check had to say

	grantedRecipe    bool
	approvedByPerson bool // and not by a saved recipe or the policy
	earlierGrants    []permission.Grant
}

// NewSchedule checks the spec of a schedule that is to have the given id.
func (r Request) NewSchedule(ctx context.Context, host SessionHost, id string, spec schedule.Spec, now time.Time) (Draft, error) {
	var d Draft
	d.Spec = r.Complete(spec)
	d.Edition = lifecycle.CurrentEdition
	err := d.Spec.Validate()
	if err != nil {
		return d, err
	}
	d.Timing, d.Warnings, err = schedule.NewTiming(d.Spec, id, r.Settings.Config.Timezone, now)
	if err != nil {
		return d, err
	}
	if d.Spec.Until != nil && d.Spec.Until.Path != "" {
		d.Warnings = append(d.Warnings, `until.path waits for a change, so a file that is there already does not count; for that, use {command: "test -e FILE"}`)
	}
	d.ContextWarnings = append(secrets.PlaceholderWarnings(&d.Spec), r.recipeHints(d.Spec.Check())...)
	if err := r.checkLimits(&lifecycle.Record{}, &d.Definition); err != nil {
		return d, err
	}
	if err := r.grant(ctx, host, &d); err != nil {
		return d, err
	}
	err = r.checkContext(ctx, &d)
	return d, err
}

// recipeHints mentions a recipe that fits the URL of a page watch.
func (r Request) recipeHints(c *schedule.Condition) []string {
	if c == nil || c.URL == "" || c.SaysUpOrDown() {
		return nil
	}
	list, _ := recipe.List(r.Settings.Config.Recipes) // a broken one fits nothing
	fitting, _ := recipe.Fitting(list, c.URL)         // the URL is valid
	if len(fitting) == 0 {
		return nil
	}
	var names []string
	for _, one := range fitting {
		names = append(names, one.Name)
	}
	return []string{"this watches the page's text; the recipe " + strings.Join(names, " or ") +
		" fits its URL and can say what happened. To use that, give the URL to `scheduler track` or schedule_track"}
}

// EditSchedule checks what spec changes in old, and nothing that it leaves alone.
func (r Request) EditSchedule(ctx context.Context, host SessionHost, old *lifecycle.Record, spec schedule.Spec, written lifecycle.Written, now time.Time) (Draft, error) {
	var d Draft
	spec = r.Complete(spec)
	err := spec.Validate()
	if err != nil {
		return d, err
	}
	d.Edit, err = old.PlanEdit(spec, written, r.Settings.Config.Timezone, now)
	if err != nil {
		return d, err
	}
	d.ContextWarnings = secrets.PlaceholderWarnings(&spec)
	if err := r.checkLimits(old, &d.Definition); err != nil {
		return d, err
	}
	if spec.Context == nil {
		d.ContextGrant = nil
	}

	rerouted := old.Spec.SessionID != spec.SessionID || old.Spec.Target != spec.Target
	switch {
	case needsReview(old, spec):
		d.keepEarlierGrants(&old.Definition)
		err = r.grant(ctx, host, &d)
	case rerouted:
		err = host.admitSchedule(ctx, r.Caller, &d.Definition)
	}
	if err != nil {
		return d, err
	}

	if !lifecycle.Same(old.Spec.Context, spec.Context) || old.Spec.Directory != spec.Directory {
		err = r.checkContext(ctx, &d)
	}
	return d, err
}

// needsReview reports whether what was granted to old does not hold for spec.
func needsReview(old *lifecycle.Record, spec schedule.Spec) bool {
	switch {
	case old.Status == schedule.Pending:
		return true
	case old.Spec.Agent != spec.Agent, old.Spec.Directory != spec.Directory:
		return true
	case !lifecycle.Same(old.Spec.Check(), spec.Check()):
		return true
	case workdir.Verify(&old.Definition) != nil:
		return true
	case spec.Context == nil:
		return false
	}
	return old.ContextGrant == nil || contextfiles.Moved(*old.ContextGrant, spec.Directory)
}
