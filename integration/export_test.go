package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
)

// The fleet is larger than a page of an export, and than what an apply writes at once.
func TestAFleetIsExportedEditedAndAppliedAgain(t *testing.T) {
	t.Parallel()
	const n = 1100
	site := newSite(t)
	server := site.serve()
	var written strings.Builder
	for i := range n {
		fmt.Fprintf(&written, "- {name: s%04d, labels: {team: old, n: %d}, when: {every: 1d}, prompt: Look at %[2]d.}\n", n-i, i)
	}
	site.write("fleet.yaml", written.String())
	apply := func(want string) {
		t.Helper()
		applied, _ := site.printed(0, "apply", "fleet.yaml")
		showsAll(t, applied, want)
	}
	apply("1100 created")

	exported, _ := site.printed(0, "export")
	if !strings.HasPrefix(exported, "name: s0001\n") || strings.Count(exported, "---\n") != n-1 {
		t.Fatalf("the export has %d documents, and starts with %.100q", strings.Count(exported, "---\n")+1, exported)
	}
	site.write("fleet.yaml", exported)
	apply("1100 unchanged")

	edited := strings.ReplaceAll(exported, "team: old", "team: new")
	site.write("fleet.yaml", edited)
	apply("1100 updated")
	if again, _ := site.printed(0, "export", "--label", "team=new"); again != edited {
		t.Errorf("the export differs from what was applied, and starts with %.200q", again)
	}
	if left, _ := site.printed(0, "export", "--label", "team=old"); left != "" {
		t.Errorf("the old label still selects %.200q", left)
	}

	site.write("fleet.yaml", strings.Replace(exported, "name: s1099", "name: s0002", 1))
	_, refusal := site.printed(1, "apply", "fleet.yaml")
	showsAll(t, refusal, "s0002", "fleet.yaml:")

	_, err := site.connect().Exec(t.Context(), `UPDATE scheduler.schedules SET
		definition = CASE WHEN name = 's0005' THEN '{' ELSE definition END, agent = CASE WHEN name = 's0007' THEN agent ELSE 'other' END`)
	must(t, err)
	_, warnings := site.printed(0, "export")
	showsAll(t, warnings, "s0005", "is left out, since its stored definition cannot be read")

	var agents []string
	must(t, server.as(site.agentToken()).Export(t.Context(), apitype.Filter{}, func(page []apitype.Exported) {
		for _, one := range page {
			agents = append(agents, one.Name)
		}
	}))
	if len(agents) != 1 || agents[0] != "s0007" {
		t.Errorf("an agent exports %d schedules, want only its own", len(agents))
	}
}
