package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// laterTargets are those of [storiesConfig] that the first release could not read.
const laterTargets = `
  rationed: {type: webhook, url: "http://{{host}}/budget-spent", budget: {wakes: 1, per: 7d}}
  pager: {type: webhook, url: "http://{{host}}/escalated"}
  oncall: {type: first, targets: [inbox, pager], after: 90m}`

// laterStories use what the first release did not have.
func laterStories() []story {
	return slices.Concat(toldTwice(laterWatchRows), []story{listingStory}, healthStories, heldStories, managingStories)
}

var healthStories = []story{
	{
		name:     "expect-comes-back",
		schedule: `{when: {every: 1h}, if: {url: "{{url}}", expect: ["json.db == 'ok'"], failAfter: 1, recoverAfter: 1, timeout: 20s}}`,
		before:   jsonPage(`{"db": "full"}`),
		after:    new(jsonPage(`{"db": "ok"}`)),
		later: func(s *scene) {
			s.awaitWake(s.wakeID(2))
			s.expect(s.operator.call("GET "+s.path()+"/incidents", nil), `items: [{cause: "json.db == 'ok': was \"full\""}]`)
		},
		wake: "It was down for",
	},
	{
		name:     "script-still-down",
		schedule: `{when: {every: 1h}, if: {code: "return {up: input.args.free > 5}", args: {free: 2}, failAfter: 1}}`,
		later: func(s *scene) {
			s.awaitCheck(1)
			s.expect(s.get(), `health: {status: down}`)
		},
	},
	{
		name: "heartbeat",
		earlier: func(s *scene) {
			created := s.operator.call("POST /v1/schedules", s.spec(`if: {heartbeat: 7d}`))
			s.notes["id"] = dig[string](created, "id")
			s.notes["trigger"] = dig[string](created, "trigger", "path")
			s.stranger().send("GET "+s.notes["trigger"], nil)
			eventually(s.t, "the call to count", func() bool { return dig[string](s.get(), "health", "status") == "up" })
		},
		later: func(s *scene) {
			s.expect(s.get(), `health: {status: up}`)
			s.stranger().send("GET "+s.notes["trigger"]+"/fail", nil)
			s.awaitWake(s.wakeID(1))
		},
		wake: "is DOWN",
	},
}

var heldStories = []story{
	{
		name:     "cooling-down",
		schedule: `{when: {every: 7d}, cooldown: 90m}`,
		earlier: func(s *scene) {
			s.fire()
			s.readLastWake()
			s.fire()
		},
		later: func(s *scene) { s.awaitWake(s.wakeID(2)) },
	},
	{
		name:     "silence-ends",
		schedule: `when: {every: 7d}`,
		earlier: func(s *scene) {
			s.silence("90m")
			s.fire()
			s.fire()
		},
		later: func(s *scene) {
			eventually(s.t, "a digest", func() bool { return len(s.operator.items(s.inboxPath())) > 0 })
			s.expect(s.operator.call("GET "+s.inboxPath(), nil), "items: [{metadata: {digest: [{id: "+s.wakeID(1)+"}, {id: "+s.wakeID(2)+"}]}}]")
		},
	},
	{
		name:     "silence-lasts",
		schedule: `when: {every: 7d}`,
		earlier: func(s *scene) {
			s.notes["silence"] = s.silence("7d")
			s.fire()
		},
		later: func(s *scene) {
			s.expect(s.operator.call("GET /v1/wakes/"+s.wakeID(1), nil), `state: held`)
			s.operator.send("DELETE /v1/silences/"+s.notes["silence"], nil)
			s.awaitWake(s.wakeID(1))
		},
	},
	{
		name:     "budget-spent",
		schedule: `{when: {every: 7d}, target: rationed}`,
		earlier: func(s *scene) {
			first := "GET /v1/wakes/" + s.fire()
			eventually(s.t, "the first delivery", func() bool { return s.operator.call(first, nil)["state"] == "read" })
			s.fire()
		},
		later: func(s *scene) {
			second := "/v1/wakes/" + s.wakeID(2)
			s.expect(s.operator.call("GET "+second, nil), `state: held`)
			s.operator.send("POST "+second+"/send", nil)
			s.expect(s.awaitPost(), "id: "+s.wakeID(2))
		},
	},
	{
		name:     "escalated",
		schedule: `{when: {every: 7d}, target: oncall}`,
		earlier:  func(s *scene) { s.awaitWake(s.fire()) },
		later:    func(s *scene) { s.expect(s.awaitPost(), "id: "+s.wakeID(1)) },
	},
}

var laterWatchRows = []watchRow{
	{"indented", `if: {url: "{{url}}"}`, outside{body: "één\r\n\r\n  two  \n"}, outside{body: "één\r\n\r\n  three  \n"}, "- \ttwo\n+ \tthree"},
	{"table", `if: {url: "{{url}}"}`, htmlPage("<table><tr><td>Tea<td>4<td></table>"), htmlPage("<table><tr><td>Tea<td><td>4</table>"), "- Tea | 4 |\n+ Tea | | 4"},
	{"recipe", `if: {recipe: feed, args: {url: "{{url}}"}}`, newsFeed("Tea"), newsFeed("Coffee", "Tea"), "Coffee"},
}

func newsFeed(titles ...string) outside {
	var items strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&items, `<item><guid isPermaLink="false">%[1]s</guid><title>%[1]s</title></item>`, title)
	}
	return outside{contentType: "application/rss+xml", body: `<rss version="2.0"><channel><title>News</title>` + items.String() + `</channel></rss>`}
}

// listingStory keeps none of its files, since a copy of one would count as changed.
var listingStory = story{
	name:     "listing-changed",
	schedule: `{when: {every: 1h}, if: {path: in/}}`,
	before:   withFiles("in/é a", ""),
	after:    new(withFiles("in/b", "")),
	wake:     `gone "in/é a"`,
}

var managingStories = []story{
	{
		name:     "labelled",
		schedule: `{when: {every: 7d}, labels: {team: pay}}`,
		later: func(s *scene) {
			s.expect(s.operator.call("GET /v1/schedules?label=team=pay", nil), `items: [{name: labelled}]`)
		},
	},
	{
		name:     "paused-for-a-time",
		schedule: `when: {every: 7d}`,
		earlier:  func(s *scene) { s.operator.send("POST "+s.path()+"/pause", object{"for": "90m"}) },
		later:    func(s *scene) { s.awaitField("status", "active") },
	},
	{
		name:    "idempotency-key",
		earlier: createWithKey,
		later: func(s *scene) {
			createWithKey(s)
			s.expect(s.operator.call("GET "+s.listPath(), nil), `items: [{sessionID: idempotency-key}]`)
		},
	},
}

// createWithKey names no folder, since the body must be the same each time.
func createWithKey(s *scene) {
	const body = `{"sessionID": "idempotency-key", "when": {"every": "7d"}, "prompt": "Carry on."}`
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.operator.url+"/v1/schedules", strings.NewReader(body))
	must(s.t, err)
	req.Header.Set("Idempotency-Key", "deploy-7")
	s.operator.do(req)
}

// silence starts one for the story's schedule, and returns its id.
func (s *scene) silence(duration string) string {
	return dig[string](s.operator.call("POST /v1/silences", object{"scheduleID": s.notes["id"], "for": duration}), "id")
}
