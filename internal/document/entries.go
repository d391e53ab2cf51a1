package document

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/scheduler/scheduler/internal/parallel"
)

const (
	// entriesAtOnce is how many entries are parsed before the scripts that they name are counted against the limit.
	entriesAtOnce = 512
	// entriesPerStep is how many of those a goroutine takes at a time.
	entriesPerStep = 32
)

// entryReader gathers the schedules of one path's files.
type entryReader struct {
	read     [][]Entry
	expander expander

	// These are of the file that is being read.
	folder  string
	layouts layouts
}

func (r *entryReader) readFile(file string) error {
	raw, err := readFile(file)
	if err != nil {
		return err
	}
	s, err := sourceOf(file, raw)
	if err != nil {
		return err
	}
	r.folder, err = filepath.Abs(filepath.Dir(file))
	if err != nil {
		return fmt.Errorf("find the folder of %s: %w", file, err)
	}
	r.layouts = layouts{byShape: map[string]*Document{}}

	before := *r
	err = r.addPieces(file, cutYAML(s.yaml, pieceBytes))
	if !errors.Is(err, errReadWhole) {
		return err
	}
	*r = before
	documents, err := s.parse()
	if err != nil {
		return err
	}
	return r.add(documents)
}

func (r *entryReader) addPieces(file string, pieces []piece) error {
	if len(pieces) == 1 {
		return errReadWhole
	}
	for documents, err := range parsePieces(file, pieces) {
		if err != nil {
			return err
		}
		if err := r.add(documents); err != nil {
			return err
		}
	}
	return nil
}

// add adds the schedules of some documents. An error is about the earliest document that has one.
func (r *entryReader) add(documents []Document) error {
	var found [][]Entry
	var expandErr error
	for _, d := range documents {
		entries, err := r.expander.entries(d)
		if err != nil {
			expandErr = err
			break
		}
		found = append(found, entries)
	}
	all := slices.Concat(found...)
	for entries := range slices.Chunk(all, entriesAtOnce) {
		if err := r.parse(entries); err != nil {
			return err
		}
	}
	r.read = append(r.read, all)
	return expandErr
}

func (r *entryReader) parse(entries []Entry) error {
	err := parallel.Ranges(len(entries), entriesPerStep, func(start, end int) error {
		for i := start; i < end; i++ {
			entry := &entries[i]
			entry.Folder = r.folder
			if err := entry.parse(); err != nil {
				return entry.locate(err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i := range entries {
		entry := &entries[i]
		if err := r.expander.countScript(*entry); err != nil {
			return err
		}
		if entry.origin == nil {
			r.layouts.share(entry)
		} else {
			entry.document.JSON = nil // its origin has its lines
		}
	}
	return nil
}
