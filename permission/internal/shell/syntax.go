package shell

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
)

// The limits on one command line.
const (
	maxLine     = 16 << 10  // bytes
	maxScript   = 120 << 10 // bytes once expanded; Linux takes 128 KB in one argument
	maxCommands = 100
	maxNesting  = 16
)

var (
	onlyPlainWords = lazyregexp.New(`^(?:[\w@%+=:,./ &-]|'[^']*'|\\')*$`)
	singleQuoted   = lazyregexp.New(`\\'|'[^']*'`)
)

// parseSyntax parses source as bash. It refuses a line that is empty, too long, or has control characters.
func parseSyntax(source string) (*syntax.File, error) {
	if isTooLong(source) {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d, or %d for plain words and single quotes", len(source), maxLine, maxScript)
	}
	if !utf8.ValidString(source) || term.HasControl(source) {
		return nil, errors.New("it holds a control character or invalid UTF-8; only tabs and newlines are allowed")
	}
	file, err := parseAs(syntax.LangBash, source)
	if err != nil {
		return nil, fmt.Errorf("it is not valid shell (%w); check its quotes and operators", err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New(`it holds no command; write one such as "git status"`)
	}
	return file, nil
}

func parseAs(variant syntax.LangVariant, source string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(source), "")
}

// isTooLong bounds how deep the parser can recurse. Text in single quotes nests
// nothing, so a line of plain words may pass maxLine by that much.
func isTooLong(source string) bool {
	if len(source) <= maxLine {
		return false
	}
	if len(source) > maxScript || !onlyPlainWords().MatchString(source) {
		return true
	}
	return len(singleQuoted().ReplaceAllLiteralString(source, "")) > maxLine
}

// usesBashSyntax reports whether a POSIX shell would refuse source, or read its quotes differently.
func usesBashSyntax(source string) bool {
	_, err := parseAs(syntax.LangPOSIX, source)
	return err != nil || strings.Contains(source, "$'") || strings.Contains(source, `$"`)
}

// sourceOf returns the part of source that a node was parsed from.
func sourceOf(n syntax.Node, source string) string {
	end := min(n.End().Offset(), uint(len(source)))
	start := min(n.Pos().Offset(), end)
	return source[start:end]
}

// trimEnd is strings.TrimRight, but keeps a character that a backslash has made part of a word.
func trimEnd(s, cutset string) string {
	trimmed := strings.TrimRight(s, cutset)
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(s) {
		return s[:len(trimmed)+1]
	}
	return trimmed
}
