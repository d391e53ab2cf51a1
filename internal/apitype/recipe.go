package apitype

import (
	"encoding/json"
	"slices"

	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/schedule"
)

// Recipe describes a ready-made condition.
type Recipe struct {
	Name         string            `json:"name"`
	Description  string            `json:"description"`
	Service      string            `json:"service,omitempty" doc:"Whose token it can use; see scheduler setup."`
	URLs         []string          `json:"urls" doc:"The paths that it takes, on any host."`
	Args         json.RawMessage   `json:"args" doc:"A JSON Schema."`
	Allow        []string          `json:"allow" doc:"Its grants, as templates over its args."`
	Every        schedule.Duration `json:"every,omitempty" doc:"The interval that it suggests."`
	Prompt       string            `json:"prompt,omitempty" doc:"The prompt that it suggests."`
	FailAfter    *int              `json:"failAfter,omitempty" doc:"For one that says up or down: its default for that field."`
	RecoverAfter *int              `json:"recoverAfter,omitempty" doc:"Likewise."`
	Folder       string            `json:"folder,omitempty" doc:"Where its file is, unless it is built in."`
	Source       string            `json:"source,omitempty" doc:"Its file's text. A list leaves that out."`
}

// Recipes is a list of recipes.
type Recipes struct {
	Items    []Recipe `json:"items"`
	Warnings []string `json:"warnings,omitempty" doc:"The files that cannot be used, each with the reason."`
}

// RecipeUse goes with the asks of a recipe. It is what only the server knows of the condition.
type RecipeUse struct {
	Summary     string   `json:"summary,omitempty" doc:"With asks, what a recipe needs them for, in words."`
	Grants      []string `json:"grants,omitempty" doc:"With summary, all that the recipe may reach."`
	LaterGrants []string `json:"laterGrants,omitempty" doc:"The grants that a recipe's first check may add, with a placeholder for each value that it finds."`
}

// WithLaterGrants lists for a person all that a yes would grant.
func WithLaterGrants(grants, later []string) []string {
	all := slices.Clone(grants)
	for _, grant := range later {
		all = append(all, grant+" (after the first check)")
	}
	return all
}

// RecipeOf describes a recipe, without its source.
func RecipeOf(r *recipe.Recipe) Recipe {
	view := Recipe{
		Name:         r.Name,
		Description:  r.Description,
		Service:      r.Service,
		URLs:         []string{},
		Args:         r.Args,
		Allow:        append([]string{}, r.Allow...),
		Every:        r.Every,
		Prompt:       r.Prompt,
		FailAfter:    r.FailAfter,
		RecoverAfter: r.RecoverAfter,
		Folder:       r.Folder,
	}
	for _, shape := range r.URLs {
		view.URLs = append(view.URLs, shape.String())
	}
	return view
}

// RecipesOf describes what [recipe.List] returns.
func RecipesOf(list []*recipe.Recipe, faults []error) Recipes {
	view := Recipes{Items: []Recipe{}}
	for _, r := range list {
		view.Items = append(view.Items, RecipeOf(r))
	}
	for _, fault := range faults {
		view.Warnings = append(view.Warnings, fault.Error())
	}
	return view
}
