package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/strict"
)

// writtenSpec is a Spec with its short forms. Its pointers tell a zero that
// was written from a field left out: "times: 0" must not mean no limit.
type writtenSpec struct {
	Spec
	When    writtenWhen  `json:"when"`
	Ends    *writtenEnds `json:"ends"`
	MaxLate *Duration    `json:"maxLate"`
	Prompt  *string      `json:"prompt" suggest:"text,message"`
}

type writtenWhen struct {
	When
	In    *Duration `json:"in" suggest:"after,delay"`
	Every *Duration `json:"every" suggest:"interval,repeat"`
	Type  string    `json:"type"`
}

type writtenEnds struct {
	Ends
	After *Duration `json:"after"`
	Times *int      `json:"times"`
}

// Parse reads a schedule from JSON and validates it. It refuses unknown
// fields, moves a top-level prompt into Action and fills in the Type fields, a
// script's [Condition.Grants] and the defaults of until. The error is a [*FieldError].
func Parse(data []byte) (Spec, error) {
	spec, given, err := read(data)
	if err != nil {
		return Spec{}, err
	}
	if _, named := given["if"]; named && spec.If == nil {
		return Spec{}, invalid("if", "", "is empty; give it code, or leave it out to wake at every slot")
	}
	if _, named := given["until"]; named && spec.Until == nil {
		return Spec{}, invalid("until", "", "is empty; give it a condition, or leave it out")
	}
	return spec.complete()
}

// Patch returns s with each top-level field that the JSON object names
// replaced whole, or removed if it is null. The result is valid, or the error
// is a [*FieldError].
func (s Spec) Patch(data []byte) (Spec, error) {
	patch, given, err := read(data)
	if err != nil {
		return Spec{}, err
	}
	for field := range given {
		switch field {
		case "name":
			s.Name = patch.Name
		case "sessionID":
			s.SessionID = patch.SessionID
		case "target":
			s.Target = patch.Target
		case "agent":
			s.Agent = patch.Agent
		case "directory":
			s.Directory = patch.Directory
		case "when":
			s.When = patch.When
		case "if":
			s.If = patch.If
		case "until":
			s.Until = patch.Until
		case "ends":
			s.Ends = patch.Ends
		case "maxLate":
			s.MaxLate = patch.MaxLate
		case "context":
			s.Context = patch.Context
		case "action", "prompt":
			s.Action = patch.Action
		}
	}
	return s.complete()
}

// ParseCondition reads and validates what stands under a schedule's "if".
// The error is a [*FieldError] whose Field starts with "if".
func ParseCondition(data []byte) (Condition, error) {
	var c Condition
	if err := decode("if.", data, &c); err != nil {
		return Condition{}, err
	}
	c.storeGrants()
	if err := c.Validate(); err != nil {
		return Condition{}, err
	}
	return *c.tidied(), nil
}

func (s Spec) complete() (Spec, error) {
	s = s.withUntilDefaults()
	if err := s.Validate(); err != nil {
		return Spec{}, err
	}
	s.Action.Type = actionPrompt
	s.If, s.Until = s.If.tidied(), s.Until.tidied()
	return s, nil
}

// read returns what was written, not yet validated, and the top-level fields named.
func read(data []byte) (Spec, map[string]json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := decode("", data, &given); err != nil {
		return Spec{}, nil, err
	}
	if given == nil {
		return Spec{}, nil, invalid("", "null", "want an object with the fields of a schedule")
	}
	for _, field := range []string{"in", "at", "every", "cron", "tz", "jitter", "immediate"} {
		if _, ok := given[field]; ok {
			return Spec{}, nil, invalid(field, "", `unknown field here; put it inside "when"`)
		}
	}
	for _, field := range []string{"code", "allow", "command", "run", "url", "path", "select", "jq", "is", "matches", "changes"} {
		if _, ok := given[field]; ok {
			return Spec{}, nil, invalid(field, "", `unknown field here; put it inside "if"`)
		}
	}
	var written writtenSpec
	if err := decode("", data, &written); err != nil {
		return Spec{}, nil, err
	}
	spec, err := written.spec()
	return spec, given, err
}

func decode(prefix string, data []byte, into any) error {
	err := strict.Decode(data, into)
	if fault, ok := errors.AsType[*strict.Error](err); ok {
		return &FieldError{Field: strings.TrimSuffix(prefix+fault.Field, "."), Value: fault.Value, Problem: fault.Problem}
	}
	return err
}

func (w writtenSpec) spec() (Spec, error) {
	s := w.Spec
	s.When = w.When.When
	s.If.storeGrants()
	s.Until.storeGrants()
	err := cmp.Or(
		setInterval(&s.When.In, "when.in", w.When.In),
		setInterval(&s.When.Every, "when.every", w.When.Every),
		setInterval(&s.MaxLate, "maxLate", w.MaxLate),
	)
	if err != nil {
		return Spec{}, err
	}
	if kinds := s.When.kinds(); w.When.Type != "" && len(kinds) == 1 && !slices.Contains(whenTypes[kinds[0]], w.When.Type) {
		return Spec{}, invalid("when.type", w.When.Type, "does not agree with when.%s; write %q or leave it out", kinds[0], kinds[0])
	}
	if s.Ends, err = w.Ends.ends(); err != nil {
		return Spec{}, err
	}
	if w.Prompt != nil {
		if s.Action.Prompt != "" && s.Action.Prompt != *w.Prompt {
			return Spec{}, invalid("prompt", *w.Prompt, "differs from action.prompt; keep one of them")
		}
		s.Action.Prompt = *w.Prompt
	}
	return s, nil
}

// whenTypes are the values of when.type that agree with each kind of when.
var whenTypes = map[string][]string{
	"in": {"in", "at", "once"}, "at": {"at", "once"}, "every": {"every", "interval"}, "cron": {"cron"},
}

// ends returns nil if no limit is set.
func (w *writtenEnds) ends() (*Ends, error) {
	if w == nil || *w == (writtenEnds{}) {
		return nil, nil
	}
	ends := w.Ends
	if w.Times != nil {
		if ends.Times = *w.Times; ends.Times == 0 {
			return nil, badTimes(0)
		}
	}
	return &ends, setInterval(&ends.After, "ends.after", w.After)
}

func setInterval(into *Duration, field string, written *Duration) error {
	if written == nil {
		return nil
	}
	if *written == 0 {
		return invalid(field, written.String(), "%v", errShortInterval)
	}
	*into = *written
	return nil
}
