package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/schedule"
)

// approval is an approval with what the page needs to show it in words.
type approval struct {
	apitype.Approval
	Reach     []grant    `json:"reach"`               // all that a yes would allow
	Condition string     `json:"condition,omitempty"` // see describe
	Args      []string   `json:"args,omitempty"`
	Timing    string     `json:"timing,omitempty"`
	Settings  []string   `json:"settings,omitempty"`    // the fields that have no row of their own
	Changes   []diffLine `json:"changes,omitempty"`     // what an edit changes, apart from the code
	CodeDiff  []diffLine `json:"codeChanges,omitempty"` // every line of the code, if an edit changes it
}

func (h *handler) approvals(r *http.Request, limit int, cursor string) (apitype.Page[approval], error) {
	open, err := h.Services.Approvals.List(r.Context(), operator, "", limit, cursor)
	page := apitype.Page[approval]{Items: make([]approval, len(open.Items)), NextCursor: open.NextCursor}
	for i, a := range open.Items {
		page.Items[i] = approval{Approval: a, Reach: reachOf(a)}
	}
	return page, err
}

func (h *handler) approval(r *http.Request) (any, error) {
	a, err := h.Services.Approvals.Get(r.Context(), operator, r.PathValue("id"), 0)
	if err != nil {
		return nil, err
	}
	view := approval{Approval: a, Reach: reachOf(a)}
	if a.If != nil {
		view.Condition = describe(a.If)
		view.Args = a.If.Args.Lines()
	}
	if a.Schedule != nil {
		view.Timing = h.timingOf(*a.Schedule, a.CreatedAt.Time)
		view.Settings = document.Settings(*a.Schedule)
	}
	if a.Previous != nil && a.Schedule != nil {
		view.Changes, view.CodeDiff, err = changes(*a.Previous, *a.Schedule)
	}
	return view, err
}

// reachOf describes all that a yes would grant, at once or after a recipe's first check.
func reachOf(a apitype.Approval) []grant {
	return append(describeGrants(a.Grants, a.Asks, a.Directory), describeLaterGrants(a.LaterGrants, a.Directory)...)
}

// describe gives the code, a recipe's name, or a watch's fields. Args are shown apart, so that no code can pass for them.
func describe(c *schedule.Condition) string { return cmp.Or(c.Code, c.Recipe, c.Describe()) }

// timingOf says in words when the slots are. It gives "" if the time has passed,
// which can happen to a one-shot whose edit left its timing alone.
func (h *handler) timingOf(spec schedule.Spec, asked time.Time) string {
	spec.Ends = nil
	timing, _, err := schedule.NewTiming(spec, "", h.Settings.Config().Timezone, asked)
	if err != nil {
		return ""
	}
	return timing.Words()
}

// changes compares two versions as files, so that no field can be forgotten. The code is
// compared apart, since a file may have to quote it as one line.
func changes(before, after schedule.Spec) (fields, code []diffLine, err error) {
	oldFile, oldCode, err := splitCode(before)
	if err != nil {
		return nil, nil, err
	}
	newFile, newCode, err := splitCode(after)
	if err != nil {
		return nil, nil, err
	}
	fields, err = diff(oldFile, newFile)
	if err != nil {
		return nil, nil, err
	}
	code, err = diff(oldCode, newCode)
	return fields, code, err
}

// splitCode returns a schedule as YAML without its code, and the code with plain line ends.
func splitCode(spec schedule.Spec) (file, code string, err error) {
	if check := spec.Check(); check != nil {
		code = scriptLineEnds.Replace(check.Code)
		withoutCode := *check
		withoutCode.Code = ""
		if spec.If != nil {
			spec.If = &withoutCode
		} else {
			spec.Until = &withoutCode
		}
	}
	file, err = document.YAML(spec)
	return file, code, err
}

// scriptLineEnds turns all that ends a line in JavaScript into "\n". Otherwise code
// that follows one could pass for part of a comment.
var scriptLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n")

type diffLine struct {
	Sign string `json:"sign"` // "+", "-" or " "
	Text string `json:"text"`
}

// diff gives every line of both texts, or none if they are the same.
func diff(before, after string) (lines []diffLine, err error) {
	before = withFinalNewline(before)
	after = withFinalNewline(after)
	allContext := len(before) + len(after)
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), allContext)
	signs := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+", udiff.Equal: " "}
	for _, hunk := range unified.Hunks {
		for _, line := range hunk.Lines {
			lines = append(lines, diffLine{signs[line.Kind], strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines, err
}

func withFinalNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
