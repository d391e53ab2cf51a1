package document

import (
	"encoding/json"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// dashBeforeTool matches the start of an answer, whose first key is easier to read on the dash's line.
var dashBeforeTool = lazyregexp.New(`(?m)^  -\n    tool:`)

// IsCaseFile reports whether a file's name marks it as holding the cases of a condition.
func IsCaseFile(name string) bool { return caseFile().MatchString(name) }

// CaseYAML lays out a case, given as a JSON object, for people to read and edit.
func CaseYAML(data []byte) (string, error) {
	text, err := toYAML("case", data)
	return dashBeforeTool().ReplaceAllString(text, "  - tool:"), err
}

// WithScript takes the condition that is d's "if". If that names a script in "file",
// it returns the condition with the script's text as "code" instead.
func (d Document) WithScript(condition json.RawMessage) (json.RawMessage, error) {
	fields := objectOf(condition)
	if _, ok := fields["file"]; !ok {
		return condition, nil
	}
	entry := Entry{document: &d}
	err := entry.inlineScript("if", fields)
	return encode(fields), err
}
