package digest

import (
	"fmt"
	"strings"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// defaultMaxText bounds the text for a target that shows any length, in bytes.
	defaultMaxText = 64 << 10
	// maxEntries is the most that the text lists.
	maxEntries = 200
	// headRoom is kept for the first lines, and the headings.
	headRoom = 330
	cutMark  = "… [cut]"
)

var headings = map[section]string{
	stillDown: "Still down:",
	otherNews: "Other news:",
	recovered: "Came back:",
	relapsed:  "Came back earlier, but is down again:",
}

// writeText says first how to read what it leaves out, so that a target which cuts it further cannot hide that.
func writeText(id string, members []schedule.Wake, maxText int) string {
	entries := entriesOf(members)
	t := newText(entries, maxText-headRoom)
	for _, e := range entries[:min(len(entries), maxEntries)] {
		if !t.add(e) {
			break
		}
	}

	head := fmt.Sprintf("%s%d wakes were held, and come as one%s.", lifecycle.Prefix, len(members), countHealth(entries))
	switch {
	case t.wakes < len(members):
		head += fmt.Sprintf(" This shows %d of them. To read the rest, run: scheduler wakes show %s", t.wakes, id)
	case t.isCut:
		head += " This is cut short. To read the rest, run: scheduler wakes show " + id
	}
	return strings.Join(append(append([]string{head}, t.prompts...), t.blocks...), "\n\n")
}

// countHealth says how many things are down and how many came back, or gives "" if the entries tell of none.
func countHealth(entries []*entry) string {
	sections := map[string]section{} // by schedule; the first that it is in
	counts := map[section]int{}
	for _, e := range entries {
		if _, counted := sections[e.owner]; !counted && e.section != otherNews {
			sections[e.owner] = e.section
			counts[e.section]++
		}
	}
	if len(sections) == 0 {
		return ""
	}
	return fmt.Sprintf(": %d still down, %d came back", counts[stillDown], counts[recovered])
}

// text gathers the prompts and the entries that fit.
type text struct {
	room        int // bytes
	hasHeadings bool
	isNumbered  bool // there are several prompts

	prompts []string
	numbers map[string]int // by prompt
	blocks  []string
	section section // of the last block
	wakes   int     // that the blocks stand for
	isCut   bool
}

func newText(entries []*entry, room int) *text {
	t := &text{room: room, numbers: map[string]int{}}
	prompts := map[string]bool{}
	for _, e := range entries {
		t.hasHeadings = t.hasHeadings || e.section != otherNews
		if e.prompt != "" {
			prompts[e.prompt] = true
		}
	}
	t.isNumbered = len(prompts) > 1
	return t
}

// add takes an entry, and its prompt if that is new. It reports false if nothing more fits. The first is cut to fit.
func (t *text) add(e *entry) bool {
	prompt, number := t.promptOf(e)
	block := e.text(number)
	isFirst := len(t.blocks) == 0
	size := len(prompt) + len(block) + 2*len("\n\n")
	if size > t.room && !isFirst {
		return false
	}
	if size > t.room {
		prompt = cut(prompt, max(t.room/2, t.room-len(block)))
		block = cut(block, t.room-len(prompt))
		t.isCut = true
	}
	t.room -= size

	if prompt != "" {
		t.prompts = append(t.prompts, prompt)
		t.numbers[e.prompt] = number
	}
	if t.hasHeadings && (isFirst || t.section != e.section) {
		t.blocks = append(t.blocks, headings[e.section])
	}
	t.blocks = append(t.blocks, block)
	t.section = e.section
	t.wakes += e.wakes
	return !t.isCut
}

// promptOf returns an entry's prompt as the text gives it, or "" if the text has it already, and its number or 0.
func (t *text) promptOf(e *entry) (prompt string, number int) {
	number, known := t.numbers[e.prompt]
	switch {
	case known || e.prompt == "":
		return "", number
	case !t.isNumbered:
		return e.prompt, 0
	}
	number = len(t.prompts) + 1
	return fmt.Sprintf("Prompt %d:\n%s", number, e.prompt), number
}

func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:max(size-len(cutMark), 0)], "") + cutMark
}
