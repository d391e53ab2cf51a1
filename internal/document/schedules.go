package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

// ErrNoSchedules is the error for a file or folder that could be read but has no schedule.
var ErrNoSchedules = errors.New("no schedules found; give a .yaml or .json file with when and prompt, or a folder of them")

// Entry is a valid schedule from a file.
type Entry struct {
	Spec   schedule.Spec
	Where  string // "file:line", and the item if it has one
	Folder string // the file's folder, absolute

	document  *Document // with an origin, its JSON is what that comes to. Once parsed, see [layouts].
	linesDown int       // how far below its document's lines its own are
	origin    *origin   // nil if it has neither each nor defaults
	script    string    // the file that its code came from, if any
}

// WhereIs returns "file:line" for a field. It names the item too, and the script if the field is code from one.
func (e Entry) WhereIs(field string) string {
	key, isCode := strings.CutSuffix(field, ".code")
	if isCode && e.script != "" {
		return e.WhereIs(key+".file") + ": " + e.script
	}
	if e.origin != nil {
		return e.origin.where(e.document.name, field)
	}
	return position(e.document.name, e.document.lineOf(field)+e.linesDown)
}

// Schedules reads a file, or the YAML and JSON files directly in a folder, by
// name. A file holds one schedule, a list, {defaults, schedules}, or several such
// documents. An entry with each gives a schedule for each item. Finding none
// at all is [ErrNoSchedules].
//
// A script and a relative directory start at the file's folder. A directory
// left out becomes that folder only if a grant has a use for it, since the
// server may be elsewhere.
func Schedules(path string) ([]Entry, error) {
	files, err := scheduleFiles(path)
	if err != nil {
		return nil, err
	}
	var r entryReader
	for _, file := range files {
		if err := r.readFile(file); err != nil {
			return nil, err
		}
	}
	entries := slices.Concat(r.read...)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrNoSchedules)
	}
	return entries, nil
}

// locate puts the file and the line of the field at fault in front of err.
func (e Entry) locate(err error) error {
	var field string
	if fault, ok := errors.AsType[*schedule.FieldError](err); ok {
		field = fault.Field
	}
	return fmt.Errorf("%s: %w", e.WhereIs(field), err)
}

// object is a JSON object whose values are not yet validated.
type object map[string]json.RawMessage

// objectOf takes a document's JSON, or a part of it, apart. It returns nil unless that
// is an object. Any other value is left for validation to refuse.
func objectOf(data []byte) object {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	o := object{}
	for key, raw := range strict.Members(data) {
		o[key] = raw
	}
	return o
}

// join is [encode] for an object, without reading its values again.
func (o object) join() []byte {
	out := []byte{'{'}
	for i, key := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendString(out, key)
		out = append(out, ':')
		out = append(out, o[key]...)
	}
	return append(out, '}')
}

// text returns the value of key if it is a string.
func (o object) text(key string) (text string, ok bool) {
	raw := o[key]
	if len(raw) == 0 || raw[0] != '"' {
		return "", false
	}
	return strict.Text(raw), true
}

// appendString appends text as JSON.
func appendString(out []byte, text string) []byte {
	needsEscape := func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
	}
	if strings.ContainsFunc(text, needsEscape) {
		return append(out, encode(text)...)
	}
	out = append(out, '"')
	out = append(out, text...)
	return append(out, '"')
}

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // only strings and valid JSON come here
	return data
}

// parse sets e.Spec. It resolves what only a file may say, such as a script's
// name or a relative directory, and hands the rest to [schedule.Parse].
func (e *Entry) parse() (err error) {
	fields := objectOf(e.document.JSON)
	if fields == nil {
		_, err = schedule.Parse(e.document.JSON) // It explains what is wanted instead.
		return err
	}
	_, isRewritten := fields["$schema"]
	delete(fields, "$schema")
	// A directory that starts with "~" is left for validation to refuse.
	directory, hasDirectory := fields.text("directory")
	isRelative := directory != "" && directory[0] != '~' && !filepath.IsAbs(directory)
	if isRelative {
		fields["directory"] = encode(filepath.Join(e.Folder, directory))
		isRewritten = true
	}
	for _, key := range []string{"when", "if", "until", "action"} {
		part := objectOf(fields[key])
		if part == nil {
			continue
		}
		changed, err := e.resolvePart(key, part)
		if err != nil {
			return err
		}
		if changed {
			fields[key] = part.join()
			isRewritten = true
		}
	}
	data := e.document.JSON
	if isRewritten {
		data = fields.join()
	}
	e.Spec, err = schedule.Parse(data)
	if err != nil {
		return err
	}
	if !hasDirectory && needsDirectory(e.Spec) {
		e.Spec.Directory = e.Folder
	}
	return nil
}

// resolvePart rewrites the object at one of a schedule's keys into the form that the API takes.
func (e *Entry) resolvePart(key string, part object) (changed bool, err error) {
	written, _ := part.text("type")
	if kind := strings.ToLower(strings.TrimSpace(written)); kind != written {
		part["type"] = encode(kind)
		changed = true
	}
	// In YAML, `select: #price` is a comment, and would leave the whole page watched.
	for _, field := range conditionTable().Fields {
		if field.NeedsValue && string(part[field.Name]) == "null" {
			return false, &schedule.FieldError{Field: key + "." + field.Name, Problem: `has no value; quote one that starts with #, as in "#price", or remove the key`}
		}
	}
	_, hasFile := part["file"]
	if hasFile && slices.Contains(conditionKeys, key) {
		return true, e.inlineScript(key, part)
	}
	return changed, nil
}

// inlineScript replaces a condition's file by the code in it.
func (e *Entry) inlineScript(key string, condition object) error {
	name, _ := condition.text("file")
	refuse := func(format string, args ...any) error {
		return &schedule.FieldError{Field: key + ".file", Value: name, Problem: fmt.Sprintf(format, args...)}
	}
	if !hasExtension(name, ".js", ".mjs", ".cjs") {
		return refuse(`want a script, like "check.js"; to watch a file, write path instead`)
	}
	if _, both := condition["code"]; both {
		return refuse("%s.code is given too; keep one of them", key)
	}
	script := name
	if !filepath.IsAbs(name) {
		script = filepath.Join(filepath.Dir(e.document.name), name)
	}
	raw, err := readFile(script)
	if err != nil {
		return refuse("%v; name a script, starting at this file's folder", err)
	}
	code, err := fileText(script, raw)
	if err != nil {
		return refuse("%v", err)
	}
	delete(condition, "file")
	condition["code"] = encode(code)
	e.script = script
	return nil
}

// needsDirectory reports whether a schedule reads files or runs commands.
// A recipe's grants are not known here, so it is taken to unless it is about a URL.
func needsDirectory(spec schedule.Spec) bool {
	if c := spec.Check(); c != nil && c.Recipe != "" && c.Args["url"] == nil {
		return true
	}
	return slices.ContainsFunc(spec.Grants(), schedule.UsesDirectory)
}
