// Package pathglob reads a path that may be a glob. Real files have names such as "[id]" and
// "what?", so the text alone cannot say which characters are syntax.
//
// It does no I/O: a caller that wants existing names respected says which exist.
package pathglob

import (
	"cmp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// HasSyntax reports whether a glob would read any character of a path as other than itself.
func HasSyntax(path string) bool { return strings.ContainsAny(path, `*?[{\`) }

// Split cuts a path into a name and the glob that follows it, so that name + glob is the path. A segment
// with syntax belongs to the name if isName says so of the path up to its end. That segment is the second argument.
func Split(path string, isName func(prefix, segment string) bool) (name, glob string) {
	for part := range strings.SplitAfterSeq(path, "/") {
		segment := strings.TrimSuffix(part, "/")
		if HasSyntax(segment) && !isName(name+segment, segment) {
			break
		}
		name += part
	}
	return name, path[len(name):]
}

// globOnlySyntax matches what a glob can say and a grant's scope cannot.
var globOnlySyntax = lazyregexp.New(`\{.*\}|\[.*\]|\\.`)

// Scope returns the scope of a grant that covers the matches of a glob after a name.
func Scope(name, glob string) string {
	scope := name + globOnlySyntax().ReplaceAllString(glob, "*")
	if strings.Trim(scope, "*") == "" {
		return "./" + cmp.Or(name, "*") // as a scope, a star alone would be every file there is
	}
	return scope
}

// Glob matches relative paths. Besides what its syntax says, each segment matches its own
// spelling, so "**/[id]/*.tsx" finds the folders that are called "[id]".
type Glob struct {
	text     string
	valid    bool
	segments []segment
}

// segment is the part of a glob between two slashes.
type segment struct {
	text  string
	valid bool   // false if a bracket or brace is left open, perhaps until a later segment
	spelt string // a glob in which only "*" and "?" are syntax
}

var escapeBrackets = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Compile prepares a glob. One that is not [Glob.Valid] still matches its own spelling.
func Compile(text string) Glob {
	g := Glob{text: text, valid: doublestar.ValidatePattern(text)}
	for part := range strings.SplitSeq(text, "/") {
		g.segments = append(g.segments, segment{text: part, valid: doublestar.ValidatePattern(part), spelt: escapeBrackets.Replace(part)})
	}
	return g
}

// Valid reports whether every bracket and brace is closed.
func (g Glob) Valid() bool { return g.valid }

// MatchesBySyntax reports whether a path matches with every special character read as syntax.
func (g Glob) MatchesBySyntax(path string) bool {
	return g.valid && doublestar.MatchUnvalidated(g.text, path)
}

// Matches reports whether a path matches by syntax or by spelling.
func (g Glob) Matches(path string) bool {
	if g.MatchesBySyntax(path) {
		return true
	}
	hasOtherSpelling := strings.ContainsAny(path, `[]{}\`)
	return hasOtherSpelling && matchSegments(g.segments, strings.Split(path, "/"))
}

func matchSegments(segments []segment, names []string) bool {
	// matched[i] says whether the segments so far match the first i names.
	matched := make([]bool, len(names)+1)
	matched[0] = true
	for _, s := range segments {
		next := make([]bool, len(matched))
		for i := range next {
			if s.text == "**" {
				next[i] = matched[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && matched[i-1] && s.matches(names[i-1])
			}
		}
		matched = next
	}
	return matched[len(names)]
}

func (s segment) matches(name string) bool {
	return s.valid && doublestar.MatchUnvalidated(s.text, name) || doublestar.MatchUnvalidated(s.spelt, name)
}

// MayMatchBelow reports whether a match could lie in a folder of that name, which has depth folders above it.
// After a "**", or a slash inside braces, segments and depths no longer line up, so any folder may hold one.
func (g Glob) MayMatchBelow(name string, depth int) bool {
	isLast := depth >= len(g.segments)-1
	if isLast && !strings.Contains(g.text, "**") {
		return false
	}
	for _, s := range g.segments[:min(depth+1, len(g.segments))] {
		if !s.valid || strings.Contains(s.text, "**") {
			return true
		}
	}
	return g.segments[depth].matches(name)
}
