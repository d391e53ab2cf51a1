package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

// usePolicy reloads with a policy beside the rest of a config.
func (c *counterSite) usePolicy(code, config string) {
	c.t.Helper()
	c.site.write("policy.txt", code) // a .js file in this folder would be taken for a recipe
	c.reconfigure("policy: work/policy.txt\n" + config)
}

func TestOnlyAPersonAnswersThePolicyAboutASettledGrant(t *testing.T) {
	t.Parallel()
	const asksAboutIDs = `if (input.resources[0].includes("/ids/")) return {effect: "ask", message: "by id?"}` + "\n"
	c, ctx := newCounterSite(t, ""), t.Context()
	wantUnsettled := func(s schedule.Schedule) {
		t.Helper()
		if s.Status != schedule.Active || !slices.Equal(s.Grants(), []string{"http.get " + c.origin + "/counters/" + s.Name}) {
			t.Errorf("%s is %s, with the grants %q", s.Name, s.Status, s.Grants())
		}
	}

	c.usePolicy(asksAboutIDs+`return {effect: "allow"}`, "")
	wantUnsettled(c.create(c.spec("by-policy", 1)))

	c.usePolicy(asksAboutIDs, "")
	atOnce, err := c.Create(ctx, c.spec("at-once", 1), apitype.Consent{Approve: true})
	must(t, err)
	c.wantSettled(atOnce)
	first := c.create(c.spec("first", 1))
	waiting := c.create(c.spec("waiting", 1))
	_, err = c.Reply(ctx, first.ApprovalID, apitype.Answer{Reply: apitype.Always})
	must(t, err)
	c.wantSettled(c.get(first.ID))
	wantUnsettled(c.get(waiting.ID))
	wantUnsettled(c.create(c.spec("later", 1)))
}

func TestASavedRecipeIsNotInheritedAndDoesNotAnswerThePolicy(t *testing.T) {
	t.Parallel()
	const agents = "agents: {child: {extends: default}}"
	c := newCounterSite(t, agents)
	_, err := c.Reply(t.Context(), c.create(c.spec("a", 1)).ApprovalID, apitype.Answer{Reply: apitype.Always})
	must(t, err)
	ofChild := c.spec("b", 1)
	ofChild["agent"] = "child"
	made, err := c.Create(t.Context(), ofChild, apitype.Consent{})
	must(t, err)
	c.question(made)

	c.usePolicy(`if (input.args.step > 1) return {effect: "ask", message: "a large step"}`, agents)
	c.wantSettled(c.create(c.spec("c", 1)))
	q := c.question(c.create(c.spec("d", 2)))
	if len(q.Asks) != 1 || !strings.Contains(q.Asks[0].Reason, "a large step") || len(q.Save) > 0 {
		t.Errorf("got %+v", q)
	}
}

func TestAlwaysAsksAPolicyThatCameAfterTheWaitingSchedules(t *testing.T) {
	t.Parallel()
	c := newCounterSite(t, "")
	first, passed := c.create(c.spec("first", 1)), c.create(c.spec("passed", 1))
	asked, denied := c.create(c.spec("asked", 2)), c.create(c.spec("denied", 3))
	c.usePolicy(`if (input.args.step > 1) return {effect: input.args.step == 2 ? "ask" : "deny"}`, "")

	_, err := c.Reply(t.Context(), first.ApprovalID, apitype.Answer{Reply: apitype.Always})
	must(t, err)
	c.wantSettled(c.get(passed.ID))
	for _, s := range []schedule.Schedule{asked, denied} {
		if status := c.get(s.ID).Status; status != schedule.Pending {
			t.Errorf("%s is %s", s.Name, status)
		}
	}
}

func TestValidateAndExplainJudgeARecipeAsTheServerDoes(t *testing.T) {
	t.Parallel()
	const config = allowLoopback + "agents:\n  base: {permissions: {recipe: [counter]}}\n  default: {extends: base}"
	c := newCounterSite(t, "")
	c.usePolicy(`if (input.effect === "ask") return {effect: "deny", message: "nobody is there to approve"}`, config)
	made := c.create(c.spec("a", 1))
	c.wantSettled(made)
	c.site.printed(0, "permissions", "validate")

	for _, phase := range []string{"create", "call"} {
		c.usePolicy(`if (input.phase === "`+phase+`" && input.args.name === "a") return {effect: "deny", message: "not that one"}`, config)
		found, _ := c.site.printed(1, "permissions", "validate")
		showsAll(t, found, made.ID, "not that one")
		shown, _ := c.site.printed(0, "permissions", "explain", "recipe", "counter", "--arg", "url="+c.origin+"/counters/a")
		showsAll(t, shown, "config.yaml:6", "phase "+phase, "not that one")
	}
	showsAll(t, c.check(made.ID).LastError, "not that one")
}
