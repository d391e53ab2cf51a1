package condition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// recordedDenial is the error of an [Answer] that is Denied. It reaches the script word for word.
type recordedDenial string

func (d recordedDenial) Error() string { return string(d) }

// isDenial reports whether err is a refusal by the rules or the grants. Its text names the tool already.
func isDenial(err error) bool {
	_, denied := errors.AsType[*permission.Denied](err)
	_, recorded := errors.AsType[recordedDenial](err)
	return denied || recorded
}

// setFailure records the error that the script was told.
func (a *Answer) setFailure(err error) {
	err = toolsOwnError(err) // A replay puts the tool's name in front again.
	a.Code = CodeOf(err)
	if isDenial(err) {
		a.Denied = err.Error()
		return
	}
	a.Error = err.Error()
	_, a.Unreachable = errors.AsType[*UnreachableError](err)
}

// failure returns the error that the tool gives, if it gives one.
func (a *Answer) failure() error {
	if a.Denied != "" {
		return &ToolError{Code: cmp.Or(a.Code, CodeDenied), Err: recordedDenial(a.Denied)}
	}
	if a.Error == "" {
		return nil
	}
	err := errors.New(a.Error)
	if a.Unreachable || a.Code == CodeOffline {
		err = &UnreachableError{Err: err}
	}
	return &ToolError{Code: cmp.Or(a.Code, a.defaultCode()), Err: err}
}

// releasedArgumentError matches how release 1d11048 began an error about an argument of an http tool.
var releasedArgumentError = lazyregexp.New(`^(header|url|timeout) `)

// defaultCode is the code of an Error that is written without one. Release 1d11048 recorded none,
// and its status watch went by these words, so its cases need them to come to the same verdict.
func (a *Answer) defaultCode() ErrorCode {
	switch {
	case a.Unreachable:
		return CodeNoConnection
	case !isHTTP(a.Tool):
		return CodeFailed
	case releasedArgumentError().MatchString(a.Error):
		return CodeInvalidArgument
	case strings.Contains(a.Error, "larger than the limit"):
		return CodeTooLarge
	}
	return CodeBadReply
}

// validateCode checks the code of the answer that stands at field in its case.
func (a *Answer) validateCode(field string) error {
	var problem string
	switch {
	case a.Code == "":
		return nil
	case !slices.Contains(errorCodes, a.Code):
		problem = fmt.Sprintf("unknown; write one of %q", errorCodes)
	case a.Error == "" && a.Denied == "":
		problem = "only a failure has one; add error, or leave it out"
	default:
		return nil
	}
	return &schedule.FieldError{Field: field + ".code", Value: string(a.Code), Problem: problem}
}
