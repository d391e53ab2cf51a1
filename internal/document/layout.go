package document

import "encoding/binary"

// layouts lets entries share their record of which field is on which line. That record is larger than
// the schedule itself, and the entries of a long file are laid out in only a few ways.
type layouts struct {
	byShape map[string]*Document
	shape   []byte // a buffer
}

// share replaces the document of a parsed entry by one with no JSON, whose lines differ by e.linesDown.
func (l *layouts) share(e *Entry) {
	own := e.document
	l.shape = own.root.appendShape(l.shape[:0], own.root.line)
	shared, ok := l.byShape[string(l.shape)]
	if !ok {
		shared = &Document{name: own.name, root: own.root}
		l.byShape[string(l.shape)] = shared
	}
	e.document = shared
	e.linesDown = own.root.line - shared.root.line
}

// appendShape writes the keys below n, with their lines as counted from first.
func (n node) appendShape(out []byte, first int) []byte {
	out = binary.AppendUvarint(out, uint64(len(n.children)))
	for _, child := range n.children {
		out = binary.AppendUvarint(out, uint64(len(child.key)))
		out = append(out, child.key...)
		out = binary.AppendVarint(out, int64(child.line-first))
		out = child.appendShape(out, first)
	}
	return out
}
