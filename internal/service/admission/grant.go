package admission

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/contextfiles"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/workdir"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// grant sets what the draft's condition and context may reach, and what must be approved first.
func (r Request) grant(ctx context.Context, host SessionHost, d *Draft) error {
	conditionAsks, err := r.grantCondition(ctx, d)
	if err != nil {
		return err
	}
	contextAsks, err := r.grantContext(ctx, &d.Definition)
	if err != nil {
		return err
	}
	if err := host.admitSchedule(ctx, r.Caller, &d.Definition); err != nil {
		return err
	}
	if err := r.pinDirectory(&d.Definition); err != nil {
		return err
	}
	d.ContextWarnings = append(d.ContextWarnings, r.pathWarnings(ctx, d, conditionAsks)...)
	if r.Consent.Approve {
		d.approvedByPerson = true
		return nil
	}

	conditionAsks, err = UnansweredByRecipe(ctx, &store.Question{Edit: d.Edit, Asks: conditionAsks}, r.Saved)
	if err != nil {
		return err
	}
	d.Asks = slices.Concat(conditionAsks, contextAsks)
	if len(d.Asks) == 0 || !r.Consent.NoPending {
		return nil
	}
	// A fault comes before the question, so that nobody approves in vain.
	if err := r.checkContext(ctx, d); err != nil {
		return err
	}
	if len(conditionAsks) == 0 {
		return NeedsApproval("context", d.Asks)
	}
	return ConditionNeedsApproval(d)
}

// pinDirectory notes where an agent's directory leads now, so that the agent cannot
// move its grants by rewriting a link. The operator's own directory may follow
// one, as to a current release.
func (r Request) pinDirectory(d *lifecycle.Definition) (err error) {
	d.Root = ""
	if !r.Caller.Operator && usesDirectory(d.AllGrants()) {
		d.Root, err = realDirectory(d.Spec.Directory)
	}
	return err
}

func (r Request) grantCondition(ctx context.Context, d *Draft) ([]permission.Ask, error) {
	d.Grants = nil
	d.Summary = ""
	d.RecipeHealth = lifecycle.RecipeHealth{}
	if d.Spec.Check() == nil {
		return nil, nil
	}
	review, err := reviewCondition(ctx, r.Settings, d.Spec, r.Settings.Policy(d.Spec.Agent, d.Spec.SessionID))
	d.Grants = review.Approved()
	d.Summary = review.Summary
	d.RecipeHealth = lifecycle.RecipeHealth{FailAfter: review.FailAfter, RecoverAfter: review.RecoverAfter}
	d.Settles = review.Settles
	d.LaterGrants = review.LaterGrants
	d.grantedRecipe = d.Spec.Check().Recipe != ""
	if d.grantedRecipe {
		d.ContextWarnings = append(d.ContextWarnings, tokenWarnings(r.Settings.Config, d)...)
	}
	return review.Asks, err
}

// reviewCondition judges the condition of a spec that has one. Its errors name the field at fault.
func reviewCondition(ctx context.Context, s *settings.Snapshot, spec schedule.Spec, policy permission.Policy) (condition.Review, error) {
	review, err := s.Evaluator.ReviewField(ctx, conditionField(spec), *spec.Check(), spec.Directory, policy)
	if denied, ok := errors.AsType[*condition.DeniedGrantError](err); ok {
		return review, apitype.Errorf(apitype.Forbidden, "%s", err).WithField(denied.Field)
	}
	return review, err
}

func conditionField(spec schedule.Spec) string {
	if spec.Until != nil {
		return "until"
	}
	return "if"
}

// allowField names the grants of a spec's condition in an error.
func allowField(spec schedule.Spec) string { return conditionField(spec) + ".allow" }

func (r Request) grantContext(ctx context.Context, d *lifecycle.Definition) ([]permission.Ask, error) {
	d.ContextGrant = nil
	if d.Spec.Context == nil {
		return nil, nil
	}
	if d.Spec.Directory == "" {
		return nil, apitype.Errorf(apitype.Invalid, "context: its files are under %s/ in the schedule's directory, and it has none; set directory",
			contextfiles.Folder).WithField("context")
	}
	grant, asks, err := contextfiles.Review(r.Settings.Policy(d.Spec.Agent, d.Spec.SessionID).With(ctx, nil), d.Spec.Directory)
	d.ContextGrant = &grant
	return asks, err
}

// checkContext refuses a missing dependency or a cycle among the context files,
// and warns of what else a wake would lack.
func (r Request) checkContext(ctx context.Context, d *Draft) error {
	// Nothing is read outside the directory before a person has agreed to that.
	leavesDirectory := slices.ContainsFunc(d.Asks, func(a permission.Ask) bool {
		return a.Grant == contextfiles.Grant && a.Action == permission.ExternalDirectory
	})
	if d.ContextGrant == nil || leavesDirectory {
		return nil
	}
	selection := workdir.ReadContext(ctx, r.Settings, d.Definition)
	if len(selection.Faults) > 0 {
		return apitype.Errorf(apitype.Invalid, "context: %s; mend the front matter, which `scheduler context` checks", selection.Faults[0]).WithField("context")
	}
	for _, note := range selection.LeftOut() {
		d.ContextWarnings = append(d.ContextWarnings, "context: "+note)
	}
	return nil
}

// NeedsApproval refuses a request that may not wait for the operator, with what they would have to approve.
func NeedsApproval(field string, asks []permission.Ask) *apitype.Error {
	err := apitype.Errorf(apitype.Forbidden, "%s: needs the operator's approval for %s; approve it with ?approve=true or --yes, or allow it in the config",
		field, strings.Join(DescribeAsks(asks), ", "))
	err.Asks = asks
	return err.WithField(field)
}

// ConditionNeedsApproval is [NeedsApproval] for the grants of a condition.
func ConditionNeedsApproval(d *Draft) *apitype.Error {
	refusal := NeedsApproval(allowField(d.Spec), d.Asks)
	refusal.RecipeUse = d.RecipeUse()
	return refusal
}

// RecipeUse is zero for a draft without a recipe.
func (d *Draft) RecipeUse() (use apitype.RecipeUse) {
	if c := d.Spec.Check(); c == nil || c.Recipe == "" {
		return use
	}
	use.Summary = d.Summary
	use.LaterGrants = d.LaterGrants
	for _, grant := range d.Grants {
		use.Grants = append(use.Grants, grant.String())
	}
	return use
}

// DescribeAsks gives each ask as its action and its resource, with the reason if it is the policy that asks.
func DescribeAsks(asks []permission.Ask) []string {
	var list []string
	for _, ask := range asks {
		text := ask.Action + " " + ask.Resource
		if ask.Reason != "" {
			text += " (" + ask.Reason + ")"
		}
		list = append(list, text)
	}
	return list
}
