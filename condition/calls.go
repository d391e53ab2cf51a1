package condition

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// The most bytes of a resource or a result, and of an error, that a trace keeps.
	maxTraceText  = 200
	maxTraceError = 600
	// limitGrace is how long the calls within the limit get to finish once a
	// later one has failed the check, so that the trace shows their results.
	limitGrace = time.Second
)

var errCheckOver = errors.New("the check ended before this call did")

// callError is a tool's failure as the script gets it.
type callError struct {
	tool string
	err  error
}

// Error puts the tool's name in front, unless the error is a denial, which names it already.
func (e *callError) Error() string {
	if isDenial(e.err) {
		return e.err.Error()
	}
	return e.tool + ": " + e.err.Error()
}

func (e *callError) Unwrap() error { return e.err }

// toolsOwnError returns a call's error without the tool's name in front.
func toolsOwnError(err error) error {
	if failed, ok := errors.AsType[*callError](err); ok {
		return failed.err
	}
	return err
}

// ErrorCode gives the thrown error its code; see [sandbox.Script].
func (e *callError) ErrorCode() string { return string(CodeOf(e.err)) }

// dispatcher makes the tool calls of one check. It counts, permits and traces each.
type dispatcher struct {
	evaluator *Evaluator
	check     *Check
	program   program
	tools     []string           // those that are granted, and not wholly denied
	stop      context.CancelFunc // ends the script

	placeOnce sync.Once
	place     permission.Place

	mu        sync.Mutex
	traces    []*trace
	waits     int         // the calls in flight, and one while the script is queued
	ended     int         // how many calls have returned
	overLimit bool        // the script made more calls than it may
	grace     *time.Timer // stops the script limitGrace after that
	finished  bool        // the check is over, and traces no longer change
	// retryAfter is the longest wait that a call was asked for. It may be read without the lock after finish.
	retryAfter time.Duration
}

// trace is the record of one call.
type trace struct {
	schedule.Call
	seq     int // its place among the script's calls, from 1
	args    json.RawMessage
	started time.Time // zero once the call has ended
}

func (e *Evaluator) callLimit() int { return cmp.Or(e.Limits.ToolCalls, defaultToolCalls) }

func (e *Evaluator) callLimitError() error {
	return fmt.Errorf("the script went past the limit of %d tool calls in one check (limits.toolCalls); "+
		"make fewer, and keep your place in state for the next check", e.callLimit())
}

// call answers one call from the sandbox. Its error is thrown in the script.
func (c *dispatcher) call(ctx context.Context, call sandbox.Call) (sandbox.Reply, error) {
	if call.Seq > c.evaluator.callLimit() {
		c.failOverLimit(call)
		<-ctx.Done() // Never answer: the script could catch the error and go on.
		return sandbox.Reply{}, c.evaluator.callLimitError()
	}
	t := c.begin(call)
	if t == nil {
		return sandbox.Reply{}, errCheckOver
	}
	result, err := c.invoke(ctx, &Gate{calls: c, trace: t, policy: &c.check.Policy}, call)
	var reply sandbox.Reply
	if err == nil {
		reply, err = encodeResult(ctx, result)
	}
	if err != nil && ctx.Err() != nil {
		err = errCheckOver
	}
	c.end(t, result, err)
	if err != nil {
		err = &callError{tool: call.Tool, err: err}
	}
	return reply, err
}

// invoke finds the tool and calls it. A tool that panics fails only its own call.
func (c *dispatcher) invoke(ctx context.Context, gate *Gate, call sandbox.Call) (result Result, err error) {
	defer func() {
		p := recover()
		if p != nil {
			err = fmt.Errorf("the tool crashed: %v", p)
		}
	}()
	// The name comes from the process that runs the script, which is not trusted.
	if !slices.Contains(c.tools, call.Tool) {
		return Result{}, errors.New("it is not granted")
	}
	if !c.check.Policy.Scoped(call.Tool) {
		rules := c.check.Policy
		rules.Hook = nil // It is asked once the tool is known, which says how to read the arguments.
		if err := gate.permit(&rules, "*", netip.Addr{}); err != nil {
			return Result{}, err
		}
	}
	tool, found, err := c.evaluator.toolbox().Find(ctx, call.Tool)
	if err != nil {
		return Result{}, err
	}
	if !found {
		return Result{}, errors.New("this server has no such tool any more; `scheduler tools` lists those it has")
	}
	if c.check.Policy.Hook != nil {
		return gate.callHooked(ctx, tool, call)
	}
	return tool.Call(ctx, gate, call.Args)
}

// encodeResult turns a tool's result into the script's reply, unless it is larger than [MaxResult].
func encodeResult(ctx context.Context, r Result) (sandbox.Reply, error) {
	if r.Body != nil && len(*r.Body) > MaxResult {
		return sandbox.Reply{}, ErrTooLarge
	}
	if text, ok := r.Value.(string); ok {
		data, err := encodeText(ctx, text)
		return sandbox.Reply{JSON: data, Body: r.Body}, err
	}
	data, encoded := r.Value.(json.RawMessage)
	if !encoded || !fastjson.Valid(data) {
		var err error
		data, err = json.Marshal(r.Value)
		if err != nil {
			return sandbox.Reply{}, fmt.Errorf("encode the result: %w", err)
		}
	}
	if len(data) > MaxResult {
		return sandbox.Reply{}, ErrTooLarge
	}
	return sandbox.Reply{JSON: data, Body: r.Body}, nil
}

// encodeText measures a text without JSON's escapes. Those can make it six times as large, so it
// takes the memory first, and encodes into a buffer that need not grow.
func encodeText(ctx context.Context, text string) ([]byte, error) {
	if len(text) > MaxResult {
		return nil, ErrTooLarge
	}
	size := len(text) + len(`""`)
	for i := range len(text) {
		b := text[i]
		switch {
		case b == '\n' || b == '\r' || b == '\t' || b == '"' || b == '\\':
			size++
		case b < ' ':
			size += len(`\u0000`) - 1
		}
	}
	if err := budget.TakeUpTo(ctx, int64(len(text)+size)); err != nil {
		return nil, err
	}
	return fastjson.AppendEscape(make([]byte, 0, size), text, 0), nil
}

// begin starts a call's trace, or returns nil if the check is over.
func (c *dispatcher) begin(call sandbox.Call) *trace {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return nil
	}
	t := &trace{Call: schedule.Call{Tool: call.Tool}, seq: call.Seq, args: call.Args, started: time.Now()}
	c.traces = append(c.traces, t)
	c.addWaits(1)
	return t
}

// end completes a call's trace, unless the check is over.
func (c *dispatcher) end(t *trace, result Result, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished {
		return
	}
	t.close(result.Summary, err)
	c.retryAfter = max(c.retryAfter, result.RetryAfter)
	if limit, ok := errors.AsType[*RateLimitError](err); ok {
		c.retryAfter = max(c.retryAfter, time.Until(limit.Until))
	}
	c.addWaits(-1)
	c.ended++
	if c.overLimit && c.ended >= c.evaluator.callLimit() {
		c.stop()
	}
}

// failOverLimit fails the check for a call past the limit. The script is stopped
// once the calls within the limit have ended, or after limitGrace.
func (c *dispatcher) failOverLimit(call sandbox.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished || c.overLimit {
		return
	}
	c.overLimit = true
	notMade := schedule.Call{Tool: call.Tool, Error: "not made: past the limit on tool calls"}
	c.traces = append(c.traces, &trace{Call: notMade, seq: call.Seq, args: call.Args})
	if c.ended >= c.evaluator.callLimit() {
		c.stop()
	} else {
		c.grace = time.AfterFunc(limitGrace, c.stop)
	}
}

// finish ends the check's calls and returns their traces in the script's order.
// It does not wait for a tool that is slow to return.
func (c *dispatcher) finish() (traces []schedule.Call, overLimit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
	if c.grace != nil {
		c.grace.Stop()
	}
	c.addWaits(-c.waits)
	slices.SortFunc(c.traces, func(a, b *trace) int { return a.seq - b.seq })
	for _, t := range c.traces {
		if !t.started.IsZero() {
			t.close("", errCheckOver)
		}
		traces = append(traces, t.Call)
	}
	return traces, c.overLimit
}

// setQueued is [sandbox.Script.Queued].
func (c *dispatcher) setQueued(queued bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if queued {
		c.addWaits(1)
	} else {
		c.addWaits(-1)
	}
}

// addWaits tells [Check.Waiting] of the first wait and of the end of the last. The caller holds c.mu.
func (c *dispatcher) addWaits(n int) {
	wasWaiting := c.waits > 0
	c.waits += n
	isWaiting := c.waits > 0
	if c.check.Waiting != nil && isWaiting != wasWaiting {
		c.check.Waiting(isWaiting)
	}
}

func (t *trace) close(summary string, err error) {
	t.DurationMs = time.Since(t.started).Milliseconds()
	t.started = time.Time{}
	if err != nil {
		t.Error = cut(err.Error(), maxTraceError)
	} else {
		t.Result = cut(summary, maxTraceText)
	}
}

// cut returns s as valid UTF-8, shortened to about most bytes.
func cut(s string, most int) string {
	if len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "…"
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
