package document

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/internal/term"
)

const (
	// wholeItem is the placeholder for an item itself, unless that has a key of this name.
	wholeItem = "item"
	// escapedBraces stands for "{{", as in the templates of Go and Jinja.
	escapedBraces = `{{"{{"}}`
)

var (
	// placeholder captures what is between double braces. For escapedBraces it captures nothing.
	placeholder = lazyregexp.New(`\{\{\s*(?:"\{\{"|'\{\{'|([^{}]+?))\s*\}\}`)
	// keyLike tells a mistyped key from another program's template, such as {{json .State}}.
	keyLike = lazyregexp.New(`^[\pL_][\pL\pN_.-]*$`)
	// goKeywords are the parts of a Go template that look like a key.
	goKeywords = []string{"end", "else"}

	wholeNumber = lazyregexp.New(`^(0|[1-9]\d*)$`)
)

// item is one element of an each. Its values are data: what is filled in is never read again.
type item struct {
	value
	number int              // from 1
	keys   map[string]value // by the text of a placeholder, such as "db.port"
}

func newItem(v value, number int) *item {
	it := &item{value: v, number: number, keys: map[string]value{wholeItem: v}}
	if !v.isObject() {
		return it
	}
	for _, m := range v.members {
		it.keys[m.key] = m
	}
	return it
}

// lookup finds a key, or a path of keys such as "db.port" or "item.name".
func (it *item) lookup(key string) (value, bool) {
	if v, ok := it.keys[key]; ok {
		return v, true
	}
	steps := strings.Split(key, ".")
	v, ok := it.keys[steps[0]]
	for _, step := range steps[1:] {
		v, ok = v.member(step)
	}
	return v, ok
}

// String names the item for an error. Of its values it gives only a name, since another may be a secret.
func (it *item) String() string {
	name := it.value
	if it.isObject() {
		name, _ = it.member(it.firstSet("name", "id", "host"))
	}
	if name.raw == nil || !name.isScalar() || strings.ContainsAny(name.text(), "@?") {
		return fmt.Sprintf("item %d (line %d)", it.number, it.line)
	}
	return fmt.Sprintf("item %d %q (line %d)", it.number, term.Clip(name.text()), it.line)
}

// filler fills an item into values.
type filler struct {
	*item
	room int // the bytes that it may still fill in; below zero, it has stopped
}

// fill returns v with its placeholders filled in. The schema says what the field takes, and is nil if that is anything.
func (f *filler) fill(v value, schema *jsonschema.Schema) value {
	if v.isString() {
		return f.fillString(v, schema)
	}
	members := v.members
	v.members = nil
	for _, m := range members {
		wanted := memberSchema(schema, m.key)
		if m.key == "code" && schema != nil && schema.Properties["code"] != nil {
			v.members = append(v.members, m)
			continue
		}
		filled := f.fill(m, wanted)
		namesAreFree := schema == nil || schema.Properties == nil
		if namesAreFree && filled.fault == nil {
			filled.key, filled.fault = f.fillText(m.key)
		}
		switch {
		case m.isString() && filled.isNull():
			// The item leaves the field out.
		case m.isString() && filled.isList() && v.isList() && takes(schema, "array"):
			v.members = append(v.members, filled.members...)
		default:
			v.members = append(v.members, filled)
		}
	}
	return v
}

// fillString gives a string that is one placeholder the item's value, whatever its type.
func (f *filler) fillString(v value, schema *jsonschema.Schema) value {
	if !bytes.ContainsAny(v.raw, `{\`) {
		return v
	}
	text := v.text()
	if match := placeholder().FindStringSubmatch(text); match != nil && match[0] == text {
		if found, ok := f.lookup(match[1]); ok && f.spend(found.size()) {
			found = converted(found, schema, v)
			found.key = v.key
			return found
		}
	}
	text, v.fault = f.fillText(text)
	v.raw = encode(text)
	return v
}

// fillText fills in each placeholder as text.
func (f *filler) fillText(text string) (filled string, first *fault) {
	filled = placeholder().ReplaceAllStringFunc(text, func(match string) string {
		if first != nil || f.room < 0 {
			return ""
		}
		replacement, problem := f.textFor(match)
		if problem != "" {
			first = &fault{placeholder: match, problem: problem}
		}
		f.spend(len(replacement))
		return replacement
	})
	if first != nil {
		return text, first
	}
	return filled, nil
}

func (f *filler) spend(size int) bool {
	f.room -= size
	return f.room >= 0
}

// textFor returns what stands in place of one match of placeholder, or else the problem.
func (it *item) textFor(match string) (text, problem string) {
	key := placeholder().FindStringSubmatch(match)[1]
	if key == "" {
		return "{{", ""
	}
	found, ok := it.lookup(key)
	switch {
	case ok && found.isScalar():
		return found.text(), ""
	case ok && found.isNull():
		return "", `the item's value is empty; give it one, or "" for no text`
	case ok:
		return "", "the item's value is a list or an object, which cannot be part of a text; make this the field's whole value, or name one of its keys"
	}

	keepIt := fmt.Sprintf("to keep the braces, write %s for the first two", escapedBraces)
	// Users of other templates write {{.name}} and {{name | upper}}.
	meant, _, _ := strings.Cut(strings.TrimPrefix(key, "."), "|")
	meant = strings.TrimSpace(meant)
	if _, ok := it.lookup(meant); ok {
		return "", fmt.Sprintf("a placeholder is a key alone; write {{%s}}, or %s", meant, keepIt)
	}
	if !keyLike().MatchString(key) || slices.Contains(goKeywords, key) {
		return match, ""
	}
	return "", it.explainUnknown(key) + "; " + keepIt
}

func (it *item) explainUnknown(key string) string {
	if !it.isObject() {
		return "the item is a plain value, which is written {{" + wholeItem + "}}"
	}
	known := slices.Sorted(maps.Keys(it.keys))
	if near := strict.Nearest(key, known); near != "" {
		return fmt.Sprintf("the item has no such key; did you mean {{%s}}?", near)
	}
	known = slices.DeleteFunc(known, func(key string) bool { return key == wholeItem })
	return fmt.Sprintf("the item has no such key, only [%s]; add it, with null to leave a field out", term.Clip(strings.Join(known, ", ")))
}

// converted returns an item's value for a field that is written at place. A number becomes
// text where only text will do, as in a name or a label, and digits become a number likewise.
func converted(v value, schema *jsonschema.Schema, place value) value {
	v.line = place.line
	v.isDefault = place.isDefault
	switch {
	case v.isString() && takesOnly(schema, "integer") && wholeNumber().MatchString(v.text()):
		v.raw = []byte(v.text())
	case v.isScalar() && takesOnly(schema, "string"):
		v.raw = encode(v.text())
	}
	members := v.members
	v.members = nil
	for _, m := range members {
		v.members = append(v.members, converted(m, memberSchema(schema, m.key), place))
	}
	return v
}

// memberSchema returns the schema for a member of an object or a list, or nil.
func memberSchema(parent *jsonschema.Schema, key string) *jsonschema.Schema {
	switch {
	case parent == nil:
		return nil
	case parent.Items != nil:
		return parent.Items
	case parent.Properties != nil:
		return parent.Properties[key]
	}
	return parent.AdditionalProperties
}

func takes(schema *jsonschema.Schema, jsonType string) bool {
	return schema != nil && slices.Contains(schema.Types, jsonType)
}

func takesOnly(schema *jsonschema.Schema, jsonType string) bool {
	return schema != nil && slices.Equal(schema.Types, []string{"null", jsonType})
}
