package recipe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
)

// statePrefix starts a placeholder that the state of the first check fills.
const statePrefix = "state."

// placeholder matches {name} and {name:kind}.
var placeholder = lazyregexp.New(`\{((?:state\.)?[A-Za-z]\w*)(?::(\w+))?\}`)

// piece is some fixed text of a template, and the placeholder that follows it. The last piece has none.
type piece struct {
	text       string
	name, kind string
}

func splitTemplate(template string) []piece {
	var pieces []piece
	fixed := placeholder().Split(template, -1)
	for i, match := range placeholder().FindAllStringSubmatch(template, -1) {
		pieces = append(pieces, piece{text: fixed[i], name: match[1], kind: match[2]})
	}
	return append(pieces, piece{text: fixed[len(fixed)-1]})
}

// checkPlaceholders refuses a placeholder that nothing could fill.
func (r *Recipe) checkPlaceholders(template string) error {
	known := []string{""}
	if r.args[urlArg] != nil {
		known = append(known, originValue)
	}
	if r.args[hostArg] != nil && r.grantsEndpoint() {
		known = append(known, endpointValue)
	}
	if r.Service != "" {
		known = append(known, apiValue)
	}
	for _, shape := range r.URLs {
		known = append(known, shape.names()...)
	}
	for _, p := range splitTemplate(template) {
		if r.args[p.name] == nil && !slices.Contains(known, p.name) && !strings.HasPrefix(p.name, statePrefix) {
			return fmt.Errorf("{%s} is neither an arg nor a part of one of the urls; declare it, or mend its name", p.name)
		}
	}
	return nil
}

// text returns a value as a template has it, or "" if it is absent or neither text, a number nor a boolean.
func (v Values) text(name string) string {
	switch value := v[name].(type) {
	case string:
		return value
	case json.Number, float64, bool:
		text, _ := json.Marshal(value)
		return string(text)
	}
	return ""
}

// Describe says in words what a schedule with these values is for.
func (r *Recipe) Describe(values Values) string {
	var words strings.Builder
	for _, p := range splitTemplate(r.Summary) {
		value := values.text(p.name)
		if p.name != "" && value == "" {
			return r.Description
		}
		words.WriteString(p.text + term.Line(term.Clip(value)))
	}
	if words.Len() == 0 {
		return r.Description
	}
	return words.String()
}
