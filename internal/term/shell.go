package term

import (
	"regexp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// plainWord needs no quotes. A long word gets them anyway, since the permission
// check takes a long line only if most of it is quoted.
var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]{0,99}$`)

// ShellLine quotes words for a shell: any POSIX one, unless a word has a control
// character other than a tab or a newline.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case i == 0 && syntax.IsKeyword(word), i == 0 && strings.Contains(word, "="), !plainWord.MatchString(word):
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = word
		}
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			quoted[i], _ = syntax.Quote(word, syntax.LangBash) // it fails only for NUL, which no argument can hold
		}
	}
	return strings.Join(quoted, " ")
}
