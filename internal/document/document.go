// Package document reads YAML and JSON files as people save them, turns them
// into JSON for a strict decoder, and leads a field's error back to its line.
// It also writes schedules and cases as YAML.
//
// It never guesses: a repeated key or a byte that is not text is an error with
// the file and the line. What it writes, it reads back unchanged.
package document

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxFile is the size limit of a file, in bytes.
const maxFile = 32 << 20

// Document is one value from a file.
type Document struct {
	// JSON has the keys in the order written, none twice. A YAML scalar that
	// JSON could not spell the same way, such as a date or 007, is a string.
	JSON []byte

	name string // of the file
	root node
}

// node says where a value is, in the file and in the JSON.
type node struct {
	key        string // its key or index in its parent
	line       int    // of its key, if it has one
	start, end int    // offsets in the JSON of the whole file
	children   []node
	isDefault  bool // it came into an entry from the document's defaults
}

// Read returns the documents in a file, leaving out empty ones.
func Read(path string) ([]Document, error) {
	raw, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, raw)
}

// readFile reads at most one byte past the size limit, so that fileText can refuse the file.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile+1))
}

// fileText returns the text of the named file's bytes, without a Markdown fence around it.
func fileText(name string, raw []byte) (string, error) {
	if len(raw) > maxFile {
		return "", fmt.Errorf("%s: larger than the limit of %d MB; split it", name, maxFile>>20)
	}
	text, err := Text(raw)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return withoutFence(text), nil
}

// Parse is [Read] for contents at hand. Errors start with name. If that ends
// in .json or .jsonc, the contents are never taken for YAML.
func Parse(name string, raw []byte) ([]Document, error) {
	s, err := sourceOf(name, raw)
	if err != nil {
		return nil, err
	}
	return s.parse()
}

// source is a file that is ready to be parsed, as either JSON or YAML.
type source struct {
	name   string
	isJSON bool
	json   []byte // it has passed validateJSON
	yaml   string
}

func sourceOf(name string, raw []byte) (source, error) {
	text, err := fileText(name, raw)
	if err != nil {
		return source{}, err
	}
	mustBeJSON := hasExtension(name, ".json", ".jsonc")
	if mustBeJSON || mayBeJSON(text) {
		data := standardJSON(text)
		err := validateJSON(name, data)
		if err == nil || mustBeJSON {
			return source{name: name, isJSON: true, json: data}, err
		}
	}
	if IsCaseFile(name) {
		// A case holds recorded text, whose odd spaces and quotes must stay as they are.
		return source{name: name, yaml: text}, nil
	}
	return source{name: name, yaml: normalizeSpaces(text)}, nil
}

func (s source) parse() ([]Document, error) {
	if s.isJSON {
		return parseJSON(s.name, s.json)
	}
	return parseYAML(s.name, s.yaml)
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// Items returns the elements if d is a list, and otherwise d itself.
func (d Document) Items() []Document {
	if len(d.JSON) == 0 || d.JSON[0] != '[' {
		return []Document{d}
	}
	items := make([]Document, len(d.root.children))
	for i, child := range d.root.children {
		items[i] = d.part(child)
	}
	return items
}

// part returns one of d's nodes as a document.
func (d Document) part(n node) Document {
	start := n.start - d.root.start
	end := n.end - d.root.start
	return Document{JSON: d.JSON[start:end:end], name: d.name, root: n}
}

// Where returns "file:line" for the start of d.
func (d Document) Where() string { return position(d.name, d.root.line) }

// Locate wraps err with "file:line: " for a path such as "if.allow[2]". A field
// that is not there gets the line of its nearest parent that is. Nil stays nil.
func (d Document) Locate(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", d.WhereIs(field), err)
}

// WhereIs returns "file:line" for a field, or for its nearest parent that the document has.
func (d Document) WhereIs(field string) string { return position(d.name, d.lineOf(field)) }

func (d Document) lineOf(field string) int { return d.root.find(bracketsToDots.Replace(field)).line }

// bracketsToDots turns "allow[2]" into "allow.2".
var bracketsToDots = strings.NewReplacer("[", ".", "]", "")

// find returns the node at a dotted path, or its nearest parent that exists.
// It prefers the longest key, because keys may hold dots: "http.get".
func (n node) find(path string) node {
	path = strings.TrimPrefix(path, ".")
	var best node
	length := 0
	for _, child := range n.children {
		key := bracketsToDots.Replace(child.key)
		onPath := path == key || strings.HasPrefix(path, key+".")
		if onPath && len(key) > length {
			best = child
			length = len(key)
		}
	}
	if length == 0 {
		return n
	}
	return best.find(path[length:])
}

func position(name string, line int) string { return name + ":" + strconv.Itoa(line) }

func errorAt(name string, line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", position(name, line), fmt.Sprintf(format, args...))
}

func duplicateKey(name, key string, line, firstLine int) error {
	return errorAt(name, line, "%.120q is given twice, first on line %d; keep one", key, firstLine)
}
