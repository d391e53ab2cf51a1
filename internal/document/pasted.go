package document

import (
	"strings"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// This file undoes what text picks up when it is pasted from a chat, a web page or a word processor.

const (
	oddSpaces   = "\u00a0\u2007\u202f" // the non-breaking ones
	invisible   = "\ufeff\u200b"       // a stray byte order mark, and a zero-width space
	curlyQuotes = "“”„‘’"

	straightenQuotes = `write straight quotes (") in place of curly ones`
)

var (
	// fenced matches text in a Markdown fence. Its groups are the space before the fence, and the text.
	fenced = lazyregexp.New("(?s)^(\\s*)(?:```+|~~~+)[\\w ]*(\n.*\n)(?:```+|~~~+)\\s*$")

	quotedOrOddSpace = lazyregexp.New(`"(?:[^"\\]|\\.)*"|'[^']*'|[` + oddSpaces + `]`)
	// blockStart matches a line that opens a YAML block with | or >.
	blockStart = lazyregexp.New(`(^|[:-] +)[|>][-+\d]*( +#.*)?\s*$`)
)

// withoutFence drops a Markdown fence that encloses the whole text. Lines keep their numbers.
func withoutFence(text string) string {
	start := strings.TrimSpace(text)
	if !strings.HasPrefix(start, "```") && !strings.HasPrefix(start, "~~~") {
		return text
	}
	return fenced().ReplaceAllString(text, "$1$2")
}

// normalizeSpaces turns non-breaking spaces, which YAML takes for letters, into ordinary
// ones. Those between quotes and in the text of a block are deliberate, and stay.
func normalizeSpaces(text string) string {
	// A search for each is far quicker than ContainsAny, which decodes every character of the text.
	if !strings.ContainsFunc(oddSpaces+invisible, func(r rune) bool { return strings.ContainsRune(text, r) }) {
		return text
	}
	var out strings.Builder
	opener := -1 // the indentation of the line that opened the current block; -1 outside one
	margin := 0  // the indentation of the block's text; 0 before its first line
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " "+oddSpaces)
		indent := []rune(line[:len(line)-len(rest)])
		inBlock := opener >= 0 && len(indent) > opener && len(indent) >= margin
		switch {
		case strings.TrimSpace(rest) == "":
			line = strings.Repeat(" ", len(indent)) + rest
		case inBlock:
			if margin == 0 {
				margin = len(indent)
			}
			line = strings.Repeat(" ", margin) + string(indent[margin:]) + rest
		default:
			line = normalizeUnquoted(strings.TrimLeft(line, invisible))
			opener = -1
			margin = 0
			if blockStart().MatchString(line) {
				opener = len(indent)
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

// normalizeUnquoted replaces the non-breaking spaces of a line that are not between quotes.
func normalizeUnquoted(line string) string {
	return quotedOrOddSpace().ReplaceAllStringFunc(line, func(match string) string {
		if match[0] == '"' || match[0] == '\'' {
			return match
		}
		return " "
	})
}

// leadingChar returns the first character of text if it is one of set, and otherwise "".
func leadingChar(text, set string) string {
	r, size := utf8.DecodeRuneInString(text)
	if !strings.ContainsRune(set, r) {
		return ""
	}
	return text[:size]
}
