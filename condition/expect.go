package condition

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

// Each expression of a watch's expect runs as a script of its own, with no tools and its own copy
// of the reply's fields. So none can make a call, or change what another sees.

const (
	cachedExpectations = 4096
	// replyCopies counts a field of the reply, and the copy that one expression at a time gets.
	replyCopies = 2
)

//go:embed expect.js
var expectFile string

var (
	expectCode = sync.OnceValue(func() string { return strings.TrimSpace(withoutPadding(expectFile)) })
	// expectations spares each check the parsing of its expressions.
	expectations, _ = lru.New[string, *expectation](cachedExpectations) // it refuses only a size below 1

	certificateFields = []string{"daysLeft", "expiresAt", "issuer", "subject"}
)

// expectation is one expression, ready to run. It never changes.
type expectation struct {
	sandbox.Expression
	fields []string // the names among its inputs, each once
	call   string   // what follows expectCode in its script
}

// probeTool returns the tool that a watch with status or expect, or of a port or a name, calls. It is empty for any other condition.
func probeTool(c *schedule.Condition) string {
	if c.Status == 0 && c.Expect == nil && c.Kind() != "net" {
		return ""
	}
	tool, _, _ := strings.Cut(c.Grants()[0], " ")
	return tool
}

// replyFields returns the names that a watch's expressions may use. fieldsToJudge gives their values.
// They lack the ok of http.get, which would let json.db == ok pass for a test when its quotes are lost.
func replyFields(c *schedule.Condition) []string {
	tool := probeTool(c)
	switch {
	case tool == "shell.run":
		return []string{"exitCode", "stdout", "stderr", "json", "ms", "now"}
	case tool == permission.DNSLookup:
		return []string{"answers", "ms", "now"}
	case tool == permission.NetConnect && strings.HasPrefix(c.Subject(), "tls:"):
		return []string{"tls", "ms", "now"}
	case tool == permission.NetConnect:
		return []string{"ms", "now"}
	case strings.EqualFold(c.Method, "HEAD"):
		return []string{"status", "url", "headers", "tls", "ms", "now"}
	}
	return []string{"status", "url", "headers", "body", "json", "tls", "ms", "now"}
}

// parseExpect returns a watch's expressions. One that could never be a test is a [*schedule.FieldError].
func (e *Evaluator) parseExpect(ctx context.Context, c *schedule.Condition) ([]*expectation, error) {
	if len(c.Expect) == 0 {
		return nil, nil
	}
	known := replyFields(c)
	parsed := make([]*expectation, len(c.Expect))
	for i, code := range c.Expect {
		x, err := e.parseExpectation(ctx, code)
		fault, isFault := errors.AsType[*sandbox.Error](err)
		var problem string
		switch {
		case isFault:
			problem = fault.Message
		case err != nil:
			return nil, fmt.Errorf("parse expect[%d]: %w", i, err)
		default:
			problem = x.whyUnknown(known)
		}
		if problem != "" {
			return nil, &schedule.FieldError{Field: fmt.Sprintf("if.expect[%d]", i), Value: code, Problem: cut(problem, maxError)}
		}
		parsed[i] = x
	}
	return parsed, nil
}

func (e *Evaluator) parseExpectation(ctx context.Context, code string) (*expectation, error) {
	if x, ok := expectations.Get(code); ok {
		return x, nil
	}
	expression, err := e.Sandbox.ParseExpression(ctx, code)
	if err != nil {
		return nil, err
	}
	x := newExpectation(expression)
	// The call has all of the user's code. A name stands in for expectCode, which would take most of the time.
	if err := e.Sandbox.Compile(ctx, "return test"+x.call); err != nil {
		return nil, err
	}
	expectations.Add(code, x)
	return x, nil
}

func newExpectation(expression sandbox.Expression) *expectation {
	x := &expectation{Expression: expression}
	for _, input := range x.Inputs {
		if !slices.Contains(x.fields, input.Name) {
			x.fields = append(x.fields, input.Name)
		}
	}
	functions := []string{"() => (" + x.Code + "\n)"} // the code may end in a comment
	labels := []string{}
	for _, operand := range x.Operands {
		functions = append(functions, "() => ("+operand+")")
		labels = append(labels, oneLine(operand)+" ")
	}
	if x.Compares {
		labels = []string{""}
	}
	x.call = fmt.Sprintf("(reply, ({%s}) => [%s], %s)", strings.Join(x.fields, ", "), strings.Join(functions, ", "), plainJSON(labels))
	return x
}

func (x *expectation) script() string { return "return " + expectCode() + x.call }

func oneLine(code string) string {
	var lines []string
	for line := range strings.Lines(code) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, " ")
}

// whyUnknown describes the first input that no reply has, or returns "".
func (x *expectation) whyUnknown(known []string) string {
	for _, input := range x.Inputs {
		member := input.Member
		switch {
		case !slices.Contains(known, input.Name):
			return unknownName(input.Name, "this watch", known)
		case input.Name == "tls" && member != "" && !slices.Contains(certificateFields, member):
			return unknownName(member, "tls", certificateFields)
		case input.Name == "headers" && member != strings.ToLower(member) && member != "hasOwnProperty":
			return fmt.Sprintf("the names of headers are in lower case; write headers[%q]", strings.ToLower(member))
		}
	}
	return ""
}

func unknownName(name, owner string, known []string) string {
	if near := strict.Nearest(name, known); near != "" {
		return fmt.Sprintf("unknown name %q; did you mean %q?", name, near)
	}
	return fmt.Sprintf("unknown name %q; %s has %s, and text needs quotes", name, owner, strings.Join(known, ", "))
}

// fieldsUsed returns the fields of the reply that any of the expressions names.
func fieldsUsed(expect []*expectation) []string {
	var fields []string
	for _, x := range expect {
		fields = append(fields, x.fields...)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// judge makes a finding's probe a bad one if any expression fails on its reply. An expression
// that runs out of time says nothing about the reply, and is a [*schedule.FieldError].
func (e *Evaluator) judge(ctx context.Context, c *Check, found finding) error {
	size := 0
	for _, value := range found.reply {
		size += len(value)
	}
	if err := budget.Take(ctx, int64(size)*replyCopies); err != nil {
		return err
	}
	var failures []string
	for i, x := range c.expect {
		seen, err := e.runExpectation(ctx, c, x, found.reply)
		fault, isFault := errors.AsType[*sandbox.Error](err)
		switch {
		case isFault && fault.Kind == sandbox.Timeout:
			return &schedule.FieldError{Field: fmt.Sprintf("expect[%d]", i), Value: x.Code, Problem: "it ran past the time limit of a check; simplify it"}
		case isFault: // such as a stack overflow, which no script can catch
			seen = "threw " + string(plainJSON(cut(fault.Message, maxTraceText)))
		case err != nil:
			return fmt.Errorf("run expect[%d]: %w", i, err)
		}
		if seen != "" {
			failures = append(failures, oneLine(x.Code)+": "+seen)
		}
	}
	if failures == nil {
		return nil
	}
	probe := found.probe
	if !probe.Up {
		failures = slices.Insert(failures, 0, probe.Cause) // the status was wrong too
	}
	probe.Up = false
	probe.Cause = strings.Join(failures, "; ")
	probe.Fenced = found.evidence
	return nil
}

// runExpectation returns "" if the expression holds, and otherwise what was seen.
func (e *Evaluator) runExpectation(ctx context.Context, c *Check, x *expectation, reply map[string]json.RawMessage) (seen string, err error) {
	fields := maps.Clone(reply)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(x.fields, name) })
	result, err := e.Sandbox.Run(ctx, sandbox.Script{
		Code:    x.script(),
		Globals: []sandbox.Global{{Name: "reply", JSON: plainJSON(fields)}},
		Limits:  sandbox.Limits{Timeout: e.Limits.Timeout, Memory: e.Limits.Memory},
		// The clock stands at the time of the check, so that its case replays.
		Replay: &sandbox.Replay{Now: c.Now, Started: func(sandbox.Call) {}, Next: func() (int, []sandbox.Reading) { return 0, nil }},
	})
	if err != nil {
		return "", err
	}
	err = json.Unmarshal(result.Value, &seen)
	return seen, err
}
