package condition

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/extract"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

const (
	defaultTimeout = 30 * time.Second // of a check, if the limits give none
	probeTimeout   = 10 * time.Second // of the call that tells whether a URL is up, if the watch gives none
	// watchOutput bounds a watch's result. It has room for a baseline, however much of it JSON escapes.
	watchOutput = 32 << 20
	// fileWatchCalls allows one glob, and for a replayed case a stat for each of the most matches that a glob can have.
	fileWatchCalls = 1 + 10_000
	// reportCopies counts a text that the step "report" compares, and its JSON.
	reportCopies = 2
	// maxValue bounds the watched value that a trial shows, in bytes.
	maxValue = 4 << 10
)

//go:embed watch/*.js
var watchFiles embed.FS

var padding = lazyregexp.New(`(?m)^\s*(?:(?://|/?\*).*\n)?`)

// withoutPadding leaves out indentation and lines of comment: a script is sent to a worker for every check, so its length costs time.
func withoutPadding(code string) string { return padding().ReplaceAllString(code, "") }

// watchCode gives the files of the watches' scripts by name.
var watchCode = sync.OnceValue(func() map[string]string {
	read := func(name string) string {
		text, _ := watchFiles.ReadFile("watch/" + name) // it is embedded
		return withoutPadding(string(text))
	}
	files, _ := watchFiles.ReadDir("watch")
	code := map[string]string{}
	for _, file := range files {
		code[file.Name()] = read(file.Name())
	}
	return code
})

// watchInput is the global "watch" of watch/common.js, which describes its fields.
type watchInput struct {
	Step         string             `json:"step"`
	Kind         string             `json:"kind"`
	Subject      string             `json:"subject"`
	Fields       schedule.Condition `json:"fields"`
	Changes      bool               `json:"changes"`
	Trial        bool               `json:"trial"`
	FirstEdition bool               `json:"firstEdition"`
	AsReleased   bool               `json:"asReleased,omitempty"`
	Repeat       *int64             `json:"repeat,omitempty"`
	Timeout      schedule.Duration  `json:"timeout,omitempty"`
	Before       string             `json:"before"`
	After        string             `json:"after"`
}

// watchOutcome is what a step of a watch returns.
type watchOutcome struct {
	Wake     bool             `json:"wake"`
	State    json.RawMessage  `json:"state"`
	Message  string           `json:"message"`
	Value    *string          `json:"value"`
	Baseline *string          `json:"baseline"`
	After    *string          `json:"after"`
	Changes  []extract.Change `json:"changes"` // from the step "report"
	Field    string           `json:"field"`   // from the step "compile": the field at fault
}

// watchScript returns the script for one step of a watch. The caller sets the step, and for a report the two texts.
func (e *Evaluator) watchScript(c *Check, in watchInput) sandbox.Script {
	watch := &c.Condition
	in.Kind = watch.Kind()
	in.Subject = watch.Subject()
	in.Fields = *watch
	in.Changes = watch.NeedsBaseline()
	in.Trial = c.Baseline == nil
	in.FirstEdition = c.FirstEdition
	in.AsReleased = c.asReleased
	in.Repeat = repeatMillis(watch)
	in.Timeout = e.requestTimeout(c)
	return sandbox.Script{
		Code: watchSource(c), Natives: watchNatives,
		Globals: append(globals(c, nil), sandbox.Global{Name: "watch", JSON: plainJSON(in)}),
		Limits:  sandbox.Limits{Timeout: e.Limits.Timeout, Output: watchOutput, Memory: e.Limits.Memory},
	}
}

// repeatMillis returns the least time between two wakes while a test holds, or nil if the watch does not repeat.
func repeatMillis(c *schedule.Condition) *int64 {
	if c.Repeat == "" && c.Run == "" {
		return nil
	}
	gap, _ := schedule.ParseDuration(string(c.Repeat)) // "always" and "" give 0, for every check
	return new(gap.Milliseconds())
}

// requestTimeout returns how long a watch's request may take, or 0 for the tool's default.
func (e *Evaluator) requestTimeout(c *Check) schedule.Duration {
	if c.probeTool == "" {
		return c.Condition.Timeout
	}
	// The request has to give up before the check does, or a slow site would be a failure and never down.
	longest := cmp.Or(e.Limits.Timeout, defaultTimeout) / 5 * 4
	usual := probeTimeout
	if c.probeTool == "shell.run" {
		usual = longest
	}
	wanted := cmp.Or(time.Duration(c.Condition.Timeout), usual)
	return schedule.Duration(min(wanted, longest))
}

// watchSource returns the watch's code, with a comment that is a hash of the fields which
// can make a check slow. The sandbox isolates a runaway script by its code, so
// without that comment one runaway filter would slow every other watch.
func watchSource(check *Check) string {
	c := &check.Condition
	code := watchCode()
	upgrade := ""
	if check.FirstEdition {
		upgrade = code["firstedition.js"]
	}
	sum := sha256.Sum256(plainJSON([]any{c.Path, c.Select, c.JQ, c.Ignore, c.Matches}))
	return code["common.js"] + upgrade + code[c.Kind()+".js"] + "return main()\n// " + hex.EncodeToString(sum[:]) + "\n"
}

// forWatch returns the evaluator whose limits apply to a watch. A replayed file watch may make
// a call for each file, which its author cannot help, so limits.toolCalls does not bound it.
func (e *Evaluator) forWatch(c *schedule.Condition) *Evaluator {
	if c.Kind() != "file" {
		return e
	}
	raised := *e
	raised.Limits.ToolCalls = fileWatchCalls
	return &raised
}

// runStep runs a step that calls no tool.
func (e *Evaluator) runStep(ctx context.Context, c *Check, in watchInput) (watchOutcome, error) {
	result, err := e.Sandbox.Run(ctx, e.watchScript(c, in))
	if err != nil {
		return watchOutcome{}, err
	}
	var outcome watchOutcome
	err = json.Unmarshal(result.Value, &outcome)
	return outcome, err
}

// compileWatch validates a watch, and refuses a selector, a filter or an expression that could never run.
func (e *Evaluator) compileWatch(ctx context.Context, c schedule.Condition) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if _, err := e.parseExpect(ctx, &c); err != nil {
		return err
	}
	if c.Select == "" && c.JQ == "" {
		return nil
	}
	outcome, err := e.runStep(ctx, &Check{Condition: c, State: json.RawMessage("null")}, watchInput{Step: "compile"})
	if fault, ok := errors.AsType[*sandbox.Error](err); ok {
		return &schedule.FieldError{Field: "if", Problem: "select or jq is too intricate to compile; simplify it: " + fault.Message}
	}
	if err != nil {
		return fmt.Errorf("compile the watch: %w", err)
	}
	if outcome.Field == "" {
		return nil
	}
	values := map[string]string{"select": c.Select, "jq": c.JQ}
	return &schedule.FieldError{Field: "if." + outcome.Field, Value: values[outcome.Field], Problem: cut(outcome.Message, maxError)}
}

// concludeWatch fills in v from the result of the step "check".
func (e *Evaluator) concludeWatch(ctx context.Context, c *Check, result json.RawMessage, v *Verdict) error {
	var outcome watchOutcome
	if err := json.Unmarshal(result, &outcome); err != nil {
		return fmt.Errorf("read the watch's result: %w", err)
	}
	if outcome.Value != nil {
		v.setValue(*outcome.Value)
	}
	v.Wake = outcome.Wake
	v.State = outcome.State
	v.Message = outcome.Message
	v.Baseline = outcome.Baseline
	changed := outcome.Wake && outcome.Baseline != nil
	if !changed {
		return nil
	}
	if outcome.Message == "" {
		report, err := e.describeChange(ctx, c, *cmp.Or(outcome.After, outcome.Baseline))
		if err != nil {
			return err
		}
		v.Message = report.Message
		outcome.Changes = report.Changes
	}
	if !c.asReleased {
		v.noteNoise(c, outcome.Changes)
	}
	return nil
}

// setValue sets what a trial shows.
func (v *Verdict) setValue(seen string) {
	if len(seen) > maxValue {
		seen = cut(seen, maxValue-len("…"))
	}
	v.Value = &seen
}

// describeChange runs the step "report". Only this reads the stored baseline, so a quiet check never does.
func (e *Evaluator) describeChange(ctx context.Context, c *Check, after string) (watchOutcome, error) {
	in := watchInput{Step: "report", After: after}
	if err := budget.Take(ctx, int64(len(after))*reportCopies); err != nil {
		return watchOutcome{}, err
	}
	if c.Baseline != nil {
		before, err := c.Baseline(ctx)
		if err != nil {
			return watchOutcome{}, fmt.Errorf("read the baseline: %w", err)
		}
		in.Before = before
		c.before = &before
	}
	report, err := e.runStep(ctx, c, in)
	if _, overLimit := errors.AsType[*sandbox.Error](err); overLimit {
		return watchOutcome{Message: cut(c.Condition.Subject(), maxTraceText) + " changed; the difference is too large to work out."}, nil
	}
	return report, err
}

// finishWatch shortens the trace of a watch of many files, and adds to the recorded case the baseline that was read.
func (v *Verdict) finishWatch(c *Check) {
	v.Calls = v.Calls[:min(len(v.Calls), defaultToolCalls)]
	if v.Case == nil || c.before == nil {
		return
	}
	v.Case = maskJSON(withKey(v.Case, "baseline", *c.before))
}

// withKey adds a key at the end of a JSON object that has others, whose text and order it keeps.
func withKey(object []byte, key string, value any) []byte {
	unclosed := object[:len(object)-len("}")]
	return fmt.Appendf(nil, "%s,%s:%s}", unclosed, plainJSON(key), plainJSON(value))
}

// watchFailure returns the error of a failed check, in words for someone who wrote no script.
func watchFailure(c *Check, fault *sandbox.Error) string {
	for _, g := range c.Grants {
		if err := c.Policy.Withholds(g.Tool); err != nil {
			return err.Error()
		}
	}
	text := cut(fault.Message, maxError)
	switch fault.Kind {
	case sandbox.Thrown:
		text = strings.TrimPrefix(text, "Error: ") // which JavaScript puts before an error's message
	case sandbox.Timeout:
		text = "the watch timed out: it ran past the time limit of a check"
	case sandbox.Memory:
		text = "the watch went past the memory limit of a check"
	}
	hasFilter := c.Condition.JQ != "" || c.Condition.Select != ""
	if hasFilter && fault.Kind != sandbox.Thrown {
		text += "; if the source answers promptly, simplify jq or select"
	}
	denied, isDenial := errors.AsType[*permission.Denied](fault)
	redirectedPastGrants := isDenial && denied.Decision.Check == permission.CheckGrant && c.Condition.Kind() == "http"
	if redirectedPastGrants {
		text += ", or watch that URL instead"
	}
	return text
}
