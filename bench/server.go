package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/scheduler/scheduler/schedule"
)

var token = rand.Text()

type object = map[string]any

// server is the real binary, with its default config, on a database of its own.
type server struct {
	*lab
	db     *database
	url    string
	pid    int
	client http.Client
	// pageKey, with the cookie in the client's jar, signs in to the page.
	pageKey string
}

func (l *lab) server() *server { return l.serverOn(l.database()) }

// serverWith starts one that has a config.
func (l *lab) serverWith(config object) *server {
	return l.serverOn(l.database(), "--config", l.configFile(config))
}

func (l *lab) configFile(config object) string {
	path := filepath.Join(must(os.MkdirTemp(l.dir, "config")), "config.yaml")
	check(os.WriteFile(path, must(json.Marshal(config)), 0o600))
	return path
}

func (s *server) kill() { _ = syscall.Kill(s.pid, syscall.SIGKILL) } // it is ours until it has been waited for

func (l *lab) serverOn(db *database, flags ...string) *server {
	return l.serverLoggingTo(must(os.CreateTemp(l.dir, "log")), db, flags...)
}

// serverLoggingTo closes log when the server has ended.
func (l *lab) serverLoggingTo(log *os.File, db *database, flags ...string) *server {
	s := &server{lab: l, db: db, client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}}
	data := must(os.MkdirTemp(l.dir, "data"))
	cmd := exec.CommandContext(l.ctx, l.binary, "serve", "--listen", "127.0.0.1:0", "--data-dir", data, "--database-url", s.db.url)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), "SCHEDULER_TOKEN="+token, "SCHEDULER_CONFIG=", "XDG_CONFIG_HOME="+data, "XDG_STATE_HOME="+data)
	cmd.Stderr = log
	check(cmd.Start())
	s.pid = cmd.Process.Pid
	l.later(func() {
		s.client.CloseIdleConnections()
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have gone with an interrupt
		_ = cmd.Wait()
		_ = log.Close()
	})
	l.until("the server starts", func() bool {
		address, _ := os.ReadFile(filepath.Join(data, "url")) // not there yet
		s.url = strings.TrimSpace(string(address))
		return s.url != ""
	})
	return s
}

func (s *server) request(method, path string, body, into any) error {
	payload, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Scheduler-Page-Key", s.pageKey)
	res, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	reply, err := io.ReadAll(res.Body)
	if err != nil {
		return err
	}
	if res.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s %s", method, path, res.Status, reply)
	}
	return json.Unmarshal(reply, into)
}

// command runs the binary as a client of the server.
func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, s.binary, args...)
	cmd.Env = append(os.Environ(), "SCHEDULER_URL="+s.url, "SCHEDULER_TOKEN="+token)
	return cmd
}

// create makes n schedules through the API.
func (s *server) create(n int, spec func(i int) object) []schedule.Schedule {
	made := make([]schedule.Schedule, n)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range made {
		group.Go(func() error { return s.request(http.MethodPost, "/v1/schedules?approve=true", spec(i), &made[i]) })
	}
	check(group.Wait())
	return made
}

// daily is a schedule of the session that does not come due by itself during a run.
func daily(session, code string, allow ...string) func(int) object {
	return func(i int) object {
		return object{
			"name": fmt.Sprint("check-", i), "sessionID": session, "prompt": "Something has changed. Take a look.",
			"when": object{"every": "1d", "immediate": false}, "if": object{"code": code, "allow": append([]string{}, allow...)},
		}
	}
}

// pad stores n more schedules that stay idle. It copies one in SQL, which is
// quicker than the API.
func (s *server) pad(n int) {
	model := s.create(1, daily(fmt.Sprint("padding-", n), counter))[0]
	s.db.do(`
		WITH s AS (
		  INSERT INTO scheduler.schedules (id, session_id, name, agent, status, definition, created_at, search)
		  SELECT id || i, session_id || '-' || i / 100, name || '-' || i, agent, status, definition, created_at, search || ' ' || i
		  FROM scheduler.schedules, generate_series(2, $2::int) i WHERE id = $1 RETURNING key)
		INSERT INTO scheduler.queue (key, active, due_at) SELECT key, true, now() + interval '1 day' * (1 + random()) FROM s`, model.ID, n)
}

// inSession tests a row of scheduler.schedules. The session "burst" includes "burst:1" and the like.
const inSession = `split_part(session_id, ':', 1) = $1`

// revive makes the session's one-shots that are done as they were before their check, but for their state.
func (s *server) revive(session string) {
	s.db.do(`
		WITH s AS (UPDATE scheduler.schedules SET status = 'active', done_at = NULL WHERE status = 'done' AND `+inSession+` RETURNING key)
		UPDATE scheduler.queue SET active = true, last_outcome = '', streak = NULL, streak_at = NULL, streak_count = 0 WHERE key IN (TABLE s)`, session)
}

// arm makes all of a session's schedules due at one moment, which it returns.
func (s *server) arm(session string, lead time.Duration) time.Time {
	at := time.Now().Add(lead)
	s.db.do(`UPDATE scheduler.queue SET due_at = $2 WHERE key IN (SELECT key FROM scheduler.schedules WHERE `+inSession+`)`, session, at)
	return at
}

// burst makes a session's n schedules due at once, and gives the checks a second
// from their slot until the last is committed.
func (s *server) burst(session string, n int) float64 {
	rate, _ := s.costedBurst(session, n)
	return rate
}

// costedBurst is burst, and also gives what each check cost.
func (s *server) costedBurst(session string, n int) (float64, cost) {
	const counted = `SELECT coalesce(sum(nullif(state, 'null')::int), 0) FROM scheduler.queue JOIN scheduler.schedules USING (key) WHERE ` + inSession
	before := one[int](s.db, counted, session)
	for lead := time.Second + time.Duration(n)*30*time.Microsecond; ; {
		s.revive(session)
		at := s.arm(session, lead)
		s.db.settle()
		start := s.spent()
		late := time.Until(at) < 0
		s.sleep(time.Until(at))
		s.until("the burst ends", func() bool {
			return one[bool](s.db, `SELECT least('infinity', (SELECT min(run_at) FROM scheduler.queue WHERE slow),
				(SELECT min(run_at) FROM scheduler.queue WHERE NOT slow)) > now() + interval '1 hour'`)
		})
		rate := float64(n) / time.Since(at).Seconds()
		each := s.spent().since(start, n)
		after := one[int](s.db, counted, session)
		expect("checks that saved their state", after-before, n)
		if !late {
			return rate, each
		}
		before, lead = after, 2*lead // setting up ran into the slot, so once more
	}
}

// megabytesIn reads a field of a process's file in /proc. It gives 0 if the process has ended.
func megabytesIn(file, field string) float64 {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes / 1024
}

// usage sums the memory and the processor time of the server and its workers.
func (s *server) usage() (megabytes float64, cpu time.Duration) { return usageOf(s.pid) }

// usageOf sums the memory and the processor time of a process and its children. The memory is what
// is resident, with a page that several share, as of the one binary, split among them.
func usageOf(pid int) (megabytes float64, cpu time.Duration) { return usageOfKind(pid, "Pss") }

// usageOfKind is usageOf for the memory in a field of smaps_rollup.
func usageOfKind(pid int, field string) (megabytes float64, cpu time.Duration) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // it has ended
		}
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		number := func(field int) int { return must(strconv.Atoi(fields[field-3])) } // as proc(5) counts them
		if path == fmt.Sprintf("/proc/%d/stat", pid) || number(4) == pid {
			megabytes += megabytesIn(filepath.Dir(path)+"/smaps_rollup", field)
			cpu += time.Duration(number(14)+number(15)+number(16)+number(17)) * 10 * time.Millisecond
		}
	}
	return megabytes, cpu
}
