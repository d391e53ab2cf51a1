package document

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scheduler/scheduler/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Seed(1, 5000)
	m.Run()
}

// itemsWithLines describes each item of the documents: its JSON, its line and the lines of its fields.
func itemsWithLines(documents []Document) (described []string) {
	for _, d := range documents {
		for _, item := range d.Items() {
			described = append(described, fmt.Sprintf("%s %s %q", item.Where(), item.JSON, item.root.appendShape(nil, 0)))
		}
	}
	return described
}

func TestPiecesReadAsTheWholeOrNotAtAll(t *testing.T) {
	lines := []string{
		"- a: 1\n", "- a: 1\n", "- b\n", "- c: |+\n    text\n", "  d: [1, 2]\n", "\n", "# note\n", "---\n", "---\n", "...\n",
		"- \"open\n", "- closed\"\n", "- [open,\n", "- closed]\n", "- &x {e: 1}\n", "- &x other\n", "- *x\n", "- <<: *x\n",
		"key:\n", "key: value\n", "  - indented\n", "[flow]\n", "--- |\n", "plain\n", "%TAG !! tag:other,\n",
	}
	timesCut := 0
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 2, 7).Draw(t, "lines"), "")
		pieces := cutYAML(text, rapid.IntRange(1, 12).Draw(t, "size"))
		var inPieces []Document
		for documents, err := range parsePieces("a.yaml", pieces) {
			if err != nil {
				return
			}
			inPieces = append(inPieces, documents...)
		}
		if len(pieces) > 1 {
			timesCut++
		}
		whole, err := parseYAML("a.yaml", text)
		if got, want := itemsWithLines(inPieces), itemsWithLines(whole); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q\nin pieces: %q\nwhole: %q, %v", text, got, want, err)
		}
	})
	if timesCut == 0 {
		t.Error("no text was read in pieces")
	}
}

func TestALongFileKeepsItsSchedulesAndLines(t *testing.T) {
	const n = 1500
	prompt := strings.Repeat("word ", 3*pieceBytes/n/5) + "end"
	item := func(i int) string { return fmt.Sprintf("- name: s%d\n  when: {every: 1h}\n  prompt: %s\n", i, prompt) }
	document := func(i int) string { return fmt.Sprintf("name: s%d\nwhen: {every: 1h}\nprompt: %s\n---\n", i, prompt) }
	aliased := func(i int) string {
		if i == 0 {
			return strings.Replace(item(i), "{every", "&hourly {every", 1)
		}
		return strings.Replace(item(i), "{every: 1h}", "*hourly", 1)
	}
	for form, entry := range map[string]func(int) string{"list": item, "documents": document, "aliases": aliased} {
		t.Run(form, func(t *testing.T) {
			var text strings.Builder
			for i := range n {
				text.WriteString(entry(i))
			}
			linesEach := strings.Count(entry(0), "\n")
			path := filepath.Join(folderWith(t, map[string]string{"a.yaml": text.String()}), "a.yaml")
			entries, err := Schedules(path)
			must(t, err)
			if len(entries) != n {
				t.Fatalf("%d entries, want %d", len(entries), n)
			}
			for i, e := range entries {
				got := []string{e.Spec.Name, e.Where, e.WhereIs("prompt")}
				want := []string{fmt.Sprint("s", i), position(path, i*linesEach+1), position(path, i*linesEach+3)}
				if !slices.Equal(got, want) {
					t.Fatalf("got %q, want %q", got, want)
				}
			}

			for fault, want := range map[string]string{"sch_1": `name "sch_1"`, "a: b": "not valid YAML"} {
				broken := strings.Replace(text.String(), "s1400\n", fault+"\n", 1)
				_, err = Schedules(folderWith(t, map[string]string{"a.yaml": broken}))
				want = position("a.yaml", 1400*linesEach+1) + ": " + want
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
		})
	}
}
