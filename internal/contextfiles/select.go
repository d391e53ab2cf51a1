package contextfiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/schedule"
)

const (
	// budget bounds all that is added to a wake, headings and notes included.
	budget = 32 << 10
	// maxNotes and maxNote bound what names the files that are not there.
	maxNotes = 20
	maxNote  = 400
)

// Selection is what a context comes to just now.
type Selection struct {
	Files []Chosen `json:"files"`
	// Notes name what was left out or is missing, and why.
	Notes []string `json:"notes"`
	// Faults are the notes about a missing dependency or a cycle.
	Faults []string `json:"faults"`
}

// Chosen is a file that goes with the wake.
type Chosen struct {
	Name     string  `json:"name"`
	Why      string  `json:"why"`
	Priority float64 `json:"priority"`
	Bytes    int     `json:"bytes"`
	body     string
}

// Unread is the selection of a folder that could not be read at all.
func Unread(why string) Selection { return Selection{Notes: []string{note(Folder, why)}} }

func note(name, why string) string {
	text := strings.Join(strings.Fields(name+": "+why), " ")
	if len(text) > maxNote {
		text = text[:maxNote] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// Select reads the files afresh. Each comes after those that it depends on, and otherwise by
// falling priority, then by name. One that does not fit is left out whole.
func (s Source) Select(c schedule.Context) Selection {
	w := walk{folder: folder{Source: s}, Selection: Selection{Files: []Chosen{}, Notes: []string{}, Faults: []string{}}, why: map[string]string{}, rank: map[string]int{}}
	if err := w.list(); err != nil {
		w.note(Folder, err.Error())
	}
	for _, f := range w.choose(c) {
		w.visit(f, nil)
	}
	return w.fitted()
}

type walk struct {
	folder
	Selection
	why  map[string]string
	rank map[string]int // of the files visited: who has the first claim on room
}

func (w *walk) note(name, why string) {
	if text := note(name, why); !slices.Contains(w.Notes, text) {
		w.Notes = append(w.Notes, text)
	}
}

func (w *walk) fault(name, why string) {
	w.note(name, why)
	w.Faults = append(w.Faults, note(name, why))
}

func (w *walk) choose(c schedule.Context) (chosen []*file) {
	add := func(name, why string) {
		if w.why[name] == "" {
			w.why[name], chosen = why, append(chosen, w.get(name))
		}
	}
	for _, name := range c.Files {
		if found := w.find(name, ""); found != "" {
			add(found, "named")
		} else {
			w.note(name, "there is no such Markdown file")
		}
	}
	listed := false
	for _, name := range w.names() {
		if c.Task == "" {
			if len(c.Files) == 0 {
				add(name, "every file")
			}
			continue
		}
		switch f := w.get(name); {
		case slices.ContainsFunc(f.tasks, func(task string) bool { return strings.EqualFold(task, c.Task) }):
			add(name, "task "+c.Task)
			listed = true
		case slices.Contains(f.tasks, "*"):
			add(name, "every task")
		case f.problem != "": // it may be one for this task
			w.note(name, f.problem)
		case f.fault != nil && f.tasks == nil:
			w.note(name, f.fault.Error())
		}
	}
	if c.Task != "" && !listed && len(w.files) > 0 {
		w.note("task "+c.Task, "no file lists it under tasks")
	}
	return byPriority(chosen)
}

func byPriority(files []*file) []*file {
	slices.SortFunc(files, func(a, b *file) int { return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.name, b.name)) })
	return files
}

// visit adds a file after its dependencies. path is the files that led to it.
func (w *walk) visit(f *file, path []string) {
	if i := slices.Index(path, f.name); i >= 0 {
		w.fault(f.name, "its dependencies form a cycle: "+strings.Join(append(slices.Clone(path[i:]), f.name), " -> "))
	}
	if _, seen := w.rank[f.name]; seen {
		return
	}
	w.rank[f.name] = len(w.rank)
	if f.problem != "" {
		w.note(f.name, f.problem)
		return
	}
	if f.fault != nil {
		w.note(f.name, f.fault.Error())
	}
	var needed []*file
	for _, name := range f.depends {
		found := w.find(name, f.name)
		if found == "" {
			w.fault(f.name, fmt.Sprintf("it depends on %q, which is missing", name))
			continue
		}
		w.why[found], needed = cmp.Or(w.why[found], "needed by "+f.name), append(needed, w.get(found))
	}
	for _, dependency := range byPriority(needed) {
		w.visit(dependency, append(path, f.name))
	}
	body := strings.Trim(f.body, "\n")
	w.Files = append(w.Files, Chosen{Name: f.name, Why: w.why[f.name], Priority: f.priority, Bytes: len(body), body: body})
}

// fitted leaves out the files that do not fit. A file has room before those that it depends on.
// The notes take room too, so it may need several rounds.
func (w *walk) fitted() Selection {
	ranked := slices.SortedFunc(slices.Values(w.Files), func(a, b Chosen) int { return w.rank[a.Name] - w.rank[b.Name] })
	for room := budget; ; {
		s, left := Selection{Files: slices.Clone(w.Files), Notes: slices.Clone(w.Notes), Faults: w.Faults}, room
		for _, f := range ranked {
			if size := len(f.text()); size <= left {
				left -= size
			} else {
				s.Files = slices.DeleteFunc(s.Files, func(other Chosen) bool { return other.Name == f.Name })
				s.Notes = append(s.Notes, note(f.Name, fmt.Sprintf("its %d bytes do not fit in what is left of %d KB", f.Bytes, budget>>10)))
			}
		}
		if len(s.Text()) <= budget {
			return s
		}
		room -= left + 1
	}
}

func (c Chosen) text() string {
	return fmt.Sprintf("\n\n<context file=%q>\n%s\n</context>", Folder+"/"+c.Name, strings.ReplaceAll(c.body, "</context>", `<\/context>`))
}

// LeftOut is the notes as a wake and its history have them.
func (s Selection) LeftOut() []string {
	if len(s.Notes) <= maxNotes {
		return s.Notes
	}
	return append(slices.Clone(s.Notes[:maxNotes]), fmt.Sprintf("and %d more, which `scheduler context` lists", len(s.Notes)-maxNotes))
}

// Text is what is added to a wake. Unless it is empty, it starts with a blank line.
func (s Selection) Text() string {
	var text strings.Builder
	for _, f := range s.Files {
		text.WriteString(f.text())
	}
	if len(s.Notes) > 0 {
		text.WriteString("\n\n[scheduler] Context that is missing or was left out:\n- " + strings.Join(s.LeftOut(), "\n- "))
	}
	return text.String()
}
