package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

// A story is something that a user does with a release, and what must follow after an
// upgrade. To add one, add a row to a table below and run `make record RELEASE=…`.
// The part before the upgrade is played only by that command; the tests start from its dump.
//
// Each story has a session, a folder and a page of its own, all called by its name.
// Nothing in it may come due within 20 minutes, and its paths must be relative,
// since a watch hashes them and the folder differs from run to run.
type story struct {
	name     string
	schedule string // as YAML, without name, session, directory and prompt; see scene.fields
	before   outside
	earlier  func(*scene) // what else happens before the upgrade, after any first check
	after    *outside     // nil if nothing changes while the server is away
	later    func(*scene) // what the user does after the upgrade
	wake     string       // part of the schedule's next wake; empty if it must stay quiet
}

func (s story) afterOrBefore() outside {
	if s.after != nil {
		return *s.after
	}
	return s.before
}

// outside is what a story's schedule can see: its page, and the files in its folder.
type outside struct {
	status      int    // zero means 200
	contentType string // empty means text/plain
	location    string // for a redirect
	body        string
	files       map[string]string
	finish      func(t *testing.T, folder string) // if set, does more to the files once they are written
}

func htmlPage(body string) outside {
	return outside{contentType: "text/html; charset=utf-8", body: body}
}
func jsonPage(body string) outside { return outside{contentType: "application/json", body: body} }

// withFiles takes each file's name and then its text.
func withFiles(pairs ...string) outside {
	files := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = pair[1]
	}
	return outside{files: files}
}

const (
	prompt        = "Carry on."
	storiesConfig = `
timezone: UTC
backoff: {initial: 1h, max: 1h}
targets:
  hook: {type: webhook, url: "http://{{host}}/undelivered"}`

	// counter wakes when the number on its page has grown.
	counter = `{allow: ["http.get {{url}}"], code: '
		const count = (await tools.http.get("{{url}}")).json; console.log("saw", count);
		return {wake: count > (state?.count ?? 0), state: {count, note: "naïve ✓ \u0000"}, message: (state?.count ?? 0) + " to " + count}'}`

	article = `<!doctype html><html><head><title>Café</title><style>p { color: red }</style><script>track(1)</script></head>
		<body><nav><a href="/">Home</a> | <a href="/shop">Shop</a></nav><h1>Prices &amp; plans</h1><!-- built today -->
		<p>From <b class="price">9&nbsp;€</b> a   month.<br>No fees.</p><ul><li>One</li><li>Two</li></ul>
		<table><tr><th>Plan</th><td>Basic</td></tr></table><pre> a
		b</pre><img alt="A chart" src="c.png"><p hidden>Soon</p></body></html>`
)

var (
	up   = outside{}
	down = outside{status: http.StatusServiceUnavailable}
)

func stories() []story { return slices.Concat(commonStories(), firstReleaseStories(), laterStories()) }

// storiesOf returns those that a release lives through when it is recorded.
func storiesOf(release string) []story {
	if release == firstRelease {
		return slices.Concat(commonStories(), firstReleaseStories())
	}
	return slices.Concat(commonStories(), laterStories())
}

func commonStories() []story {
	return slices.Concat(watchStories(), scriptStories(), timeStories, stateStories, approvalStories)
}

// firstReleaseStories are about what it did differently from all later ones.
func firstReleaseStories() []story {
	return slices.Concat(toldTwice(firstWatchRows), pageStories(), statusStories(), fileStories())
}

type watchRow struct {
	name, condition string
	before, after   outside
	wake            string
}

func watchStories() []story {
	dearer := strings.Replace(article, ">9&", ">12&", 1)
	return toldTwice([]watchRow{
		{"html", `if: {url: "{{url}}"}`, htmlPage(article), htmlPage(dearer), "- From 9 € a month.\n+ From 12 € a month."},
		{"json", `if: {url: "{{url}}"}`, jsonPage(`{"b": 1.50, "a": ["é", 9007199254740993]}`), jsonPage(`{"b": 2, "a": ["é", 9007199254740993]}`), `+   "b": 2`},
		{"select", `if: {url: "{{url}}", select: .price}`, htmlPage(article), htmlPage(dearer), "- 9 €\n+ 12 €"},
		{"jq", `if: {url: "{{url}}", jq: .tag, headers: {Accept: application/json}}`, jsonPage(`{"tag": "v1"}`), jsonPage(`{"tag": "v2"}`), "- v1\n+ v2"},
		{"ignore", `if: {url: "{{url}}", ignore: [' at \d+']}`, outside{body: "open at 9"}, outside{body: "shut at 10"}, "- open\n+ shut"},
		{"is", `if: {url: "{{url}}", is: ready}`, outside{body: "busy"}, outside{body: "ready"}, `is "ready"`},
		{"matches", `if: {url: "{{url}}", matches: '^sold out', not: true}`, outside{body: "sold out"}, outside{body: "in stock"}, "does not match"},
		{"status-up", `if: {url: "{{url}}", status: 200, failAfter: 1, recoverAfter: 1, timeout: 20s}`, up, down, "is DOWN"},
		{"status-down", `if: {url: "{{url}}", status: 200, failAfter: 1, recoverAfter: 1, timeout: 20s}`, down, up, "is UP"},
		{"command-exit", `if: {command: test -e done}`, withFiles(), withFiles("done", ""), "exited 0"},
		{"command-changes", `if: {command: cat version, changes: true}`, withFiles("version", "één\n"), withFiles("version", "two\n"), "- één\n+ two"},
		{"run", `if: {run: grep ERROR log}`, withFiles("log", "fine\n"), withFiles("log", "ERROR disk\n"), "ERROR disk"},
		{"missing-file", `if: {path: report.pdf}`, withFiles(), withFiles("report.pdf", ""), `appeared "report.pdf"`},
		{"until", `until: {url: "{{url}}", jq: .live, is: true}`, jsonPage(`{"live": false}`), jsonPage(`{"live": true}`), `is "true"`},
		{"script", `if: ` + counter, jsonPage("3"), jsonPage("5"), "3 to 5"},
	})
}

// firstWatchRows fit no later release. Those keep indentation, and know a file by its inode, which a copy cannot have.
var firstWatchRows = []watchRow{
	{"text", `if: {url: "{{url}}"}`, outside{body: "één\r\n\r\n  two  \n"}, outside{body: "één\r\n\r\n  three  \n"}, "- two\n+ three"},
	{"file", `if: {path: notes.txt}`, withFiles("notes.txt", "a"), withFiles("notes.txt", "ab"), `changed "notes.txt"`},
	{"glob", `if: {path: "**/*.log"}`, withFiles("a.log", "", "old/é b.log", "", "c.txt", ""), withFiles("a.log", ""), "text\ngone \"old/é b.log\"\n`"},
	{"folder", `if: {path: in/}`, withFiles("in/a", "", "in/.b", ""), withFiles("in/a", "", "in/.b", "", "in/c", ""), "text\nappeared \"in/c\"\n`"},
}

// toldTwice makes two stories of each row: quiet if nothing changes, and with a wake if it does.
func toldTwice(rows []watchRow) []story {
	var told []story
	for _, row := range rows {
		schedule := "when: {every: 1h}\n" + row.condition
		told = append(told,
			story{name: row.name + "-same", schedule: schedule, before: row.before},
			story{name: row.name + "-changed", schedule: schedule, before: row.before, after: &row.after, wake: row.wake})
	}
	return told
}

var timeStories = []story{
	{name: "in", schedule: `when: {in: 1h}`, wake: prompt},
	{name: "at", schedule: `when: {at: "{{in an hour}}"}`, wake: prompt},
	{name: "far-off", schedule: `when: {in: 20d}`},
	{name: "cron", schedule: `when: {cron: "{{minute in half an hour}} * * * *", tz: Europe/Berlin}`, wake: prompt},
	{
		name:     "every",
		schedule: `{when: {every: 1h, jitter: 1m}, ends: {times: 3, after: 7d}, maxLate: 1d}`,
		earlier: func(s *scene) {
			for range 2 {
				s.fire()
				s.readLastWake()
			}
		},
		later: func(s *scene) { s.awaitField("status", "done") },
		wake:  prompt,
	},
	{
		name:     "paused",
		schedule: "when: {every: 1h}\nif: " + counter,
		before:   jsonPage("1"),
		earlier:  func(s *scene) { s.post("pause") },
		after:    new(jsonPage("2")),
		later: func(s *scene) {
			s.expect(s.get(), `{status: paused, checkCount: 1}`)
			s.expect(s.post("resume"), `status: active`)
			s.post("run")
		},
		wake: "1 to 2",
	},
	{
		name:     "done",
		schedule: `until: {command: "true"}`,
		later:    func(s *scene) { s.expect(s.get(), `status: done`) },
	},
	{
		name:     "expiring",
		schedule: `{when: {every: 1h}, ends: {after: 90m}, until: {command: test -e never}}`,
		later: func(s *scene) {
			s.awaitWake(s.wakeID("n1"))
			s.expect(s.get(), `{status: done, lastOutcome: expired}`)
		},
	},
}

const appliedFields = "when: {every: 1h}\nif: " + counter

var stateStories = []story{
	{
		name:     "test-still-holds",
		schedule: `{when: {every: 1h}, if: {url: "{{url}}", matches: sale, repeat: 1d}}`,
		before:   outside{body: "on sale"},
	},
	{
		name:     "going-down",
		schedule: `{when: {every: 1h}, if: {url: "{{url}}", status: 200, timeout: 20s}}`,
		before:   down,
		earlier:  func(s *scene) { s.check(down) },
		wake:     "is DOWN", // at the third bad check in a row
	},
	{
		name:     "failing",
		schedule: "when: {every: 1h}\nif: {url: \"{{url}}\"}",
		before:   outside{body: "old"},
		earlier: func(s *scene) {
			for range 3 {
				s.check(down)
			}
			s.awaitWake(s.wakeID("n1"))
		},
		after: &outside{body: "new"},
		later: func(s *scene) { s.awaitWake(s.wakeID("n2")) }, // the notice that it has recovered
		wake:  "- old\n+ new",
	},
	{
		name:     "unread",
		schedule: "when: {every: 1h}\nif: " + counter,
		before:   jsonPage("0"),
		earlier: func(s *scene) {
			s.check(jsonPage("1"))
			s.notes["text"] = s.awaitWake(s.wakeID(1))
		},
		after: new(jsonPage("2")),
		later: func(s *scene) {
			s.awaitField("lastOutcome", "skipped")
			first := s.wakeID(1)
			if text := s.awaitWake(first); text != s.notes["text"] {
				s.t.Errorf("the unread wake was %q, and is %q", s.notes["text"], text)
			}
			s.read(first)
			s.post("run")
		},
		wake: "1 to 2",
	},
	{
		name:     "undelivered",
		schedule: `{when: {every: 7d}, target: hook}`,
		before:   down,
		earlier: func(s *scene) {
			s.notes["wake"] = s.fire()
			s.awaitField("lastOutcome", "failed")
		},
		after: &up,
		later: func(s *scene) {
			s.expect(s.awaitPost(), "{id: "+s.notes["wake"]+", text: "+prompt+", metadata: {schedule: {run: 1}}}")
			s.awaitField("failures", 0.0)
		},
	},
	{
		name: "direct-wake",
		earlier: func(s *scene) {
			s.operator.send("POST /v1/sessions/direct-wake/wakes", object{"id": "build-7", "text": prompt})
			s.awaitWake("build-7")
		},
		later: func(s *scene) {
			s.operator.send("POST /v1/sessions/direct-wake/wakes", object{"id": "build-7", "text": prompt})
			s.expect(s.operator.call("GET "+s.inboxPath(), nil), "items: [{id: build-7, text: "+prompt+"}]")
		},
	},
	{
		name:     "context",
		schedule: `{when: {every: 1h}, context: {task: review, files: [team]}}`,
		before:   withFiles(".opencode/context/team.md", "Ask the team.", ".opencode/context/review.md", "---\ntasks: [review]\n---\nRead the tests."),
		wake:     "Read the tests.\n</context>\n\n<context file=\".opencode/context/team.md\">\nAsk the team.",
	},
	{
		name:   "applied",
		before: jsonPage("0"),
		earlier: func(s *scene) {
			s.notes["id"] = dig[string](s.apply(appliedFields), "id")
			s.awaitCheck(0)
		},
		later: func(s *scene) { s.expect(s.apply(appliedFields), "{change: unchanged, id: "+s.notes["id"]+"}") },
	},
	{
		name:     "secret-url",
		schedule: "when: {every: 7d}\nif: " + counter,
		before:   jsonPage("0"),
		earlier:  func(s *scene) { s.notes["trigger"] = dig[string](s.post("trigger"), "path") },
		after:    new(jsonPage("1")),
		later: func(s *scene) {
			s.expect(s.stranger().call("POST "+s.notes["trigger"], nil), `queued: true`)
		},
		wake: "0 to 1",
	},
}

// These name neither the page nor the folder, since a trial is found again by a hash of the request.
const (
	trial = `{sessionID: open-try, if: {allow: ["http.get https://example.org/*"], code: "return {wake: true, message: typeof tools.http.get}"}}`
	ask   = `{sessionID: saved-allow, action: http.get, resources: ["https://example.com/a"], save: ["https://example.com/*"]}`
)

var approvalStories = []story{
	{
		name:    "open-schedule",
		earlier: func(s *scene) { s.create(s.agent, "", "when: {every: 1h}\nif: "+counter) },
		after:   new(jsonPage("1")),
		later: func(s *scene) {
			s.expect(s.get(), `{status: pending, checkCount: 0}`)
			s.answer("once")
		},
		wake: "0 to 1",
	},
	{
		name: "open-edit",
		earlier: func(s *scene) {
			s.create(s.agent, "", `{when: {every: 7d}, if: {code: return false}}`)
			s.awaitCheck(0)
			s.agent.send("PATCH "+s.path(), s.fields("if: "+counter))
		},
		after: new(jsonPage("1")),
		later: func(s *scene) {
			s.expect(s.get(), `if: {code: return false}`)
			s.answer("once")
			s.post("run")
		},
		wake: "0 to 1",
	},
	{
		name:    "open-try",
		earlier: func(s *scene) { s.agent.send("POST /v1/try", s.fields(trial)) },
		later: func(s *scene) {
			s.answer("once")
			s.expect(s.agent.call("POST /v1/try", s.fields(trial)), `{ok: true, message: function}`)
		},
	},
	{
		name: "saved-allow",
		earlier: func(s *scene) {
			s.expect(s.agent.call("POST /v1/approvals", s.fields(ask)), `effect: ask`)
			s.answer("always")
		},
		later: func(s *scene) {
			another := strings.Replace(ask, "example.com/a", "example.com/b", 1)
			s.expect(s.agent.call("POST /v1/approvals", s.fields(another)), `effect: allow`)
		},
	},
}
