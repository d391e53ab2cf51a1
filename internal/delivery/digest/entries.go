package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/schedule"
)

// section is a part of the text. They come in this order.
type section int

const (
	stillDown section = iota
	otherNews
	recovered
	relapsed // recoveries of what is down again, which must not read as its last word
)

// entry is what the text says of one member, or of several that say the same.
type entry struct {
	section section
	owner   string // the id of its schedule, or "" if it has none
	name    string
	prompt  string
	message string
	first   time.Time // zero if it is not known
	last    time.Time
	wakes   int
	// outages counts those that began and ended among its wakes. If there are any, message is the cause of the first.
	outages int
}

// entriesOf returns the entries in the order of the text. Within a section that is oldest first.
func entriesOf(members []schedule.Wake) []*entry {
	outages := endedOutages(members)
	lastStatus := map[string]schedule.HealthStatus{}
	for _, w := range members {
		if news := healthOf(w); news != nil {
			lastStatus[w.Metadata.Schedule.ID] = news.Status
		}
	}

	recoveries := func(owner string) section {
		if lastStatus[owner] == schedule.Down {
			return relapsed
		}
		return recovered
	}

	var entries []*entry
	lastEntry := map[string]*entry{}  // by schedule
	outageLine := map[string]*entry{} // by schedule
	for i, w := range members {
		e := newEntry(w)
		news := healthOf(w)
		switch {
		case outages[i]:
			if outageLine[e.owner] == nil {
				outageLine[e.owner] = &entry{section: recoveries(e.owner), owner: e.owner, name: e.name, prompt: e.prompt, message: news.Cause, first: news.DownSince.Time}
				entries = append(entries, outageLine[e.owner])
			}
			outageLine[e.owner].addToOutage(news)
			continue
		case news != nil && news.Status == schedule.Down && lastStatus[e.owner] == schedule.Down:
			e.section = stillDown
		case news != nil:
			e.section = recoveries(e.owner)
		}
		last := lastEntry[e.owner]
		if e.owner != "" && last != nil && last.prompt == e.prompt && last.message == e.message {
			last.wakes++
			last.last = e.last
			continue
		}
		lastEntry[e.owner] = e
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.section, b.section) })
	return entries
}

// healthOf returns nil unless the wake says DOWN or UP.
func healthOf(w schedule.Wake) *schedule.HealthNews {
	if w.Metadata.Schedule == nil || w.Metadata.Reply != nil {
		return nil
	}
	return w.Metadata.Schedule.Health
}

// endedOutages marks each DOWN that a later member says is over, and that member.
func endedOutages(members []schedule.Wake) []bool {
	marks := make([]bool, len(members))
	downs := map[string][]int{} // by schedule, since its last UP
	for i, w := range members {
		news := healthOf(w)
		if news == nil {
			continue
		}
		id := w.Metadata.Schedule.ID
		if news.Status == schedule.Down {
			downs[id] = append(downs[id], i)
			continue
		}
		for _, down := range downs[id] {
			marks[down] = true
			marks[i] = true
		}
		delete(downs, id)
	}
	return marks
}

func (e *entry) addToOutage(news *schedule.HealthNews) {
	e.wakes++
	if news.Status == schedule.Up {
		e.outages++
		e.last = news.UpSince.Time
	}
}

func newEntry(w schedule.Wake) *entry {
	e := &entry{section: otherNews, name: w.ID, message: w.Text, wakes: 1}
	origin := w.Metadata.Schedule
	if origin == nil {
		return e
	}
	e.owner = origin.ID
	e.name = term.Line(cmp.Or(origin.Name, origin.ID))
	e.first = time.UnixMilli(origin.DueAt)
	e.last = e.first
	if origin.Notice == "" && w.Metadata.Reply == nil {
		e.prompt, e.message = splitText(w.Text, origin.Check)
	}
	return e
}

// splitText takes a check's message out of a wake's text. What is left is the prompt, with any context files.
func splitText(text string, check *schedule.Finding) (prompt, message string) {
	if check == nil {
		return strings.TrimRight(text, "\n"), ""
	}
	message = strings.TrimRight(check.Message, "\n")
	before, after, _ := strings.Cut(text, "\n\n"+message)
	return strings.TrimRight(before+after, "\n"), message
}

// text gives the entry. The number is that of its prompt, or 0 to leave that out.
func (e *entry) text(promptNumber int) string {
	name := e.name
	if promptNumber > 0 {
		name += fmt.Sprintf(" (prompt %d)", promptNumber)
	}
	if e.outages > 0 {
		return name + e.describeOutages()
	}
	switch {
	case e.wakes > 1:
		name += fmt.Sprintf(", %d times from %s to %s", e.wakes, formatTime(e.first), formatTime(e.last))
	case !e.first.IsZero():
		name += ", at " + formatTime(e.first)
	}
	if e.message == "" {
		return name + "."
	}
	return name + ":\n" + e.message
}

func (e *entry) describeOutages() string {
	text := fmt.Sprintf(" went down at %s and came back at %s", formatTime(e.first), formatTime(e.last))
	if e.outages > 1 {
		text = fmt.Sprintf(" went down and came back %d times between %s and %s", e.outages, formatTime(e.first), formatTime(e.last))
	}
	if e.message == "" {
		return text + "."
	}
	return text + fmt.Sprintf(". The cause, as outside text: %q", e.message)
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
