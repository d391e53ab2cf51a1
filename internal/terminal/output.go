package terminal

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxOutput    = 1_000_000 // characters, a line's end being one
	defaultLines = 500
	maxLines     = 2000
	maxLineShown = 2000
	// maxRaw is how long an unfinished line gets before it is cut down to maxOutput characters.
	maxRaw = 8 * maxOutput
)

// output is the end of what a program has printed, as lines of plain text.
type output struct {
	lines      []string
	characters int // in lines
	dropped    int // lines before these
	raw        []byte
	lastFilled string
}

// write takes in more, and passes on each line that it finishes.
func (o *output) write(data []byte, finished func(number int, frames []string)) {
	for {
		part, rest, whole := bytes.Cut(data, []byte("\n"))
		if o.raw, data = append(o.raw, part...), rest; !whole {
			break
		}
		o.endLine(finished)
	}
	if len(o.raw) > maxRaw {
		// Its last bytes may be half of a character or of an escape.
		cut := len(o.raw) - 64
		for ; cut < len(o.raw) && !utf8.RuneStart(o.raw[cut]); cut++ {
		}
		o.raw = append([]byte(render(o.raw[:cut])), o.raw[cut:]...)
	}
}

func (o *output) endLine(finished func(number int, frames []string)) {
	all := frames(o.raw)
	line := lastOf(all)
	o.lines, o.raw = append(o.lines, line), o.raw[:0]
	o.characters += utf8.RuneCountInString(line) + 1
	if strings.TrimSpace(line) != "" {
		o.lastFilled = line
	}
	o.keep(maxOutput)
	finished(o.finished(), all)
}

func (o *output) keep(characters int) {
	for len(o.lines) > 0 && o.characters > characters {
		o.characters -= utf8.RuneCountInString(o.lines[0]) + 1
		o.lines[0] = ""
		o.lines, o.dropped = o.lines[1:], o.dropped+1
	}
}

func (o *output) finished() int { return o.dropped + len(o.lines) }

// unfinished is the line that has no end yet, such as a prompt. It is empty if there is none.
func (o *output) unfinished() string { return render(o.raw) }

// summary counts all lines, kept or not, and gives the last that is not blank.
func (o *output) summary() (total int, last string) {
	total, last = o.finished(), o.lastFilled
	if line := o.unfinished(); line != "" {
		if total++; strings.TrimSpace(line) != "" {
			last = line
		}
	}
	return total, shown(last)
}

var (
	// escapes are a terminal's: control sequences, strings such as a window's title, and the short ones.
	escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\a\x1b]*|[ -/]*[0-~])`)
	// redraws turns a move to the first column into a carriage return. Erasing the line
	// adds a control character after that: a frame of its own that shows nothing.
	redraws = strings.NewReplacer("\x1b[G", "\r", "\x1b[0G", "\r", "\x1b[1G", "\r", "\x1b[2K", "\r\x00")
	erases  = strings.NewReplacer("\r\x1b[K", "\r\x00", "\r\x1b[0K", "\r\x00")
)

// frames gives what a line has shown, in order, as plain text. A progress bar has many.
func frames(raw []byte) []string {
	text := strings.TrimRight(string(raw), "\r")
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return []string{text}
	}
	text = escapes.ReplaceAllLiteralString(erases.Replace(redraws.Replace(text)), "")
	all := strings.Split(strings.TrimRight(text, "\r"), "\r")
	for i, frame := range all {
		var kept []rune
		for _, r := range frame {
			if r == '\b' && len(kept) > 0 {
				kept = kept[:len(kept)-1]
			} else if !isControl(r) {
				kept = append(kept, r)
			}
		}
		all[i] = string(kept)
	}
	return all
}

// lastOf gives what a line finally shows, within the limit on all output.
func lastOf(frames []string) string {
	text := frames[len(frames)-1]
	if len(text) >= maxOutput {
		runes := []rune(text)
		text = string(runes[max(len(runes)-maxOutput+1, 0):])
	}
	return text
}

func render(raw []byte) string { return lastOf(frames(raw)) }

func isControl(r rune) bool { return r != '\t' && unicode.IsControl(r) }

func shown(line string) string {
	if n := utf8.RuneCountInString(line); n > maxLineShown {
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

// Line is counted from 1 at the start of the output, so its number never changes.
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
	// NextOffset goes on from here. It leaves an unfinished line to be read again.
	NextOffset int  `json:"nextOffset"`
	HasMore    bool `json:"hasMore"`
}

func (o *output) read(q Query) (Page, error) {
	limit := defaultLines
	if q.Limit != nil {
		if limit = *q.Limit; limit < 1 || limit > maxLines {
			return Page{}, fmt.Errorf("limit %d: want 1 to %d lines; nextOffset leads on to the rest", limit, maxLines)
		}
	}
	pattern, err := compile("pattern", q.Pattern, q.IgnoreCase)
	if err != nil {
		return Page{}, err
	}
	last := o.unfinished()
	o.keep(maxOutput - utf8.RuneCountInString(last))
	lines := o.lines
	if last != "" {
		lines = append(lines[:len(lines):len(lines)], last)
	}
	p := Page{Lines: []Line{}, TotalLines: o.dropped + len(lines), DroppedLines: o.dropped, NextOffset: o.finished()}
	if q.Offset < 0 {
		q.Offset += p.TotalLines
	}
	matches := 0
	for i, line := range lines {
		if pattern != nil && !pattern.MatchString(line) {
			continue
		}
		matches++
		switch number := o.dropped + i + 1; {
		case number <= q.Offset:
		case len(p.Lines) < limit:
			p.Lines = append(p.Lines, Line{number, shown(line)})
		default:
			p.HasMore, p.NextOffset = true, p.Lines[limit-1].Number
		}
	}
	if pattern != nil {
		p.TotalMatches = &matches
	}
	return p, nil
}
