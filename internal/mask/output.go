package mask

import (
	"regexp"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	// settingLine is a name and the rest of its line, as in a header, YAML or the output of env.
	settingLine = lazyregexp.New(`(?m)^[ \t<>*-]*(?:export )?([\w.-]+)[ \t]*(?::[ \t]|=)[ \t]*([^\s"'][^\r\n&]*)`)
	// parameter is a name and a value anywhere, as in a form or a line of a log.
	parameter = lazyregexp.New(`([\w.-]+)=([^\s&"'<]+)`)
	// privateKey captures the inside of a PEM block, which may lack its end.
	privateKey = lazyregexp.New(`PRIVATE KEY-----([^-]+)`)
)

// Output masks the secrets in what a server or a program has answered: values under a secret's name,
// private keys, and those of URLs. The text may have been cut short.
func (f *Finder) Output(text string) string {
	found := inFields(text + `"`) // the quote closes a value that the cut has left open
	found = append(found, inProse(text)...)
	found = append(found, captures(privateKey(), text)...)
	for _, pattern := range []*regexp.Regexp{settingLine(), parameter()} {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			name := text[match[2]:match[3]]
			value := span{match[4], match[5]}
			if IsSecretName(name) {
				found = append(found, value)
			}
		}
	}
	return f.mask(text, found)
}
