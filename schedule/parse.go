package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/strict"
)

// writtenSpec is a Spec with its short forms. Its pointers tell a zero that
// was written from a field left out: "times: 0" must not mean no limit.
type writtenSpec struct {
	Spec
	When     writtenWhen  `json:"when"`
	Ends     *writtenEnds `json:"ends"`
	MaxLate  *Duration    `json:"maxLate"`
	Cooldown *Duration    `json:"cooldown" suggest:"throttle,minInterval"`
	Prompt   *string      `json:"prompt" suggest:"text,message"`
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
	spec, given, err := readSpec(data)
	if err != nil {
		return Spec{}, err
	}
	if slices.Contains(given, "if") && spec.If == nil {
		return Spec{}, invalid("if", "", "is empty; give it code, or leave it out to wake at every slot")
	}
	if slices.Contains(given, "until") && spec.Until == nil {
		return Spec{}, invalid("until", "", "is empty; give it a condition, or leave it out")
	}
	return spec.complete()
}

// Patch returns s with each top-level field that the JSON object names
// replaced whole, or removed if it is null. The result is valid, or the error
// is a [*FieldError].
func (s Spec) Patch(data []byte) (Spec, error) {
	patch, given, err := readSpec(data)
	if err != nil {
		return Spec{}, err
	}
	indexes := fieldIndexes[Spec]()
	indexes["prompt"] = indexes["action"]
	into := reflect.ValueOf(&s).Elem()
	from := reflect.ValueOf(patch)
	for _, name := range given {
		if index, known := indexes[name]; known {
			into.Field(index).Set(from.Field(index))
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
	return *c.normalized(), nil
}

// complete fills in the defaults, validates, and returns the schedule as it is stored.
func (s Spec) complete() (Spec, error) {
	s = s.withUntilDefaults().withHeartbeatsWhen()
	if err := s.Validate(); err != nil {
		return Spec{}, err
	}
	s.Action.Type = actionPrompt
	s.Labels = NewLabels(s.Labels.Map())
	s.If = s.If.normalized()
	s.Until = s.Until.normalized()
	return s, nil
}

// readSpec returns what was written, not yet validated, and the top-level fields named.
func readSpec(data []byte) (Spec, []string, error) {
	var written writtenSpec
	if err := decode("", data, &written); err != nil {
		return Spec{}, nil, cmp.Or(checkTopLevel(data), err)
	}
	given := strict.Keys(data)
	if len(given) == 0 {
		if err := checkTopLevel(data); err != nil {
			return Spec{}, nil, err
		}
	}
	spec, err := written.spec()
	return spec, given, err
}

// checkTopLevel refuses what is not an object, or has a field that belongs further in. It explains these better than a decoder does.
func checkTopLevel(data []byte) error {
	var given map[string]json.RawMessage
	if err := decode("", data, &given); err != nil {
		return err
	}
	if given == nil {
		return invalid("", "null", "want an object with the fields of a schedule")
	}
	return refuseMisplaced(given)
}

// refuseMisplaced explains the fields that authors often put at the top level by mistake.
func refuseMisplaced(given map[string]json.RawMessage) error {
	for _, field := range []string{"in", "at", "every", "cron", "tz", "jitter", "immediate"} {
		if _, ok := given[field]; ok {
			return invalid(field, "", `unknown field here; put it inside "when"`)
		}
	}
	commonOptions := []string{"allow", "select", "jq", "is", "matches", "changes"}
	for _, field := range conditionFields {
		_, misplaced := given[field.name]
		if misplaced && (field.subject || slices.Contains(commonOptions, field.name)) {
			return invalid(field.name, "", `unknown field here; put it inside "if"`)
		}
	}
	return nil
}

// decode reads JSON strictly. A fault is a [*FieldError] whose field starts with the prefix.
func decode(prefix string, data []byte, into any) error {
	err := strict.Decode(data, into)
	if fault, ok := errors.AsType[*strict.Error](err); ok {
		return &FieldError{Field: strings.TrimSuffix(prefix+fault.Field, "."), Value: fault.Value, Problem: fault.Problem}
	}
	return err
}

// spec resolves the short forms, and refuses a zero that would otherwise be read as not set.
func (w writtenSpec) spec() (Spec, error) {
	s := w.Spec
	s.When = w.When.When
	s.If.storeGrants()
	s.Until.storeGrants()
	err := cmp.Or(
		setInterval(&s.When.In, "when.in", w.When.In),
		setInterval(&s.When.Every, "when.every", w.When.Every),
		setInterval(&s.MaxLate, "maxLate", w.MaxLate),
		setInterval(&s.Cooldown, "cooldown", w.Cooldown),
	)
	if err != nil {
		return Spec{}, err
	}
	if err := s.When.validateType(w.When.Type); err != nil {
		return Spec{}, err
	}
	s.Ends, err = w.Ends.ends()
	if err != nil {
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

// validateType checks a written when.type against the field that is set.
func (w When) validateType(written string) error {
	kinds := w.kinds()
	if written == "" || len(kinds) != 1 || slices.Contains(whenTypes[kinds[0]], written) {
		return nil
	}
	return invalid("when.type", written, "does not agree with when.%s; write %q or leave it out", kinds[0], kinds[0])
}

// ends returns nil if no limit is set.
func (w *writtenEnds) ends() (*Ends, error) {
	if w == nil || *w == (writtenEnds{}) {
		return nil, nil
	}
	ends := w.Ends
	if w.Times != nil {
		ends.Times = *w.Times
		if ends.Times == 0 {
			return nil, badTimes(0)
		}
	}
	return &ends, setInterval(&ends.After, "ends.after", w.After)
}

// setInterval stores a duration if one was written, and refuses zero.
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
