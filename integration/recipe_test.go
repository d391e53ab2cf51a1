package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

func TestTheBuiltInRecipesPassTheirCases(t *testing.T) {
	folder, err := filepath.Abs("../recipes")
	must(t, err)
	replay := newPrivateSite(t).run("test", folder)
	if status := replay.wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestTheDocsTeachTheExampleRecipeAsItIs(t *testing.T) {
	t.Parallel()
	if !strings.Contains(textOf(t, "../docs/recipes.md"), textOf(t, "../examples/recipes/hacker-news.js")) {
		t.Error("docs/recipes.md has another text than examples/recipes/hacker-news.js")
	}
}

// counterRecipe wakes when a number rises. It reads that by name at first, and from then on by the id that it learned.
const counterRecipe = `// ---
// description: Counts.
// summary: Wakes when {name} rises.
// urls: ["/counters/{name}"]
// args: {required: [url], properties: {url: {type: string}, step: {type: integer, default: 1}}}
// allow: ["http.get {origin}/counters/{name}", "http.get {origin}/ids/{state.id}"]
// ---
const reply = await tools.http.get(state ? input.args.origin + "/ids/" + state.id : input.args.url)
if (!reply.ok) throw new Error("no such counter")
const { id, count } = reply.json
return { wake: state !== null && count >= state.count + input.args.step, state: { id, count }, message: "at " + count }
`

// counterSite is a server with that recipe in a folder, and a service for it to call.
type counterSite struct {
	*server
	site   *site
	origin string
	count  atomic.Int64
}

func newCounterSite(t *testing.T, config string) *counterSite {
	c := &counterSite{site: newSite(t)}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/counters/missing" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprintf(w, `{"id": 42, "count": %d}`, c.count.Load())
	}))
	t.Cleanup(service.Close)
	c.origin = service.URL
	c.site.write("counter.js", counterRecipe)
	c.site.configure("recipes: [work]\n" + config)
	c.server = c.site.serve()
	return c
}

func (c *counterSite) spec(name string, step int) object {
	return object{
		"name": name, "when": object{"every": "1h", "immediate": false}, "prompt": "Look.",
		"if": object{"recipe": "counter", "args": object{"url": c.origin + "/counters/" + name, "step": step}},
	}
}

// check runs one more check, and returns the schedule after it.
func (c *counterSite) check(id string) schedule.Schedule {
	before := c.get(id).CheckCount
	_, err := c.RunNow(c.t.Context(), id)
	must(c.t, err)
	return c.until(id, "a check", func(s schedule.Schedule) bool { return s.CheckCount > before })
}

func (c *counterSite) wantSettled(s schedule.Schedule) {
	c.t.Helper()
	want := []string{"http.get " + c.origin + "/counters/" + s.Name, "http.get " + c.origin + "/ids/42"}
	if !slices.Equal(s.Grants(), want) || s.Summary != "Wakes when "+s.Name+" rises." {
		c.t.Errorf("got %q and %q, want the grants %q", s.Summary, s.Grants(), want)
	}
}

func TestARecipesFirstCheckTakesItsBaselineAndSettlesItsGrants(t *testing.T) {
	t.Parallel()
	c, ctx, approve := newCounterSite(t, ""), t.Context(), apitype.Consent{Approve: true}
	_, err := c.Create(ctx, c.spec("missing", 1), approve)
	if all, _ := c.List(ctx, apitype.Filter{}); err == nil || err.Error() != "if: the first check failed: no such counter" || len(all) > 0 {
		t.Errorf("got %v, and %d schedules", err, len(all))
	}

	made, err := c.Create(ctx, c.spec("a", 1), approve)
	must(t, err)
	c.wantSettled(made)
	c.count.Store(1)
	if s := c.check(made.ID); made.FirstCheck != "at 0" || s.RunCount != 1 {
		t.Errorf("the first check said %q, and the next came to %+v", made.FirstCheck, s)
	}

	c.count.Store(5)
	edited, err := c.Edit(ctx, made.ID, object{"if": c.spec("a", 2)["if"]}, approve)
	must(t, err)
	c.wantSettled(edited)
	if string(edited.State) != `{"id":42,"count":5}` {
		t.Errorf("an edit of the args left the state %s", edited.State)
	}
}

func TestAnAppliedRecipeIsSettledOrWarnedOf(t *testing.T) {
	t.Parallel()
	c := newCounterSite(t, "")
	const entry = "- {name: %s, when: {every: 1h}, prompt: Look., if: {recipe: counter, args: {url: '%s/counters/%[1]s'}}}\n"
	c.site.write("fleet.yaml", fmt.Sprintf(entry, "a", c.origin)+fmt.Sprintf(entry, "missing", c.origin))
	apply := c.site.run("apply", "--yes", "fleet.yaml")
	if apply.wait() != 0 || !strings.Contains(apply.stderr.String(), "the first check failed: no such counter") {
		t.Fatal("want success, with a warning")
	}
	all, err := c.List(t.Context(), apitype.Filter{})
	must(t, err)
	c.wantSettled(all[0])
	again := c.site.run("apply", "--json", "fleet.yaml")
	if again.wait() != 0 || strings.Count(again.stdout.String(), `"unchanged"`) != 2 {
		t.Error("a second apply changes something")
	}
}

func TestAnAgentsRecipeCallsNothingUntilItIsApproved(t *testing.T) {
	t.Parallel()
	c, ctx := newCounterSite(t, ""), t.Context()
	made, err := c.as(c.site.agentToken()).Create(ctx, c.spec("a", 1), apitype.Consent{})
	must(t, err)
	approval, err := c.Approval(ctx, made.ApprovalID, 0)
	must(t, err)
	if string(made.State) != "null" || approval.Summary != "Wakes when a rises." || len(approval.Grants) != 1 {
		t.Errorf("got %+v and %+v", made, approval)
	}
	later := "http.get " + c.origin + "/ids/{state.id} (after the first check)"
	for _, args := range [][]string{{"approvals"}, {"track", c.origin + "/counters/b"}} {
		p := c.site.run(args...)
		p.wait()
		showsAll(t, p.stdout.String()+p.stderr.String(), later)
	}
	_, err = c.Reply(ctx, made.ApprovalID, apitype.Answer{Reply: apitype.Once})
	must(t, err)
	c.wantSettled(c.get(made.ID))
	c.count.Store(1)
	if s := c.check(made.ID); s.RunCount != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestASettledGrantThatNobodyAllowedIsLeftOut(t *testing.T) {
	t.Parallel()
	c := newCounterSite(t, `permissions:
  - {action: private_network, resource: "*", effect: allow}
  - {action: http.get, resource: "*", effect: ask}
  - {action: http.get, resource: "http://127.0.0.1:*/counters/*", effect: allow}`)
	made, err := c.as(c.site.agentToken()).Create(t.Context(), c.spec("a", 1), apitype.Consent{})
	must(t, err)
	if len(made.Grants()) != 1 || !strings.Contains(strings.Join(made.Warnings, ""), "the rules do not allow http.get "+c.origin+"/ids/42") {
		t.Errorf("got %+v", made)
	}
}

func TestANewerRecipeTakesOverWithinTheOldGrants(t *testing.T) {
	t.Parallel()
	c := newCounterSite(t, "")
	id := c.add(c.spec("a", 1))
	header, _, _ := strings.Cut(strings.Replace(counterRecipe, "/counters/{name}\", \"http", "/*\", \"http", 1), "const reply")
	for _, tc := range [][2]string{
		{header + `await tools.http.get(input.args.origin + "/other")`, "grant"},
		{header + "\nreturn state.nothing.here", "the recipe counter failed: TypeError: Cannot read property 'here' of undefined (line 9,"},
		{"// --- broken", "counter.js:1: no header"},
	} {
		c.site.write("counter.js", tc[0])
		if s := c.check(id); !strings.Contains(s.LastError, tc[1]) {
			t.Errorf("got %q, want %q", s.LastError, tc[1])
		}
	}
	must(t, os.Remove(filepath.Join(c.site.dir, "counter.js")))
	if s := c.check(id); !strings.Contains(s.LastError, "no such recipe") {
		t.Errorf("got %q", s.LastError)
	}
	c.site.write("counter.js", header+"return {wake: false, state: {old: state}}")
	if s := c.check(id); string(s.State) != `{"old":{"id":42,"count":0}}` {
		t.Errorf("got the state %s", s.State)
	}
}
