package terminal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	maxOutput    = 1_000_000 // characters kept; a line end counts as one
	defaultLines = 500       // in a read
	maxLines     = 2000      // in a read
	maxLineShown = 2000      // characters
	// maxUnfinished is how many bytes an unfinished line may reach before it is cut down to maxOutput characters.
	maxUnfinished = 8 * maxOutput
)

// output is the end of what a program has printed, as lines of plain text.
type output struct {
	lines        []string
	characters   int    // in lines
	dropped      int    // lines before these
	raw          []byte // the unfinished line, with its escapes
	lastNonBlank string
}

// lineFunc is given each finished line: its number, from 1, and its frames.
type lineFunc func(number int, frames []string)

// write adds what the program printed, and calls onLine for each line that this finishes.
func (o *output) write(data []byte, onLine lineFunc) {
	for {
		part, rest, endsLine := bytes.Cut(data, []byte("\n"))
		o.raw = append(o.raw, part...)
		if !endsLine {
			break
		}
		o.endLine(onLine)
		data = rest
	}
	if len(o.raw) > maxUnfinished {
		o.shrinkUnfinished()
	}
}

// shrinkUnfinished replaces the unfinished line by what it shows. Its last bytes
// stay as they are, since they may be half of a character or of an escape.
func (o *output) shrinkUnfinished() {
	const tail = 64
	cut := len(o.raw) - tail
	for cut < len(o.raw) && !utf8.RuneStart(o.raw[cut]) {
		cut++
	}
	o.raw = append([]byte(render(o.raw[:cut])), o.raw[cut:]...)
}

func (o *output) endLine(onLine lineFunc) {
	all := frames(o.raw)
	line := finalFrame(all)
	o.lines = append(o.lines, line)
	o.raw = o.raw[:0]
	o.characters += utf8.RuneCountInString(line) + 1
	if strings.TrimSpace(line) != "" {
		o.lastNonBlank = line
	}
	o.trimTo(maxOutput)
	onLine(o.finishedLines(), all)
}

// trimTo drops the oldest lines until at most that many characters are kept.
func (o *output) trimTo(characters int) {
	for len(o.lines) > 0 && o.characters > characters {
		o.characters -= utf8.RuneCountInString(o.lines[0]) + 1
		o.lines[0] = "" // Let the garbage collector have it.
		o.lines = o.lines[1:]
		o.dropped++
	}
}

// finishedLines counts the lines that have ended, kept or not.
func (o *output) finishedLines() int { return o.dropped + len(o.lines) }

// unfinished is the line that has no end yet, such as a prompt. It is empty if there is none.
func (o *output) unfinished() string { return render(o.raw) }

// summary counts all lines, kept or not, and gives the last that is not blank.
func (o *output) summary() (total int, last string) {
	total = o.finishedLines()
	last = o.lastNonBlank
	line := o.unfinished()
	if line != "" {
		total++
	}
	if strings.TrimSpace(line) != "" {
		last = line
	}
	return total, truncateLine(last)
}

var (
	// escapes matches a terminal's escapes: control sequences, strings such as a window's title, and the short ones.
	escapes = lazyregexp.New(`\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\a\x1b]*|[ -/]*[0-~])`)
	// redraws turns a move to the first column into "\r", which starts a new frame. Erasing the
	// line becomes "\r\x00": the NUL shows nothing, but keeps the empty frame from being trimmed.
	redraws = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r", "\x1b[2K", "\r\x00")
	// erases does the same for erasing to the end of the line from its first column.
	erases = strings.NewReplacer("\r\x1b[K", "\r\x00", "\r\x1b[0K", "\r\x00")
)

// frames returns each text that a line has shown, in order, without escapes. A line that
// is redrawn, such as a progress bar, has many frames. There is always at least one.
func frames(raw []byte) []string {
	text := strings.TrimRight(string(raw), "\r")
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return []string{text}
	}
	text = redraws.Replace(text)
	text = erases.Replace(text)
	text = escapes().ReplaceAllLiteralString(text, "")
	all := strings.Split(strings.TrimRight(text, "\r"), "\r")
	for i, frame := range all {
		all[i] = withoutControls(frame)
	}
	return all
}

// withoutControls applies backspaces, and drops the other control characters.
func withoutControls(frame string) string {
	var kept []rune
	for _, r := range frame {
		if r == '\b' && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		} else if !isControl(r) {
			kept = append(kept, r)
		}
	}
	return string(kept)
}

// finalFrame returns what a line shows in the end, cut at the front to fit in maxOutput.
func finalFrame(frames []string) string {
	text := frames[len(frames)-1]
	if len(text) >= maxOutput {
		runes := []rune(text)
		text = string(runes[max(len(runes)-maxOutput+1, 0):])
	}
	return text
}

func render(raw []byte) string { return finalFrame(frames(raw)) }

func isControl(r rune) bool { return r != '\t' && unicode.IsControl(r) }

func truncateLine(line string) string {
	n := utf8.RuneCountInString(line)
	if n > maxLineShown {
		return fmt.Sprintf("%.*s… (%d more characters)", maxLineShown, line, n-maxLineShown)
	}
	return line
}

// Query selects lines, with the names that the tool gives its arguments.
type Query struct {
	// Offset is how many lines to pass over. A negative one counts back from the end.
	Offset     int    `json:"offset"`
	Limit      *int   `json:"limit"`
	Pattern    string `json:"pattern" suggest:"regex,grep"`
	IgnoreCase bool   `json:"ignoreCase"`
}

// Line is a line of output. Numbers count from 1 at the start of the output, and so never change.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Page answers a [Query].
type Page struct {
	Lines        []Line `json:"lines"`
	TotalLines   int    `json:"totalLines"`
	DroppedLines int    `json:"droppedLines"`           // the first ones, which are no longer kept
	TotalMatches *int   `json:"totalMatches,omitempty"` // among all that are kept
	// NextOffset is the Offset that reads on from here. It reads an unfinished line again.
	NextOffset int  `json:"nextOffset"`
	HasMore    bool `json:"hasMore"`
}

func (o *output) read(q Query) (Page, error) {
	limit := defaultLines
	if q.Limit != nil {
		limit = *q.Limit
	}
	if limit < 1 || limit > maxLines {
		return Page{}, invalid("limit", "limit %d: want 1 to %d lines; nextOffset leads on to the rest", limit, maxLines)
	}
	pattern, err := compilePattern("pattern", q.Pattern, q.IgnoreCase)
	if err != nil {
		return Page{}, err
	}
	last := o.unfinished()
	o.trimTo(maxOutput - utf8.RuneCountInString(last))
	lines := o.lines
	if last != "" {
		lines = append(slices.Clip(lines), last)
	}
	p := Page{Lines: []Line{}, TotalLines: o.dropped + len(lines), DroppedLines: o.dropped, NextOffset: o.finishedLines()}
	if q.Offset < 0 {
		q.Offset += p.TotalLines
	}
	matches := 0
	for i, line := range lines {
		if pattern != nil && !pattern.MatchString(line) {
			continue
		}
		matches++
		number := o.dropped + i + 1
		switch {
		case number <= q.Offset: // It only counts as a match.
		case len(p.Lines) < limit:
			p.Lines = append(p.Lines, Line{Number: number, Text: truncateLine(line)})
		default:
			p.HasMore = true
			p.NextOffset = p.Lines[limit-1].Number
		}
	}
	if pattern != nil {
		p.TotalMatches = &matches
	}
	return p, nil
}
