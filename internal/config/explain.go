package config

import (
	"errors"
	"strconv"
	"strings"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
)

// explain adds the file and line to an error, and takes the secrets out. In place
// of a value that came from a reference, it shows the reference.
func (l *loader) explain(err error) error {
	invalid, ok := errors.AsType[*strict.Error](err)
	if !ok {
		return l.doc.Locate("", err)
	}
	for _, e := range l.expansions {
		switch {
		case e.field == invalid.Field:
			invalid.Value = e.written
		case isInside(e.field, invalid.Field):
			invalid.Value = ""
		default:
			continue
		}
		for _, value := range e.values {
			invalid.Problem = conceal(invalid.Problem, value)
		}
	}
	if mayHoldSecret(invalid.Field) {
		invalid.Value = ""
	}
	return l.doc.Locate(invalid.Field, invalid)
}

// isInside reports whether a field is part of the object or list that parent names.
func isInside(field, parent string) bool {
	return strings.HasPrefix(field, parent+".") || strings.HasPrefix(field, parent+"[")
}

var quotation = lazyregexp.New(`"(?:[^"\\]|\\.)*"`)

// conceal takes a secret out of a message. It also blanks each quotation of a part
// of the secret, since parsers quote their input cut short or in lower case.
func conceal(message, secret string) string {
	if secret == "" {
		return message
	}
	message = quotation().ReplaceAllStringFunc(message, func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // what cannot be unquoted is blanked
		if shareText(strings.ToLower(text), strings.ToLower(secret)) {
			return `"***"`
		}
		return quoted
	})
	if len(secret) < setting.MinSecret {
		return message
	}
	return strings.ReplaceAll(message, secret, "***")
}

// shareText reports whether a and b have [setting.MinSecret] bytes in a row in
// common, or all of one of them if that is shorter.
func shareText(a, b string) bool {
	n := min(setting.MinSecret, len(a), len(b))
	for i := 0; i+n <= len(a); i++ {
		if strings.Contains(b, a[i:i+n]) {
			return true
		}
	}
	return false
}
