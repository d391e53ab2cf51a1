package markup

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// maxDepth is how deeply XML may nest. The HTML parser has the same limit.
const maxDepth = 512

var (
	// xmlDeclaration is left out before parsing: the decoder would act on its charset, and refuses version 1.1.
	xmlDeclaration = lazyregexp.New(`^\s*<\?xml\s+version[^>]*>`)
	// rootName finds the first element, or the DOCTYPE that names it.
	rootName = lazyregexp.New(`^(?s:\s|<\?.*?>|<!--.*?-->)*<(?:(?i:!DOCTYPE)\s+)?([^\s/>\[]+)`)
	// entityDeclaration finds an entity that a DOCTYPE spells out. One that names a file or a URL is never fetched.
	entityDeclaration = lazyregexp.New(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')`)
	// feedRoots are the root elements of feeds and sitemaps, which are often served under a wrong type.
	feedRoots = []string{"rss", "feed", "rdf:RDF", "urlset", "sitemapindex"}
)

// IsXML reports whether a text is XML, by its Content-Type, its declaration or a feed's root element.
// XHTML is XML only if it is served as such, as in a browser.
func IsXML(contentType, text string) bool {
	root := rootName().FindStringSubmatch(text)
	if root == nil {
		return false
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	if strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml") {
		return true
	}
	if strings.EqualFold(root[1], "html") {
		return false
	}
	return xmlDeclaration().MatchString(text) || slices.Contains(feedRoots, root[1])
}

// xmlDocument holds what a tree of html.Node cannot. The selector library compares names in
// lower case, so a node carries a key for its name, and the name as written is here.
type xmlDocument struct {
	source   string
	elements map[*html.Node]*xmlElement
	names    []string          // of the elements, in order of first use
	keys     map[string]string // by name
	folded   map[string]int    // how many names have each lower-case form
	prefixes map[string]bool   // those that are declared or used
	isXHTML  bool
}

type xmlElement struct {
	name       string
	attributes []Attribute
	// These are offsets in the source.
	start, contentStart, contentEnd, end int
}

// ParseXML reads XML. It forgives what feeds often get wrong: HTML's entities, a bare "&", control
// characters, and a tag such as <br> that is never closed. A document that is cut short is an error.
func ParseXML(text string) (Node, error) {
	declaration := xmlDeclaration().FindString(text)
	doc := &xmlDocument{
		source:   strings.Map(spaceForControl, text[len(declaration):]),
		elements: map[*html.Node]*xmlElement{},
		keys:     map[string]string{},
		folded:   map[string]int{},
		prefixes: map[string]bool{},
	}
	root := Node{node: &html.Node{Type: html.DocumentNode}, xml: doc}
	doc.elements[root.node] = &xmlElement{contentEnd: len(doc.source), end: len(doc.source)}
	if err := doc.parse(root.node); err != nil {
		return Node{}, fmt.Errorf("read the XML: %w", err)
	}
	if len(doc.names) == 0 {
		return Node{}, errors.New("read the XML: it has no element")
	}
	doc.isXHTML = doc.names[0] == "html"
	return root, nil
}

func spaceForControl(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
		return ' '
	}
	return r
}

func (d *xmlDocument) parse(root *html.Node) error {
	decoder := xml.NewDecoder(strings.NewReader(d.source))
	decoder.Strict = false
	decoder.Entity = xml.HTMLEntity
	open := []*html.Node{root}
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.RawToken() // Token would replace each prefix by its URL
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return fmt.Errorf("its elements nest more than %d deep", maxDepth)
			}
			node := d.newElement(token, start, end)
			parent.AppendChild(node)
			open = append(open, node)
		case xml.EndElement:
			open = d.closeElement(open, token, start, end)
		case xml.CharData:
			parent.AppendChild(&html.Node{Type: html.TextNode, Data: string(token)})
		case xml.Directive:
			if len(d.names) == 0 {
				decoder.Entity = withDeclaredEntities(string(token))
			}
		}
	}
	if len(open) > 1 {
		return fmt.Errorf("it ends before <%.80s> is closed", d.elements[open[1]].name)
	}
	return nil
}

func (d *xmlDocument) newElement(tag xml.StartElement, start, end int) *html.Node {
	element := &xmlElement{name: qualified(tag.Name.Space, tag.Name.Local), start: start, contentStart: end}
	node := &html.Node{Type: html.ElementNode, Data: d.keyFor(element.name)}
	d.prefixes[tag.Name.Space] = true
	for _, attr := range tag.Attr {
		name := qualified(attr.Name.Space, attr.Name.Local)
		element.attributes = append(element.attributes, Attribute{Name: name, Value: attr.Value})
		node.Attr = append(node.Attr, html.Attribute{Key: strings.ToLower(name), Val: attr.Value})
		if attr.Name.Space == "xmlns" {
			d.prefixes[attr.Name.Local] = true
		}
	}
	d.elements[node] = element
	return node
}

// keyFor returns a name in lower case, with a number if another name has that form already.
func (d *xmlDocument) keyFor(name string) string {
	key, known := d.keys[name]
	if known {
		return key
	}
	lower := strings.ToLower(name)
	key = lower
	if d.folded[lower] > 0 {
		key += " " + strconv.Itoa(d.folded[lower])
	}
	d.folded[lower]++
	d.keys[name] = key
	d.names = append(d.names, name)
	return key
}

// closeElement closes the innermost open element of the tag's name, with all inside it, and returns those still open.
func (d *xmlDocument) closeElement(open []*html.Node, tag xml.EndElement, start, end int) []*html.Node {
	name := qualified(tag.Name.Space, tag.Name.Local)
	for i, node := range slices.Backward(open) {
		if d.elements[node].name != name {
			continue
		}
		for _, closed := range open[i:] {
			d.elements[closed].contentEnd = start
			d.elements[closed].end = start
		}
		d.elements[node].end = end
		return open[:i]
	}
	return open
}

func withDeclaredEntities(doctype string) map[string]string {
	entities := maps.Clone(xml.HTMLEntity)
	for _, match := range entityDeclaration().FindAllStringSubmatch(doctype, -1) {
		entities[match[1]] = html.UnescapeString(match[2] + match[3])
	}
	return entities
}

// IsPage reports whether the node is part of HTML or XHTML, and not of some other XML.
func (n Node) IsPage() bool { return n.xml == nil || n.xml.isXHTML }
