package markup

import (
	"strings"

	"golang.org/x/net/html"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	// neverShown are the elements whose content is not for a reader, on any page.
	neverShown = setOf("script style noscript template iframe noembed noframes datalist rp desc metadata meta link base")
	// fallbackOnly are shown themselves, but their content is for a browser that cannot show them.
	fallbackOnly = setOf("audio video canvas")
	// streamedPart is the id of a part of a page that React sends hidden and then moves into place.
	streamedPart = lazyregexp.New(`^S:[[:xdigit:]]+$`)
	cssComment   = lazyregexp.New(`(?s)/\*.*?\*/`)
)

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

// Hidden reports whether the markup hides an element that could be shown, or one that holds it. That is by
// the hidden attribute, an inline style, a closed dialog or a template; style sheets are not applied.
// An element that holds data and is never shown, such as script or meta, does not count as hidden.
func (n Node) Hidden() bool {
	if !n.IsPage() || holdsData(n.node) {
		return false
	}
	visibility := ""
	for node := n.node; node != nil; node = node.Parent {
		style := styleOf(node)
		if isLeftOut(node, style) {
			return true
		}
		if visibility == "" {
			visibility = style.visibility
		}
	}
	return !isVisible(visibility, true)
}

func holdsData(element *html.Node) bool {
	switch element.Data {
	case "input":
		kind, _ := attributeOf(element, "type")
		return strings.EqualFold(kind, "hidden")
	case "template":
		_, isShadowRoot := attributeOf(element, "shadowrootmode")
		return !isShadowRoot
	}
	return neverShown[element.Data]
}

// isLeftOut reports whether an element takes no place on the page, with all that is inside it.
func isLeftOut(element *html.Node, style inlineStyle) bool {
	if holdsData(element) {
		return true
	}
	if isWholePage(element) {
		return false
	}
	if style.display != "" {
		return style.display == "none"
	}
	if value, hidden := attributeOf(element, "hidden"); hidden {
		id, _ := attributeOf(element, "id")
		return !strings.EqualFold(value, "until-found") && !streamedPart().MatchString(id)
	}
	_, isPopover := attributeOf(element, "popover")
	_, isOpen := attributeOf(element, "open")
	return (isPopover || element.Data == "dialog") && !isOpen
}

// isWholePage marks the elements that are hidden only until the page has loaded.
func isWholePage(element *html.Node) bool { return element.Data == "html" || element.Data == "body" }

func isVisible(visibility string, inherited bool) bool {
	switch visibility {
	case "hidden", "collapse":
		return false
	case "visible":
		return true
	}
	return inherited
}

// inlineStyle holds the values of a style attribute that decide what is shown. They are "" if not set.
type inlineStyle struct{ display, visibility string }

func styleOf(element *html.Node) inlineStyle {
	written, _ := attributeOf(element, "style")
	if written == "" || isWholePage(element) {
		return inlineStyle{}
	}
	if strings.Contains(written, "/*") {
		written = cssComment().ReplaceAllString(written, "")
	}
	written = strings.ToLower(written)
	return inlineStyle{display: declared(written, "display"), visibility: declared(written, "visibility")}
}

// declared returns the value that wins for a property: the last, unless an earlier one is important.
func declared(style, property string) string {
	winner := ""
	winnerIsImportant := false
	for declaration := range strings.SplitSeq(style, ";") {
		name, value, _ := strings.Cut(declaration, ":")
		value, _, important := strings.Cut(value, "!")
		if strings.TrimSpace(name) == property && (important || !winnerIsImportant) {
			winner = strings.TrimSpace(value)
			winnerIsImportant = important
		}
	}
	return winner
}

func attributeOf(element *html.Node, name string) (value string, found bool) {
	for _, attr := range element.Attr {
		if attr.Key == name {
			return attr.Val, true
		}
	}
	return "", false
}
