package document

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/parallel"
)

// The YAML library builds a tree of twenty times a document's size before it returns any of it.
// So a long file of schedules is given to it in pieces, each of which is YAML by itself.

// pieceBytes is the least size of a piece, but for the last.
const pieceBytes = 128 << 10

// errReadWhole says that a file's pieces cannot stand for it.
var errReadWhole = errors.New("the file must be read whole")

// piece is some whole lines of a file.
type piece struct {
	text        string
	linesBefore int
	listGoesOn  bool // the next piece starts with another item
}

// cutYAML cuts text before its "---" lines if it has many documents, and otherwise before the items of its list.
//
// It only guesses where these are. A cut inside quotes or brackets leaves them open, and one between an
// anchor and its alias leaves that unknown, so the library refuses a piece of every wrong guess.
func cutYAML(text string, size int) []piece {
	const nextDocument, nextItem = "\n---\n", "\n- "
	// A directive, and the marker "..." that ends a document, change how the lines after them are read.
	startsALine := func(marker string) bool {
		return strings.HasPrefix(text, marker) || strings.Contains(text, "\n"+marker)
	}
	if len(text) <= size || startsALine("%") || startsALine("...") {
		return []piece{{text: text}}
	}
	separator := nextItem
	if strings.Contains(text[size:], nextDocument) {
		separator = nextDocument
	}
	var pieces []piece
	lines := 0
	for len(text) > size {
		found := strings.Index(text[size:], separator)
		if found < 0 {
			break
		}
		end := size + found + 1
		pieces = append(pieces, piece{text: text[:end], linesBefore: lines, listGoesOn: separator == nextItem})
		lines += strings.Count(text[:end], "\n")
		text = text[end:]
	}
	return append(pieces, piece{text: text, linesBefore: lines})
}

// parsePieces gives the documents of a few pieces at a time. A list that was cut comes as several lists.
// Its only error is errReadWhole, since it takes the whole file to tell a fault from a wrong cut.
func parsePieces(name string, pieces []piece) iter.Seq2[[]Document, error] {
	return func(yield func([]Document, error) bool) {
		for group := range slices.Chunk(pieces, parallel.Width) {
			documents := make([][]Document, len(group))
			err := parallel.Each(len(group), func(i int) (err error) {
				documents[i], err = group[i].parse(name)
				return err
			})
			if !yield(slices.Concat(documents...), err) || err != nil {
				return
			}
		}
	}
}

func (p piece) parse(name string) ([]Document, error) {
	w := newJSONWriter(name, p.text) // with no room for aliases, which the file as a whole has once
	w.linesBefore = p.linesBefore
	documents, err := w.documents(p.text)
	if err != nil || p.listGoesOn && !w.endsInList {
		return nil, errReadWhole
	}
	return documents, nil
}
