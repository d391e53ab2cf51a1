package track

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/schedule"
)

const longestName = 60 // characters

var notInName = lazyregexp.New(`[^\pL\pN_.]+`)

// listLive reads the session's schedules that may still wake it.
func (t *Tracker) listLive(ctx context.Context) error {
	t.live = nil
	for _, status := range []schedule.Status{schedule.Pending, schedule.Active, schedule.Paused} {
		filter := apitype.Filter{SessionID: cmp.Or(t.request.Spec.SessionID, apitype.DefaultSession), Status: status}
		some, err := t.Client.List(ctx, filter)
		if err != nil {
			return err
		}
		t.live = append(t.live, some...)
	}
	return nil
}

// existing finds the schedule that does what a plan would. One that tracks the same thing
// with other args is an error, unless the request has a name of its own.
func (t *Tracker) existing(p plan) (result Result, found bool, err error) {
	for _, s := range t.live {
		if s.If != nil && p.identity(s.Spec, false) == p.identity(p.spec, false) {
			t.noteWhatStays(s)
			return Result{Schedule: s, Existed: true}, true, nil
		}
	}
	if p.subjectArg == "" || p.spec.If.Args[p.subjectArg] == nil || t.request.Spec.Name != "" {
		return Result{}, false, nil
	}
	for _, s := range t.live {
		if s.If != nil && p.identity(s.Spec, true) == p.identity(p.spec, true) {
			conflict := apitype.Errorf(apitype.Conflict, "the schedule %s tracks this already, with other args", cmp.Or(s.Name, s.ID))
			return Result{}, true, conflict.WithField(argsField)
		}
	}
	return Result{}, false, nil
}

// identity returns text that two schedules share if they wake for the same events or, with
// subjectOnly, for events of the same thing. It is empty for a condition of another sort than the plan's.
func (p plan) identity(spec schedule.Spec, subjectOnly bool) string {
	c := *spec.If
	if c.Recipe != p.spec.If.Recipe {
		return ""
	}
	if p.recipe == nil {
		if c.URL != "" {
			c.URL = c.Subject()
		}
		c.Path = resolve(spec.Directory, c.Path)
		return c.Watched()
	}
	args := schedule.Args{}
	for name, value := range c.Args {
		if path, isText := value.(string); isText && name == "path" {
			value = resolve(spec.Directory, path)
		}
		if !subjectOnly || name == p.subjectArg || p.recipe.NamesThing(name) {
			args[name] = value
		}
	}
	return p.recipe.Identity(args)
}

// resolve starts a relative path at a directory. It leaves an empty one empty.
func resolve(directory, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(directory, path)
}

// noteWhatStays says where an existing schedule is not as the request would have had it.
func (t *Tracker) noteWhatStays(s schedule.Schedule) {
	want := t.request.Spec
	for _, field := range []struct {
		name    string
		differs bool
	}{
		{"name", want.Name != "" && want.Name != s.Name},
		{"prompt", want.Action.Prompt != "" && want.Action.Prompt != s.Action.Prompt},
		{"interval", want.When.Every != 0 && want.When.Every != s.When.Every},
		{"labels", want.Labels != nil && !slices.Equal(want.Labels.Pairs(), s.Labels.Pairs())},
		{"target", want.Target != "" && want.Target != s.Target},
		{"agent", want.Agent != "" && want.Agent != s.Agent},
		{"failAfter", t.request.FailAfter != nil && !reflect.DeepEqual(t.request.FailAfter, s.If.FailAfter)},
		{"recoverAfter", t.request.RecoverAfter != nil && !reflect.DeepEqual(t.request.RecoverAfter, s.If.RecoverAfter)},
		{"grants", t.request.Allow != nil && !slices.Equal(t.request.Allow, s.If.Allow)},
	} {
		if field.differs {
			t.notef("It keeps its %s. To change that, edit the schedule.", field.name)
		}
	}
	if s.Status == schedule.Paused {
		t.notef("It is paused, and wakes nobody until it is resumed.")
	}
}

// noteWatchesOfSubject points out the watches that a recipe makes needless. They are not ours to remove.
func (t *Tracker) noteWatchesOfSubject() {
	page := schedule.Condition{URL: t.request.Subject}.Subject()
	for _, s := range t.live {
		if s.If != nil && s.If.URL != "" && !s.If.SaysUpOrDown() && s.If.Subject() == page {
			t.notef("The schedule %s watches the same page. Remove it, or the same news may wake twice.", cmp.Or(s.Name, s.ID))
		}
	}
}

// recipeName returns a name such as github-pr-acme-app-7. A long one loses its middle, since the end tells threads apart.
func recipeName(r *recipe.Recipe, subject string) string {
	parts := r.URLParts(secrets.Subject(subject))
	switch {
	case subject == "/":
		parts = []string{"root"}
	case len(parts) == 0 && subject != "":
		parts = []string{secrets.WatchName(subject)}
	}
	rest := []rune(notInName().ReplaceAllString(strings.Join(parts, "-"), "-"))
	room := max(longestName-len(r.Name)-1, 0)
	rest = rest[max(len(rest)-room, 0):]
	return strings.TrimSuffix(r.Name+"-"+strings.Trim(string(rest), "-."), "-")
}

// freeName adds a number to a name if the session has a schedule of that name.
func (t *Tracker) freeName(base string) string {
	name := base
	for n := 2; slices.ContainsFunc(t.live, func(s schedule.Schedule) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s.%d", base, n)
	}
	return name
}
