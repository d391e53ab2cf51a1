package mask

import (
	"path"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// secretOnStdin matches a command, with single spaces between its words, that reads a secret from its input.
var secretOnStdin = lazyregexp.New(`(?i)(^|[ /])(` +
	`--[\w-]*(pass|password|passphrase|token|secret|key)[_-]stdin|--with-(token|api-key)|` +
	`--?[\w-]*(pass|passin|passout|password|passphrase|token|secret)(-file|-fd)?[ =](-|0|stdin|fd:0|/dev/stdin)|` +
	`(?-i:sudo( -\w+)* (-[a-zA-Z]*S[a-zA-Z]*|--stdin))|passwd --stdin|chpasswd|kinit|vault login -)( |$)`)

// readsSecret reports whether a command takes a secret on its standard input.
func readsSecret(words []word) bool {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return secretOnStdin().MatchString(strings.Join(texts, " "))
}

// echoOption is not printed.
var echoOption = lazyregexp.New(`^(-[neE]+|--)$`)

// printedBy finds what a command prints, if it is echo or printf.
func printedBy(words []word) (found []span) {
	program := slices.IndexFunc(words, func(w word) bool { return path.Base(w.text) == "echo" || path.Base(w.text) == "printf" })
	if program < 0 {
		return nil
	}
	for _, w := range words[program+1:] {
		isFormat := path.Base(words[program].text) == "printf" && strings.Contains(w.text, "%s")
		if !isFormat && !echoOption().MatchString(w.text) {
			found = append(found, w.locate([]span{{0, len(strings.TrimSuffix(w.text, `\n`))}})...)
		}
	}
	return found
}
