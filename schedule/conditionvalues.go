package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var (
	errNotText     = errors.New(`want text, a number or a boolean; put it in quotes`)
	errNotPatterns = errors.New(`want a regular expression or a list of them, like ["\\d+ views"]`)
)

// Literal is the text that a watch's "is" expects. JSON may give it as a number or a boolean too.
type Literal string

// UnmarshalJSON reads a string, or takes a number or a boolean as it is written.
func (l *Literal) UnmarshalJSON(data []byte) error { return unmarshalText(data, (*string)(l)) }

// Repeat is "always" or a duration. JSON may give a number of seconds too.
type Repeat string

// UnmarshalJSON reads a string or a number.
func (r *Repeat) UnmarshalJSON(data []byte) error { return unmarshalText(data, (*string)(r)) }

// unmarshalText reads a JSON string, or keeps a number or a boolean as it is written.
func unmarshalText(data []byte, into *string) error {
	switch data[0] {
	case '{', '[':
		return errNotText
	case '"', 'n': // a string or null
		return json.Unmarshal(data, into)
	}
	*into = string(data)
	return nil
}

// Patterns are regular expressions. JSON may give a single one as a string.
type Patterns []string

// UnmarshalJSON reads a string or a list of strings.
func (p *Patterns) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, (*[]string)(p)) != nil {
		return errNotPatterns
	}
	return nil
}

// setting is one value of a field, as text. A list or a map has one for each entry.
type setting struct {
	*conditionField
	value string
}

// settings returns the values of the fields that are set, in the table's order.
func (c *Condition) settings() []setting {
	var settings []setting
	for _, field := range conditionFields {
		if !c.has(field) {
			continue
		}
		for _, value := range entriesOf(c.valueOf(field)) {
			settings = append(settings, setting{field, value})
		}
	}
	return settings
}

// entriesOf returns a value as text: each item of a list, each "key: value" of a map sorted by key, or the value itself.
func entriesOf(value reflect.Value) []string {
	if args, ok := reflect.TypeAssert[Args](value); ok {
		return args.Lines()
	}
	if text, ok := reflect.TypeAssert[string](value); ok {
		return []string{text}
	}
	var entries []string
	switch value.Kind() {
	case reflect.Slice:
		for _, item := range value.Seq2() {
			entries = append(entries, fmt.Sprint(item))
		}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			entries = append(entries, fmt.Sprintf("%v: %v", key, value.MapIndex(key)))
		}
	default:
		entries = append(entries, fmt.Sprint(reflect.Indirect(value)))
	}
	return entries
}
