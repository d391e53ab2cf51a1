package integration

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// packageInit matches a line of GODEBUG=inittrace=1 about one of our packages, and captures the bytes that it allocated.
var packageInit = regexp.MustCompile(`(?m)^init ` + regexp.QuoteMeta(module) + `.* (\d+) bytes.*`)

// Every server, worker and command pays for what package variables hold, whether or not it uses them.
func TestPackagesBuildLittleAtTheStart(t *testing.T) {
	t.Parallel()
	const maxBytes = 512 << 10 // about three times what they take
	site := newPrivateSite(t)
	site.setenv("GODEBUG", "inittrace=1")
	trace, err := site.command(binary, "version").CombinedOutput()
	must(t, err)

	var total int
	var lines []string
	for _, match := range packageInit.FindAllStringSubmatch(string(trace), -1) {
		allocated, err := strconv.Atoi(match[1])
		must(t, err)
		total += allocated
		lines = append(lines, match[0])
	}
	if total == 0 {
		t.Fatalf("the trace has none of our packages:\n%s", trace)
	}
	if total > maxBytes {
		t.Errorf("our packages allocate %d bytes at the start, want at most %d; use lazyregexp or sync.OnceValue:\n%s", total, maxBytes, strings.Join(lines, "\n"))
	}
}
