package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/strict"
)

// JSON has a reader of its own because the YAML library refuses some of it,
// such as the escapes of a surrogate pair.

// mayBeJSON reports whether text is blank, or starts with a bracket or a comment.
func mayBeJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\n"+oddSpaces+invisible)
	return text == "" || strings.ContainsAny(text[:1], "{[/")
}

// standardJSON turns comments, trailing commas and non-breaking spaces into
// ordinary spaces. Everything else keeps its offset and its line.
func standardJSON(text string) []byte {
	data := []byte(text)
	comma := -1 // the offset of a comma that only white space has followed
	for i := 0; i < len(text); {
		skip := commentLength(text[i:])
		if skip < 0 {
			break // validateJSON reports the comment that never ends.
		}
		if skip == 0 && text[i] >= utf8.RuneSelf {
			skip = len(leadingChar(text[i:], oddSpaces+invisible))
		}
		if skip > 0 {
			blank(data[i : i+skip])
			i += skip
			continue
		}
		switch text[i] {
		case ' ', '\t', '\n':
		case ',':
			comma = i
		case '}', ']':
			if comma >= 0 {
				data[comma] = ' '
			}
			comma = -1
		case '"':
			i = closingQuote(text, i)
			comma = -1
		default:
			comma = -1
		}
		i++
	}
	return data
}

// blank overwrites all but the line ends with spaces.
func blank(data []byte) {
	for i, b := range data {
		if b != '\n' {
			data[i] = ' '
		}
	}
}

// closingQuote returns the offset of the quote that ends the string that starts
// at open, or an offset past the text if there is none.
func closingQuote(text string, open int) int {
	i := open + 1
	for i < len(text) && text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i
}

// commentLength returns the length of the comment that text starts with: 0 if there is none, and -1 if it never ends.
func commentLength(text string) int {
	switch {
	case strings.HasPrefix(text, "//"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	case strings.HasPrefix(text, "/*"):
		if inside, _, closed := strings.Cut(text[2:], "*/"); closed {
			return len(inside) + 4
		}
		return -1
	}
	return 0
}

// validateJSON accepts any number of objects and lists, one after the other.
func validateJSON(name string, data []byte) error {
	values := json.NewDecoder(bytes.NewReader(data))
	for {
		start := int(values.InputOffset())
		var value json.RawMessage
		err := values.Decode(&value)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return syntaxError(name, data, start)
		}
		if value[0] != '{' && value[0] != '[' {
			return errorAt(name, lineAt(data, int(values.InputOffset())-1), "want an object or a list")
		}
	}
}

// syntaxError explains why data has no JSON value at start. It parses again with
// Unmarshal, whose offsets are exact: those of a Decoder leave out some white space.
func syntaxError(name string, data []byte, start int) error {
	err := json.Unmarshal(data[start:], new(json.RawMessage))
	offset := start
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(start+int(syntax.Offset)-1, 0)
	}
	if leadingChar(string(data[offset:]), curlyQuotes) != "" {
		return errorAt(name, lineAt(data, offset), "not valid JSON: %s", straightenQuotes)
	}
	return errorAt(name, lineAt(data, offset), "not valid JSON: %v", err)
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// parseJSON returns the documents in data, which has passed validateJSON.
func parseJSON(name string, data []byte) ([]Document, error) {
	r := jsonReader{name: name, data: data, line: 1}
	var documents []Document
	for r.skipSeparators(); r.offset < len(data); r.skipSeparators() {
		root, err := r.value(0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, Document{JSON: data[root.start:root.end:root.end], name: name, root: root})
	}
	return documents, nil
}

// jsonReader finds the offset and the line of each value in valid JSON.
type jsonReader struct {
	name         string
	data         []byte
	offset, line int // of the next byte
}

func (r *jsonReader) skipSeparators() {
	for ; r.offset < len(r.data); r.offset++ {
		switch r.data[r.offset] {
		case '\n':
			r.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return
		}
	}
}

// scalar reads a string, a number, a boolean or null.
func (r *jsonReader) scalar() []byte {
	raw := strict.FirstValue(r.data[r.offset:])
	r.offset += len(raw)
	return raw
}

func (r *jsonReader) value(depth int) (n node, err error) {
	r.skipSeparators()
	n = node{line: r.line, start: r.offset}
	switch first := r.data[r.offset]; {
	case first != '{' && first != '[':
		r.scalar()
	case depth == strict.MaxDepth:
		err = errorAt(r.name, r.line, "nested more than %d levels deep; flatten it", strict.MaxDepth)
	default:
		r.offset++
		n.children, err = r.children(first == '{', depth+1)
	}
	n.end = r.offset
	return n, err
}

// hasMember moves on to the next member, or else to the closing bracket.
func (r *jsonReader) hasMember() bool {
	r.skipSeparators()
	return r.data[r.offset] != '}' && r.data[r.offset] != ']'
}

// children reads the members of an object or a list, and its closing bracket.
func (r *jsonReader) children(isObject bool, depth int) ([]node, error) {
	var children []node
	lines := map[string]int{} // of each key
	for r.hasMember() {
		key := strconv.Itoa(len(children))
		if isObject {
			key = strict.Text(r.scalar())
			if first, seen := lines[key]; seen {
				return nil, duplicateKey(r.name, key, r.line, first)
			}
			lines[key] = r.line
		}
		child, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		child.key = key
		if isObject {
			child.line = lines[key]
		}
		children = append(children, child)
	}
	r.offset++
	return children, nil
}
