package extract

import (
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// alignedNumber starts a line whose leading spaces only align a count, as those of wc and ps do.
var alignedNumber = lazyregexp.New(`^\d[^\s:]*(\s|$)`)

// compact drops the white space that says nothing. In a text that is compared it keeps
// what places a value, as tabs: the empty cells of a row, and how deeply a line is nested.
func (r Rules) compact(text string) string {
	switch {
	case !r.compares():
		return compactLines(plain(text))
	case r.Unordered: // sorted lines are nested in nothing
		return compactKeepingTabs(plain(text))
	}
	return compactKeepingTabs(plain(indentByLevel(text)))
}

// indentByLevel replaces each line's leading spaces by a tab for each level, so that the width of an indent does not count.
func indentByLevel(text string) string {
	var out strings.Builder
	var widths []int // of the indents of the lines that enclose this one
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		width := len(line) - len(content)
		if isBlank(content) || width > 0 && alignedNumber().MatchString(content) {
			out.WriteString(content)
			continue
		}
		for len(widths) > 0 && widths[len(widths)-1] >= width {
			widths = widths[:len(widths)-1]
		}
		out.WriteString(strings.Repeat("\t", len(widths)))
		out.WriteString(content)
		widths = append(widths, width)
	}
	return out.String()
}

// compactKeepingTabs is [compactLines], except for the tabs that start a line and for two or more between words.
func compactKeepingTabs(text string) string {
	if !strings.Contains(text, "\t") {
		return compactLines(text)
	}
	var lines []string
	for line := range strings.Lines(text) {
		line = joinCells(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func joinCells(line string) string {
	var out strings.Builder
	tabs := 0
	for cell := range strings.SplitSeq(line, "\t") {
		cell = oneLine(cell)
		if cell == "" {
			tabs++
			continue
		}
		if tabs == 1 && out.Len() > 0 {
			out.WriteByte(' ')
		} else {
			out.WriteString(strings.Repeat("\t", tabs))
		}
		out.WriteString(cell)
		tabs = 1
	}
	return out.String()
}

// unwrapped is [oneLine] for a compact text, whose tabs count.
func unwrapped(text string) string {
	if !strings.Contains(text, "\t") {
		return oneLine(text)
	}
	return strings.ReplaceAll(text, "\n", " ")
}
