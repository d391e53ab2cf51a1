package condition

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

// A watch of whether something is up makes one call: to a URL, a port, a DNS name or a command.
// That runs no code of the user's, and so needs no worker. Only the expressions of expect do.

const (
	// maxQuoted bounds the outside text that a probe quotes.
	maxQuoted = 600
	// shortestLatency stands for an answer in under a millisecond, since zero would mean that it was not measured.
	shortestLatency = time.Millisecond / 2
)

// badChecks holds the codes of the errors that make a bad check, each with its cause, if the error needs an introduction.
// Any other, such as a denial of the URL or a lack of descriptors, says nothing about the site and fails the check.
var badChecks = map[ErrorCode]string{
	CodeNoConnection: "",
	CodeTimeout:      "",
	CodeBadReply:     "",
	CodeRedirect:     "it gave a redirect that was not followed",
	CodeOffline:      "this machine has no network, so the site itself may be up",
}

// probeArgs are the arguments of a probe's call. Each tool takes some of them.
type probeArgs struct {
	Command   string            `json:"command,omitempty"`
	URL       string            `json:"url,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	Timeout   schedule.Duration `json:"timeout,omitempty"`
	Cache     *bool             `json:"cache,omitempty"`
	ReadBody  *bool             `json:"readBody,omitempty"`
	Redirects *bool             `json:"redirects,omitempty"`
	Method    string            `json:"method,omitempty"`
	Body      string            `json:"body,omitempty"`
}

// probeReply is what a probe reads of its tool's result. Each tool gives some of it.
type probeReply struct {
	Status   int      `json:"status"`
	Answers  []string `json:"answers"`
	ExitCode int      `json:"exitCode"`
	Stderr   string   `json:"stderr"`
	Ms       float64  `json:"ms"`
	TLS      struct {
		ExpiresAt string `json:"expiresAt"`
	} `json:"tls"`
}

// finding is what a probe's call came to, as far as that goes without the expressions.
type finding struct {
	probe *Probe
	// reply holds the fields that the expressions name. It is nil if there is nothing for them to judge.
	reply    map[string]json.RawMessage
	evidence string // what a message adds if one of them fails
}

// callProbe makes a probe's call with the tools and limits of script. Its errors are those of [sandbox.Pool.Run].
func (e *Evaluator) callProbe(ctx context.Context, c *Check, script sandbox.Script) (sandbox.Result, finding, error) {
	subject := c.Condition.Subject()
	result, err := e.Sandbox.Call(ctx, script, c.probeTool, plainJSON(e.probeArgs(c, subject)))
	if err != nil {
		return result, finding{}, err
	}
	answer := result.Recording().Answers[0]
	if answer.Err != nil {
		probe, err := probeOfError(c, subject, answer.Err)
		return result, finding{probe: probe}, err
	}
	found, err := readProbeReply(ctx, c, answer.Reply)
	return result, found, err
}

func (e *Evaluator) probeArgs(c *Check, subject string) probeArgs {
	watch := &c.Condition
	args := probeArgs{Timeout: e.requestTimeout(c)}
	if c.probeTool == "shell.run" {
		args.Command = subject
		return args
	}
	args.URL = subject
	if !isHTTP(c.probeTool) {
		return args
	}
	args.Cache = new(false)
	args.ReadBody = new(needsBody(fieldsUsed(c.expect)))
	args.Redirects = watch.Redirects
	if c.probeTool == "http.post" {
		args.Headers = headersOfPost(watch)
		args.Body = watch.Body
	} else {
		args.Headers = watch.Headers
		args.Method = watch.Method
	}
	return args
}

// needsBody reports whether any of the fields is made of the reply's body.
func needsBody(fields []string) bool {
	return slices.Contains(fields, "body") || slices.Contains(fields, "json")
}

// headersOfPost has a body that is a JSON object, list or null sent as JSON, unless the headers say otherwise.
func headersOfPost(watch *schedule.Condition) map[string]string {
	for name := range watch.Headers {
		if strings.EqualFold(name, "Content-Type") {
			return watch.Headers
		}
	}
	body := strings.TrimSpace(watch.Body)
	isJSON := json.Valid([]byte(watch.Body)) && strings.ContainsAny(body[:1], "{[n")
	if !isJSON {
		return watch.Headers
	}
	headers := map[string]string{"Content-Type": "application/json"}
	maps.Copy(headers, watch.Headers)
	return headers
}

// probeOfError returns the bad check that a call's error stands for, or else the failure of the check.
func probeOfError(c *Check, subject string, err error) (*Probe, error) {
	code := CodeOf(err)
	if code == CodeTooLarge && c.Condition.Expect != nil {
		return &Probe{Cause: "its reply is over 8 MB, which is too large to test"}, nil
	}
	cause, isBad := badChecks[code]
	if !isBad {
		return nil, probeFailure(err)
	}
	// The address is cut from the text, because a replayed case has nothing else.
	withoutAddress := strings.Replace(toolsOwnError(err).Error(), subject+": ", "", 1)
	quoted := cutUnits(withoutAddress, maxQuoted)
	return &Probe{Cause: cause, Quoted: quoted, Fenced: fenceOutsideText(quoted)}, nil
}

// probeFailure fails the check as an error does that a watch's script leaves uncaught.
func probeFailure(err error) error {
	return &sandbox.Error{Kind: sandbox.Thrown, Message: err.Error(), Cause: err}
}

// readProbeReply judges the result of a call that succeeded.
func readProbeReply(ctx context.Context, c *Check, raw sandbox.Reply) (finding, error) {
	if err := budget.Take(ctx, int64(len(raw.JSON))); err != nil { // for what is decoded from it
		return finding{}, err
	}
	var reply probeReply
	if !bytes.HasPrefix(raw.JSON, []byte("{")) || fastjson.Unmarshal(raw.JSON, &reply) != nil {
		return finding{}, probeFailure(fmt.Errorf("%s gave %s, which is not a result of that tool", c.probeTool, excerpt(raw.JSON)))
	}
	probe := &Probe{Up: true, Latency: max(time.Duration(reply.Ms*float64(time.Millisecond)), shortestLatency)}
	switch c.probeTool {
	case permission.NetConnect:
		probe.Cause = "it connects"
	case permission.DNSLookup:
		if len(reply.Answers) == 0 {
			return finding{probe: &Probe{Cause: "there is no such record"}}, nil
		}
		probe.Cause = "it resolves to " + quoteText(strings.Join(reply.Answers, ", "))
	case "shell.run":
		couldNotStart := reply.ExitCode == 126 || reply.ExitCode == 127
		if couldNotStart {
			return finding{}, probeFailure(fmt.Errorf("the command exited %d with %s; make it work in the schedule's directory", reply.ExitCode, quoteText(reply.Stderr)))
		}
		probe.Cause = "exit " + strconv.Itoa(reply.ExitCode)
	default:
		probe.Up, probe.Cause = testStatus(&c.Condition, reply.Status)
	}
	if expiresAt, err := time.Parse(time.RFC3339, reply.TLS.ExpiresAt); err == nil {
		probe.CertificateExpiresAt = expiresAt.UTC()
	}
	if len(c.expect) == 0 {
		return finding{probe: probe}, nil
	}
	fields, err := fieldsToJudge(ctx, c, raw, probe.CertificateExpiresAt)
	evidence := fenceOutsideText(cutUnits(strings.TrimSpace(reply.Stderr), maxQuoted))
	return finding{probe: probe, reply: fields, evidence: evidence}, err
}

// testStatus applies a watch's status and not. Without a status, any will do.
func testStatus(watch *schedule.Condition, status int) (up bool, cause string) {
	up = watch.Status == 0 || (status == watch.Status) != watch.Not
	cause = "status " + strconv.Itoa(status)
	if up || watch.Not {
		return up, cause
	}
	return false, cause + ", not " + strconv.Itoa(watch.Status)
}

// fieldsToJudge returns those of [replyFields] that the expressions name. json is still text.
func fieldsToJudge(ctx context.Context, c *Check, reply sandbox.Reply, expiresAt time.Time) (fields map[string]json.RawMessage, err error) {
	if err := fastjson.Unmarshal(reply.JSON, &fields); err != nil {
		return nil, fmt.Errorf("read the result of %s: %w", c.probeTool, err)
	}
	used := fieldsUsed(c.expect)
	switch {
	case c.probeTool == "shell.run":
		fields["json"] = fields["stdout"]
	case reply.Body != nil && needsBody(used):
		fields["body"], err = encodeText(ctx, *reply.Body)
		if errors.Is(err, ErrTooLarge) {
			return nil, probeFailure(err)
		}
		fields["json"] = fields["body"]
	}
	fields["now"] = strconv.AppendInt(nil, c.Now.UnixMilli(), 10)
	if !expiresAt.IsZero() {
		const dayMillis = float64(24 * time.Hour / time.Millisecond)
		daysLeft := math.Floor(float64(expiresAt.UnixMilli()-c.Now.UnixMilli()) / dayMillis)
		fields["tls"] = withKey(fields["tls"], "daysLeft", daysLeft)
	}
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool { return value == nil || !slices.Contains(used, name) })
	return fields, err
}

// concludeProbe has the expressions judge what the call found, and fills in v.
func (e *Evaluator) concludeProbe(ctx context.Context, c *Check, found finding, v *Verdict) error {
	if found.reply != nil {
		err := e.judge(ctx, c, found)
		if _, ranTooLong := errors.AsType[*schedule.FieldError](err); ranTooLong {
			v.Error = err.Error()
			return nil
		}
		if err != nil {
			return err
		}
	}
	v.Probe = found.probe
	if c.Baseline == nil {
		v.setValue(v.Probe.asValue())
	}
	if !c.ProbeOnly {
		v.countProbe(c)
	}
	return nil
}
