package markup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// Select returns the elements inside the node that a CSS selector matches, in the document's order.
//
// In XML a prefixed name is written dc:creator, dc|creator or dc\:creator. A name that no element has
// exactly stands for the first that differs from it only in case, or else only in having a prefix.
func (n Node) Select(selector string) ([]Node, error) {
	matcher, err := n.compile(selector)
	if err != nil {
		return nil, err
	}
	var found []Node
	for _, node := range cascadia.QueryAll(n.node, matcher) {
		if node.Type == html.ElementNode { // :contains matches runs of text too
			found = append(found, n.with(node))
		}
	}
	return found, nil
}

// Matches reports whether the selector matches the element itself.
func (n Node) Matches(selector string) (bool, error) {
	matcher, err := n.compile(selector)
	if err != nil {
		return false, err
	}
	return matcher.Match(n.node), nil
}

// CheckSelector returns an error for a selector that could run on no document.
func CheckSelector(selector string) error {
	_, err := parseSelector(selector)
	if err == nil {
		return nil
	}
	// What is no pseudo-class may be the second half of a name in XML.
	isPrefix := func(string) bool { return true }
	_, errInXML := parseSelector(replaceNames(selector, isPrefix, func(string) string { return "name" }))
	if errInXML == nil {
		return nil
	}
	return err
}

func (n Node) compile(selector string) (cascadia.Matcher, error) {
	if n.xml != nil {
		isPrefix := func(name string) bool { return n.xml.prefixes[name] }
		selector = replaceNames(selector, isPrefix, func(name string) string { return escapeName(n.xml.resolve(name)) })
	}
	return parseSelector(selector)
}

func parseSelector(selector string) (cascadia.Matcher, error) {
	group, err := cascadia.ParseGroup(selector)
	if err != nil {
		return nil, errors.New("not a CSS selector that is supported: " + err.Error() + `; write one like "#price" or "ul.news > li"`)
	}
	return group, nil
}

// resolve returns the key of the elements that a name in a selector stands for.
func (d *xmlDocument) resolve(name string) string {
	if key, found := d.keys[name]; found {
		return key
	}
	lower := strings.ToLower(name)
	if d.folded[lower] > 0 {
		return lower
	}
	for _, other := range d.names {
		if strings.HasSuffix(strings.ToLower(other), ":"+lower) {
			return d.keys[other]
		}
	}
	return lower
}

const (
	identifier = `(?:[\w\-[:^ascii:]]|\\[[:xdigit:]]{1,6} ?|\\.)+`
	quoted     = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`
)

var (
	// notAName matches a part of a selector that holds no element's name: the start of a nested
	// selector, a class, an id, any other pseudo-class, or a test of an attribute.
	notAName = lazyregexp.New(`^(?::(?i:not|has|haschild|is|where)\(|[.#:]+` + identifier +
		`(?:\((?:` + quoted + `|[^)])*\))?|\[(?:` + quoted + `|[^\]])*\])`)
	// elementName matches a name, and then what may be its second half or a pseudo-class.
	elementName = lazyregexp.New(`^(?:\*\|)?(` + identifier + `)(?:([:|])(` + identifier + `)(\()?)?`)
	// cssEscape matches a character that a selector gives by its number, or after a backslash.
	cssEscape = lazyregexp.New(`\\[[:xdigit:]]{1,6} ?|\\.`)
)

// replaceNames rewrites the names of elements in a selector, since the library knows neither prefixes nor case.
func replaceNames(selector string, isPrefix func(string) bool, replace func(name string) string) string {
	var out strings.Builder
	for rest := selector; rest != ""; {
		match := elementName().FindStringSubmatch(rest)
		if match == nil {
			length := max(len(notAName().FindString(rest)), 1)
			out.WriteString(rest[:length])
			rest = rest[length:]
			continue
		}
		whole, name, separator, second, parenthesis := match[0], match[1], match[2], match[3], match[4]
		isPrefixed := parenthesis == "" && (separator == "|" || separator == ":" && isPrefix(name))
		if isPrefixed {
			name += ":" + second
		} else {
			whole = strings.TrimSuffix(whole, separator+second+parenthesis)
		}
		out.WriteString(replace(cssEscape().ReplaceAllStringFunc(name, unescape)))
		rest = rest[len(whole):]
	}
	return out.String()
}

func unescape(escape string) string {
	var r rune
	if _, err := fmt.Sscanf(escape, `\%x`, &r); err != nil || escape[1] == ' ' {
		return escape[1:]
	}
	return string(r)
}

// escapeName writes a key as a CSS identifier.
var escapeName = strings.NewReplacer(":", `\:`, ".", `\.`, " ", `\ `).Replace
