//go:build peers && linux

package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/hoststest"
)

const codexSiteConfig = `
targets:
  codex: { type: codex }
  again: { type: codex, conversation: resume }
  plain: { type: codex, command: [sh, -c, 'test "$1" != app-server && exec codex "$@"', sh] }
permissions:
  - { action: shell.run, resource: "*", effect: allow }
`

// codexStage is a server, and a home in which the real Codex has its tools.
type codexStage struct {
	*hoststest.Home
	t      *testing.T
	site   *site
	server *server
	db     *pgx.Conn
	asked  int
}

func newCodexStage(t *testing.T, config string) *codexStage {
	c := &codexStage{Home: hoststest.NewHome(t), t: t, site: newSite(t)}
	c.site.env = append(c.site.env, c.Env...)
	c.site.configure(config)
	c.server = c.site.serve()
	c.db = c.site.connect()
	c.editConfig("", fmt.Sprintf("[mcp_servers.scheduler]\ncommand = %q\nargs = [\"mcp\"]\ndefault_tools_approval_mode = \"approve\"\n"+
		"required = true\nenv = { SCHEDULER_DATA_DIR = %q }\n", binary, c.site.data("")))
	return c
}

// newCodexThread is a stage with one open thread, which the daemon unloads as soon as its screen closes.
func newCodexThread(t *testing.T, config string) (*codexStage, codexThread) {
	c := newCodexStage(t, config)
	c.editConfig(unloadAtOnce, "")
	return c, c.greet(c.Codex())
}

// agent returns a client with the default agent's token.
func (c *codexStage) agent() client.Client {
	token, err := os.ReadFile(c.site.data("agent-token"))
	must(c.t, err)
	return client.Client{URL: c.server.URL, Token: strings.TrimSpace(string(token))}
}

// editConfig puts text before and after Codex's config.
func (c *codexStage) editConfig(before, after string) {
	c.Write(".codex/config.toml", before+"\n"+c.config()+"\n"+after)
}

func (c *codexStage) config() string {
	raw, err := os.ReadFile(filepath.Join(c.Path, ".codex/config.toml"))
	must(c.t, err)
	return string(raw)
}

// codexThread is a thread on a screen.
type codexThread struct {
	*hoststest.Screen
	id string
}

// greet has a first exchange on a screen, and so learns its thread.
func (c *codexStage) greet(screen *hoststest.Screen) codexThread {
	c.t.Helper()
	c.asked++
	greeting := fmt.Sprintf("Greeting %d.", c.asked)
	screen.Say(greeting)
	request := c.Model.Heard(greeting)
	screen.Shows(fmt.Sprint("ack ", request.N))
	return codexThread{screen, request.Session}
}

// run has the model run JavaScript, and returns what that gave.
func (c *codexStage) run(screen *hoststest.Screen, expression string) string {
	c.t.Helper()
	c.asked++
	line := fmt.Sprintf("@exec /* %d */ text(await %s)", c.asked, expression)
	screen.Say(line)
	result := c.Model.Result(c.Model.Heard(line))
	screen.Shows(fmt.Sprint("done ", result.N))
	return strings.Join(result.Results, "\n")
}

// use has the model call one of the scheduler's tools, whose result must have a text.
func (c *codexStage) use(thread codexThread, tool, args, want string) {
	c.t.Helper()
	result := c.run(thread.Screen, fmt.Sprintf("tools.mcp__scheduler__%s(%s)", tool, args))
	if !strings.Contains(result, want) {
		c.t.Fatalf("%s gave %s\nwant %q in it", tool, result, want)
	}
}

// send queues wakes through the target codex. A wake's id is its text's first word.
func (c *codexStage) send(thread codexThread, texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		c.sendThrough("codex", thread, text)
	}
}

func (c *codexStage) sendThrough(target string, thread codexThread, text string) {
	c.t.Helper()
	wake := apitype.DirectWake{ID: strings.Fields(text)[0], Text: text, Target: target}
	_, err := c.server.Send(c.t.Context(), thread.id, wake, apitype.Consent{})
	must(c.t, err)
}

// await waits until a condition in SQL holds for a wake.
func (c *codexStage) await(id, condition string) {
	c.t.Helper()
	eventually(c.t, id+" to have "+condition, func() bool {
		return sqlHolds(c.t, c.db, fmt.Sprintf("SELECT EXISTS (SELECT FROM scheduler.wakes WHERE id = '%s' AND (%s))", id, condition))
	})
}

// kept checks that wakes have been offered more than once, without a failure, and are neither read nor with the model.
func (c *codexStage) kept(ids ...string) {
	c.t.Helper()
	for _, id := range ids {
		c.await(id, "read_at IS NOT NULL OR attempt_at > delivered_at + interval '1.5 s'")
		if got := c.Model.Carrying(id); len(got) > 0 {
			c.t.Fatalf("the model got %s too soon, in request %d", id, got[0].N)
		}
		c.await(id, "read_at IS NULL AND failures = 0")
	}
}

// arrive checks that wakes start one turn in a thread, in their order, which its screen shows, and that they count as read.
func (c *codexStage) arrive(thread codexThread, ids ...string) hoststest.Request {
	c.t.Helper()
	request := c.Model.Heard(ids[0])
	rest := request.Text
	for _, id := range ids {
		var found bool
		_, rest, found = strings.Cut(rest, "[scheduler] Scheduled wake "+id+".\n"+id)
		if !found || request.Session != thread.id {
			c.t.Fatalf("want %s in thread %s, but %s got %q", id, thread.id, request.Session, request.Text)
		}
		c.await(id, "read_at IS NOT NULL")
	}
	thread.Shows(fmt.Sprint("ack ", request.N))
	return request
}

// checkEachArrivedOnce holds every wake of the database to one message in one thread's history.
func (c *codexStage) checkEachArrivedOnce() {
	c.t.Helper()
	eventually(c.t, "every wake to be read", func() bool {
		return sqlHolds(c.t, c.db, "SELECT NOT EXISTS (SELECT FROM scheduler.wakes WHERE read_at IS NULL)")
	})
	latest := map[string]string{} // by thread, the request with its whole history
	for _, request := range c.Model.Requests() {
		latest[request.Session] = request.Body
	}
	rows, _ := c.db.Query(c.t.Context(), "SELECT id, session_id FROM scheduler.wakes")
	wakes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ ID, Thread string }])
	must(c.t, err)
	for _, w := range wakes {
		heading := "Scheduled wake " + w.ID
		if times := strings.Count(latest[w.Thread], heading+".") + strings.Count(latest[w.Thread], heading+" of"); times != 1 {
			c.t.Errorf("thread %s has %s %d times", w.Thread, w.ID, times)
		}
	}
}

// occupy starts a turn that lasts until the model is told to release name.
func (c *codexStage) occupy(thread codexThread, name string) {
	c.t.Helper()
	thread.Say("@hold " + name)
	c.Model.Heard("@hold " + name)
}

// awaitClosed waits until no Codex process has the thread loaded.
func (c *codexStage) awaitClosed(thread codexThread) {
	c.t.Helper()
	eventually(c.t, "the thread to be unloaded", func() bool {
		_, err := os.Stat(filepath.Join(c.Path, ".codex/thread-writer-locks", thread.id+".lock"))
		return err != nil
	})
}

func (c *codexStage) resume(thread codexThread, flags ...string) codexThread {
	return codexThread{c.Codex(append(flags, "resume", thread.id)...), thread.id}
}

// resumeWithHook resumes a thread with a shell command that judges each prompt.
func (c *codexStage) resumeWithHook(thread codexThread, command string, flags ...string) codexThread {
	c.Write(".codex/hooks.json", fmt.Sprintf(`{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": %q}]}]}}`, command))
	screen := c.Open("codex", append(flags, "resume", thread.id)...)
	screen.Shows("Trust all and continue")
	screen.Press("Down", "Enter")
	return codexThread{screen, thread.id}
}

// killDaemon is kill -9 of the daemon that the stage's first screen started.
func (c *codexStage) killDaemon() {
	raw, err := os.ReadFile(filepath.Join(c.Path, ".codex/app-server-daemon/daemon.pid"))
	must(c.t, err)
	var daemon struct{ PID int }
	must(c.t, json.Unmarshal(raw, &daemon))
	if daemon.PID <= 1 {
		c.t.Fatalf("no pid in %s", raw)
	}
	must(c.t, syscall.Kill(daemon.PID, syscall.SIGKILL))
}

// diagnosis returns what the doctor says of a target, as "STATUS: DETAIL; FIX".
func (c *codexStage) diagnosis(target string) string {
	all, err := c.server.Doctor(c.t.Context())
	must(c.t, err)
	for _, d := range all {
		if d.Subject == "target "+target {
			return fmt.Sprintf("%s: %s; %s", d.Status, d.Detail, d.Fix)
		}
	}
	return fmt.Sprint("none among ", all)
}

// logDelays logs how long some wakes take from being sent to the model's request.
func (c *codexStage) logDelays(thread codexThread) {
	var delays []time.Duration
	for i := range 10 {
		id := fmt.Sprint("idle-", i)
		sent := time.Now()
		c.send(thread, id)
		delays = append(delays, c.arrive(thread, id).At.Sub(sent).Round(time.Millisecond))
	}
	c.t.Logf("from sending a wake to the model's request: %v", delays)
}
