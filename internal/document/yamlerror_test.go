package document

import (
	"strings"
	"testing"
)

func TestInvalidYAMLIsBlamedOnItsOwnLine(t *testing.T) {
	const item = "- name: a\n  when: { in: 1h }\n  prompt: p\n"
	for name, fault := range map[string]string{
		"a key indented too little":   " labels: { a: b }\n",
		"a key indented too much":     "   labels: { a: b }\n",
		"a key not indented":          "labels: { a: b }\n",
		"a long block after the key":  " prompt: |\n" + strings.Repeat("    text\n", 70),
		"many comments after the key": " labels: b\n" + strings.Repeat("# text\n", 70),
		"a brace left open":           "  labels: { a: b\n",
		"a bracket left open":         "  each: [a, b\n",
		"text after a quote":          "  prompt: 'it's late'\n",
		"an unknown anchor":           "  labels: *common\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, head := range []string{"", "# The fleet\n\n", item + "---\n"} {
				for _, tail := range []string{"", item + item} {
					before := head + strings.Repeat(item, 40) + "- name: b\n  when: { in: 1h }\n"
					_, err := Parse("a.yaml", []byte(before+fault+tail))
					want := position("a.yaml", strings.Count(before, "\n")+1) + ": not valid YAML"
					if err == nil || !strings.HasPrefix(err.Error(), want) {
						t.Errorf("between %q and %q: got %v, want %q", head, tail, err, want)
					}
				}
			}
		})
	}
}
