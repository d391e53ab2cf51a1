package document

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
)

// Aliases may add this much to a file, in values and in bytes of JSON.
const (
	aliasValues = 200_000
	aliasBytes  = 32 << 20
)

// parseYAML returns the documents in text, leaving out empty ones.
func parseYAML(name, text string) ([]Document, error) {
	w := newJSONWriter(name, text)
	w.valuesLeft += aliasValues
	w.maxBytes += aliasBytes
	return w.documents(text)
}

// newJSONWriter returns a writer with enough room for text, unless that has aliases.
func newJSONWriter(name, text string) *jsonWriter {
	// Without aliases no byte of YAML gives more than two values, or six bytes of JSON.
	return &jsonWriter{name: name, valuesLeft: 2 * len(text), maxBytes: 6 * len(text), handwritten: !IsCaseFile(name)}
}

// documents writes those in text that are not empty.
func (w *jsonWriter) documents(text string) ([]Document, error) {
	w.out = make([]byte, 0, len(text))
	var documents []Document
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var parsed yaml.Node
		err := decoder.Decode(&parsed)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, explainYAML(w.name, text, err)
		}
		w.endsInList = len(parsed.Content) > 0 && isUnindentedList(parsed.Content[0])
		if len(parsed.Content) == 0 || parsed.Content[0].ShortTag() == "!!null" {
			continue
		}
		root, err := w.value(parsed.Content[0], 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, Document{name: w.name, root: root})
	}
	// A slice taken any earlier would keep alive each array that the output has outgrown.
	for i, d := range documents {
		documents[i].JSON = w.out[d.root.start:d.root.end:d.root.end]
	}
	return documents, nil
}

func isUnindentedList(y *yaml.Node) bool {
	return y.Kind == yaml.SequenceNode && y.Style&yaml.FlowStyle == 0 && y.Column == 1
}

// jsonWriter turns YAML nodes into JSON. Decoding into Go values instead would
// lose the order of keys, which matters to permission rules.
type jsonWriter struct {
	name        string
	out         []byte
	valuesLeft  int // with maxBytes, it bounds what aliases can expand to
	maxBytes    int
	handwritten bool // so an editor may have curled the quotes
	linesBefore int  // in the file, if the text is a piece of it
	endsInList  bool // the last document is a list whose items start their lines with "-"
}

// enter follows an alias, and counts the value against the limits.
func (w *jsonWriter) enter(y *yaml.Node, depth int) (*yaml.Node, error) {
	w.valuesLeft--
	if w.valuesLeft < 0 || len(w.out) > w.maxBytes {
		return nil, errorAt(w.name, y.Line, "aliases expand to too much; use fewer of them")
	}
	if depth > strict.MaxDepth {
		return nil, errorAt(w.name, y.Line, "nested more than %d levels deep, or an alias holds itself; flatten it", strict.MaxDepth)
	}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	isUnquoted := y.Kind == yaml.ScalarNode && y.Style == 0
	if w.handwritten && isUnquoted && leadingChar(y.Value, curlyQuotes) != "" {
		return nil, errorAt(w.name, y.Line, "%.120q: %s, or around them if they are part of the text", y.Value, straightenQuotes)
	}
	tag := y.ShortTag()
	switch tag {
	case "!!map", "!!seq", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!merge":
		return y, nil
	default:
		return nil, errorAt(w.name, y.Line, `unknown YAML tag %.120q; put quotes around a value that starts with "!"`, tag)
	}
}

// value writes y, and returns where it is in the file and in the JSON.
func (w *jsonWriter) value(y *yaml.Node, depth int) (node, error) {
	n := node{line: w.linesBefore + y.Line, start: len(w.out)}
	y, err := w.enter(y, depth)
	if err != nil {
		return node{}, err
	}
	switch y.Kind {
	case yaml.MappingNode:
		n.children, err = w.mapping(y, depth+1)
	case yaml.SequenceNode:
		n.children, err = w.sequence(y, depth+1)
	default:
		w.scalar(y)
	}
	n.end = len(w.out)
	return n, err
}

var jsonNumber = lazyregexp.New(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// scalar writes a string unless JSON spells the value the same way, so that 007 keeps its zeros.
func (w *jsonWriter) scalar(y *yaml.Node) {
	tag := y.ShortTag()
	isTrue := strings.EqualFold(y.Value, "true")
	isFalse := strings.EqualFold(y.Value, "false")
	isNumber := tag == "!!int" || tag == "!!float"
	switch {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case tag == "!!bool" && (isTrue || isFalse):
		w.out = strconv.AppendBool(w.out, isTrue)
	case isNumber && jsonNumber().MatchString(y.Value):
		w.out = append(w.out, y.Value...)
	default:
		w.quote(y.Value)
	}
}

func (w *jsonWriter) quote(text string) { w.out = appendString(w.out, text) }

func (w *jsonWriter) sequence(y *yaml.Node, depth int) ([]node, error) {
	children := make([]node, len(y.Content))
	w.out = append(w.out, '[')
	for i, item := range y.Content {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		child, err := w.value(item, depth)
		if err != nil {
			return nil, err
		}
		child.key = strconv.Itoa(i)
		children[i] = child
	}
	w.out = append(w.out, ']')
	return children, nil
}

func (w *jsonWriter) mapping(y *yaml.Node, depth int) ([]node, error) {
	pairs, err := w.pairs(y, depth)
	if err != nil {
		return nil, err
	}
	children := make([]node, len(pairs))
	w.out = append(w.out, '{')
	for i, p := range pairs {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.quote(p.key)
		w.out = append(w.out, ':')
		child, err := w.value(p.value, depth)
		if err != nil {
			return nil, err
		}
		child.key = p.key
		child.line = w.linesBefore + p.line
		children[i] = child
	}
	w.out = append(w.out, '}')
	return children, nil
}

// pair is one entry of a mapping.
type pair struct {
	key   string
	line  int
	value *yaml.Node
	merge bool // the key is "<<"
}

// pairs lists a mapping's entries, with those of "<<" in its place. The
// mapping's own keys win, and then the earliest merged.
func (w *jsonWriter) pairs(y *yaml.Node, depth int) ([]pair, error) {
	own := make([]pair, 0, len(y.Content)/2)
	lines := map[string]int{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, err := w.enter(y.Content[i], depth)
		if err != nil {
			return nil, err
		}
		line := y.Content[i].Line
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(w.name, line, `a key must be plain text; put quotes around a value that starts with "{" or "["`)
		}
		if first, seen := lines[key.Value]; seen {
			return nil, duplicateKey(w.name, key.Value, line, first)
		}
		lines[key.Value] = line
		own = append(own, pair{key: key.Value, line: line, value: y.Content[i+1], merge: key.ShortTag() == "!!merge"})
	}
	if !slices.ContainsFunc(own, func(p pair) bool { return p.merge }) {
		return own, nil
	}
	var all []pair
	for _, p := range own {
		if !p.merge {
			all = append(all, p)
			continue
		}
		merged, err := w.merged(p.value, depth+1)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			if _, seen := lines[m.key]; !seen {
				lines[m.key] = m.line
				all = append(all, m)
			}
		}
	}
	return all, nil
}

// merged lists the entries that the value of a "<<" brings in.
func (w *jsonWriter) merged(y *yaml.Node, depth int) ([]pair, error) {
	line := y.Line
	y, err := w.enter(y, depth)
	if err != nil {
		return nil, err
	}
	if y.Kind == yaml.MappingNode {
		return w.pairs(y, depth)
	}
	if y.Kind != yaml.SequenceNode {
		return nil, errorAt(w.name, line, `"<<" takes a mapping or a list of them; write an alias, like "<<: *defaults"`)
	}
	var all []pair
	for _, item := range y.Content {
		pairs, err := w.merged(item, depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, pairs...)
	}
	return all, nil
}
