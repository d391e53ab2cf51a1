package strict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 200

// scan returns data as a value. It refuses bad syntax, bad UTF-8, a repeated key and deep nesting.
func scan(data []byte) (value, error) {
	root, err := checkSyntax(data)
	if err != nil {
		return value{}, err
	}
	s := scanner{rest: root.raw}
	if err := s.checkValue(0); err != nil {
		return value{}, err
	}
	return root, nil
}

func checkSyntax(data []byte) (value, error) {
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if len(bytes.TrimSpace(data)) == 0 {
		return value{}, &Error{Problem: "the input is empty; want JSON"}
	}
	if !utf8.Valid(data) {
		return value{}, &Error{Problem: "the input is not valid UTF-8; encode it as UTF-8"}
	}
	root := value{raw: bytes.Trim(data, whitespace)}
	if json.Valid(data) {
		return root, nil
	}
	invalid := json.Unmarshal(data, new(struct{}))
	if syntax, ok := errors.AsType[*json.SyntaxError](invalid); ok {
		before := data[:max(syntax.Offset-1, 0)]
		line := bytes.Count(before, []byte("\n")) + 1
		lineStart := bytes.LastIndexByte(before, '\n') + 1
		column := utf8.RuneCount(before[lineStart:]) + 1
		return value{}, &Error{Problem: fmt.Sprintf("not valid JSON at line %d, column %d: %v", line, column, syntax)}
	}
	return value{}, invalid
}

// scanner looks for repeated keys and deep nesting in valid JSON, in one pass.
// Its errors are [*Error], so that each level can add its key to the path.
type scanner struct {
	rest []byte
}

func (s *scanner) checkValue(depth int) *Error {
	s.rest = skipSeparators(s.rest)
	first := s.rest[0]
	switch {
	case first != '{' && first != '[':
		if depth > 0 { // at the top nothing follows it
			s.takeScalar()
		}
		return nil
	case depth == MaxDepth:
		return &Error{Problem: fmt.Sprintf("nested more than %d levels deep; flatten it", MaxDepth)}
	}
	s.rest = s.rest[1:]
	return s.checkMembers(first == '{', depth+1)
}

// checkMembers reads the members of an object or a list, and its closing bracket.
func (s *scanner) checkMembers(isObject bool, depth int) *Error {
	seen := map[string]bool{}
	for i := 0; s.hasMember(); i++ {
		var key string
		if isObject {
			key = s.takeScalar().display()
			if seen[key] {
				return &Error{Field: key, Problem: "given twice; keep one"}
			}
			seen[key] = true
		}
		if err := s.checkValue(depth); err != nil {
			if !isObject {
				key = fmt.Sprintf("[%d]", i)
			}
			err.Field = joinPath(key, err.Field)
			return err
		}
	}
	s.rest = s.rest[1:]
	return nil
}

// hasMember moves on to the next member, or else to the closing bracket.
func (s *scanner) hasMember() bool {
	s.rest = skipSeparators(s.rest)
	return s.rest[0] != '}' && s.rest[0] != ']'
}

func (s *scanner) takeScalar() value {
	scalar := value{raw: s.rest[:valueLength(s.rest)]}
	s.rest = s.rest[len(scalar.raw):]
	return scalar
}
