package schedule

import (
	"slices"
	"strings"
	"unicode"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	// toolName allows no wildcard and no space, so that a name cannot grant more than one tool.
	toolName = lazyregexp.New(`^[\w$-]+\.[\w$-]+$`)

	// After these words comes an expression, so a slash starts a regular expression.
	beforeExpression = []string{"await", "case", "delete", "do", "else", "in", "instanceof", "new", "of", "return", "throw", "typeof", "void", "yield"}
	// After the parentheses of these comes a statement.
	beforeHeader = []string{"if", "for", "while", "with"}
)

// scanner reads just enough JavaScript to tell code from comments, strings and
// regular expressions. Nothing depends on its being right: a name that it
// misses is not granted, and one too many is reviewed like any other grant.
type scanner struct {
	rest    string
	last    string // the token before
	operand bool   // last ends an operand, so a slash after it divides
	open    []byte // the brackets not yet closed: '(', '{', openHeader or openSubstitution
}

const (
	openHeader       = 'h' // the "(" after if, for, while or with
	openSubstitution = '$' // the "${" in a template
)

// toolNames returns the tools that the code names literally, sorted, or nil.
func toolNames(code string) []string {
	if !strings.Contains(code, "tools") {
		return nil
	}
	var names []string
	s := scanner{rest: code}
	for s.skipBlank(); s.rest != ""; s.skipBlank() {
		s.next()
		if s.last != "tools" && s.last != "globalThis" {
			continue
		}
		if name := s.nameAhead(); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// nameAhead reads the members that follow the word just read, without consuming them.
func (s *scanner) nameAhead() string {
	ahead := scanner{rest: s.rest}
	if s.last == "globalThis" && ahead.member() != "tools" {
		return ""
	}
	name := ahead.member()
	if !strings.Contains(name, ".") {
		name += "." + ahead.member()
	}
	if !toolName().MatchString(name) {
		return ""
	}
	return name
}

// member reads .x, ?.x, ["x"] or ?.["x"], and gives "" for anything else.
func (s *scanner) member() string {
	dotted := s.take("?.") || s.take(".")
	if !s.take("[") {
		if dotted {
			return s.word()
		}
		return ""
	}
	for _, quote := range []string{`"`, `'`, "`"} {
		if s.take(quote) {
			key, rest, _ := strings.Cut(s.rest, quote)
			s.rest = rest
			if s.take("]") {
				return key
			}
			break
		}
	}
	return ""
}

// take consumes the token if it comes next.
func (s *scanner) take(token string) (found bool) {
	s.skipBlank()
	s.rest, found = strings.CutPrefix(s.rest, token)
	return found
}

// skipBlank skips white space and comments.
func (s *scanner) skipBlank() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, isBlank)
		switch {
		case strings.HasPrefix(s.rest, "//"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return !strings.ContainsRune("\n\r\u2028\u2029", r) })
		case strings.HasPrefix(s.rest, "/*"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		default:
			return
		}
	}
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// isWordPart takes any character beyond ASCII for part of a name, unless it is blank.
func isWordPart(r rune) bool {
	if r > unicode.MaxASCII {
		return !isBlank(r)
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$' || r == '#'
}

// word reads a name, a keyword or digits.
func (s *scanner) word() string {
	start := s.rest
	s.rest = strings.TrimLeftFunc(start, isWordPart)
	return start[:len(start)-len(s.rest)]
}

// next reads one token.
func (s *scanner) next() {
	if word := s.word(); word != "" {
		if s.last == "." {
			word = "." + word // a property is neither a keyword nor a global
		}
		s.last = word
		s.operand = !slices.Contains(beforeExpression, word)
		return
	}
	token := s.rest[:1]
	for _, long := range []string{"...", "++", "--"} {
		if strings.HasPrefix(s.rest, long) {
			token = long
		}
	}
	s.rest = s.rest[len(token):]
	s.operand = s.punctuation(token)
	s.last = token
}

// punctuation reads what the token starts, and reports whether that ends an operand.
func (s *scanner) punctuation(token string) bool {
	switch token {
	case `"`, `'`:
		s.skipTo(token + "\n")
		return true
	case "`":
		return s.template()
	case "/":
		if !s.operand {
			s.regex()
		}
		return !s.operand
	case "(", "{":
		bracket := token[0]
		if token == "(" && slices.Contains(beforeHeader, s.last) {
			bracket = openHeader
		}
		s.open = append(s.open, bracket)
	case ")":
		return s.closeBracket() != openHeader
	case "}":
		return s.closeBracket() == openSubstitution && s.template()
	case "++", "--":
		return s.operand
	}
	return token == "]"
}

// closeBracket removes and returns the innermost open bracket, or 0 if there is none.
func (s *scanner) closeBracket() byte {
	if len(s.open) == 0 {
		return 0
	}
	last := len(s.open) - 1
	bracket := s.open[last]
	s.open = s.open[:last]
	return bracket
}

// template skips a template's text. It reports false if it stopped at a substitution.
func (s *scanner) template() bool {
	for s.skipTo("`$") == '$' {
		if rest, found := strings.CutPrefix(s.rest, "{"); found {
			s.rest = rest
			s.open = append(s.open, openSubstitution)
			return false
		}
	}
	return true
}

// regex skips a regular expression. It stops at the end of the line, so that a
// division which is mistaken for one hides no more than that line.
func (s *scanner) regex() {
	for s.skipTo("/[\n") == '[' {
		if s.skipTo("]\n") != ']' {
			return
		}
	}
}

// skipTo consumes and returns the first of the stops that is not escaped, or 0 at the end.
func (s *scanner) skipTo(stops string) byte {
	for i := 0; i < len(s.rest); i++ {
		c := s.rest[i]
		switch {
		case strings.HasPrefix(s.rest[i:], "\\\r\n"):
			i += 2
		case c == '\\':
			i++
		case strings.IndexByte(stops, c) >= 0:
			s.rest = s.rest[i+1:]
			return c
		}
	}
	s.rest = ""
	return 0
}
