package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	faultRows = append(faultRows,
		row{"emptyentries", emptyEntries}, row{"largestapply", largestApply}, row{"hangingcommands", hangingCommands}, row{"descriptors", fewDescriptors})
}

func emptyEntries(l *lab) {
	const what = "an apply of 30 MB of {},"
	s := l.server()
	body := object{"schedules": make([]struct{}, 10<<20)}
	s.bystander().measure(what, func() {
		var refusal error
		peak := s.peakMegabytes(func() { refusal = s.request(http.MethodPost, "/v1/apply", body, new(object)) })
		if !strings.Contains(fmt.Sprint(refusal), "too_large") {
			check(fmt.Errorf("%s got %v, want too_large", what, refusal))
		}
		report(what, "refused, in %.0f MB", peak)
	})
}

// largestApply creates as many schedules as one apply may hold, and then updates them all.
func largestApply(l *lab) {
	const n = 100_000
	s := l.server()
	b := s.bystander()
	for _, verb := range []string{"creates", "updates"} {
		specs := make([]object, n)
		for i := range specs {
			specs[i] = daily(fmt.Sprint("session-", i/100), counter)(i)
			specs[i]["prompt"] = fmt.Sprintf("%-130s.", verb)
		}
		what := fmt.Sprintf("an apply that %s %d schedules", verb, n)
		b.measure(what, func() {
			began := time.Now()
			peak := s.peakMegabytes(func() {
				check(s.request(http.MethodPost, "/v1/apply?approve=true", object{"schedules": specs}, new(object)))
			})
			report(what, "%.1f s, in %.0f MB", time.Since(began).Seconds(), peak)
		})
	}
}

// hangingCommands times a command while others hang until their checks time out.
func hangingCommands(l *lab) {
	for _, load := range []struct{ scripts, each int }{{2, 16}, {40, 1}, {20, 32}} {
		s := l.server()
		code := fmt.Sprintf(`await Promise.all(Array.from({length: %d}, () => tools.shell.run("sleep 600")))`, load.each)
		s.create(load.scripts, func(i int) object {
			spec := daily("hanging", code, "shell.run sleep *")(i)
			spec["directory"] = l.dir
			return spec
		})
		what := fmt.Sprintf("%d scripts with %d hanging commands each", load.scripts, load.each)
		s.bystander().measure(what, func() {
			s.arm("hanging", 0)
			s.sleep(4 * time.Second)
			report(what, "another command took %.2f s", s.timeTrial(`await tools.shell.run("true")`, "shell.run true").Seconds())
		})
		l.clean()
	}
}

// timeTrial tries a script, which must not fail.
func (s *server) timeTrial(code string, allow ...string) time.Duration {
	trial := object{"directory": s.dir, "if": object{"code": code + "; return true", "allow": allow}}
	var result struct{ Error string }
	began := time.Now()
	check(s.request(http.MethodPost, "/v1/try?approve=true", trial, &result))
	if result.Error != "" {
		check(fmt.Errorf("%s: %s", code, result.Error))
	}
	return time.Since(began)
}

// serverWithDescriptors starts one that cannot have more files open than limit.
func (l *lab) serverWithDescriptors(limit int) *server {
	binary := l.binary
	defer func() { l.binary = binary }()
	l.binary = filepath.Join(l.dir, "limited")
	check(os.WriteFile(l.binary, fmt.Appendf(nil, "#!/bin/sh\nulimit -n %d && exec \"${0%%/*}/%s\" \"$@\"", limit, filepath.Base(binary)), 0o700))
	return l.server()
}

// fewDescriptors has more checks wait on sites than the server may have files open.
func fewDescriptors(l *lab) {
	const what = "1,500 checks on 30 hanging sites, 1,024 descriptors"
	var sites []string
	for range 30 {
		sites = append(sites, l.site(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	}
	healthy := l.site(func(http.ResponseWriter, *http.Request) {})
	s := l.serverWithDescriptors(1024)
	s.create(1500, func(i int) object {
		site := sites[i%len(sites)]
		return daily("hanging", fmt.Sprintf(`await tools.http.get("%s/%d")`, site, i), grant(site))(i)
	})
	check(os.WriteFile(filepath.Join(l.dir, "note"), []byte("text"), 0o600))
	s.bystander().measure(what, func() {
		s.arm("hanging", 0)
		s.sleep(5 * time.Second)
		s.client.CloseIdleConnections()
		began := time.Now()
		check(s.request(http.MethodGet, "/healthz", nil, new(any)))
		health := time.Since(began)
		read := s.timeTrial(`await tools.fs.read("note")`, "fs.read note")
		fetch := s.timeTrial(fmt.Sprintf(`await tools.http.get("%s/")`, healthy), grant(healthy))
		open := must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid)))
		report(what, "/healthz took %.2f s, a read %.2f s, a fetch %.2f s; %d were open", health.Seconds(), read.Seconds(), fetch.Seconds(), len(open))
	})
	expect("checks that failed", one[int](s.db, `SELECT count(*) FROM scheduler.queue WHERE last_error <> ''`), 0)
}
