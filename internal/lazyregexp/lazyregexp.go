// Package lazyregexp compiles regular expressions on first use. The program has hundreds of them in package
// variables, and a server, a worker or a command uses few. Compiling all would cost each process megabytes.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// New returns a function that gives the compiled pattern, and is safe for concurrent use. It panics if the pattern
// is malformed. In a test binary New itself does, so that a pattern is checked even if no test uses it.
func New(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
