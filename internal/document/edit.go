package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// An Edit returns the named file's contents with one change. All else stays as it was
// written: comments, line ends and encoding too. If it cannot do that, it fails.
type Edit func(name string, raw []byte) ([]byte, error)

// Apply makes several edits in turn.
func Apply(name string, raw []byte, edits ...Edit) (edited []byte, err error) {
	for _, edit := range edits {
		raw, err = edit(name, raw)
		if err != nil {
			return nil, err
		}
	}
	return raw, nil
}

// draft is a file that is being edited.
type draft struct {
	name string
	raw  []byte
	text string // ends in a newline, unless it is empty
	root node
	want map[string]any // at first what the file holds, and then what it is to hold
}

func newDraft(name string, raw []byte) (*draft, error) {
	documents, err := Parse(name, raw)
	if err != nil {
		return nil, err
	}
	d := &draft{name: name, raw: raw, want: map[string]any{}}
	d.text, _ = Text(raw) // Parse has read it
	if d.text != "" && !strings.HasSuffix(d.text, "\n") {
		d.text += "\n"
	}
	if len(documents) == 0 {
		return d, nil
	}
	d.root = documents[0].root
	if len(documents) > 1 || json.Unmarshal(documents[0].JSON, &d.want) != nil {
		return nil, fmt.Errorf("%s: want one object of settings", name)
	}
	return d, nil
}

// Lookup returns the value at a path of keys in a file's contents, as package json decodes it, or nil.
func Lookup(name string, raw []byte, path ...string) (any, error) {
	d, err := newDraft(name, raw)
	if err != nil {
		return nil, err
	}
	return d.at(path), nil
}

func (d *draft) at(path []string) any {
	var value any = d.want
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// choose returns the first text that reads back as wanted. Each suits one way of writing the file.
func (d *draft) choose(texts iter.Seq[string]) ([]byte, error) {
	for text := range texts {
		raw := Restyle(d.raw, text)
		got, err := newDraft(d.name, raw)
		if err == nil && reflect.DeepEqual(got.want, d.want) {
			return raw, nil
		}
	}
	return nil, fmt.Errorf("%s: it is written in a form that cannot be changed safely", d.name)
}

// keyPattern matches a key and its colon, in YAML or JSON.
func keyPattern(key string) string { return `["']?` + regexp.QuoteMeta(key) + `["']?[ \t]*:` }

// Quote returns a value as one line of JSON, spaced as a person would write it.
func Quote(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	_ = encoder.Encode(value) // callers give strings, lists and maps
	flat := strings.ReplaceAll(text.String(), "\t", "")
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(flat)
}

// byteOrderMarks are how a file can start, with the encoding that each stands for.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": encoding.Nop,
	"\xff\xfe":     encodings[1],
	"\xfe\xff":     encodings[0],
}

var rawLine = lazyregexp.New(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)

// Restyle undoes [Text]: it writes text, which is an edit of raw, with the encoding and the line ends of raw.
func Restyle(raw []byte, text string) []byte {
	mark := ""
	form := encodings[bytes.IndexByte(raw[:min(len(raw), 2)], 0)]
	for start, marked := range byteOrderMarks {
		if bytes.HasPrefix(raw, []byte(start)) {
			mark, form = start, marked
		}
	}
	before, _ := form.NewDecoder().String(string(raw[len(mark):])) // bad bytes are replaced
	encoded, _ := form.NewEncoder().String(withLineEndsOf(before, text))
	return []byte(mark + encoded)
}

// withLineEndsOf gives the lines above and below the edit their old ends, and the rest that of the line where it starts.
func withLineEndsOf(before, text string) string {
	content := func(line string) string { return strings.TrimRight(line, "\r\n") }
	endOf := func(line string) string { return line[len(content(line)):] }
	old := rawLine().FindAllString(before, -1)
	if len(old) == 0 {
		return text
	}
	last := len(old) - 1
	unended := endOf(old[last]) == ""
	if unended {
		old[last] += cmp.Or(endOf(old[0]), "\n")
	}
	lines := slices.Collect(strings.Lines(text))
	shared := min(len(old), len(lines))
	above, below := 0, 0
	for above < shared && content(old[above]) == content(lines[above]) {
		above++
	}
	for above+below < shared && content(old[last-below]) == content(lines[len(lines)-1-below]) {
		below++
	}
	edited := lines[above : len(lines)-below]
	for i, line := range edited {
		edited[i] = content(line) + endOf(old[min(above, last)])
	}
	restyled := strings.Join(slices.Concat(old[:above], edited, old[len(old)-below:]), "")
	if unended {
		return strings.TrimSuffix(strings.TrimSuffix(restyled, "\n"), "\r")
	}
	return restyled
}
