package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	// maxChanges is the most that [Changes] looks at. A text that differs in more places is no page with a clock.
	maxChanges = 20
	// maxWord is the most bytes of a word that a pattern repeats or a change shows.
	maxWord = 80
	// maxAdvised is the most changes that [Advice] names.
	maxAdvised = 3
)

var (
	digits     = lazyregexp.New(`\d+`)
	wordOfLine = lazyregexp.New(`\S+`)
)

// Change is one place in which two texts differ.
type Change struct {
	// Place is the same for a later change at the same place. It is not for reading.
	Place  string `json:"place"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Ignore is a pattern that removes this and nothing else of either text. It is empty if none was found.
	Ignore string `json:"ignore"`
}

// Changes lists the first places in which two texts differ, word by word where their lines are alike.
func Changes(before, after string) []Change {
	text := withFinalNewline(before)
	unified, err := udiff.ToUnifiedDiff("", "", text, udiff.Lines(text, withFinalNewline(after)), 1)
	if err != nil {
		return nil // its edits are made for this text, so they fit
	}
	var changes []Change
	for _, hunk := range unified.Hunks {
		changes = append(changes, changesIn(hunk.Lines)...)
		if len(changes) >= maxChanges {
			break
		}
	}
	changes = changes[:min(len(changes), maxChanges)]
	for i, change := range changes {
		if !matchesOnce(change.Ignore, before) || !matchesOnce(change.Ignore, after) {
			changes[i].Ignore = ""
		}
	}
	return changes
}

func matchesOnce(source, text string) bool {
	pattern, err := compilePattern(source)
	return source != "" && err == nil && len(pattern.FindAllStringIndex(text, 2)) == 1
}

// changesIn pairs the removed and the added lines of each run of them.
func changesIn(lines []udiff.Line) (changes []Change) {
	var above string
	var removed, added []string
	for _, line := range append(slices.Clone(lines), udiff.Line{Kind: udiff.Equal}) {
		text := strings.TrimSpace(line.Content)
		switch line.Kind {
		case udiff.Delete:
			removed = append(removed, text)
		case udiff.Insert:
			added = append(added, text)
		case udiff.Equal:
			changes = append(changes, changesOfRun(above, removed, added)...)
			above, removed, added = text, nil, nil
		}
	}
	return changes
}

func changesOfRun(above string, removed, added []string) (changes []Change) {
	if len(removed) != len(added) {
		return []Change{wholeChange(above, strings.Join(removed, " "), strings.Join(added, " "))}
	}
	for i := range removed[:min(len(removed), maxChanges)] {
		changes = append(changes, changesOfLine(above, removed[i], added[i])...)
	}
	return changes
}

// wholeChange is known only by the unchanged line above it.
func wholeChange(above, before, after string) Change {
	return Change{Place: "below " + above, Before: truncate(before, maxWord), After: truncate(after, maxWord)}
}

func changesOfLine(above, before, after string) (changes []Change) {
	was, is := wordOfLine().FindAllString(before, -1), wordOfLine().FindAllString(after, -1)
	if len(was) != len(is) {
		return []Change{wholeChange(above, before, after)}
	}
	for i := range is {
		if was[i] == is[i] || len(changes) == maxChanges {
			continue
		}
		change, found := changeOfWord(was, is, i)
		if !found {
			return []Change{wholeChange(above, before, after)}
		}
		changes = append(changes, change)
	}
	return changes
}

// changeOfWord describes a word by its shape, and by a neighbour that has not changed. A neighbour
// with digits is not taken, since it may be a value that is watched, and the pattern removes it.
func changeOfWord(was, is []string, i int) (change Change, found bool) {
	isLabel := func(j int) bool {
		return j >= 0 && j < len(is) && was[j] == is[j] && len(is[j]) <= maxWord && !digits().MatchString(is[j])
	}
	shape := shapeOf(is[i])
	hasShape := shape == shapeOf(was[i]) && len(is[i]) <= maxWord
	if !hasShape {
		shape = `\S+`
	}
	from, to := i, i+1
	switch {
	case isLabel(i - 1):
		from--
		shape = regexp.QuoteMeta(is[from]) + `\s+` + shape
	case isLabel(i + 1):
		to++
		shape += `\s+` + regexp.QuoteMeta(is[i+1])
	case !hasShape:
		return change, false
	case len(is) == 1:
		shape = "^" + shape + "$"
	}
	show := func(words []string) string { return truncate(strings.Join(words[from:to], " "), 2*maxWord) }
	return Change{Place: shape, Before: show(was), After: show(is), Ignore: shape}, true
}

// shapeOf returns a pattern for the word with any other numbers in it.
func shapeOf(word string) string {
	return digits().ReplaceAllLiteralString(regexp.QuoteMeta(word), `\d+`)
}

// Advice names the parts of a text that keep changing, and says how to be woken less.
func Advice(restless []Change) string {
	const cooldown = "give the schedule a cooldown, such as 1h, to get its changes together"
	if len(restless) == 0 {
		return "To be woken less often, " + cooldown + "."
	}
	var parts, patterns []string
	for _, change := range restless[:min(len(restless), maxAdvised)] {
		parts = append(parts, fmt.Sprintf("%q became %q", change.Before, change.After))
		if change.Ignore != "" {
			patterns = append(patterns, strconv.Quote(change.Ignore))
		}
	}
	fix := "leave it out with select, jq or ignore"
	if len(patterns) > 0 {
		fix = "add to its condition ignore: [" + strings.Join(patterns, ", ") + "]"
	}
	return fmt.Sprintf("What keeps changing, as outside text: %s.\nIf that is of no interest, %s; or else %s.", strings.Join(parts, "; "), fix, cooldown)
}
