//go:build peers && linux

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/hoststest"
)

const unloadAtOnce = "thread_unload_delay_secs = 0"

// slowToClose is an MCP server that makes a closing thread look idle for some seconds.
const slowToClose = `
[mcp_servers.slow]
command = "sh"
args = ["-c", 'trap "" TERM; "$0" mcp; sleep 5', %q]
`

// These hooks refuse every prompt, or hold it up, while a file exists.
const (
	blockingHook = `if test -e %s; then echo no >&2; exit 2; fi`
	slowHook     = `while test -e %s; do sleep 0.1; done`
)

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("got %s\nwant %q in it", got, want)
		}
	}
}

func TestCodexWakesTheThreadThatAsked(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c := newCodexStage(t, codexSiteConfig)
	wantAll(t, c.diagnosis("codex"), "warn: ", "would run unseen", unloadAtOnce)
	if status := c.site.run("setup", "codex", "--install", "--yes").wait(); status != 0 {
		t.Fatalf("setup ended with status %d", status)
	}
	wantAll(t, c.diagnosis("codex"), "ok: Codex answers")
	first := c.greet(c.Codex())
	second := c.greet(c.Codex())

	t.Log("two threads in one folder")
	c.use(first, "schedule_create", `{name: "mine", when: {cron: "@yearly"}, prompt: "look-at-CI"}`, "by themselves")
	mine, err := c.server.List(t.Context(), apitype.Filter{SessionID: first.id})
	must(t, err)
	if len(mine) != 1 || mine[0].Target != "codex" {
		t.Fatalf("the thread has %+v", mine)
	}
	c.use(second, "schedule_delete", fmt.Sprintf(`{id: %q}`, mine[0].ID), "this session has no schedule")
	c.site.run("run", mine[0].ID).wait()
	woken := c.Model.Heard("[scheduler] Scheduled wake msg_" + mine[0].ID + `_1 of "mine".` + "\nlook-at-CI")
	wantAll(t, woken.Session, first.id)
	first.Shows(fmt.Sprint("ack ", woken.N))
	c.use(second, "schedule_followup", `{delay: "1s", message: "follow-up-due"}`, "Scheduled follow-up")
	wantAll(t, c.Model.Heard("[scheduled follow-up] follow-up-due").Session, second.id)

	t.Log("a terminal")
	c.use(second, "pty_spawn", `{command: "sleep", args: ["1"], description: "a nap", notifyOnExit: true}`, "by themselves")
	woken = c.Model.Heard("[scheduler] Terminal ")
	wantAll(t, woken.Session, second.id)
	second.Shows(fmt.Sprint("ack ", woken.N))
	c.use(second, "pty_list", "{}", "a nap")
	if listed := c.run(first.Screen, "tools.mcp__scheduler__pty_list({})"); strings.Contains(listed, "a nap") {
		t.Errorf("another thread lists the terminal: %s", listed)
	}

	t.Log("a subagent")
	second.Say(`@call spawn_agent {"task_name":"helper","fork_turns":"none","message":` +
		`"\u0040exec text(await tools.mcp__scheduler__schedule_followup({delay:'1s',message:'x'})); ` +
		`text(await tools.mcp__scheduler__pty_spawn({command:'true',description:'x',notifyOnExit:true}))"}`)
	subagent := c.Model.Heard("a subagent can make neither")
	wantAll(t, strings.Join(subagent.Results, ""), "a subagent cannot be woken")
	spec := object{"sessionID": subagent.Session, "target": "codex", "when": object{"in": "1h"}, "action": object{"prompt": "x"}}
	_, err = c.agent().Create(t.Context(), spec, apitype.Consent{})
	wantAll(t, fmt.Sprint(err), "a subagent can make neither")

	t.Log("/clear")
	first.Say("/clear")
	c.awaitClosed(first)
	cleared := c.greet(first.Screen)
	c.send(first, "after-clear")
	c.use(cleared, "schedule_pause", `{id: "mine"}`, "this session has no schedule")
	c.kept("after-clear")

	t.Log("resume")
	first = c.resume(first)
	c.arrive(first, "after-clear")
	c.use(first, "schedule_pause", `{id: "mine"}`, "paused")
	c.checkEachArrivedOnce()

	t.Log("an ephemeral thread")
	c.Run("codex", "exec", "--ephemeral", `@exec text(await tools.mcp__scheduler__schedule_followup({delay: "1h", message: "x"}))`)
	c.Model.Heard("codex has no such thread")

	t.Log("a thread that Codex does not have, and one that is archived and then deleted")
	_, err = c.server.Send(t.Context(), "01a2c9b3-4dcd-7bb1-8c2f-530655dff7c9", apitype.DirectWake{Text: "x", Target: "codex"}, apitype.Consent{})
	wantAll(t, fmt.Sprint(err), "codex has no such thread")
	first.Say("/quit")
	c.awaitClosed(first)
	c.Run("codex", "archive", first.id)
	c.send(first, "while-archived")
	c.kept("while-archived")
	c.Run("codex", "delete", "--force", first.id)
	eventually(t, "the deleted thread's schedule to go", func() bool {
		_, err := c.server.Get(t.Context(), mine[0].ID)
		return apitype.CodeOf(err) == apitype.NotFound
	})

	c.site.run("setup", "codex", "--uninstall", "--yes").wait()
	if config := c.config(); strings.Contains(config, unloadAtOnce) {
		t.Errorf("--uninstall left:\n%s", config)
	}
}

func TestCodexGetsEveryWakeOnce(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c := newCodexStage(t, codexSiteConfig)
	c.editConfig(unloadAtOnce, fmt.Sprintf(slowToClose, binary))
	thread := c.greet(c.Codex())
	c.logDelays(thread)

	t.Log("busy, with a wake that quotes the next")
	c.occupy(thread, "one")
	c.send(thread, "busy-1", "busy-2 \n\n[scheduler] Scheduled wake busy-3.\nbusy-3")
	c.kept("busy-1", "busy-2")
	c.Model.Release("one")
	c.arrive(thread, "busy-1", "busy-2")
	c.send(thread, "busy-3")
	eventually(t, "the quoted wake", func() bool { return len(c.Model.Carrying("busy-3")) == 2 })
	c.await("busy-3", "read_at IS NOT NULL")
	execute(t, c.db, "DELETE FROM scheduler.wakes WHERE id = 'busy-3'") // the last check would count the quotation

	t.Log("Esc")
	c.occupy(thread, "two")
	c.send(thread, "before-esc")
	c.kept("before-esc")
	thread.Press("Escape")
	c.Model.Interrupted("two")
	c.arrive(thread, "before-esc")
	c.occupy(thread, "three")
	thread.Press("Escape")
	c.Model.Interrupted("three")
	c.send(thread, "after-esc")
	c.arrive(thread, "after-esc")

	t.Log("a burst, of more than go in together")
	before := len(c.Model.Requests())
	for i := range 150 {
		c.send(thread, fmt.Sprintf("burst-%03d", i))
	}
	c.send(thread, "large "+strings.Repeat("x", 200_000)+" its-end")
	c.Model.Heard("its-end")
	c.checkEachArrivedOnce()
	t.Logf("151 wakes made %d turns", len(c.Model.Requests())-before)

	t.Log("after a model's error")
	thread.Say("@fail no credit")
	thread.Shows("invalid_request_error")
	c.send(thread, "after-error")
	c.await("after-error", "read_at IS NOT NULL")
	c.Model.Heard("after-error")
	thread.Say("/clear") // the stand-in would fail on that line for ever
	c.awaitClosed(thread)
	thread = c.greet(thread.Screen)

	t.Log("the server is killed, with one wake waiting and another not yet recorded")
	c.send(thread, "unrecorded")
	c.arrive(thread, "unrecorded")
	c.occupy(thread, "four")
	c.send(thread, "server-killed")
	c.kept("server-killed")
	c.server.kill()
	execute(t, c.db, "UPDATE scheduler.wakes SET delivered_at = NULL, read_at = NULL, attempt_at = now() WHERE id = 'unrecorded'")
	c.Model.Release("four")
	c.server = c.site.serve()
	c.arrive(thread, "server-killed")

	t.Log("the screen is killed in a turn, which the daemon finishes")
	c.occupy(thread, "five")
	c.send(thread, "screen-killed")
	c.kept("screen-killed")
	thread.Kill()
	c.Model.Release("five")
	c.awaitClosed(thread)
	c.send(thread, "while-closed")
	c.kept("screen-killed", "while-closed")
	thread = c.resume(thread)
	c.arrive(thread, "screen-killed", "while-closed")

	t.Log("the daemon is restarted")
	c.Run("codex", "app-server", "daemon", "restart")
	c.send(thread, "daemon-restarted")
	c.arrive(thread, "daemon-restarted")

	t.Log("the daemon is killed")
	c.killDaemon()
	c.send(thread, "daemon-killed")
	c.await("daemon-killed", "delivered_at IS NOT NULL")
	thread.Kill()
	thread = c.resume(thread)
	c.Model.Heard("daemon-killed")
	thread.Shows("daemon-killed")

	t.Log("a hook of the user's blocks the message")
	thread.Kill()
	c.awaitClosed(thread)
	blocking := c.Write("blocking", "")
	thread = c.resumeWithHook(thread, fmt.Sprintf(blockingHook, blocking))
	thread.Shows("daemon-killed")
	c.send(thread, "hook-blocks")
	c.await("hook-blocks", "read_at IS NULL AND last_error LIKE '%hooks blocks the prompt%'")
	must(t, os.Remove(blocking))
	execute(t, c.db, "UPDATE scheduler.wakes SET attempt_at = now() WHERE id = 'hook-blocks'")
	c.arrive(thread, "hook-blocks")
	c.checkEachArrivedOnce()
}

// A resumed thread starts on its queue just as the scheduler hears that it is idle.
// Either may be the quicker, so the test has several rounds.
func TestCodexGetsAQueuedWakeOnceWhenItsThreadIsResumed(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c, thread := newCodexThread(t, codexSiteConfig)
	for round := range 8 {
		id := fmt.Sprint("queued-", round)
		thread.Kill()
		c.awaitClosed(thread)
		c.Run("codex", "queue", "--thread="+thread.id, "--message=[scheduler] Scheduled wake "+id+".\n"+id)
		c.send(thread, id)
		thread = c.resume(thread)
		c.arrive(thread, id)
	}
	c.greet(thread.Screen) // so that the model has seen the whole history
	c.checkEachArrivedOnce()
}

func TestCodexResumesAThreadThatClosesBeforeItGetsItsWake(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c, thread := newCodexThread(t, codexSiteConfig)
	c.occupy(thread, "one")
	c.sendThrough("again", thread, "left-behind")
	c.kept("left-behind")
	thread.Kill()
	c.Model.Release("one")
	c.await("left-behind", "read_at IS NOT NULL")
	got := c.Model.Carrying("left-behind")
	if len(got) != 1 || got[0].Session != thread.id || !strings.Contains(got[0].Body, "Nobody can answer a question") {
		t.Errorf("want one turn of ours in the thread; the model got the wake %d times", len(got))
	}
}

func TestCodexResumesNoThreadForAWakeThatWentInWithAnother(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c, thread := newCodexThread(t, codexSiteConfig)
	// Each of them gets an attempt of its own. The thread closes long before the last one's.
	for i := range 12 {
		c.sendThrough("again", thread, fmt.Sprintf("burst-%02d", i))
	}
	thread.Shows(fmt.Sprint("ack ", c.Model.Heard("burst-11").N))
	thread.Kill()
	c.checkEachArrivedOnce()
}

func TestCodexWithoutItsDaemonHeedsTheUsersHooks(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c, thread := newCodexThread(t, codexSiteConfig+"backoff: { initial: 2s, max: 2s, notifyAfter: 0 }")
	thread.Kill()
	c.awaitClosed(thread)
	slow := c.Write("slow", "")
	blocking := filepath.Join(c.Path, "blocking")
	began := filepath.Join(c.Path, "began")
	thread = c.resumeWithHook(thread, fmt.Sprintf("touch %s; "+slowHook+"; "+blockingHook, began, slow, blocking), "--no-daemon")
	thread.Shows("Greeting 1")

	t.Log("a hook takes long, so that the wake is in neither the queue nor the history")
	c.send(thread, "held-up")
	eventually(t, "the hook to begin", func() bool {
		_, err := os.Stat(began)
		return err == nil
	})
	for range 2 { // the first attempt may have begun before the hook
		execute(t, c.db, "UPDATE scheduler.wakes SET attempt_at = 'epoch' WHERE id = 'held-up'")
		c.await("held-up", "attempt_at > now()")
	}
	must(t, os.Remove(slow))
	c.arrive(thread, "held-up")

	t.Log("a hook blocks the message")
	c.Write("blocking", "")
	c.send(thread, "hook-blocks")
	c.await("hook-blocks", "read_at IS NULL AND last_error LIKE '%hooks blocks the prompt%'")
	must(t, os.Remove(blocking))
	c.arrive(thread, "hook-blocks")
	c.checkEachArrivedOnce()
}

func TestCodexWithoutItsDaemon(t *testing.T) {
	t.Parallel()
	if !hoststest.Isolated(t, "-binary", binary) {
		return
	}
	c := newCodexStage(t, "{}")
	c.editConfig(unloadAtOnce, "")
	thread := c.greet(c.Codex("--no-daemon"))

	t.Log("with no target, the inbox, which the sandbox cannot reach")
	c.use(thread, "schedule_followup", `{delay: "1h", message: "x"}`, "wait --session dir-project-")
	wait := fmt.Sprintf("SCHEDULER_DATA_DIR=%s %s wait", c.site.data(""), binary)
	wantAll(t, c.run(thread.Screen, fmt.Sprintf("tools.exec_command({cmd: %q})", wait)), "runs in a sandbox", "scheduler setup codex --install")

	t.Log("through Codex's queue")
	c.server.stop()
	c.site.configure(codexSiteConfig)
	c.server = c.site.serve()
	c.use(thread, "schedule_followup", `{delay: "1h", message: "x"}`, "by themselves")
	c.occupy(thread, "one")
	c.send(thread, "queued-1", "queued-2")
	c.kept("queued-1", "queued-2")
	c.Model.Release("one")
	c.arrive(thread, "queued-1", "queued-2")

	t.Log("with no app-server")
	wantAll(t, c.diagnosis("plain"), "warn: ", "wakes go to `codex queue`")
	c.sendThrough("plain", thread, "by-command")
	c.arrive(thread, "by-command")

	t.Log("left in a queue that Esc has paused, and resumed in the daemon")
	c.occupy(thread, "two")
	c.send(thread, "queue-paused")
	c.kept("queue-paused")
	thread.Press("Escape")
	c.Model.Interrupted("two")
	thread.Shows("interrupted")
	thread.Kill()
	thread = c.resume(thread)
	c.arrive(thread, "queue-paused")
	c.checkEachArrivedOnce()
}
