package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission/internal/wildcard"
)

// word is a word of a command, after quote removal.
type word struct {
	// text is the word's value. If that is unknown, it is the part before the first expansion.
	text string
	// glob is text as a pattern for files, with quoted characters escaped. It is empty if the word is no glob.
	glob string
	// pattern is text as a pattern for commands, in which only an unquoted "*" or "?" is a wildcard.
	pattern string
	// echoScript is the script text of an unknown word whose only expansions are plain
	// variables, which is safe to give to echo. It is empty for any other word.
	echoScript string
	unknown    bool // only running the command would tell its value
	starred    bool // it has an unquoted "*" or "?"
}

var (
	// wildcardHider replaces a literal "*" or "?" by a byte that no command can
	// contain, so that it matches itself and is no wildcard.
	wildcardHider = strings.NewReplacer("*", "\x01", "?", "\x02")
	globEscaper   = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
	plainVariable = lazyregexp.New(`^\$(\?|[A-Z][A-Z0-9_]*|\{[A-Z][A-Z0-9_]*\})$`)
)

// wordReader builds the fields of a [word] side by side.
type wordReader struct {
	source string // of the whole line
	home   string

	text, glob, pattern, echoScript strings.Builder

	isGlob  bool
	starred bool
	unknown bool
	complex bool // it has an expansion other than a plain variable
}

// readWord removes the quotes of a word in source, and fills in the home folder unless that is "".
func readWord(node *syntax.Word, source, home string) word {
	r := wordReader{source: source, home: home}
	r.readParts(r.readTilde(partsWithBraces(node)), false)
	w := word{text: r.text.String(), pattern: r.pattern.String(), unknown: r.unknown, starred: r.starred}
	if r.isGlob {
		w.glob = r.glob.String()
	}
	if r.unknown && !r.complex && !r.isGlob {
		w.echoScript = r.echoScript.String()
	}
	return w
}

// partsWithBraces returns a word's parts, with any "{a,b}" as a part of its own. The parser leaves those as text.
func partsWithBraces(node *syntax.Word) []syntax.WordPart {
	split := syntax.Word{Parts: slices.Clone(node.Parts)}
	syntax.SplitBraces(&split)
	for _, part := range split.Parts {
		if _, ok := part.(*syntax.BraceExp); ok {
			return split.Parts
		}
	}
	return node.Parts
}

// readTilde reads a leading "~", and returns the parts that are left.
func (r *wordReader) readTilde(parts []syntax.WordPart) []syntax.WordPart {
	first, ok := parts[0].(*syntax.Lit)
	if !ok || !strings.HasPrefix(first.Value, "~") {
		return parts
	}
	isAlone := first.Value == "~" && len(parts) == 1
	meansOwnHome := isAlone || strings.HasPrefix(first.Value, "~/")
	if !meansOwnHome || r.home == "" {
		r.markComplex()
		return parts
	}
	r.addLiteral(r.home)
	return append([]syntax.WordPart{&syntax.Lit{Value: first.Value[1:]}}, parts[1:]...)
}

func (r *wordReader) readParts(parts []syntax.WordPart, inQuotes bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			r.readText(part.Value, inQuotes)
		case *syntax.SglQuoted:
			if part.Dollar {
				r.markComplex()
			}
			r.addLiteral(part.Value)
		case *syntax.DblQuoted:
			if part.Dollar {
				r.markComplex()
			}
			r.readParts(part.Parts, true)
		case *syntax.ParamExp:
			r.readVariable(sourceOf(part, r.source))
		default:
			r.markComplex()
		}
	}
}

func (r *wordReader) readVariable(written string) {
	isHome := written == "$HOME" || written == "${HOME}"
	switch {
	case isHome && r.home != "":
		r.addLiteral(r.home)
	case plainVariable().MatchString(written):
		r.unknown = true
		r.echoScript.WriteString(`"` + written + `"`)
	default:
		r.markComplex()
	}
}

// readText reads text with backslashes and, outside double quotes, glob characters.
func (r *wordReader) readText(s string, inQuotes bool) {
	const escapableInQuotes = "$`\"\\\n"
	special := `\*?[]`
	if inQuotes {
		special = `\`
	}
	for s != "" {
		i := strings.IndexAny(s, special)
		if i < 0 {
			r.addLiteral(s)
			return
		}
		r.addLiteral(s[:i])
		char := s[i : i+1]
		s = s[i+1:]
		switch {
		case char != `\`:
			r.addGlobChar(char, s)
		case s == "", inQuotes && !strings.Contains(escapableInQuotes, s[:1]):
			r.addLiteral(char) // this backslash escapes nothing
		default:
			r.addLiteral(strings.TrimSuffix(s[:1], "\n")) // an escaped newline vanishes
			s = s[1:]
		}
	}
}

func (r *wordReader) addLiteral(s string) {
	r.echoScript.WriteString(term.SingleQuote(s))
	if !r.unknown {
		r.text.WriteString(s)
		r.glob.WriteString(globEscaper.Replace(s))
		r.pattern.WriteString(wildcardHider.Replace(s))
	}
}

// addGlobChar adds an unquoted "*", "?", "[" or "]". rest is the text after it.
func (r *wordReader) addGlobChar(char, rest string) {
	if wildcard.In(char) {
		r.starred = true
		r.isGlob = true
	}
	if char == "[" && strings.Contains(rest, "]") {
		r.isGlob = true
	}
	r.echoScript.WriteString(term.SingleQuote(char))
	if !r.unknown {
		r.text.WriteString(char)
		r.glob.WriteString(char)
		r.pattern.WriteString(char)
	}
}

func (r *wordReader) markComplex() {
	r.unknown = true
	r.complex = true
}
