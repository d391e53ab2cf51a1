package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

// What each and defaults may come to, for one path. One apply takes no more.
const (
	maxExpanded      = 100_000
	maxExpandedBytes = 32 << 20
)

const (
	eachKey      = "each"
	defaultsKey  = "defaults"
	schedulesKey = "schedules"
)

// origin is what an entry is made of, if it is not simply written out.
type origin struct {
	written  value
	defaults value // the zero value if there are none
	item     *item // nil without each
	schema   *jsonschema.Schema
}

// build returns the entry's fields. It fills in before it merges, so that an item's
// labels join the default ones, and a field that an item leaves out gets its default.
func (o *origin) build(room int) (value, error) {
	if o.item == nil {
		return withDefaults(o.written, o.defaults), nil
	}
	f := filler{item: o.item, room: room}
	entry := withDefaults(f.fill(o.written, o.schema), f.fill(o.defaults, o.schema))
	if f.room < 0 {
		return o.written, errTooLarge
	}
	return withItemAsArgs(entry, o.item), nil
}

// withItemAsArgs gives the item to a script that has no args, since nothing is filled into code.
func withItemAsArgs(entry value, it *item) value {
	condition := conditionOf(entry)
	if _, hasArgs := condition.member("args"); hasArgs || condition.firstSet(scriptKeys...) == "" {
		return entry
	}
	args := it.value
	if !args.isObject() {
		args.key = wholeItem
		args = value{line: it.line, raw: []byte("{"), members: []value{args}}
	}
	args.key = "args"
	return entry.with(condition.with(args))
}

// where returns the place of a field: its file and line, and what tells this entry from others that share the line.
func (o *origin) where(file, field string) string {
	found := node{line: o.written.line}
	if field != "" {
		entry, _ := o.build(maxExpandedBytes) // one that is too large gives the lines as written
		found = entry.lines().find(bracketsToDots.Replace(field))
	}
	place := position(file, found.line)
	if found.isDefault {
		place += fmt.Sprintf(": default for the entry on line %d", o.written.line)
	}
	if o.item != nil {
		place += ": " + o.item.String()
	}
	return place
}

// expander turns documents into entries, within the limits.
type expander struct {
	count, bytes int // of the entries that each and defaults have made
}

// entries returns the schedules that a document stands for, not yet parsed.
func (x *expander) entries(d Document) ([]Entry, error) {
	written, defaults, err := splitDefaults(d)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(written))
	for i := range written {
		one := &written[i]
		isPlain := defaults.raw == nil && !one.has(eachKey)
		if isPlain || one.JSON[0] != '{' {
			entries = append(entries, Entry{Where: one.Where(), document: one})
			continue
		}
		expanded, err := x.expand(*one, defaults)
		if err != nil {
			return nil, err
		}
		entries = append(entries, expanded...)
	}
	return entries, checkDefaultsFilled(entries)
}

// has reports whether d is an object with the key.
func (d Document) has(key string) bool {
	return slices.ContainsFunc(d.root.children, func(n node) bool { return n.key == key })
}

// splitDefaults returns a document's entries as they are written, and its defaults.
func splitDefaults(d Document) (written []Document, defaults value, err error) {
	if !d.has(defaultsKey) && !d.has(schedulesKey) {
		return d.Items(), value{}, nil
	}
	refuse := func(key, problem string) error {
		return d.Locate(key, &schedule.FieldError{Field: key, Problem: problem})
	}
	var list Document
	for _, child := range d.root.children {
		switch child.key {
		case "$schema":
		case defaultsKey:
			defaults = d.tree(child, true)
		case schedulesKey:
			list = d.part(child)
		default:
			problem := "unknown field beside defaults and schedules; put it inside one of them"
			if near := strict.Nearest(child.key, []string{defaultsKey, schedulesKey}); near != "" {
				problem = fmt.Sprintf("unknown field; did you mean %q?", near)
			}
			return nil, value{}, refuse(child.key, problem)
		}
	}
	switch {
	case list.JSON == nil:
		return nil, value{}, refuse(schedulesKey, "missing; defaults hold only for the list schedules in their own document")
	case list.JSON[0] != '[':
		return nil, value{}, refuse(schedulesKey, `want a list; start each entry with "- "`)
	case defaults.raw == nil || defaults.isNull():
		return list.Items(), value{}, nil
	case !defaults.isObject():
		return nil, value{}, refuse(defaultsKey, "want the fields of a schedule, like {when: {every: 1m}}")
	}
	return list.Items(), defaults, nil
}

// expand returns the entries that one written entry stands for.
func (x *expander) expand(d Document, defaults value) ([]Entry, error) {
	written := d.tree(d.root, false)
	each, hasEach := merge(written, defaults).member(eachKey)
	items := []*item{nil}
	if hasEach {
		var err error
		if items, err = itemsOf(d.name, each); err != nil {
			return nil, err
		}
	}
	schema, err := entrySchema()
	if err != nil {
		return nil, err
	}
	base := origin{written: written.without(eachKey), defaults: defaults.without(eachKey), schema: schema}

	// What is written is counted for all items at once, before any is filled in.
	size := base.written.size() + base.defaults.size()
	x.count += len(items)
	x.bytes += max(len(items), 1) * size
	if each.isDefault {
		x.bytes += each.size() // Each entry reads these items again.
	}
	if x.count > maxExpanded || x.bytes > maxExpandedBytes {
		return nil, tooMuch(d.WhereIs(eachKey))
	}
	entries := make([]Entry, len(items))
	for i, it := range items {
		o := base
		o.item = it
		e := Entry{Where: o.where(d.name, ""), document: new(d), origin: &o}
		e.document.JSON, err = o.encode(maxExpandedBytes - x.bytes + size)
		if errors.Is(err, errTooLarge) {
			return nil, tooMuch(e.Where)
		}
		if err != nil {
			return nil, e.locate(err)
		}
		x.bytes += max(len(e.document.JSON)-size, 0)
		entries[i] = e
	}
	return entries, nil
}

// encode returns the entry as JSON of at most room bytes.
func (o *origin) encode(room int) ([]byte, error) {
	entry, err := o.build(room)
	if err != nil {
		return nil, err
	}
	if err := faultIn(entry); err != nil {
		return nil, err
	}
	return entry.appendJSON(nil, room)
}

// faultIn returns the first fault of an entry as an error, or nil.
func faultIn(entry value) error {
	path, found := entry.firstFault()
	if found == nil {
		return nil
	}
	return &schedule.FieldError{Field: strings.TrimPrefix(path, "."), Value: found.placeholder, Problem: found.problem}
}

// countScript counts the code that a parsed entry took from a file, which each of its items repeats.
func (x *expander) countScript(e Entry) error {
	if e.origin == nil || e.script == "" {
		return nil
	}
	x.bytes += len(e.Spec.Check().Code)
	if x.bytes > maxExpandedBytes {
		return tooMuch(e.Where)
	}
	return nil
}

func tooMuch(where string) error {
	return fmt.Errorf("%s: each and defaults come to more than %d schedules or %d MB; apply them as several sets, each with its own source",
		where, maxExpanded, maxExpandedBytes>>20)
}

// itemsOf checks an each, and returns its items.
func itemsOf(file string, each value) ([]*item, error) {
	if !each.isList() {
		return nil, errorAt(file, each.line, "each: want a list of items, like [api, shop] or [{name: api, team: pay}]; write [] for none")
	}
	if len(each.members) > maxExpanded {
		return nil, tooMuch(position(file, each.line))
	}
	items := make([]*item, len(each.members))
	for i, m := range each.members {
		if m.isNull() || m.isList() {
			return nil, errorAt(file, m.line, "each: item %d is empty or a list; write a plain value, or keys with values like {name: api}", i+1)
		}
		items[i] = newItem(m, i+1)
	}
	return items, nil
}

// checkDefaultsFilled refuses an entry without each that takes a default which was written for the items of another.
func checkDefaultsFilled(entries []Entry) error {
	first := slices.IndexFunc(entries, func(e Entry) bool { return e.origin != nil && e.origin.item != nil })
	if first < 0 {
		return nil
	}
	sample := entries[first].origin.item
	for _, e := range entries {
		if e.origin == nil || e.origin.item != nil {
			continue
		}
		entry, _ := e.origin.build(0) // it has nothing to fill in
		if err := faultIn(markUnfilled(entry, sample)); err != nil {
			return e.locate(err)
		}
	}
	return nil
}

// markUnfilled gives a fault to each default that has a placeholder for one of the item's keys.
func markUnfilled(v value, it *item) value {
	if v.isDefault && v.isString() && v.key != "code" {
		if match := it.firstPlaceholder(v.text()); match != "" {
			v.fault = &fault{placeholder: match, problem: "this entry has no each to fill it in from; give it an each, or a value of its own for this field"}
		}
	}
	v.members = slices.Clone(v.members)
	for i, m := range v.members {
		v.members[i] = markUnfilled(m, it)
	}
	return v
}

// firstPlaceholder returns the first placeholder in text that names one of the item's keys, or "".
func (it *item) firstPlaceholder(text string) string {
	for _, match := range placeholder().FindAllStringSubmatch(text, -1) {
		if _, ok := it.lookup(match[1]); ok {
			return match[0]
		}
	}
	return ""
}

// Warning says what the entry's author is likely to have got wrong, or is "". Of the items of an each, only the first has one.
func (e Entry) Warning() string {
	if e.origin == nil || e.origin.item == nil || e.origin.item.number > 1 || e.Spec.Check() == nil {
		return ""
	}
	match := e.origin.item.firstPlaceholder(e.Spec.Check().Code)
	if match == "" {
		return ""
	}
	return fmt.Sprintf("%s: its script has %s, but nothing is filled into code; read the item's values from input.args", e.document.Where(), match)
}
