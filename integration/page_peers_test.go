//go:build peers

package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/porttest"
	"github.com/scheduler/scheduler/schedule"
)

// markup is a text that would add an element to the page if it were read as HTML.
func markup(field string) string { return `<img src=x class=leak>'"&amp;` + field }

func jsString(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(quoted))
}

// seeAsText waits for the markup of each field to show as it was written.
func (b *browser) seeAsText(selector string, fields ...string) {
	b.t.Helper()
	for _, field := range fields {
		b.see(selector, markup(field))
	}
	if script[int](b, `() => document.querySelectorAll(".leak").length + 1`) != 1 {
		b.t.Error("markup has become an element")
	}
}

func servePage(t *testing.T, body string) string {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
	t.Cleanup(page.Close)
	return page.URL
}

var rarely = object{"every": "30d", "immediate": false}

func TestPageSignInAndOut(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	server := site.serve()
	server.add(object{"name": "private-name", "when": rarely, "prompt": "p"})
	b := newBrowser(t)
	b.visit(server.URL)
	b.see("main", "scheduler open")
	if text := b.text("body"); strings.Contains(text, "private-name") || strings.Contains(text, "Inbox") {
		t.Errorf("before signing in, the page shows:\n%s", text)
	}

	link := site.link()
	b.goTo(link[strings.Index(link, "#"):]) // as when it is pasted into the open tab
	b.see("main", "private-name")
	if seen := script[string](b, `() => "cookie " + document.cookie + location.hash`); seen != "cookie #/" {
		t.Errorf("a script can read %q", seen)
	}
	b.visit(server.URL)
	b.see("main", "private-name")

	// Another server of this host gets the cookie from the browser, and can do nothing with it.
	cookies := make(chan string, 8)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { cookies <- r.Header.Get("Cookie") }))
	t.Cleanup(other.Close)
	b.visit(other.URL)
	cookie := <-cookies
	if resp, _ := pageRequest(t, "GET", server.URL+"/page/overview", "", "Cookie", cookie); cookie == "" || resp.StatusCode != http.StatusUnauthorized {
		t.Errorf("the cookie %q alone gives %d", cookie, resp.StatusCode)
	}

	b.visit(server.URL)
	b.click("button", "Sign out")
	b.see("main", "scheduler open")
	b.miss("body", "private-name")
	b.goTo(link[strings.Index(link, "#"):])
	b.see("main", "has been used")
}

func TestPageCreatesTriesAndSeesTheWake(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	server := site.serve()
	url := servePage(t, markup("site"))
	b := site.signedIn(t)
	b.see("main", "Nothing is being watched yet")
	b.click("a", "New schedule")
	b.fill("#name", markup("name"))
	b.fill("#prompt", markup("prompt"))
	b.fill("#timing", "cron")
	b.fill("#tz", "Asia/Tokyo")
	b.fill("#when", "")
	b.keys("0 9 1 *")
	b.see("#slots", "4 fields, want 5")
	b.keys(" *")
	year, month, _ := time.Now().Date()
	comingSlot := time.Date(year, month+2, 1, 0, 0, 0, 0, time.UTC) // next month's may have passed in Tokyo
	b.see("#slots", "at 09:00 on day 1 of the month (Asia/Tokyo)", comingSlot.Format("2 Jan"), "09:00:00 GMT+9")

	b.fill("#code", "const fine = 1\nthrow new Error("+jsString(markup("error"))+")")
	b.click("button", "Try")
	b.seeAsText("#verdict", "error")
	b.see("#verdict .faulty", "throw new Error")

	b.fill("#code", `const r = await tools.http.get({url: "`+url+`/"})
		console.log(`+jsString(markup("console"))+`)
		return {wake: true, message: r.body, state: "<img src=x class=leak>state"}`)
	b.fill("#allow", "http.get "+url+"/*")
	b.click("button", "Try")
	b.see("dialog", "Fetch any address that matches "+url+"/*", "private network")
	b.click("dialog button", "Allow")
	b.see("#verdict", "It would wake", "http.get "+url+"/", "200")
	b.seeAsText("#verdict", "site", "console")
	if all, err := server.List(t.Context(), apitype.Filter{}); err != nil || len(all) != 0 {
		t.Fatalf("Try stored %v, %v", all, err)
	}

	b.click("summary", "Delivery")
	b.fill("#sessionID", markup("session"))
	b.fill("#times", "many")
	b.click("button", "Create")
	b.see("#refusal", "End after this many wakes")
	b.fill("#times", "5")
	b.click("button", "Create")
	b.see("main", "History", "5 to go")
	b.seeAsText("main", "name", "prompt", "session")
	made := server.only()
	if made.Name != markup("name") || made.When.Cron != "0 9 1 * *" || made.Status != schedule.Active {
		t.Errorf("the form made %+v", made)
	}

	b.click("button", "Run now")
	b.click("#history summary", "fired")
	b.seeAsText("#history .trace", "prompt", "site", "console")
	b.see("main", "<img src=x class=leak>state", "The one check so far")
	b.see("#top .unread", "1")
	b.click("#top a", "Inbox")
	b.seeAsText(".wake", "name", "prompt", "site", "session")
	b.click("button", "Acknowledge")
	b.see("main", "No unread wakes")

	// A wake arrives while the page is left alone.
	_, err := server.RunNow(t.Context(), made.ID)
	must(t, err)
	b.see(".wake", "wake 2")
	b.click("#top a", "Schedules")
	b.seeAsText("#all", "name", "session")
	b.see(".totals", "Checks\n2", "Wakes\n2")
}

func TestPageApprovesAndRejects(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.configure(twoAgents)
	server := site.serve()
	ann := server.as(annToken)
	code := "// " + markup("code") + "\u2028const reordered = '\u202e'\n" + strings.Repeat("// more\n", 300) + "return false // the end"
	asked, err := ann.Create(t.Context(), object{
		"name": markup("name"), "sessionID": markup("session"), "directory": site.dir + "/" + markup("directory"), "when": rarely, "prompt": markup("prompt"),
		"if": object{"code": code, "allow": []string{"http.get", "fs.read " + markup("grant")}},
	}, apitype.Consent{})
	must(t, err)

	b := site.signedIn(t)
	b.goTo("#/schedules/" + asked.ID + "/edit")
	b.fill("#when", "31d")
	b.click("button", "Save")
	b.see(".notices", "Nothing runs until you approve it")
	b.goTo("#/")
	b.seeAsText("#waiting", "name")
	b.click("#waiting a", "New schedule")
	b.see("main", "Agent\nann", "every 31 days", "return false // the end", `'\u{202e}'`)
	b.seeAsText("main", "name", "session", "directory", "prompt", "code", "grant")
	b.see(".listing > :nth-child(2)", "const reordered") // U+2028 ends the comment
	if broad := b.text(".grants .broad"); !strings.Contains(broad, "Broad Fetch any public address") || strings.Contains(broad, "fs.read") {
		t.Errorf("marked as broad: %q", broad)
	}
	b.tabTo("Approve")
	b.keys(kb.Enter)
	b.see(".heading", "Active")

	_, err = ann.Edit(t.Context(), asked.ID, object{"if": object{
		"code": strings.Replace(code, "return false", "return "+jsString(markup("edit")), 1), "allow": []string{"http.get", "http.post"},
	}}, apitype.Consent{})
	must(t, err)
	b.click(".notice a", "Review")
	b.see("del", "return false // the end", "fs.read")
	b.see("ins", "class=leak", "http.post")
	b.fill("#feedback", markup("feedback"))
	here := script[string](b, `() => location.hash`)
	b.click("button", "Reject")
	b.see("main", "Nothing waits for you")
	if s := server.get(asked.ID); s.If.Code != code || s.ApprovalID != "" {
		t.Errorf("after the rejection: %+v", s)
	}
	b.click("#top a", "Inbox")
	b.seeAsText(".wake", "feedback")
	b.goTo(here)
	b.seeAsText(".notice", "feedback")
	b.miss("main", "Your answer")

	_, err = ann.Ask(t.Context(), apitype.PermissionRequest{
		Action: "http.get", Resources: []string{"https://example.com/a"}, Save: []string{"https://example.com/*"}, Description: markup("reason"),
	}, apitype.Consent{})
	must(t, err)
	b.click("#top a", "Approvals")
	b.click("main a", "One request")
	b.seeAsText("main", "reason")
	b.see(".grants", "Fetch https://example.com/a")
	b.click("button", "Always allow")
	b.see("main", "Nothing waits for you")
	if saved, err := server.SavedAllows(t.Context()); err != nil || len(saved) != 1 {
		t.Errorf("saved %v, %v", saved, err)
	}
}

func TestPageOpensAFailureAndMendsIt(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.configure("backoff: {initial: 1h, max: 1h}")
	server := site.serve()
	url := servePage(t, markup("site"))
	id := server.add(object{"name": "broken", "when": object{"every": "30d", "jitter": "1m"}, "maxLate": "1d", "prompt": "p", "if": object{
		"code": "const r = await tools.http.get({url: '" + url + "/'})\nconsole.log('about to fail')\nthrow new Error(r.body)", "allow": []string{"http.get " + url + "/"},
	}})
	b := site.signedIn(t)
	b.seeAsText("#failing", "site")
	b.click("#failing a", "broken")
	b.click("#history summary", "failed")
	b.see("#history .trace", "about to fail", "http.get "+url+"/", "(line 3,")
	b.see("#history .faulty", "throw new Error(r.body)")
	b.seeAsText("#history .trace", "site")

	// An update keeps what is unfolded, and the keyboard's place.
	b.click("button", "Pause")
	b.see(".heading", "Paused")
	b.see("#history .trace", "about to fail")
	b.keys(kb.Enter)
	b.see(".heading", "Active")

	b.click("a", "Edit")
	b.fill("#code", "return false")
	b.see("#slots", "in 30 days")
	b.fill("#when", "20d")
	b.see("#slots", "in 20 days")
	b.click("button", "Save")
	b.click("dialog button", "Allow")
	b.click("#history summary", "failed")
	b.see("#history .trace", "throw new Error(r.body)", "The code has been edited since.")
	b.see("#history", "checked")
	s := server.get(id)
	if s.If.Code != "return false" || s.When.Every.String() != "20d" || s.When.Jitter.String() != "1m" || s.MaxLate.String() != "1d" ||
		!slices.Equal(s.If.Allow, []string{"http.get " + url + "/"}) {
		t.Errorf("after the edit: %+v, %+v", s.Spec, s.If)
	}

	b.click("button", "Delete")
	b.see("dialog", "Delete broken?")
	b.keys(kb.Escape)
	b.miss("body", "Delete broken?")
	server.get(id)
	b.click("button", "Delete")
	b.click("dialog button", "Delete")
	b.see("main", "Nothing is being watched yet")
	b.goTo("#/schedules/" + id)
	b.see("main", "It has been removed")
}

func TestPageEditsAWatchAndKeepsWhatItDoesNotShow(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	server := site.serve()
	url := servePage(t, "<p class=a>one</p><p class=b>two 12</p>")
	id := server.add(object{"when": rarely, "prompt": "p", "if": object{"url": url, "select": ".a", "ignore": []string{`\d+`}, "headers": object{"Accept": "text/html"}}})
	b := site.signedIn(t)
	b.goTo("#/schedules/" + id + "/edit")
	b.fill("#select", ".mine")
	b.see("form", `ignore: ["\\d+"]`)
	b.click("#top a", "Inbox")
	b.see("main", "No unread wakes")
	theirs := *server.get(id).If
	theirs.Timeout = schedule.Duration(20 * time.Second)
	_, err := server.Edit(t.Context(), id, object{"if": theirs}, apitype.Consent{Approve: true})
	must(t, err)
	b.goTo("#/schedules/" + id + "/edit")
	b.see("form", "what you typed earlier")
	b.click("button", "Save")
	b.see("#refusal", "Someone has changed “Condition”")
	b.click("a", "Cancel")
	b.click("a", "Edit")
	b.fill("#select", ".b")
	b.click("button", "Try")
	b.click("dialog button", "Allow")
	b.see("#verdict", "It would stay quiet", "two")
	b.click("button", "Save")
	b.see("main", "select: .b")
	if c := server.get(id).If; c.Select != ".b" || c.Timeout == 0 || len(c.Ignore) != 1 || c.Headers["Accept"] != "text/html" {
		t.Errorf("after the edit: %+v", c)
	}
}

func TestPageSearchesAndOutlastsTheServer(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.setenv("SCHEDULER_LISTEN", fmt.Sprint("127.0.0.1:", porttest.Free(t)))
	server := site.serve()
	for i := range 30 {
		server.add(object{"name": fmt.Sprintf("check-%02d", i), "sessionID": []string{"even", "odd"}[i%2], "when": rarely, "prompt": fmt.Sprint("Größe ", i)})
	}
	site.printed(0, "pause", "check-07")
	b := site.signedIn(t)
	rows := func(want string) {
		t.Helper()
		eventually(t, "the rows "+want, func() bool { return strings.Join(strings.Fields(b.text("#all .cover")), " ") == want })
	}
	b.click("a", "Next")
	rows("check-04 check-03 check-02 check-01 check-00")
	b.click("input[name=q]", "")
	b.keys("GRÖßE k-1")
	b.fill("[name=session]", "odd")
	rows("check-19 check-17 check-15 check-13 check-11")
	b.fill("[name=show]", "paused")
	b.see("#all", "No schedule matches")
	b.fill("[name=q]", "")
	rows("check-07")

	b.click("a", "New schedule")
	b.fill("#prompt", "typed before the stop")
	b.fill("#kind", "none")
	server.stop()
	b.see("#away", "The server does not answer")
	b.click("button", "Create")
	b.see("#refusal", "The server does not answer")
	site.serve()
	b.miss("#away", "does not answer")
	b.click("button", "Create")
	b.see("main", "History", "typed before the stop")
}

func TestPageShowsWhatIsDown(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	server := site.serve()
	code := "return {up: false, message: " + jsString(markup("cause")) + "}"
	id := server.add(object{"name": "api", "when": object{"every": "1h"}, "prompt": "p", "if": object{"code": code, "failAfter": 1}})
	b := site.signedIn(t)
	b.see("#all .last", "Down")
	b.click("a", "api")
	b.see(".heading .tag.bad", "Down")
	b.see(".notices", "Down since")
	b.seeAsText(".notices", "cause")

	site.printed(0, "pause", id)
	b.see(".heading .tag", "Paused")
	b.miss(".notices", "Down since")
}
