package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/cli/render"
	"github.com/scheduler/scheduler/internal/fieldinfo"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/track"
	"github.com/scheduler/scheduler/schedule"
)

// watchScheduleFlags are the flags of watch that set the schedule's own fields.
// Those for its condition come from [schedule.ConditionTable].
var watchScheduleFlags = []fieldFlag{
	{name: "every", usage: "the `duration` between checks (default: 5m for a page, 1m for a path and for what says up or down)"},
	{name: "name", field: "name", usage: "a `name` for other commands to use (default: made from the URL or path)"},
	{name: "session", field: "sessionID", usage: "the `session` to wake (default \"default\")"},
	cooldownFlag,
	labelFlag,
	targetFlag,
	agentFlag,
}

// watchCall is one use of the command watch or track.
type watchCall struct {
	fieldFlags
	table   fieldinfo.Table
	subject string // the URL or path
	prompt  string // empty for the default
}

// watched is the result of watch: the schedule, and what its trial saw.
type watched struct {
	schedule.Schedule
	Value *string `json:"value,omitempty"`
}

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch URL-OR-PATH [PROMPT]",
		Short: "Wake when a page or a file changes, or a service goes down, with no script",
		Long:  "Check a page or a file, show the value that will be watched, and create the schedule.\nIf that check fails, nothing is created.",
		Example: `  scheduler watch https://example.com/pricing --select .price
  scheduler watch https://ci.example/builds/7 --jq .state --is passed "The build passed; release it."
  scheduler watch https://example.com/healthz --status 200
  scheduler watch https://example.com/healthz --expect "json.db == 'ok'" --expect "ms < 500"
  scheduler watch tls://mail.example.com:465 --expect "tls.daysLeft > 14"
  scheduler watch 'inbox/*.csv' "Import the new files."
  scheduler watch --heartbeat 24h --grace 1h --name backup "Find out why the backup did not run."`,
	}
	w := watchCall{fieldFlags: fieldFlags{cmd: cmd}, table: schedule.ConditionTable()}
	w.defineFlags()
	w.define(watchHeartbeatFlags)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if w.isHeartbeat() {
			return nil // it has no subject
		}
		return subjectAndPrompt(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if w.isHeartbeat() {
			return a.watchHeartbeat(cmd.Context(), &w, args)
		}
		w.subject = args[0]
		w.prompt = strings.Join(args[1:], "")
		return a.watch(cmd.Context(), &w)
	}
	return cmd
}

func subjectAndPrompt(cmd *cobra.Command, args []string) error {
	if len(args) > 2 {
		return fmt.Errorf("%s takes a URL or path and a prompt, but got %d arguments; put quotes round a glob or a prompt", cmd.Name(), len(args))
	}
	return oneArgument("a URL or a path")(cmd, args[:min(len(args), 1)])
}

func (w *watchCall) defineFlags() {
	var tests []string
	for _, field := range flaggedFields(w.table) {
		w.define([]fieldFlag{conditionFlag(field)})
		if field.Test != nil && !field.Test.JoinsStatus {
			tests = append(tests, field.Name)
		}
	}
	w.define(watchScheduleFlags)
	w.cmd.Flags().String("directory", ".", "the `folder` where a relative path starts")
	w.addTo(w.cmd)
	w.cmd.MarkFlagsMutuallyExclusive(tests...)
}

// flaggedFields returns the fields of a condition that have a flag.
func flaggedFields(table fieldinfo.Table) []fieldinfo.Field {
	return slices.DeleteFunc(slices.Clone(table.Fields), func(field fieldinfo.Field) bool { return field.FlagHelp == "" })
}

var capital = lazyregexp.New(`[A-Z]`)

// conditionFlag returns the flag for a condition's field, which has the field's name: failAfter gives --fail-after.
func conditionFlag(field fieldinfo.Field) fieldFlag {
	name := strings.ToLower(capital().ReplaceAllString(field.Name, "-$0"))
	return fieldFlag{name: name, field: field.Name, valueType: field.Type, usage: field.FlagHelp}
}

// watch tries the condition, creates the schedule and prints both results.
func (a *app) watch(ctx context.Context, w *watchCall) error {
	spec, err := w.spec()
	if err != nil {
		return err
	}
	api, err := a.client()
	if err != nil {
		return err
	}
	prompt := consentPrompt{spec: spec, consentFlags: w.consentFlags}
	var noisy []string
	made, err := withConsent(ctx, a, api, prompt, func(consent apitype.Consent) (made watched, err error) {
		made.Value, noisy, err = track.Preview(ctx, api, spec, consent)
		if errors.Is(err, track.ErrLeftToOperator) {
			a.notef("The value cannot be shown before the operator approves. If the first check fails, the history says why.")
		} else if err != nil {
			return made, err
		}
		made.Schedule, err = api.Create(ctx, spec, consent)
		return made, err
	})
	switch {
	case apitype.CodeOf(err) == apitype.Conflict && !w.given("name"):
		return fmt.Errorf("%w\nFor a second watch, give it a --name", err)
	case err != nil:
		a.warn(secrets.PlaceholderWarnings(&spec)) // one may be why the first check failed
		return err
	case made.ApprovalID != "":
		return a.reportOnceApproved(ctx, "Watching", made.Schedule, w.wait)
	}
	a.warn(made.Warnings)
	a.warn(noisy)
	a.warn(likelyMistakes(spec, made.Value))
	var d render.Details
	d.Add("watching", render.Title(made.Schedule))
	d.Add("when", render.When(made.When))
	d.Add("wakes", whoIsWoken(made.Schedule))
	if made.Value != nil {
		d.Add("value", cmp.Or(*made.Value, "(nothing yet)"))
	}
	return a.result(made, d.String())
}

func whoIsWoken(s schedule.Schedule) string {
	return fmt.Sprintf("the session %s, by the target %s", s.SessionID, s.Target)
}

// likelyMistakes warns of a valid watch that is probably not what was meant. The value is what its trial saw, if any.
func likelyMistakes(spec schedule.Spec, value *string) []string {
	var warnings []string
	if path := spec.If.Path; track.LooksLikeAddress(path) {
		found, _ := filepath.Glob(filepath.Join(spec.Directory, path)) // a bad pattern finds nothing
		if len(found) == 0 {
			warnings = append(warnings, fmt.Sprintf("%q is watched as a path; for a page, write https://%s", path, path))
		}
	}
	if spec.If.JQ != "" && value != nil && *value == "null" {
		warnings = append(warnings, fmt.Sprintf("--jq %q gives null; if a key is misspelt, this watch will never wake", spec.If.JQ))
	}
	return warnings
}

// condition returns the condition's fields, and the test that they choose.
func (w *watchCall) condition(kind fieldinfo.Kind) (object, fieldinfo.Test, error) {
	condition := object{"type": kind.Name, kind.Subjects[0]: w.subject}
	test := fieldinfo.Test{News: "has changed"}
	if kind.HealthTest != nil {
		test = *kind.HealthTest
	}
	var otherKindsFlags []string
	for _, field := range flaggedFields(w.table) {
		flag := conditionFlag(field)
		if !slices.Contains(kind.Fields, field.Name) {
			otherKindsFlags = append(otherKindsFlags, flag.name)
		}
		if !w.given(flag.name) {
			continue
		}
		condition[field.Name] = w.value(flag)
		if field.Test != nil {
			test = *field.Test
		}
	}
	// Any other misplaced flag is left to validation, which names it.
	if kind.Name == "file" && w.given(otherKindsFlags...) {
		return nil, test, usagef("%q is a path, and --%s are for pages; a URL starts with https://", w.subject, strings.Join(otherKindsFlags, ", --"))
	}
	return condition, test, nil
}

// refuseDetachedValue catches "--exists false", which would wait for the opposite with the prompt "false".
func (w *watchCall) refuseDetachedValue() error {
	if w.prompt != "true" && w.prompt != "false" {
		return nil
	}
	for _, field := range flaggedFields(w.table) {
		if field.Type == fieldinfo.Boolean && w.given(field.Name) {
			return usagef("%q would be the prompt; write --%s=%s", w.prompt, field.Name, w.prompt)
		}
	}
	return nil
}

// spec returns the schedule, parsed as the server will parse it, so that a mistake is found before any check.
func (w *watchCall) spec() (schedule.Spec, error) {
	if err := w.refuseDetachedValue(); err != nil {
		return schedule.Spec{}, err
	}
	kind, found := track.WatchKind(w.subject)
	if !found {
		return schedule.Spec{}, usagef("%q is neither a URL nor a path", w.subject)
	}
	condition, test, err := w.condition(kind)
	if err != nil {
		return schedule.Spec{}, err
	}
	directory, err := absolute(w.text("directory"))
	if err != nil {
		return schedule.Spec{}, err
	}
	labels, err := w.labels(nil)
	if err != nil {
		return schedule.Spec{}, err
	}
	fields := object{
		"labels":    labels,
		"name":      secrets.WatchName(w.subject),
		"when":      object{"every": cmp.Or(w.text("every"), test.Every, kind.Command.Every)},
		"if":        condition,
		"prompt":    cmp.Or(w.prompt, secrets.Subject(w.subject)+" "+test.News+"."),
		"directory": directory,
	}
	return w.parse(fields)
}

// parse adds the flags for the schedule's own fields, and reads the result as the server will.
func (w *watchCall) parse(fields object) (schedule.Spec, error) {
	for _, flag := range watchScheduleFlags {
		if flag.field != "" && w.given(flag.name) {
			fields[flag.field] = w.value(flag)
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return schedule.Spec{}, err
	}
	return schedule.Parse(text)
}
