package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/cli/render"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/internal/track"
	"github.com/scheduler/scheduler/schedule"
)

func (a *app) trackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "track URL-OR-PATH [PROMPT]",
		Short: "Wake for news in a pull request, an issue, a thread, a feed or a log",
		Long: `Track a URL with the recipe that fits it; "scheduler recipes" lists them. A URL that fits none is tracked by its feed,
or else watched for changes. If the first check fails, or the session tracks it already, nothing is created.`,
		Example: `  scheduler track https://github.com/acme/app/pull/7
  scheduler track https://example.com/blog "Sum up the new post."
  scheduler track app.log --recipe log --arg matches=ERROR`,
	}
	w := watchCall{fieldFlags: fieldFlags{cmd: cmd}, table: schedule.ConditionTable()}
	w.define([]fieldFlag{{name: "recipe", usage: "the `recipe` to use, if not the one that the URL chooses"}, argFlag})
	w.defineFlags()
	cmd.Flags().Lookup("every").Usage = "the `duration` between checks (default: the recipe's, or as for watch)"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		mayLackSubject := w.text("recipe") != "" && len(args) <= 2
		if mayLackSubject {
			return nil
		}
		return subjectAndPrompt(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, "", "")
		w.subject = args[0]
		w.prompt = args[1]
		return a.track(cmd.Context(), &w)
	}
	return cmd
}

func (a *app) track(ctx context.Context, w *watchCall) error {
	if flag := w.pageFlag(); flag != "" {
		if w.given("recipe", "arg") {
			return usagef("--%s is for a watch, and a recipe takes only args; write --arg %[1]s=... if it has one of that name", flag)
		}
		return a.watch(ctx, w)
	}
	request, err := w.trackRequest()
	if err != nil {
		return err
	}
	api, err := a.client()
	if err != nil {
		return err
	}
	tracker := track.Tracker{Client: api}
	tracker.WithConsent = func(spec schedule.Spec, send func(apitype.Consent) error) error {
		prompt := consentPrompt{spec: spec, consentFlags: w.consentFlags}
		_, err := withConsent(ctx, a, api, prompt, func(consent apitype.Consent) (struct{}, error) { return struct{}{}, send(consent) })
		return err
	}
	result, err := tracker.Track(ctx, request)
	for _, note := range result.Notes {
		a.notef("%s", note)
	}
	if err != nil {
		return w.explainTrackError(err)
	}
	return a.reportTracked(ctx, result, w)
}

// recipeCountFlags are the flags of watch that a recipe takes if it says up or down.
var recipeCountFlags = []string{"fail-after", "recover-after"}

// count returns the value of a flag that takes a number, or nil if it was not given.
func (w *watchCall) count(name string) *int {
	if !w.given(name) {
		return nil
	}
	value, _ := w.cmd.Flags().GetInt(name) // it is defined as one
	return &value
}

// pageFlag returns a flag that was given and that only a watch takes, or "".
func (w *watchCall) pageFlag() string {
	for _, field := range flaggedFields(w.table) {
		name := conditionFlag(field).name
		isForRecipe := name == "allow" || w.given("recipe") && slices.Contains(recipeCountFlags, name)
		if !isForRecipe && w.given(name) {
			return name
		}
	}
	return ""
}

func (w *watchCall) trackRequest() (track.Request, error) {
	request := track.Request{Subject: w.subject, Recipe: w.text("recipe")}
	request.Spec = schedule.Spec{Name: w.text("name"), SessionID: w.text("session"), Target: w.text("target"), Agent: w.text("agent")}
	request.Spec.Action.Prompt = w.prompt
	if w.given("allow") {
		request.Allow = withoutBlanks(w.list("allow"))
	}
	request.FailAfter = w.count("fail-after")
	request.RecoverAfter = w.count("recover-after")
	texts, err := parseArgFlags(w.list("arg"))
	if err != nil {
		return request, err
	}
	if len(texts) > 0 {
		request.Args = texts.typed
	}
	if w.given("every") {
		every, err := schedule.ParseDuration(w.text("every"))
		if err == nil && every <= 0 {
			err = errors.New("too short; write one like 5m")
		}
		if err != nil {
			return request, usagef("--every %q: %v", w.text("every"), err)
		}
		request.Spec.When.Every = schedule.Duration(every)
	}
	request.Spec.Labels, err = w.labels(nil)
	if err != nil {
		return request, err
	}
	request.Spec.Directory, err = absolute(w.text("directory"))
	return request, err
}

// explainTrackError words an error by the command's flags, and adds what only the command can offer.
func (w *watchCall) explainTrackError(err error) error {
	terms := flagTerms
	terms.Subject = "URL-OR-PATH"
	texts, _ := parseArgFlags(w.list("arg")) // they have been read before
	terms.Arg = func(name string, hasValue bool) string {
		if hasValue && texts[name] == nil {
			return name + " " // it came from the subject
		}
		return flagTerms.Arg(name, hasValue)
	}
	switch {
	case track.HasOtherArgs(err):
		return fmt.Errorf("%w\nChange them with \"scheduler edit NAME --arg KEY=VALUE\", or give a second one a --name", err)
	case track.FailedFirstCheck(err) && !w.given("recipe"):
		watch := term.ShellLine([]string{"scheduler", "watch", secrets.Subject(w.subject)})
		return fmt.Errorf("%w\nIf it is an ordinary page: %s", track.Reword(err, terms), watch)
	}
	return track.Reword(err, terms)
}

func (a *app) reportTracked(ctx context.Context, result track.Result, w *watchCall) error {
	editWaits := result.Existed && result.Status != schedule.Pending
	if result.ApprovalID != "" && !editWaits {
		return a.reportOnceApproved(ctx, "Tracking", result.Schedule, w.wait)
	}
	a.warn(slices.Concat(result.Warnings, likelyMistakes(result.Spec, result.Value)))
	title := render.Title(result.Schedule)
	if result.Existed {
		title += ", as before; nothing was created"
	}
	var d render.Details
	d.Add("tracking", title)
	d.Add("recipe", result.If.Recipe)
	event := " changes."
	if result.If.SaysUpOrDown() {
		event = " goes down, and when it comes back."
	}
	d.Add("does", cmp.Or(result.Summary, "Wakes when "+term.Line(secrets.Subject(w.subject))+event))
	d.Add("reaches", render.OneLineEach(result.Grants())...)
	d.Add("when", render.When(result.When))
	d.Add("wakes", whoIsWoken(result.Schedule))
	d.Add("prompt", result.Action.Prompt)
	d.Add("now", result.FirstCheck)
	if result.Value != nil {
		d.Add("value", cmp.Or(*result.Value, "(nothing yet)"))
	}
	return a.result(result, d.String())
}
