package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
)

const (
	maxLabels   = 32
	maxLabelKey = 63 // bytes
)

var labelKey = lazyregexp.New(`^[\pL\pN_][\pL\pM\pN_./-]*$`)

// Labels are keys with values, by which schedules are chosen together. A [Spec] and an [Origin]
// hold them by a pointer, so that they stay comparable. Nil means none, and the methods take it.
type Labels map[string]string

// NewLabels returns labels with the given values, or nil if there are none.
func NewLabels(values map[string]string) *Labels {
	if len(values) == 0 {
		return nil
	}
	return new(Labels(values))
}

// ParseLabels reads and validates labels that are each written as "team=pay". The error is a [*FieldError].
func ParseLabels(pairs []string) (*Labels, error) {
	if len(pairs) > maxLabels {
		return nil, tooLarge("label", "", "given %d times, over the limit of %d; give fewer", len(pairs), maxLabels)
	}
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, invalid("label", pair, "want KEY=VALUE, as in team=pay")
		}
		if err := cmp.Or(validateLabelKey("label", key), validateTyped("label", value)); err != nil {
			return nil, err
		}
		if earlier, seen := labels[key]; seen && earlier != value {
			return nil, invalid("label", pair, "%s=%s is given too, and a schedule has one value for a key; keep one of them", key, earlier)
		}
		labels[key] = value
	}
	return NewLabels(labels), nil
}

// Map returns a copy of the labels, which is never nil.
func (l *Labels) Map() map[string]string {
	values := map[string]string{}
	if l != nil {
		maps.Copy(values, *l)
	}
	return values
}

// Pairs returns each label as "team=pay", sorted by key.
func (l *Labels) Pairs() []string {
	if l == nil {
		return nil
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(*l)) {
		pairs = append(pairs, key+"="+(*l)[key])
	}
	return pairs
}

// UnmarshalJSON also takes a number, true or false for a value, and keeps it as it is written.
func (l *Labels) UnmarshalJSON(data []byte) error {
	var written map[string]json.RawMessage
	if json.Unmarshal(data, &written) != nil {
		return errors.New("want keys with values, like {team: pay}")
	}
	*l = make(Labels, len(written))
	for key, raw := range written {
		value := string(raw)
		switch raw[0] {
		case '"':
			_ = json.Unmarshal(raw, &value) // it has been read as JSON
		case 'n':
			return &strict.Error{Field: key, Problem: "has no value; give it one, or remove the key"}
		case '{', '[':
			return &strict.Error{Field: key, Problem: "holds several values; give one text, number, true or false"}
		}
		(*l)[key] = value
	}
	return nil
}

func (l *Labels) validate() error {
	if l == nil {
		return nil
	}
	if len(*l) > maxLabels {
		return tooLarge("labels", "", "%d labels, over the limit of %d; keep those that you choose schedules by", len(*l), maxLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(*l)) {
		if err := validateLabelKey("labels", key); err != nil {
			return err
		}
		if err := validateTyped("labels."+key, (*l)[key]); err != nil {
			return err
		}
	}
	return nil
}

func validateLabelKey(field, key string) error {
	switch {
	case key == "":
		return invalid(field, "", `a key is empty; write one like "team"`)
	case len(key) > maxLabelKey:
		return tooLarge(field, key, "a key of %d bytes, over the limit of %d; shorten it", len(key), maxLabelKey)
	case !labelKey().MatchString(key):
		return invalid(field, key, `not a key; use letters, digits and "_", and after the first also "-", "." and "/"`)
	}
	return nil
}
