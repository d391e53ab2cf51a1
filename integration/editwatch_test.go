package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/scheduler/scheduler/schedule"
)

func TestEditChangesAWatchByItsFlags(t *testing.T) {
	t.Parallel()
	var views, price atomic.Int64
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, "<nav>Menu</nav><main><p>Price %d<p>%d views</main>", price.Load(), views.Add(1))
	}))
	defer shop.Close()
	site := newSite(t)
	server := site.serve()
	checkedAgain := func() schedule.Schedule {
		before := server.only()
		site.says(0, "run tea")
		return server.until(before.ID, "a check", func(s schedule.Schedule) bool { return s.CheckCount > before.CheckCount })
	}

	site.says(0, "watch "+shop.URL+"/?token=a-secret-of-the-shop --name tea --select main --every 1h --yes")
	server.until(server.only().ID, "the first check", func(s schedule.Schedule) bool { return s.CheckCount > 0 })
	site.says(0, `edit tea --ignore \d+\sviews --yes`)
	checkedAgain()
	if quiet := checkedAgain(); quiet.RunCount != 0 || quiet.If.Select != "main" {
		t.Fatalf("after --ignore: %d wakes, with the condition %+v", quiet.RunCount, quiet.If)
	}
	price.Store(5)
	checkedAgain()
	site.nextWakeHas(t, "Price 5")

	site.says(0, "edit tea --unset ignore --confirm 2 --yes")
	if c := server.only().If; c.Ignore != nil || c.Confirm == nil || *c.Confirm != 2 || c.Select != "main" {
		t.Errorf("after --unset: %+v", c)
	}

	if url := server.only().If.URL; url != shop.URL+"/?token=a-secret-of-the-shop" {
		t.Errorf("the edits made the URL %s", url)
	}

	before := server.only().If.Describe()
	site.write("check.js", "return false")
	site.says(1, "edit tea --ignore ( --yes", "ignore")
	site.says(1, "edit tea --timeout soon --yes", "timeout", "soon")
	site.says(2, "edit tea --select p --unset select", "another flag sets that field")
	site.says(2, "edit tea --select p --if check.js", "another replaces it")
	site.says(2, "edit tea --select p --unset if", "another replaces it")
	if after := server.only().If.Describe(); after != before {
		t.Errorf("refused edits made %s of %s", after, before)
	}
	site.says(0, "add --name plain --in 1h Hello.")
	site.says(2, "edit plain --select p", "not a watch")
}
