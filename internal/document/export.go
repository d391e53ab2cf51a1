package document

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/schedule"
)

// exported is a schedule in the form in which people write it.
type exported struct {
	Name      string `json:"name,omitempty"`
	SessionID string `json:"sessionID,omitempty"`
	// Directory is written even when empty, if leaving it out would mean the file's folder.
	Directory *string `json:"directory,omitempty"`
	schedule.Spec
	Action *struct{} `json:"action,omitempty"` // always nil: it hides Spec.Action, which Prompt replaces
	Prompt string    `json:"prompt"`
}

// Exported returns the JSON that [Schedules] reads back as spec, wherever the file is.
func Exported(spec schedule.Spec) (json.RawMessage, error) {
	out := exported{Name: spec.Name, SessionID: spec.SessionID, Spec: spec, Prompt: spec.Action.Prompt}
	if spec.Directory != "" || needsDirectory(spec) {
		out.Directory = &spec.Directory
	}
	return json.Marshal(out)
}

// YAML is [Exported] as YAML, a document for each spec. It has no character that a terminal would obey.
func YAML(specs ...schedule.Spec) (string, error) {
	documents, err := YAMLDocuments(specs)
	return strings.Join(documents, Separator), err
}

// Separator is the line between two YAML documents.
const Separator = "---\n"

// YAMLDocuments is [YAML] with each document by itself.
func YAMLDocuments(specs []schedule.Spec) ([]string, error) {
	var w yamlWriter
	documents := make([]string, len(specs))
	for i, spec := range specs {
		data, err := Exported(spec)
		if err != nil {
			return nil, err
		}
		w.Reset()
		w.members(data, "")
		documents[i] = w.String()
	}
	return documents, nil
}

// toYAML lays out a JSON object as YAML. Errors start with name.
func toYAML(name string, data []byte) (string, error) {
	documents, err := parseJSON(name, data)
	if err != nil {
		return "", err
	}
	var w yamlWriter
	w.members(documents[0].JSON, "")
	return w.String(), nil
}

// yamlWriter writes JSON as YAML. The YAML library will not do: at any emoji or
// trailing space it gives up on a block, and escapes a whole script into one line.
type yamlWriter struct {
	bytes.Buffer
	scalars map[indentedText]string // each is read back once, however many schedules share it
}

type indentedText struct{ text, indent string }

// cachedScalar is [scalar], without its cost for a plain or a repeated string.
func (w *yamlWriter) cachedScalar(text, indent string) string {
	if isPlain(text) {
		return text
	}
	if w.scalars == nil {
		w.scalars = map[indentedText]string{}
	}
	key := indentedText{text, indent}
	if w.scalars[key] == "" {
		w.scalars[key] = scalar(text, indent)
	}
	return w.scalars[key]
}

// members writes the children of an object or a list.
func (w *yamlWriter) members(parent []byte, indent string) {
	for key, raw := range strict.Members(parent) {
		if parent[0] == '[' {
			w.write(indent, "-")
		} else {
			w.write(indent, oneLine(key), ":")
		}
		switch {
		case hasMembers(raw):
			w.write("\n")
			w.members(raw, indent+"  ")
		case raw[0] == '"':
			w.write(" ", w.cachedScalar(strict.Text(raw), indent), "\n")
		default:
			w.write(" ", string(raw), "\n")
		}
	}
}

func (w *yamlWriter) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func hasMembers(raw []byte) bool {
	for range strict.Members(raw) {
		return true
	}
	return false
}

// scalar writes a string: as a block if it has several lines and a block keeps it exactly.
func scalar(text, indent string) string {
	if strings.Contains(text, "\n") && (isSimple(text) || readsAs(block(text, ""), text)) {
		return block(text, indent)
	}
	return oneLine(text)
}

// block writes a string as a literal block, below a key at the given indentation.
func block(text, indent string) string {
	header := "|"
	if strings.TrimLeft(text, " \t\n") != text {
		header += "2" // State the indentation, since the text starts with white space.
	}
	switch {
	case strings.HasSuffix(text, "\n\n"):
		header += "+" // Keep every final line end.
	case !strings.HasSuffix(text, "\n"):
		header += "-" // Add no final line end.
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + "  " + line
		}
	}
	return header + "\n" + strings.Join(lines, "\n")
}

// oneLine writes a string on one line, in quotes only if it needs them.
func oneLine(text string) string {
	switch {
	case isPlain(text):
		return text
	case isSimpleLine(text) && hasSyntax(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return marshalLine(text)
}

// isSimple reports whether text starts with a letter, and has only printable ASCII and line ends.
// How to write such a string is known, at a hundredth of the cost of asking the library.
func isSimple(text string) bool {
	isOther := func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }
	return text != "" && !strings.ContainsFunc(text, isOther) && unicode.IsLetter(rune(text[0]))
}

func isSimpleLine(text string) bool { return isSimple(text) && !strings.Contains(text, "\n") }

// hasSyntax reports whether YAML would take a part of a simple line for its own, or drop it.
func hasSyntax(line string) bool {
	last := line[len(line)-1]
	return last == ' ' || last == ':' || strings.Contains(line, ": ") || strings.Contains(line, " #")
}

// keywords are what some version of YAML takes for a boolean or for null.
var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// isPlain knows most of the strings that need no quotes.
func isPlain(text string) bool {
	isKeyword := len(text) <= len("false") && slices.ContainsFunc(keywords, func(word string) bool { return strings.EqualFold(word, text) })
	return isSimpleLine(text) && !hasSyntax(text) && !isKeyword
}

// marshalLine is [oneLine] for any string. It asks the library, and reads the result back.
func marshalLine(text string) string {
	out, err := yaml.Marshal(text)
	written := strings.TrimSuffix(string(out), "\n")
	if err == nil && !strings.Contains(written, "\n") && readsAs(written, text) {
		return written
	}
	return strconv.Quote(text) // YAML has all of Go's escapes.
}

// readsAs reports whether written is safe to print, and is read back as exactly text.
func readsAs(written, text string) bool {
	if term.Safe(written) != written {
		return false
	}
	documents, err := Parse("value.yaml", []byte("v: "+written+"\n"))
	if err != nil || len(documents) != 1 {
		return false
	}
	return bytes.Equal(documents[0].JSON, encode(object{"v": encode(text)}))
}
