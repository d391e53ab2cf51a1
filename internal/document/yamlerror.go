package document

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	// yamlError splits the library's error into its line and its message. It has neither as a value.
	yamlError = lazyregexp.New(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

	// yamlMistakes are the usual causes of the library's errors, which name neither cause nor fix.
	yamlMistakes = []struct {
		line func() *regexp.Regexp
		fix  string
	}{
		{lazyregexp.New(`^ *\t`), "indent with spaces, not tabs"},
		{lazyregexp.New(`(^|[-:,{\[])\s*[` + curlyQuotes + `]`), straightenQuotes},
		{lazyregexp.New("^(```|~~~)"), "remove the Markdown fence and the text around it"},
		{lazyregexp.New(`(^\s*-|:) +[@\x60%]|(^\s*-|:) +\*(\W|$)|^\s*\*\W`), "put quotes around a value that starts with *, @, % or a backtick"},
		{lazyregexp.New(`^[\s-]*\w+: +[^\s"'{\[#][^#]*:( |$)`), `put quotes around a value that holds ": ", or write it as a block after "|"`},
	}
)

// explainYAML adds the file, the line and, if it can tell, the fix to an error of the library.
func explainYAML(name, text string, err error) error {
	parts := yamlError().FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1]) // The library gives no number for the first line.
	message := parts[2]
	if line := unquotedPlaceholder(text, reported); line > 0 {
		return errorAt(name, line, "not valid YAML: %s; %s", message, quotePlaceholder)
	}
	// For these the library gives the start of the enclosing list or mapping, or no line at all.
	if strings.HasPrefix(message, "did not find expected") || strings.HasPrefix(message, "unknown anchor") {
		reported = faultLine(text, err)
	}
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		// For a fault inside a value, the library may give the line before.
		if number != reported && number != reported+1 {
			continue
		}
		for _, mistake := range yamlMistakes {
			if mistake.line().MatchString(line) {
				return errorAt(name, number, "not valid YAML: %s; %s", message, mistake.fix)
			}
		}
	}
	if reported == 0 {
		return fmt.Errorf("%s: not valid YAML: %s", name, message)
	}
	return errorAt(name, reported, "not valid YAML: %s", message)
}

const quotePlaceholder = `put quotes around a value that holds {{, as in name: "{{name}}-up"`

// bracesAsSyntax matches a line on which YAML takes "{{" for its own: at the start of a value, or between brackets.
var bracesAsSyntax = lazyregexp.New(`^[\s-]*(?:[\w.-]+: +)?(?:[{\[](?:[^"'#]|"[^"]*"|'[^']*')*)?\{\{`)

// unquotedPlaceholder returns the line of the placeholder that makes text invalid, or 0 if none does.
// The library reports the line on which the enclosing list or mapping starts.
func unquotedPlaceholder(text string, reported int) int {
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		if number < reported || !bracesAsSyntax().MatchString(line) {
			continue
		}
		if checkYAML(strings.NewReader(placeholder().ReplaceAllString(text, "x"))) == nil {
			return number
		}
		break
	}
	return 0
}

// faultLine returns the line at which text starts to give the library's error fault: the lines before it do not give that.
func faultLine(text string, fault error) int {
	lines := slices.Collect(strings.Lines(text))
	failsWithin := func(count int) bool {
		err := checkYAML(&lineReader{lines: lines[:count]})
		return err != nil && err.Error() == fault.Error()
	}
	// Each try parses the file again, so search back from where the library stops. It looks only a little ahead.
	reader := lineReader{lines: lines}
	_ = checkYAML(&reader) // It gives fault again.
	last := len(lines) - len(reader.lines)
	step := 1
	for step < last && failsWithin(last-step) {
		last -= step
		step *= 2
	}
	first := max(last-step, 0) + 1
	return first + sort.Search(last-first, func(i int) bool { return failsWithin(first + i) })
}

// lineReader gives at most one line at a time, so that it shows how far a parser has read.
type lineReader struct {
	lines   []string // those not yet begun
	current strings.Reader
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.current.Len() == 0 && len(r.lines) > 0 {
		r.current.Reset(r.lines[0])
		r.lines = r.lines[1:]
	}
	return r.current.Read(p)
}

// checkYAML returns the library's error for the first document that has one.
func checkYAML(r io.Reader) error {
	decoder := yaml.NewDecoder(r)
	for {
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
