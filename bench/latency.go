package main

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// probes are schedules whose tool calls a site times against their slots.
type probes struct {
	*server
	n            int
	period, hold time.Duration

	mu     sync.Mutex
	phases map[int64]time.Time // a slot of each probe, by its number
	lags   []time.Duration
	on     bool
}

// probe starts n schedules, spread evenly over period. With a hold, each first
// waits that long on one call and the second call is timed, so that the lag
// includes what happens to a check in mid-flight.
func (s *server) probe(n int, period, hold time.Duration) *probes {
	p := &probes{server: s, n: n, period: period, hold: hold, phases: map[int64]time.Time{}}
	site := s.site(func(_ http.ResponseWriter, r *http.Request) {
		now := time.Now()
		if r.URL.Path == "/hold" {
			time.Sleep(hold)
			return
		}
		i, _ := strconv.ParseInt(r.URL.RawQuery, 10, 64) // ours, so a number
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.on {
			p.lags = append(p.lags, (now.Sub(p.phases[i])+100*period)%period-hold)
		}
	})
	made := s.create(n, func(i int) object {
		code := fmt.Sprintf(`await tools.http.get({url: "%s/time?%d"}); return false`, site, i)
		if hold > 0 {
			code = fmt.Sprintf(`await tools.http.get({url: "%s/hold?%d"}); %s`, site, i, code)
		}
		spec := daily("probes", code, grant(site))(i)
		spec["when"] = object{"every": period.String(), "jitter": (period - time.Millisecond).String(), "immediate": false}
		return spec
	})
	p.mu.Lock()
	for i, one := range made {
		p.phases[int64(i)] = one.NextDueAt.Time
	}
	p.mu.Unlock()
	s.sleep(2 * period)
	return p
}

// measure reports the lags during do.
func (p *probes) measure(what string, do func()) {
	record := func(on bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.on = on
	}
	p.lags = nil
	start := time.Now()
	record(true)
	do()
	record(false)
	// A lag of a whole period would look like none, but it folds a slot away.
	slots := float64(p.n) * time.Since(start).Seconds() / p.period.Seconds()
	expect("failed probes", one[int](p.db, `
		SELECT count(*) FROM scheduler.history h JOIN scheduler.schedules s ON s.key = h.schedule_key WHERE session_id = 'probes'`), 0)
	slices.Sort(p.lags)
	at := func(share float64) time.Duration {
		return p.lags[int(share*float64(len(p.lags)-1))].Round(100 * time.Microsecond)
	}
	report(what, "median %s, p99 %s, worst %s; %d calls for %.0f slots", at(0.5), at(0.99), at(1), len(p.lags), slots)
}

func lightLag(l *lab) {
	l.server().probe(100, 2*time.Second, 0).measure("slot to first tool call, 50 checks a second", func() { l.sleep(16 * time.Second) })
}

func loadedLag(l *lab) {
	s := l.server()
	s.pad(990_000)
	s.db.settle()
	s.probe(10_000, 5*time.Second, 0).measure("the same, 1,000,000 stored, 2,000 checks a second", func() { l.sleep(20 * time.Second) })
}

func slowHost(l *lab) {
	const stuck = 5000
	s := l.server()
	var arrived atomic.Int64
	slow := l.site(func(_ http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		<-r.Context().Done()
	})
	l.later(s.kill) // first, or the site would wait out every request
	s.create(stuck, daily("slow", fmt.Sprintf(`await tools.http.get({url: "%s/?" + Math.random()}); return false`, slow), grant(slow)))
	var peak float64
	watch := func(d time.Duration) {
		for end := time.Now().Add(d); time.Now().Before(end); l.sleep(250 * time.Millisecond) {
			megabytes, _ := s.usage()
			peak = max(peak, megabytes)
		}
	}
	others := s.probe(100, 2*time.Second, 0)
	others.measure("other checks while 5,000 start on a slow host", func() {
		s.arm("slow", time.Second)
		watch(5 * time.Second)
	})
	others.measure("other checks while the 5,000 wait", func() { watch(16 * time.Second) })
	const ofSlow = ` FROM scheduler.queue JOIN scheduler.schedules USING (key) WHERE session_id = 'slow'`
	expect("checks that wait for the host or for a place", one[int](s.db, `SELECT count(*)`+ofSlow+` AND (lease IS NOT NULL OR slow) AND check_count = 0`), stuck)
	report("server and workers, at their peak", "%.0f MB; %d checks were in flight, and %d requests reached the host",
		peak, one[int](s.db, `SELECT count(lease)`+ofSlow), arrived.Load())
}

func runaways(l *lab) {
	scripts := []string{
		`while (true) {}`,
		`for (;;) await 0`,
		`/^(a+)+\1$/.test("a".repeat(40) + "!")`,
		`Array(2**32-1).join()`,
		`const seven = 7n; seven ** 1000000000n`,
		`new Array(1e9).fill(0)`,
		`"x".repeat(2**30)`,
		`const a = []; a[0] = a; a.flat(Infinity)`,
	}
	s := l.server()
	s.create(len(scripts), func(i int) object { return daily("runaways", scripts[i]+"; return true")(i) })
	s.probe(400, 4*time.Second, 200*time.Millisecond).measure("bystanders' delay, eight runaways at once", func() {
		s.arm("runaways", 2*time.Second)
		l.sleep(12 * time.Second)
	})
	expect("runaways that woke", one[int](s.db, `SELECT count(*) FROM scheduler.wakes`), 0)
}

func idle(l *lab) {
	const span = 15 * time.Second
	s := l.server()
	s.create(1000, daily("burst", counter))
	s.burst("burst", 1000)
	l.sleep(8 * time.Second)
	_, before := s.usage()
	l.sleep(span)
	megabytes, after := s.usage()
	ofFiles, _ := usageOfKind(s.pid, "Pss_File")
	report("idle with 1,000 schedules and a worker", "%.0f MB, of which %.0f are mapped pages of the binary; %.2f%% of a core",
		megabytes, ofFiles, 100*(after-before).Seconds()/span.Seconds())
}
