package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/permission"
)

// masked is how every tool leaves the Box: with the secrets taken out of all that it says.
type masked struct {
	tool condition.Tool
	box  *Box
}

func (t masked) Info() condition.ToolInfo {
	info := t.tool.Info()
	if _, foreign := t.tool.(*mcpTool); foreign {
		m := t.box.masker()
		info.Description, info.Arguments = m.message(info.Description), m.json(info.Arguments)
	}
	return info
}

func (t masked) Call(ctx context.Context, gate *condition.Gate, args json.RawMessage) (condition.Result, error) {
	result, err := t.tool.Call(ctx, gate, args)
	m := t.box.masker()
	if m == nil {
		return result, err
	}
	if err != nil {
		return condition.Result{}, m.error(err)
	}
	result.Summary = m.message(result.Summary)
	if result.Body != nil {
		result.Body = new(m.text(*result.Body))
	}
	if text, ok := result.Value.(string); ok {
		result.Value = m.text(text)
		return result, nil
	}
	data, err := fastjson.Marshal(result.Value)
	if err != nil {
		return condition.Result{}, m.error(fmt.Errorf("encode the result: %w", err))
	}
	result.Value = m.json(data)
	return result, nil
}

// restated is an error with a text of its own, and kinds that [errors.As] finds.
type restated struct {
	text  string
	kinds []error
}

func (e *restated) Error() string   { return e.text }
func (e *restated) Unwrap() []error { return e.kinds }

// error returns an error of the same kind as err, from which no secret can be unwrapped.
func (m *masker) error(err error) error {
	text := m.message(err.Error())
	if text == err.Error() {
		return err
	}
	clean := &restated{text: text}
	if _, ok := errors.AsType[*condition.UnreachableError](err); ok {
		clean.kinds = append(clean.kinds, &condition.UnreachableError{Err: errors.New(text)})
	}
	if denied, ok := errors.AsType[*permission.Denied](err); ok {
		d := *denied
		for _, field := range []*string{&d.Resource, &d.Decision.Resource, &d.Reason, &d.Fix} {
			*field = m.message(*field)
		}
		clean.kinds = append(clean.kinds, &d)
	}
	return clean
}

// json masks the strings, keys and numbers of valid JSON, and leaves the rest as it is written.
func (m *masker) json(data json.RawMessage) json.RawMessage {
	if m == nil || len(m.find(string(data), false, layers+1)) == 0 {
		return data
	}
	out := make([]byte, 0, len(data))
	for start := 0; start < len(data); {
		token := data[start:tokenEnd(data, start)]
		start += len(token)
		if len(token) >= m.shortest {
			text := string(token)
			if token[0] == '"' {
				_ = json.Unmarshal(token, &text) // if it fails, the text is masked as it is written
			}
			if clean := m.text(text); clean != text {
				token, _ = json.Marshal(clean)
			}
		}
		out = append(out, token...)
	}
	return out
}

// tokenEnd returns the end of the string or number at data[i], or else of that byte.
func tokenEnd(data []byte, i int) int {
	switch c := data[i]; {
	case c == '"':
		for i++; i < len(data) && data[i] != '"'; i++ {
			if data[i] == '\\' {
				i++
			}
		}
	case c == '-' || '0' <= c && c <= '9':
		for i+1 < len(data) && numberBytes[data[i+1]] {
			i++
		}
	}
	return min(i+1, len(data))
}

var numberBytes = [256]bool{
	'0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true,
	'.': true, 'e': true, 'E': true, '+': true, '-': true,
}
