package admission

import (
	"context"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// A saved recipe is the one saved allow that answers for a schedule. It stands for a person's approval of the
// grants that the recipe declares, so it is read at creation only, and what it has approved stays approved.

// anyDirectory is the directory of a saved recipe. No other saved allow can have it, since theirs are real paths.
const anyDirectory = "*"

// DirectoryToSave returns the directory for which one of the allows that a question offers is saved.
func DirectoryToSave(q *store.Question, allow apitype.Allow) string {
	if allow.IsRecipe(q.Spec.Check()) {
		return anyDirectory
	}
	return q.Root
}

// RecipeToSave returns what the reply "always" saves of a question's recipe. That is nothing
// if the recipe's grants raise no ask, or one that a saved recipe would not answer.
func RecipeToSave(q *store.Question) []apitype.Allow {
	isAnswerable := func(a permission.Ask) bool { return savedRecipeAnswers(q, a) }
	leavesDirectory := func(a permission.Ask) bool { return a.Action == permission.ExternalDirectory && isDeclared(q, a) }
	if !slices.ContainsFunc(q.Asks, isAnswerable) || slices.ContainsFunc(q.Asks, leavesDirectory) {
		return nil
	}
	return recipeAllows(q)
}

// UnansweredByRecipe returns a question's asks, without those that a saved recipe answers.
func UnansweredByRecipe(ctx context.Context, q *store.Question, saved SavedAllows) ([]permission.Ask, error) {
	isAnswerable := func(a permission.Ask) bool { return savedRecipeAnswers(q, a) }
	if !slices.ContainsFunc(q.Asks, isAnswerable) {
		return q.Asks, nil
	}
	allows, err := saved(ctx, q.Spec.Agent)
	if err != nil {
		return q.Asks, err
	}
	needed := recipeAllows(q)
	isMissing := func(allow apitype.Allow) bool {
		return !slices.ContainsFunc(allows, func(s store.SavedAllow) bool { return s.Directory == anyDirectory && s.Allow == allow })
	}
	if len(needed) == 0 || slices.ContainsFunc(needed, isMissing) {
		return q.Asks, nil
	}
	return slices.DeleteFunc(slices.Clone(q.Asks), isAnswerable), nil
}

// RecipeAnswersAll reports whether a saved recipe answers all that a waiting schedule or edit
// asked, and all that it would ask now. The rules or the policy may have changed meanwhile.
func RecipeAnswersAll(ctx context.Context, s *settings.Snapshot, q store.Question, saved SavedAllows) bool {
	isAnswered := func() bool {
		asks, err := UnansweredByRecipe(ctx, &q, saved)
		return err == nil && len(asks) == 0
	}
	if q.Spec.Check() == nil || !isAnswered() {
		return false
	}
	review, err := reviewCondition(ctx, s, q.Spec, s.Policy(q.Spec.Agent, q.Spec.SessionID))
	q.Asks = review.Asks
	return err == nil && isAnswered()
}

// savedRecipeAnswers reports whether an ask is of a kind that a saved recipe answers. A private
// network is, since the origin names the host. A path outside the directory is not, nor what the policy asks.
func savedRecipeAnswers(q *store.Question, a permission.Ask) bool {
	if a.Reason != "" {
		return false
	}
	return isAboutRecipe(q.Spec, a) || isDeclared(q, a) && a.Action != permission.ExternalDirectory
}

// isAboutRecipe reports whether an ask is the one that a rule raises for the spec's recipe as a whole.
func isAboutRecipe(spec schedule.Spec, a permission.Ask) bool {
	return apitype.Allow{Action: a.Action}.IsRecipe(spec.Check())
}

// isDeclared reports whether an ask comes from a grant that the question's recipe declares.
func isDeclared(q *store.Question, a permission.Ask) bool {
	return slices.ContainsFunc(q.Grants, func(g permission.Grant) bool { return g.Recipe != "" && g.String() == a.Grant })
}

// recipeAllows returns the recipe's name with each place that its grants reach: an origin, or for files and commands
// the real directory. The origin is the grant's and not the URL's, because another arg may name the server.
func recipeAllows(q *store.Question) (allows []apitype.Allow) {
	directory, err := realDirectory(q.Spec.Directory)
	if err != nil {
		return nil
	}
	var places []string
	for _, g := range q.Grants {
		switch {
		case g.Recipe == "":
		case schedule.UsesDirectory(g.Tool):
			places = append(places, directory)
		default:
			places = append(places, g.Origin())
		}
	}
	if places == nil {
		places = []string{""}
	}
	slices.Sort(places)
	for _, place := range slices.Compact(places) {
		resource := strings.TrimSuffix(q.Spec.Check().Recipe+" "+place, " ")
		allows = append(allows, apitype.Allow{Action: permission.ActionRecipe, Resource: resource})
	}
	return allows
}
