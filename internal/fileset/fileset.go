// Package fileset turns the schedule files under some paths into one batch to
// apply, and traces an error about that batch back to its file and line.
//
// The same paths give the same source name in any order, so that a later apply
// can prune what an earlier one made.
package fileset

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/schedule"
)

// maxSourceBytes bounds a source name made of paths. A longer one is replaced by its hash.
const maxSourceBytes = 1024

// Set is the schedules that some files and folders hold.
type Set struct {
	// Entries are in the order of the batch.
	Entries []document.Entry

	source string
}

// Read reads each path once, however often it is given. Unless allowEmpty is set,
// a path with no schedules is an error that wraps [document.ErrNoSchedules].
func Read(paths []string, allowEmpty bool) (Set, error) {
	var entries []document.Entry
	var seen []string
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return Set{}, fmt.Errorf("find %s: %w", path, err)
		}
		if slices.Contains(seen, absolute) {
			continue
		}
		seen = append(seen, absolute)

		found, err := document.Schedules(path)
		if allowEmpty && errors.Is(err, document.ErrNoSchedules) {
			continue
		}
		if err != nil {
			return Set{}, err
		}
		if entries == nil {
			entries = found // a copy of a long file's would take as much again
		} else {
			entries = append(entries, found...)
		}
	}
	return Set{Entries: entries, source: sourceName(seen)}, nil
}

func sourceName(absolutePaths []string) string {
	sorted := slices.Sorted(slices.Values(absolutePaths))
	name := strings.Join(sorted, string(filepath.ListSeparator))
	if len(name) > maxSourceBytes {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(name)))
	}
	return name
}

// Batch returns the schedules, with a source that is named after their paths.
func (s Set) Batch() apitype.Batch {
	batch := apitype.Batch{Source: s.source, Specs: make([]schedule.Spec, len(s.Entries))}
	for i := range s.Entries {
		batch.Specs[i] = s.Entries[i].Spec
	}
	return batch
}

// Warnings says what the files' authors are likely to have got wrong.
func (s Set) Warnings() []string {
	var warnings []string
	for _, entry := range s.Entries {
		if warning := entry.Warning(); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// Locate rewords an error about one schedule of the batch to name its file and
// line. It returns any other error as it is.
func (s Set) Locate(err error) error {
	return s.Batch().Locate(err, func(index int, field string) string {
		return s.Entries[index].WhereIs(field)
	})
}
