//go:build peers

package integration

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

// shownSchedule waits for a schedule's view, and returns that schedule as the server has it.
func (b *browser) shownSchedule(server *server) schedule.Schedule {
	b.t.Helper()
	b.see("main", "History")
	return server.get(script[string](b, `() => location.hash.split("/")[2]`))
}

func (b *browser) valueOf(selector string) string {
	return script[string](b, `s => document.querySelector(s).value`, selector)
}

func expectArgs(t *testing.T, s schedule.Schedule, want object) {
	t.Helper()
	got, err := json.Marshal(s.If.Args)
	must(t, err)
	wanted, err := json.Marshal(want)
	must(t, err)
	if string(got) != string(wanted) {
		t.Errorf("the args are %s, want %s", got, wanted)
	}
}

func TestPageTracksWhatIsPasted(t *testing.T) {
	t.Parallel()
	tr := newTracker(t, "")
	b := tr.site.signedIn(t)
	expectCount := func(want int) {
		t.Helper()
		all, err := tr.List(t.Context(), apitype.Filter{})
		must(t, err)
		if len(all) != want {
			t.Fatalf("%d schedules, want %d", len(all), want)
		}
	}
	ticket := tr.url + "/app/ticket/7"

	b.click("a", "Track a URL")
	b.click("button", "Track")
	b.seeInvalid("subject")
	b.fill("#subject", "acme/app#7")
	b.see("#chosen", "not a whole URL")
	b.fill("#subject", ticket)
	b.see("#chosen", "a-ticket", "Wakes for each note on a ticket.", "b-ticket")
	b.fill("#arg-least", "many")
	b.click("button", "Track")
	b.see("#refusal", `least "many": want a whole number`)
	b.seeInvalid("arg-least")
	b.fill("#arg-least", "2")
	b.fill("#arg-label", "12")
	b.fill("#arg-mute", "ann\n\n7")
	b.fill("#labels", "team=pay")
	b.fill("#every", "0s")
	b.click("button", "Track")
	b.see("#refusal", `Check every "0s"`)
	b.fill("#every", "")

	// The first recipe does not fit the site. A yes to its grants does not cover those of the second.
	b.click("button", "Track")
	b.see("dialog", "Reads the notes of ticket 7 of app.", "/api/v3/tickets/7")
	b.click("dialog button", "Allow")
	b.see("dialog", "/api/v1/tickets/7")
	b.click("dialog button", "Cancel")
	expectCount(0)
	b.click("button", "Track")
	b.click("dialog button", "Allow")
	b.see("dialog", "Tracking it as b-ticket-app-7.", "no token")
	b.click("dialog button", "Close")
	s := b.shownSchedule(tr.server)
	expectArgs(t, s, object{"url": ticket, "least": 2, "label": "12", "mute": []string{"ann", "7"}})
	hasDefaults := s.Name == "b-ticket-app-7" && s.Action.Prompt == "Read the note." && s.When.Every == schedule.Duration(2*time.Hour)
	if !hasDefaults || s.Status != schedule.Active || s.Labels.Map()["team"] != "pay" {
		t.Errorf("the page made %+v", s)
	}

	// A page that fits no recipe is tracked by its feed, and only once.
	blog := tr.url + "/page?type=application/atom%2Bxml&href=/posts.xml"
	b.goTo("#/track")
	b.fill("#subject", blog)
	b.see("#chosen", "No recipe fits")
	b.click("button", "Track")
	b.click("dialog button", "Allow")
	b.miss("dialog", "/page")
	b.see("dialog", "/posts.xml", "Allow")
	b.click("dialog button", "Allow")
	b.see("dialog", "The page names the feed")
	b.click("dialog button", "Close")
	feed := b.shownSchedule(tr.server)
	if feed.If.Recipe != "feed" {
		t.Errorf("the page made %+v", feed.If)
	}
	b.goTo("#/track")
	b.fill("#subject", tr.url+"/posts.xml")
	b.fill("#recipe", "feed")
	b.see("#chosen code", "feed")
	b.click("button", "Track")
	if again := b.shownSchedule(tr.server); again.ID != feed.ID {
		t.Errorf("the same feed leads to %s, not to %s", again.ID, feed.ID)
	}

	// The same thing with other args is refused, with the way out.
	b.goTo("#/track")
	b.fill("#subject", ticket)
	b.see("#chosen code", "a-ticket")
	b.click("button", "Track")
	b.see("#refusal", "b-ticket-app-7 tracks this already", "give this one a name")
	b.click("a", "Cancel")
	expectCount(2)

	// A path goes to the arg that takes it, and a box that is left alone gives no arg.
	tr.site.write("app.log", "started\n")
	log := filepath.Join(tr.site.dir, "app.log")
	b.click("a.button", "Track a URL")
	b.fill("#subject", log)
	b.fill("#recipe", "log")
	b.see("#chosen code", "log")
	b.fill("#arg-matches", "ERROR")
	b.click("label", "ignoreCase")
	b.click("button", "Track")
	b.click("dialog button", "Allow")
	expectArgs(t, b.shownSchedule(tr.server), object{"path": log, "matches": "ERROR", "ignoreCase": true})
}

func TestPageShowsWhatAFirstCheckMayAddBeforeItAsks(t *testing.T) {
	t.Parallel()
	c := newCounterSite(t, "")
	b := c.site.signedIn(t)

	b.click("a", "Track a URL")
	b.fill("#subject", c.origin+"/counters/a")
	b.see("#chosen code", "counter")
	b.click("button", "Track")
	b.see("dialog", "/counters/a", "/ids/{state.id}", "added after the first check")
}

func TestPageFormHasArgsLabelsCooldownAndGrants(t *testing.T) {
	t.Parallel()
	tr := newTracker(t, "")
	b := tr.site.signedIn(t)
	ticket := tr.url + "/app/ticket/7"

	b.click("a", "New schedule")
	b.fill("#prompt", "p")
	b.fill("#kind", "recipe")
	b.fill("#recipe", "log")
	b.fill("#arg-matches", "not for the next recipe")
	b.fill("#recipe", "b-ticket")
	b.fill("#arg-url", ticket)
	b.fill("#arg-kinds", "note\nopen")
	b.fill("#labels", "team")
	if why := script[string](b, `() => document.querySelector("#labels").validationMessage`); why != "“team” has no value. Write KEY=VALUE, as in team=pay." {
		t.Errorf("a label without a value: %q", why)
	}
	b.fill("#labels", "team = pay\nquery=a=b, c")
	b.click("summary", "Delivery")
	b.fill("#cooldown", "10m")
	b.click("button", "Create")
	b.seeInvalid("arg-kinds")
	b.fill("#arg-kinds", "note")
	b.click("button", "Create")
	b.click("dialog button", "Allow")
	s := b.shownSchedule(tr.server)
	expectArgs(t, s, object{"url": ticket, "kinds": []string{"note"}})
	if !maps.Equal(s.Labels.Map(), map[string]string{"team": "pay", "query": "a=b, c"}) || s.Cooldown != schedule.Duration(10*time.Minute) {
		t.Errorf("the labels are %v and the cooldown is %v", s.Labels, s.Cooldown)
	}
	b.see(".facts a", "team=pay")

	b.click("a", "Edit")
	b.see("main", "The ticket's address.")
	if labels, kinds := b.valueOf("#labels"), b.valueOf("#arg-kinds"); labels != "query=a=b, c\nteam=pay" || kinds != "note" {
		t.Errorf("the form shows the labels %q and the kinds %q", labels, kinds)
	}
	b.fill("#labels", "not a key=x")
	b.click("button", "Save")
	b.seeInvalid("labels")
	b.fill("#labels", "")
	b.fill("#cooldown", "")
	b.click("button", "Save")
	if s := b.shownSchedule(tr.server); s.Labels != nil || s.Cooldown != 0 {
		t.Errorf("the labels are still %v and the cooldown is %v", s.Labels, s.Cooldown)
	}

	grant := "http.get " + tr.url + "/moved/*"
	b.goTo("#/new")
	b.fill("#prompt", "p")
	b.fill("#kind", "uptime")
	b.fill("#url", tr.url+"/posts.json")
	b.fill("#expect", "json.items.length > 0\nstatus == 200")
	b.fill("#failAfter", "1")
	b.fill("#recoverAfter", "4")
	b.fill("#allow", "fs.read")
	b.click("button", "Create")
	b.seeInvalid("allow")
	b.fill("#allow", grant)
	b.click("button", "Create")
	b.see("dialog", "/moved/*")
	b.click("dialog button", "Allow")
	watch := b.shownSchedule(tr.server)
	if c := watch.If; !slices.Equal(c.Allow, []string{grant}) || *c.FailAfter != 1 || *c.RecoverAfter != 4 {
		t.Errorf("the form made:\n%s", c.Describe())
	}
	b.see("main", "expect: json.items.length > 0", "expect: status == 200")
	tr.until(watch.ID, "its tests to hold", isUp)

	// A heartbeat's URL is shown once. A lost one is replaced, which ends it.
	b.goTo("#/new")
	b.fill("#prompt", "p")
	b.fill("#kind", "heartbeat")
	b.fill("#heartbeat", "24h")
	b.click("button", "Create")
	b.see("dialog", "shown only now", "Copy the URL")
	first := secretURL.FindString(b.text("dialog"))
	b.click("dialog button", "Close")
	b.click("button", "New URL")
	b.miss("body", first)
	b.click("dialog button", "Replace")
	b.see("dialog", "shown only now")
	ping(t, "GET", secretURL.FindString(b.text("dialog")), 200)
	ping(t, "GET", first, 404)
}
