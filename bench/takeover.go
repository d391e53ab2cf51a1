package main

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"
)

// takeover stalls a server in a check and a delivery, and then its database. Then it kills
// the server, and times another's beginning that work again.
func takeover(l *lab) {
	const stall = 3 * time.Second
	site, checks := l.hangingSite()
	hook, deliveries := l.hangingSite()
	config := l.configFile(object{"defaultTarget": "hook", "targets": object{"hook": webhook(hook)}})
	db, link := l.database(), new(narrowLink)
	first := l.serverOn(link.behind(l, db), "--config", config)
	first.create(1, daily("check", fmt.Sprintf(`await tools.http.get({url: "%s/"}); return false`, site), grant(site)))
	first.create(1, daily("wake", `return true`))
	first.arm("check", 0)
	first.arm("wake", 0)
	l.until("the check and the delivery", func() bool { return checks.Load() == 1 && deliveries.Load() == 1 })
	second := l.serverOn(db, "--config", config)
	l.later(second.kill) // told to stop, it would wait for its check

	// Work that is cancelled is begun again, by either server.
	reportCancelled := func(by string) {
		l.sleep(2 * time.Second)
		report("checks and deliveries cancelled by a 3 s stall of "+by, "%d", checks.Swap(1)+deliveries.Swap(1)-2)
	}
	check(syscall.Kill(first.pid, syscall.SIGSTOP))
	time.Sleep(stall)
	check(syscall.Kill(first.pid, syscall.SIGCONT))
	reportCancelled("the server")
	link.stall(stall)
	reportCancelled("the database")

	killed := time.Now()
	first.kill()
	l.until("the check's takeover", func() bool { return checks.Load() == 2 })
	report("from kill -9 until another server has the check", "%.1f s", time.Since(killed).Seconds())
	l.until("the delivery's takeover", func() bool { return deliveries.Load() == 2 })
	report("and until it has the delivery too", "%.1f s", time.Since(killed).Seconds())
}

// hangingSite counts its requests, and answers none.
func (l *lab) hangingSite() (url string, arrived *atomic.Int64) {
	arrived = new(atomic.Int64)
	url = l.site(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is a hang-up noticed
		arrived.Add(1)
		<-r.Context().Done()
	})
	return url, arrived
}
