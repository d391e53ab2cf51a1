package fstool

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/pathglob"
)

// unread is an open file, and where its unread bytes begin.
type unread struct {
	file   *regularFile
	offset int64
}

// sibling is a file beside a log, to which the log may have been renamed or copied.
type sibling struct {
	path       string
	bornAt     int64 // in epoch nanoseconds, or 0 if the file system does not say
	modifiedAt time.Time
	holdsLog   bool // it has the bytes that were read up to the cursor
	isLog      bool // it is the very file of the cursor
}

// findRotated opens the rotated files that have lines after a cursor, oldest first: the one that the
// cursor's log became, and those of any later rotations. The caller must close them.
func (f follower) findRotated(ctx context.Context, after cursor) []unread {
	if after.ID == "" {
		return nil
	}
	siblings := f.siblings(ctx, after)
	var found []unread
	open := func(s sibling, offset int64) {
		file, err := openRegular(s.path)
		if err == nil {
			found = append(found, unread{file, offset})
		}
	}

	since := time.UnixMilli(after.ModifiedAt + 1).UnixNano()
	first, isFound := successor(siblings, after)
	if isFound {
		open(first, after.Offset)
		since = first.bornAt + 1
	}
	slices.SortFunc(siblings, func(a, b sibling) int { return cmp.Compare(a.bornAt, b.bornAt) })
	for _, s := range siblings {
		if s.bornAt >= since && len(found) < maxRotations && isRotationOf(f.path, s.path) {
			open(s, 0)
		}
	}
	return found
}

// maxRotations bounds the rotated files that one read opens.
const maxRotations = 16

// siblings describes the files beside the log that the script may read, and whose names start as the log's does.
func (f follower) siblings(ctx context.Context, after cursor) []sibling {
	folder, name := filepath.Split(f.path)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	var found []sibling
	w := walker{search: search{root: folder, pattern: "*", glob: pathglob.Compile("*")}}
	w.admit = func(other string, _ fs.FileMode) (bool, error) {
		isCandidate := other != name && strings.HasPrefix(other, stem)
		if !isCandidate || f.gate.Permit(folder+other) != nil {
			return false, nil
		}
		file, err := openRegular(folder + other)
		if err == nil {
			defer file.close()
			found = append(found, sibling{
				path:       folder + other,
				bornAt:     bornAt(file.fd, "", &file.info),
				modifiedAt: modifiedAt(&file.info).Time,
				holdsLog:   file.holds(after),
				isLog:      file.id() == after.ID,
			})
		}
		return false, nil
	}
	_ = w.run(ctx) // A folder that cannot be searched shows no rotated file, and the new log is read all the same.
	return found
}

// successor returns the file that the log of a cursor became. The very file beats a copy, and a newer copy an older.
func successor(siblings []sibling, after cursor) (best sibling, found bool) {
	for _, s := range siblings {
		if s.holdsLog && s.isLog {
			return s, true
		}
		mayBeCopy := s.holdsLog && after.Offset > 0 && s.modifiedAt.UnixMilli() >= after.ModifiedAt
		if mayBeCopy && s.modifiedAt.After(best.modifiedAt) {
			best = s
			found = true
		}
	}
	return best, found
}

// rotationMark matches the number or the date by which a rotated file's name differs from its log's.
var rotationMark = lazyregexp.New(`^[-._]\d[-._:T\d]*$`)

// isRotationOf reports whether a path is named like app.log.1 or app-2027-03-01.log, for the log app.log.
// A compressed file is not.
func isRotationOf(log, path string) bool {
	extension := filepath.Ext(log)
	inMiddle := strings.TrimSuffix(strings.TrimPrefix(path, strings.TrimSuffix(log, extension)), extension)
	return rotationMark().MatchString(strings.TrimPrefix(path, log)) || rotationMark().MatchString(inMiddle)
}
