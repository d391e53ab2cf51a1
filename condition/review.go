package condition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

// Review is what the rules say about a new condition.
type Review struct {
	Grants []permission.Grant // one for each tool and scope; approved only if the policy's hook has done that
	Asks   []permission.Ask   // what a person must agree to; empty if the rules allow it all

	Summary string // for a recipe, what it is for, in words
	Settles bool   // the recipe has more grants, which [Evaluator.ReviewSettled] gives after its first check
	// LaterGrants shows what those may be, with a placeholder such as {state.id} for each value that is still to come.
	LaterGrants []string
	// FailAfter and RecoverAfter are a recipe's defaults for those fields, or nil. One that has either says up or down.
	FailAfter, RecoverAfter *int
}

// Approved returns the grants to store once a person has agreed to the asks.
// Only those that raised an ask are marked: one that passed silently was put to
// nobody, and so must not get past a narrower rule that asks.
func (r Review) Approved() []permission.Grant {
	grants := slices.Clone(r.Grants)
	for i, g := range grants {
		grants[i].Approved = g.Approved || slices.ContainsFunc(r.Asks, func(a permission.Ask) bool { return a.Grant == g.String() })
	}
	return grants
}

// has reports whether the review has a grant already. An entry of allow may repeat what a recipe declares.
func (r Review) has(g permission.Grant) bool {
	return slices.ContainsFunc(r.Grants, func(known permission.Grant) bool {
		known.Recipe = g.Recipe
		return known == g
	})
}

// DeniedGrantError is a grant that the rules refuse, with the field that asked for it.
type DeniedGrantError struct {
	Field  string // such as "until.allow[2]", or "if.url" for a grant that a watch needs
	Denied *permission.Denied
}

func (e *DeniedGrantError) Error() string { return e.Denied.Error() }
func (e *DeniedGrantError) Unwrap() error { return e.Denied }

// Review decides a condition at creation. Code, a selector or a filter that does not compile and a
// malformed grant are a [*schedule.FieldError], and come before a grant that
// the rules refuse, which is a [*permission.Denied].
func (e *Evaluator) Review(ctx context.Context, c schedule.Condition, directory string, p permission.Policy) (Review, error) {
	review, err := e.ReviewField(ctx, "if", c, directory, p)
	if refused, ok := errors.AsType[*DeniedGrantError](err); ok {
		return Review{}, refused.Denied
	}
	return review, err
}

// ReviewField is [Evaluator.Review] for the condition in a schedule's field, "if" or "until". The
// paths in its errors start with that field, and a grant that the rules refuse is a [*DeniedGrantError].
func (e *Evaluator) ReviewField(ctx context.Context, field string, c schedule.Condition, directory string, p permission.Policy) (Review, error) {
	review, err := e.review(ctx, c, directory, p)
	if fault, ok := errors.AsType[*schedule.FieldError](err); ok {
		fault.Field = pathUnder(field, fault.Field)
	}
	if refused, ok := errors.AsType[*DeniedGrantError](err); ok {
		refused.Field = pathUnder(field, refused.Field)
	}
	return review, err
}

// pathUnder moves a path to the field that holds its condition. A condition
// does not know which that is, and so starts its own paths with "if".
func pathUnder(field, path string) string {
	if rest, ok := strings.CutPrefix(path, "if"); ok {
		return field + rest
	}
	return path
}

func (e *Evaluator) review(ctx context.Context, c schedule.Condition, directory string, p permission.Policy) (Review, error) {
	loaded, entries, err := e.admit(&c)
	if err != nil {
		return Review{}, err
	}
	if err := e.compile(ctx, c, loaded); err != nil {
		return Review{}, err
	}
	recipeAsks, err := loaded.reviewRecipe(ctx, p)
	if err != nil {
		return Review{}, err
	}
	review, err := e.reviewEntries(ctx, &c, append(entries, grantEntries(&c)...), directory, p)
	if err == nil && loaded.recipe != nil {
		review.Asks = append(recipeAsks, review.Asks...)
		review.Summary = loaded.recipe.Describe(loaded.args)
		review.Settles = loaded.recipe.Settles()
		review.LaterGrants = loaded.recipe.LaterGrants(loaded.args)
		review.FailAfter = loaded.recipe.FailAfter
		review.RecoverAfter = loaded.recipe.RecoverAfter
	}
	return review, err
}

func (e *Evaluator) reviewEntries(ctx context.Context, c *schedule.Condition, entries []grantEntry, directory string, p permission.Policy) (Review, error) {
	var review Review
	var firstDenial error // It is held back, in case a later grant is malformed.
	place := NewPlace(directory)
	p = p.With(ctx, nil)
	for _, entry := range entries {
		grants, err := e.expand(ctx, entry, p)
		if err != nil {
			return Review{}, err
		}
		for _, g := range grants {
			g.Literal = entry.literal
			g.Recipe = entry.recipe
			if c.Kind() == "file" {
				g = narrowToWatchedPath(g, c, place.Directory)
			}
			g, asks, err := p.Review(g, place)
			denied, isDenied := errors.AsType[*permission.Denied](err)
			switch {
			case isDenied:
				if firstDenial == nil {
					firstDenial = &DeniedGrantError{Field: entry.field, Denied: denied}
				}
			case err != nil:
				return Review{}, entry.invalid(err.Error())
			case !review.has(g):
				review.Grants = append(review.Grants, g)
				review.Asks = append(review.Asks, asks...)
			}
		}
	}
	if firstDenial != nil {
		return Review{}, firstDenial
	}
	return review, nil
}

// grantEntry is the text of a grant, and the field and value that it comes from.
type grantEntry struct {
	text         string
	literal      string // see [permission.Grant.Literal]
	recipe       string // see [permission.Grant.Recipe]
	field, value string
}

// allowEntry is item i of a condition's allow.
func allowEntry(i int, text string) grantEntry {
	return grantEntry{text: text, field: fmt.Sprintf("if.allow[%d]", i), value: text}
}

func (g grantEntry) invalid(problem string) error {
	return &schedule.FieldError{Field: g.field, Value: g.value, Problem: problem}
}

// grantEntries lists the grants that follow from a watch's fields, and then those in allow.
func grantEntries(c *schedule.Condition) (entries []grantEntry) {
	if c.IsWatch() {
		all := c.Grants()
		for _, text := range all[:len(all)-len(c.Allow)] {
			entries = append(entries, grantEntry{text: text, field: "if." + c.SubjectField(), value: c.Subject()})
		}
	}
	for i, text := range c.Allow {
		entries = append(entries, allowEntry(i, text))
	}
	return entries
}

// compile refuses a condition that could never run.
func (e *Evaluator) compile(ctx context.Context, c schedule.Condition, loaded program) error {
	if c.IsWatch() {
		return e.compileWatch(ctx, c)
	}
	code := loaded.code
	if strings.TrimSpace(code) == "" {
		return &schedule.FieldError{Field: "if.code", Problem: "it is empty; " + resultShape}
	}
	err := e.Sandbox.Compile(ctx, code)
	if fault, ok := errors.AsType[*sandbox.Error](err); ok {
		return &schedule.FieldError{Field: "if." + c.SubjectField(), Value: c.Recipe, Problem: cut(fault.Error(), maxError)}
	}
	if err != nil {
		return fmt.Errorf("compile the script: %w", err)
	}
	return nil
}

// expand returns a grant for each tool that an entry names. A pattern such as "fs.*" names several.
func (e *Evaluator) expand(ctx context.Context, entry grantEntry, p permission.Policy) ([]permission.Grant, error) {
	g, err := permission.ParseGrant(entry.text)
	if err != nil {
		return nil, entry.invalid(err.Error())
	}
	_, found, err := e.toolbox().Find(ctx, g.Tool)
	if err != nil {
		return nil, fmt.Errorf("find the tool %q: %w", g.Tool, err)
	}
	if found {
		return []permission.Grant{g}, nil
	}
	names, err := e.toolNames(ctx)
	if err != nil {
		return nil, err
	}
	grants := p.Expand(g, names)
	if len(grants) == 0 {
		return nil, entry.invalid(noSuchTool(g.Tool, names))
	}
	return grants, nil
}

func (e *Evaluator) toolNames(ctx context.Context) ([]string, error) {
	infos, err := e.List(ctx)
	names := make([]string, len(infos))
	for i, info := range infos {
		names[i] = info.Name
	}
	return names, err
}

// noSuchTool says that no tool has the name, and suggests one of names.
func noSuchTool(name string, names []string) string {
	problem := fmt.Sprintf("no tool is named %q; ", cut(name, 80))
	for _, probe := range permission.ProbeTools() {
		if strings.HasPrefix(probe, strings.TrimSuffix(name, ".*")+".") && slices.Contains(names, probe) {
			return problem + fmt.Sprintf("did you mean %q?", probe) // no pattern stands for it
		}
	}
	if slices.ContainsFunc(names, func(n string) bool { return strings.HasPrefix(n, name+".") }) {
		return problem + fmt.Sprintf("did you mean %q?", name+".*")
	}
	near := strict.Nearest(name, names)
	if near != "" {
		return problem + fmt.Sprintf("did you mean %q?", near)
	}
	return problem + "`scheduler tools` lists them"
}
