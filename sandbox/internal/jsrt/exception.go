package jsrt

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// maxCauseDepth is how far a chain of `cause` properties is followed. A chain may be a cycle.
const maxCauseDepth = 8

// scriptFrame reads text that goja wrote. A rejected promise holds only the JavaScript error, and that
// gives its position in no other form.
var scriptFrame = lazyregexp.New(`(?m)^\tat (?:.* \()?` + scriptName + `:(\d+):(\d+)\(`)

// failUncaught fails the script with a value that it threw and did not catch, and adds any fix that is known.
func (r *Runtime) failUncaught(thrown goja.Value) {
	message := wire.Truncate(r.describeThrown(thrown), wire.MaxMessage)
	fault := &wire.Fault{Kind: wire.Thrown, Message: message}
	// The script may have caught the refusal, and thrown it again inside an error of its own.
	if r.refusedCall != "" && strings.Contains(message, wire.NotGranted(r.refusedCall)) {
		fault.MissingTool = r.refusedCall
	}
	if object, ok := thrown.(*goja.Object); ok {
		at := r.errorPosition(object)
		r.program.setPosition(fault, at)
		before, source := r.program.splitAt(at)
		advice := cmp.Or(r.missingGlobalAdvice(message, source), replyAdvice(message, before+firstWord().FindString(source)))
		if advice != "" {
			fault.Message += ": " + advice
		}
		tool := r.missingToolBehind(message, at)
		if tool != "" && r.endsInMissingTool(before+firstWord().FindString(source)) {
			fault.MissingTool = tool
			fault.Message += "; " + wire.NotGranted(tool)
		}
		r.outcome.CauseSeq = r.failedCallBehind(object)
	}
	r.fail(fault)
}

var (
	// firstWord matches the name at an error's position, which may be the first of its expression.
	firstWord = lazyregexp.New(`^[\w$]*`)
	// lastChain matches an expression such as a.b["c"] at the end of some code, and captures the name that it starts with.
	lastChain = lazyregexp.New(`([\w$]*)(?:\s*\??\.\s*[\w$]*|\[[^\[\]]*\])*\s*$`)
)

// endsInMissingTool reports whether the code up to an error ends in an expression that may stand for the missing tool.
// That starts with `tools`, with the tool's own name, or with a variable that was given either.
func (r *Runtime) endsInMissingTool(code string) bool {
	variable := lastChain().FindStringSubmatch(code)[1]
	key := r.missingTool[strings.LastIndex(r.missingTool, ".")+1:]
	if variable == "tools" || variable == key {
		return true
	}
	variable = regexp.QuoteMeta(variable)
	assigned := `\b` + variable + `\s*=\s*tools\b`
	destructured := `\b` + regexp.QuoteMeta(key) + `["']?\s*:\s*` + variable + `\b`
	isAlias, _ := regexp.MatchString(assigned+"|"+destructured, r.program.code)
	return variable != "" && isAlias
}

// uncatchableFault describes an end that the script could not catch: a flood of calls, a stack
// overflow or an interrupt. err may be nil only after a flood.
func (r *Runtime) uncatchableFault(err error) *wire.Fault {
	if r.calls.flood != nil {
		return r.calls.flood
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		fault := wire.StackOverflow()
		r.program.setPosition(fault, scriptPosition(overflow.Stack()))
		return fault
	}
	return &wire.Fault{Kind: wire.Thrown, Message: r.describeError(err)}
}

// describeError puts an error that goja returned into words.
func (r *Runtime) describeError(err error) string {
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		return r.describeThrown(exception.Value())
	}
	return err.Error()
}

// describeThrown puts a thrown value into words. Reading the value may run the script's code, which may throw again.
func (r *Runtime) describeThrown(thrown goja.Value) string {
	text := "an exception that cannot be shown"
	_ = r.vm.Try(func() {
		object, isObject := thrown.(*goja.Object)
		switch {
		case isObject && r.calls.failed[object] != nil:
			text = object.Get("message").String() // A tool's message needs no "Error: " before it.
		case isObject && object.ClassName() == "Error":
			text = r.inspect(thrown)
		default:
			text = "uncaught: " + r.inspect(thrown)
		}
	})
	return text
}

// errorPosition returns where an error was made or, for a tool's error, where the tool was called.
// It returns the zero position if that is not known.
func (r *Runtime) errorPosition(thrown *goja.Object) file.Position {
	if call, ok := r.calls.failed[thrown]; ok {
		return scriptPosition(call.stack)
	}
	var at file.Position
	_ = r.vm.Try(func() { // `stack` may be a getter that throws.
		stack, ok := thrown.Get("stack").(goja.String)
		if !ok {
			return
		}
		// Skip the message, which comes before the frames and may be long.
		text := stack.String()
		frames := text[strings.Index(text, "\n\tat ")+1:]
		match := scriptFrame().FindStringSubmatch(frames)
		if match != nil {
			at.Line, _ = strconv.Atoi(match[1])
			at.Column, _ = strconv.Atoi(match[2])
		}
	})
	return at
}

// failedCallBehind returns the Seq of the tool call that an error came from, directly or by way of
// `cause`. It returns 0 if there is none.
func (r *Runtime) failedCallBehind(thrown *goja.Object) (seq int) {
	_ = r.vm.Try(func() { // `cause` may be a getter that throws.
		for depth := 0; thrown != nil && depth < maxCauseDepth; depth++ {
			if call, ok := r.calls.failed[thrown]; ok {
				seq = call.seq
				return
			}
			thrown, _ = thrown.Get("cause").(*goja.Object)
		}
	})
	return seq
}
