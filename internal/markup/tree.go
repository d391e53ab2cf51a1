package markup

import (
	"errors"

	"golang.org/x/net/html"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// Kind says what a node is. The values are those of the DOM's nodeType.
type Kind int

// The kinds of node. Only the methods of this file lead to text, a comment or a DOCTYPE, and XML keeps only the first.
const (
	ElementKind  Kind = 1
	TextKind     Kind = 3
	CommentKind  Kind = 8
	DocumentKind Kind = 9
	DoctypeKind  Kind = 10
)

// Kind returns what the node is.
func (n Node) Kind() Kind {
	switch n.node.Type {
	case html.ElementNode:
		return ElementKind
	case html.TextNode:
		return TextKind
	case html.DocumentNode:
		return DocumentKind
	case html.DoctypeNode:
		return DoctypeKind
	default:
		return CommentKind
	}
}

// Data returns what a run of text or a comment says.
func (n Node) Data() string { return n.node.Data }

// FirstChild returns the first node of any kind inside this one.
func (n Node) FirstChild() (child Node, found bool) { return n.step(n.node.FirstChild, forward) }

// LastChild returns the last node of any kind inside this one.
func (n Node) LastChild() (child Node, found bool) { return n.step(n.node.LastChild, backward) }

// NextSibling returns the node of any kind that follows this one.
func (n Node) NextSibling() (sibling Node, found bool) { return n.step(n.node.NextSibling, forward) }

// PreviousSibling returns the node of any kind that comes before this one.
func (n Node) PreviousSibling() (sibling Node, found bool) {
	return n.step(n.node.PrevSibling, backward)
}

func forward(node *html.Node) *html.Node  { return node.NextSibling }
func backward(node *html.Node) *html.Node { return node.PrevSibling }

// step goes to a node, and onward past any text outside the root element, which the DOM does not have.
func (n Node) step(to *html.Node, onward func(*html.Node) *html.Node) (Node, bool) {
	for to != nil && to.Type == html.TextNode && to.Parent.Type == html.DocumentNode {
		to = onward(to)
	}
	return n.with(to), to != nil
}

// Remove takes the node out of its page. XML is refused, because its markup is read from the source and would not follow.
func (n Node) Remove() error {
	if n.xml != nil {
		return errors.New("an XML document cannot be changed; leave out what you do not want as you read it")
	}
	if n.node.Parent != nil {
		n.node.Parent.RemoveChild(n.node)
	}
	return nil
}

var leadingScope = lazyregexp.New(`(^|,)\s*:scope\b`)

// SelectFrom is [Node.Select] for a selector that may begin with :scope, which stands for the node.
// It marks the node meanwhile, so no other goroutine may use the document.
func (n Node) SelectFrom(selector string) ([]Node, error) {
	const mark = "markup-scope"
	if !leadingScope().MatchString(selector) {
		return n.Select(selector)
	}
	if n.Kind() == DocumentKind {
		return n.Select(leadingScope().ReplaceAllString(selector, "$1:root"))
	}
	attributes := n.node.Attr
	defer func() { n.node.Attr = attributes }()
	n.node.Attr = append([]html.Attribute{{Key: mark}}, attributes...)
	return n.Select(leadingScope().ReplaceAllString(selector, "$1["+mark+"]"))
}
