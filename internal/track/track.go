// Package track turns a URL or a path into a schedule: by a recipe, by the page's feed, or else as a watch.
//
// It is a client of the API, shared by the command track, the tool schedule_track and the page. Asking
// twice for the same thing in one session gives the one schedule.
package track

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Request says what to track. Its errors name the fields of a schedule, such as if.args.url; see [Reword].
type Request struct {
	Subject string // a URL or a path; a named recipe may do without
	Recipe  string // empty lets the subject choose
	// Args gives the args for the recipe that is chosen. It is nil if there are none.
	Args  func(*recipe.Recipe) (schedule.Args, error)
	Allow []string // grants for where a URL redirects
	// FailAfter and RecoverAfter are for a named recipe that says up or down. Nil leaves its default.
	FailAfter, RecoverAfter *int
	// Spec has the schedule's other fields. An empty name, interval or prompt gets a default.
	Spec schedule.Spec
}

// Result is the schedule that tracks what was asked for. It may still wait for approval.
type Result struct {
	schedule.Schedule
	Existed bool    `json:"existed,omitempty"` // nothing was created
	Value   *string `json:"value,omitempty"`   // what a watch's first check saw
	// Notes say how the condition was chosen.
	Notes []string `json:"notes,omitempty"`
}

// Tracker serves one request.
type Tracker struct {
	Client client.Client
	// WithConsent calls send with the caller's consent to a schedule, perhaps again once a person has agreed.
	WithConsent func(spec schedule.Spec, send func(apitype.Consent) error) error

	request Request
	live    []schedule.Schedule // the session's
	notes   []string
}

// Track creates the schedule, unless the session has it already.
func (t *Tracker) Track(ctx context.Context, request Request) (Result, error) {
	request.Subject = strings.TrimSpace(request.Subject)
	t.request = request
	result, err := t.track(ctx)
	if nameIsTaken(err) && request.Spec.Name == "" {
		result, err = t.track(ctx) // the same request may have come twice at once
	}
	if err == nil && result.If != nil && result.If.Recipe != "" {
		t.noteWatchesOfSubject()
	}
	result.Notes = t.notes
	return result, err
}

func (t *Tracker) track(ctx context.Context) (Result, error) {
	t.notes = nil
	if err := t.listLive(ctx); err != nil {
		return Result{}, err
	}
	names, err := t.recipeNames(ctx)
	switch {
	case err != nil:
		return Result{}, err
	case len(names) > 0:
		return t.byRecipes(ctx, names)
	case t.request.Args != nil:
		problem := fmt.Sprintf("missing; args are for a recipe, and %q chooses none. Name one, such as log or feed", secrets.Subject(t.request.Subject))
		return Result{}, &schedule.FieldError{Field: recipeField, Problem: problem}
	}
	return t.byWatch(ctx)
}

// Choice is what a request would be tracked with, as far as its words tell.
type Choice struct {
	Recipes []string `json:"recipes,omitempty"` // to be tried in this order; without any it is a feed or a watch
	// SubjectArg is the arg of the first recipe that the subject fills.
	SubjectArg string   `json:"subjectArg,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Choose says which recipes Track would try. It makes no check and stores nothing.
func (t *Tracker) Choose(ctx context.Context, request Request) (Choice, error) {
	request.Subject = strings.TrimSpace(request.Subject)
	t.request = request
	t.notes = nil
	names, err := t.recipeNames(ctx)
	choice := Choice{Recipes: names, Notes: t.notes}
	if err != nil || len(names) == 0 || request.Subject == "" {
		return choice, err
	}
	r, err := FetchRecipe(ctx, t.Client, names[0])
	if err == nil {
		choice.SubjectArg = r.SubjectArg(request.Subject)
	}
	return choice, err
}

// recipeNames lists the recipes to try, the best first.
func (t *Tracker) recipeNames(ctx context.Context) (names []string, err error) {
	if t.request.Recipe != "" {
		return []string{t.request.Recipe}, nil
	}
	if isProbeURL(t.request.Subject) {
		return nil, nil
	}
	if !isURL(t.request.Subject) {
		return nil, t.refuseShortAddress(ctx)
	}
	if err := (schedule.Condition{URL: t.request.Subject}).Validate(); err != nil {
		return nil, err
	}
	fitting, err := t.Client.Recipes(ctx, t.request.Subject)
	t.notes = append(t.notes, fitting.Warnings...) // a broken one may have been meant for this URL
	for _, item := range fitting.Items {
		names = append(names, item.Name)
	}
	return names, err
}

var (
	startsWithHost = lazyregexp.New(`^(www\.|localhost[:/]|[\w-]+(\.[\w-]+)+(:\d+)?/|[\w.-]+\.(com|org|net)$)`)
	// threadReference matches the likes of acme/app#7 and group/app!7.
	threadReference = lazyregexp.New(`^\w[\w./-]*[#!]\d+$`)
)

// LooksLikeAddress reports whether a path could be a URL that lacks its scheme.
func LooksLikeAddress(path string) bool { return startsWithHost().MatchString(path) }

// refuseShortAddress refuses a thread's address that is no whole URL. Watched as a path, it would never wake.
func (t *Tracker) refuseShortAddress(ctx context.Context) error {
	subject := t.request.Subject
	refuse := func(fix string) error {
		problem := fmt.Sprintf("not a whole URL; %s, or start it with ./ if it is a file", fix)
		return &schedule.FieldError{Field: pathField, Value: secrets.Subject(subject), Problem: problem}
	}
	if threadReference().MatchString(subject) {
		return refuse("give the thread's address as a browser shows it")
	}
	if !LooksLikeAddress(subject) {
		return nil
	}
	fitting, _ := t.Client.Recipes(ctx, "https://"+subject) // what makes no valid URL is a path
	if len(fitting.Items) > 0 {
		return refuse("start it with https:// for the recipe " + fitting.Items[0].Name)
	}
	return nil
}

func (t *Tracker) notef(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func isURL(subject string) bool { return strings.Contains(subject, "://") }

// isProbeURL reports whether a subject is a port or a DNS name, which has neither a recipe nor a feed.
func isProbeURL(subject string) bool { return permission.ProbeToolFor(subject) != "" }

// lacksApproval reports whether a request would have passed with the operator's consent.
func lacksApproval(err error) bool {
	refusal, ok := errors.AsType[*apitype.Error](err)
	return ok && len(refusal.Asks) > 0
}
