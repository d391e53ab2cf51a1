package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// counter is the quiet script: it adds one to its state.
const counter = `return {wake: false, state: (state ?? 0) + 1}`

func (l *lab) site(handle http.HandlerFunc) string {
	site := httptest.NewServer(handle)
	l.later(func() {
		site.CloseClientConnections()
		site.Close()
	})
	return site.URL
}

func grant(site string) string { return "http.get " + site + "/*" }

// bursting starts a server whose session "burst" has the schedules of a burst.
func (l *lab) bursting(spec func(int) object) *server {
	s := l.server()
	s.create(l.due, spec)
	return s
}

func quiet(l *lab) {
	l.bursting(daily("burst", counter)).race(
		l.river("River, empty jobs", ""),
		l.river("River, running the script and saving its state", counter),
		l.bare("ceiling: bare SQL and goja in one process", compile(counter).run),
		l.bare("bare SQL alone", nil))
}

// oneShots is a burst of quiet checks that each end their schedule.
func oneShots(l *lab) {
	const perSession = 5000 // fewer than the done ones that a session keeps, so that all can be counted
	s := l.bursting(func(i int) object {
		spec := daily(fmt.Sprint("burst:", i/perSession), counter)(i)
		spec["when"] = object{"in": "1d"}
		return spec
	})
	// Their own time is put in the past, so that the slot of the burst is their last.
	s.db.do(`UPDATE scheduler.schedules SET definition = regexp_replace(definition, '"once":"\d{4}', '"once":"2000')`)
	s.race(l.river("River, running the script and saving its state", counter))
	expect("schedules that are done", one[int](s.db, `SELECT count(*) FROM scheduler.schedules WHERE status = 'done'`), l.due)
}

// steady gives the cost of quiet checks that are spread over time, and so share fewer statements than in a burst.
func steady(l *lab) {
	const period = 5 * time.Second
	const checked = `SELECT sum(quiet_count) FROM scheduler.queue`
	for _, perSecond := range []int{200, 2000} {
		s := l.server()
		n := perSecond * int(period.Seconds())
		s.create(n, func(i int) object {
			spec := daily("steady", counter)(i)
			spec["when"] = object{"every": period.String(), "jitter": (period - time.Millisecond).String(), "immediate": false}
			return spec
		})
		s.db.settle()
		l.sleep(2 * period) // after a checkpoint, the first write to a page logs all of it
		before := one[int](s.db, checked)
		start := s.spent()
		l.sleep(2 * period)
		end := s.spent()
		checks := one[int](s.db, checked) - before
		expect("rounds of checks", (checks+n/2)/n, 2)
		report(fmt.Sprintf("a quiet check, at %d a second", perSecond), "%s", end.since(start, checks))
		l.clean()
	}
}

func fetching(l *lab) {
	var items []string
	for i := range 20 {
		items = append(items, fmt.Sprintf(`{"id":%d,"user":{"login":"user%02d"},"created_at":"2027-01-01T00:00:00Z","body":"Looks good to me."}`, 1000+i, i))
	}
	page := []byte("[" + strings.Join(items, ",") + "]")
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(page) // a failure shows in the count of saved states
	}))
	defer site.Close()
	// No two URLs are the same, so that no request can be shared or cached.
	code := fmt.Sprintf(`const r = await tools.http.get({url: "%s/comments?" + Math.random()})
		return {wake: r.json.length !== 20, state: (state ?? 0) + 1}`, site.URL)
	bursts := l.bursting(daily("burst", code, grant(site.URL))).race(
		l.river("River, doing the same", code),
		l.bare("ceiling: bare SQL and goja in one process", compile(code).run),
		l.bare("bare SQL and the fetch, with no script and no JSON", fetchOnly(site.URL)))
	expect("bursts of requests", min(int(requests.Load())/l.due, bursts), bursts)
}

// scale compares costs with 10,000 and with 100,000 schedules stored.
func scale(l *lab) {
	const active = 10000
	var costs [2][3]float64
	for i, padding := range []int{0, 9 * active} {
		s := l.server()
		s.create(active, daily("burst", counter))
		if padding > 0 {
			s.pad(padding)
		}
		n := 0
		timed := func(method, path string, body func() any) float64 {
			return median(301, func() float64 {
				start := time.Now()
				check(s.request(method, path, body(), new(object)))
				return float64(time.Since(start).Microseconds())
			})
		}
		costs[i] = [3]float64{
			1e6 / median(l.rounds, func() float64 { return s.burst("burst", active) }),
			timed(http.MethodGet, "/v1/schedules?status=active", func() any { return nil }),
			timed(http.MethodPost, "/v1/schedules", func() any { n++; return daily("more", counter)(n) }),
		}
		l.clean()
	}
	for i, what := range []string{"check", "list of 100", "create"} {
		report("per "+what+", 10,000 and 100,000 stored", "%.0f µs and %.0f µs: %.2fx", costs[0][i], costs[1][i], costs[1][i]/costs[0][i])
	}
}

// growth runs a million quiet checks, vacuuming after each burst.
func growth(l *lab) {
	s := l.server()
	s.create(l.due, daily("burst", counter))
	const size = `SELECT sum(pg_total_relation_size(oid)) / 1048576.0 FROM pg_class WHERE relnamespace = 'scheduler'::regnamespace AND relkind = 'r'`
	bursts := 1_000_000 / l.due
	for i := 1; i <= bursts; i++ {
		s.burst("burst", l.due)
		if i%max(bursts/4, 1) == 0 {
			s.db.settle()
			report(fmt.Sprintf("tables and indexes after %d checks", i*l.due), "%.1f MB, %d rows of history",
				one[float64](s.db, size), one[int](s.db, `SELECT count(*) FROM scheduler.history`))
		}
	}
}
