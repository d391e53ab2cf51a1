// Package term prepares outside text for a terminal, a shell or an error message.
//
// Nothing that [Safe] and [Line] return can move the cursor, change the
// terminal's settings or reorder what is shown. A shell reads the result of
// [ShellLine] as exactly the words that were given.
package term

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe escapes control characters, bidirectional controls and invalid UTF-8.
// Newlines and tabs are kept, and CRLF becomes a newline.
func Safe(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t")
}

// Line is Safe for text that must stay on one line and in one table cell: it
// escapes newlines and tabs too.
func Line(s string) string {
	return escape(s, "")
}

// Clip shortens a value for quoting in an error message. It keeps the first 200
// bytes, splits no character, and marks the cut with "…". It escapes nothing.
func Clip(s string) string {
	const limit = 200
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// escape writes invalid bytes and control characters, except those in keep, as Go escapes.
func escape(s, keep string) string {
	mayNeedEscape := func(r rune) bool { return r > '~' || r < ' ' && !strings.ContainsRune(keep, r) }
	if !strings.ContainsFunc(s, mayNeedEscape) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case !controlsDisplay(r) || strings.ContainsRune(keep, r):
			b.WriteString(s[:size])
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		s = s[size:]
	}
	return b.String()
}

// controlsDisplay reports whether r is a control character, a bidirectional
// control, or a line or paragraph separator.
func controlsDisplay(r rune) bool {
	if unicode.IsControl(r) {
		return true
	}
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
