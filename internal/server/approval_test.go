package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/schedule"
)

var agent = apitype.Caller{Agent: "default"}

func (r *rig) request(fields o) schedule.Schedule {
	r.t.Helper()
	return r.must(r.Schedules.Create(r.ctx, agent, prompted(fields), apitype.Consent{}))
}

func (r *rig) propose(id string, patch o) schedule.Schedule {
	r.t.Helper()
	return r.must(r.Schedules.Edit(r.ctx, agent, id, asJSON(patch), apitype.Consent{}))
}

func (r *rig) answer(id, reply, message string) {
	r.t.Helper()
	_, err := r.Approvals.Reply(r.ctx, operator, id, apitype.Answer{Reply: reply, Message: message})
	ok(r.t, err)
}

// open waits until at least n approvals are open.
func (r *rig) open(n int) (list []apitype.Approval) {
	r.t.Helper()
	eventually(r.t, "open approvals", func() bool {
		page, err := r.Approvals.List(r.ctx, operator, "", 0, "")
		ok(r.t, err)
		list = page.Items
		return len(list) >= n
	})
	return list
}

func (r *rig) saved() []apitype.SavedAllow {
	r.t.Helper()
	page, err := r.Approvals.SavedAllows(r.ctx, operator, 0, "")
	ok(r.t, err)
	return page.Items
}

func (r *rig) isGone(id string) {
	r.t.Helper()
	_, err := r.Schedules.Get(r.ctx, operator, id)
	refused(r.t, err, apitype.NotFound)
}

func TestPendingScheduleRunsOnlyOnceTheOperatorApproves(t *testing.T) {
	t.Parallel()
	r, site := newRig(t, "alertTarget: inbox"), newSite(t, nil)
	fields := func() o { return with(hourly(site.get()+"return false", site.grant()), o{"maxLate": "1m"}) }
	s := r.request(fields())
	equal(t, "status", s.Status, schedule.Pending)
	_, err := r.Schedules.RunNow(r.ctx, agent, s.ID)
	refused(t, err, apitype.Conflict, "pending")
	_, err = r.Schedules.Resume(r.ctx, operator, s.ID)
	refused(t, err, apitype.Conflict, "pending")
	_, err = r.Approvals.Reply(r.ctx, agent, s.ApprovalID, apitype.Answer{Reply: apitype.Once})
	refused(t, err, apitype.Forbidden, "only the operator")

	a := r.open(1)[0]
	equal(t, "shown", fmt.Sprintln(a.ID, a.ScheduleID, a.If.Code, a.Grants, len(a.Asks)), fmt.Sprintln(s.ApprovalID, s.ID, s.If.Code, s.If.Allow, 2))
	equal(t, "alert", r.inbox("operator", 1)[0].Metadata.Alert.ApprovalID, a.ID)
	r.jump(10 * time.Minute)
	r.checked(r.add(hourly("return false")).ID, 1)
	equal(t, "requests while pending", len(site.seen()), 0)

	idleRig(t, r.url, "").answer(a.ID, apitype.Always, "")
	equal(t, "outcome", r.checked(s.ID, 1).LastOutcome, schedule.Checked)
	equal(t, "saved allows", len(r.saved()), 0)
	equal(t, "the same again", r.request(fields()).Status, schedule.Pending)
	_, err = r.Approvals.Reply(r.ctx, operator, a.ID, apitype.Answer{Reply: apitype.Reject})
	refused(t, err, apitype.Conflict, "approved already")
	equal(t, "open after a refused rejection", len(r.open(1)), 1)
}

func TestRejectionRemovesTellsAndTakesTheSessionsOthers(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	asks := func(session string) o { return with(hourly("return false", "http.get"), o{"sessionID": session}) }
	sibling, stranger := r.request(asks("s")), r.request(asks("t"))
	waited := make(chan error)
	go func() {
		_, err := r.Schedules.Create(r.ctx, agent, prompted(asks("s")), apitype.Consent{Wait: time.Minute})
		waited <- err
	}()
	a := r.open(3)[2]
	r.answer(a.ID, apitype.Reject, "Too broad.")
	refused(t, <-waited, apitype.Forbidden, "rejected", "Too broad.")
	r.isGone(a.ScheduleID)
	r.isGone(sibling.ID)
	equal(t, "another session's", r.show(stranger.ID).Status, schedule.Pending)
	wakes := r.inbox("s", 2)
	equal(t, "notices", notices(wakes), "rejected rejected")
	contains(t, wakes[0].Text, a.ScheduleID, "Too broad.")

	ok(t, r.Schedules.Remove(r.ctx, agent, stranger.ID))
	equal(t, "open after a remove", len(r.open(0)), 0)
}

func TestAnApprovalAfterTheEndTells(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	end := time.Now().Add(3 * time.Second)
	s := r.request(with(hourly("return false", "http.get"), o{"ends": o{"at": end}}))
	eventually(t, "its end", func() bool { return time.Now().After(end) })
	r.answer(s.ApprovalID, apitype.Once, "")
	contains(t, r.inbox("default", 1)[0].Text, "approved only after its end")
	r.done(s.ID)
}

func TestExpiryRemovesAndTells(t *testing.T) {
	t.Parallel()
	r := newRig(t, "approvalTimeout: 1s")
	s := r.request(hourly("return false", "http.get"))
	wakes := r.inbox("default", 1)
	equal(t, "notice", notices(wakes), "rejected")
	contains(t, wakes[0].Text, "expired")
	r.isGone(s.ID)
	_, err := r.Schedules.Create(r.ctx, agent, prompted(hourly("return false", "http.get")), apitype.Consent{Wait: time.Minute})
	refused(t, err, apitype.Forbidden, "expired")
}

func TestOnlyTheOperatorsWithdrawalTells(t *testing.T) {
	t.Parallel()
	wider := o{"if": o{"code": "return false", "allow": []string{"http.get"}}}
	for name, c := range map[string]struct {
		isEdit   bool
		withdraw func(r *rig, by apitype.Caller, s schedule.Schedule)
		want     []string
	}{
		"a new schedule": {false, (*rig).withdraw, []string{"the operator withdrew", "has been removed"}},
		"an edit":        {true, (*rig).withdraw, []string{"An edit", "the operator withdrew", "runs on"}},
		"by another edit": {true, func(r *rig, by apitype.Caller, s schedule.Schedule) {
			r.must(r.Schedules.Edit(r.ctx, by, s.ID, asJSON(o{"prompt": "Another."}), apitype.Consent{}))
		}, []string{"edited by the operator", "withdrew the edit"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "")
			ask := func() schedule.Schedule {
				if c.isEdit {
					return r.propose(r.request(hourly("return false")).ID, wider)
				}
				return r.request(with(hourly(""), wider))
			}
			c.withdraw(r, agent, ask())
			told := ask()
			c.withdraw(r, operator, told)
			wakes := r.inbox("default", 1)
			equal(t, "notices", notices(wakes), "rejected")
			contains(t, wakes[0].Text, append(c.want, told.ID)...)
		})
	}
}

func TestAnApplyThatWithdrawsAnEditTells(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	fields := with(hourly("return false"), o{"name": "tick"})
	r.propose(r.request(fields).ID, hourly("return false", "http.get"))
	changed := r.spec(with(fields, o{"prompt": "Another."}))
	for _, dryRun := range []bool{true, false} {
		equal(t, "open approvals", len(r.open(1)), 1)
		applied, err := r.Schedules.Apply(r.ctx, operator, apitype.Batch{Specs: []schedule.Spec{changed}, DryRun: dryRun}, approve)
		ok(t, err)
		contains(t, strings.Join(applied[0].Warnings, "\n"), "an edit that waits for approval")
	}
	contains(t, r.inbox("default", 1)[0].Text, "withdrew the edit")
}

func TestAnApplyThatStartsAPendingScheduleWarnsOfNoWithdrawal(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	fields := with(hourly("return false", "http.get"), o{"name": "tick", "agent": agent.Agent})
	equal(t, "status", r.request(fields).Status, schedule.Pending)
	applied, err := r.Schedules.Apply(r.ctx, operator, apitype.Batch{Specs: []schedule.Spec{r.spec(fields)}}, approve)
	ok(t, err)
	equal(t, "change", applied[0].Change, apitype.Updated)
	equal(t, "warnings", strings.Join(applied[0].Warnings, "\n"), "")
}

func TestAnOperatorWhoMakesTheEditThatWaitsSendsNoNotice(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	wider := hourly("return false", "http.get")
	waiting := func(name string) schedule.Schedule {
		return r.propose(r.request(with(hourly("return false"), o{"name": name})).ID, wider)
	}
	r.must(r.Schedules.Edit(r.ctx, operator, waiting("edited").ID, asJSON(wider), approve))
	waiting("applied")
	same := r.spec(with(wider, o{"name": "applied", "agent": agent.Agent}))
	_, err := r.Schedules.Apply(r.ctx, operator, apitype.Batch{Specs: []schedule.Spec{same}}, approve)
	ok(t, err)
	equal(t, "open approvals", len(r.open(0)), 0)

	// Notices are queued in order, so any for those two would come before this one.
	last := waiting("withdrawn")
	r.withdraw(operator, last)
	contains(t, r.inbox("default", 1)[0].Text, last.ID)
}

func (r *rig) withdraw(by apitype.Caller, s schedule.Schedule) {
	r.t.Helper()
	ok(r.t, r.Approvals.Withdraw(r.ctx, by, s.ApprovalID))
}

func TestWaitEndsWithTheAnswerOrItsTime(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	spec := prompted(hourly("return false", "http.get"))
	equal(t, "unanswered", r.must(r.Schedules.Create(r.ctx, agent, spec, apitype.Consent{Wait: time.Millisecond})).Status, schedule.Pending)
	statuses := make(chan schedule.Status)
	wait := func() {
		s, _ := r.Schedules.Create(r.ctx, agent, spec, apitype.Consent{Wait: time.Hour})
		statuses <- s.Status
	}
	go wait()
	r.answer(r.open(2)[1].ID, apitype.Once, "")
	equal(t, "answered", <-statuses, schedule.Active)
	go wait()
	r.notifier.EndWaits()
	equal(t, "at shutdown", <-statuses, schedule.Pending)
}

func TestApprovalCoversOneRevision(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	version := func(v int) o {
		return o{"if": o{"code": fmt.Sprintf("return {wake: false, state: %d}", v), "allow": []string{"http.get"}}}
	}
	s := r.request(with(hourly(""), version(0)))
	first := r.propose(s.ID, version(1))
	equal(t, "status", first.Status, schedule.Pending)
	_, err := r.Approvals.Reply(r.ctx, operator, s.ApprovalID, apitype.Answer{Reply: apitype.Once})
	refused(t, err, apitype.Conflict, "withdrawn")
	again := r.propose(s.ID, o{"prompt": "An edit does not start it."})
	equal(t, "status", again.Status, schedule.Pending)
	r.answer(again.ApprovalID, apitype.Once, "")
	equal(t, "state", string(r.checked(s.ID, 1).State), "1")

	second := r.propose(s.ID, version(2))
	equal(t, "shown as replaced", r.open(1)[0].Previous.If.Code, first.If.Code)
	equal(t, "the old revision runs", string(r.again(s.ID).State), "1")
	r.answer(second.ApprovalID, apitype.Reject, "")
	contains(t, r.inbox("default", 1)[0].Text, "An edit", "runs on")
	equal(t, "after a rejection", string(r.again(s.ID).State), "1")

	third := r.propose(s.ID, version(3))
	fourth := r.propose(s.ID, version(4))
	_, err = r.Approvals.Reply(r.ctx, operator, third.ApprovalID, apitype.Answer{Reply: apitype.Once})
	refused(t, err, apitype.Conflict, "withdrawn")
	r.answer(fourth.ApprovalID, apitype.Once, "")
	equal(t, "after approval", string(r.again(s.ID).State), "4")

	equal(t, "a new directory asks", r.propose(s.ID, o{"directory": t.TempDir()}).ApprovalID != "", true)
	equal(t, "a new prompt asks", r.propose(s.ID, o{"prompt": "New."}).ApprovalID != "", false)
	ok(t, r.settings.Reload(loadConfig(t, "agents: {other: {}}")))
	equal(t, "a new agent asks", r.must(r.Schedules.Edit(r.ctx, operator, s.ID, asJSON(o{"agent": "other"}), apitype.Consent{})).ApprovalID != "", true)
}

func TestRulesInForceDecideEachCall(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	const base = "permissions:\n- {action: private_network, effect: allow}\n"
	rule := func(resource, effect string) string {
		return fmt.Sprintf("- {action: http.get, resource: %q, effect: %s}\n", site.URL+resource, effect)
	}
	r := newRig(t, base)
	fields := func() o { return hourly(site.get()+"return false", site.grant()) }
	approved := r.request(fields())
	r.answer(approved.ApprovalID, apitype.Once, "")
	r.checked(approved.ID, 1)

	ok(t, r.settings.Reload(loadConfig(t, base+rule("/*", "allow")+rule("/x", "ask"))))
	silent := r.request(fields())
	contains(t, r.checked(silent.ID, 1).LastError, "ask")
	equal(t, "open approvals", len(r.open(0)), 0)
	equal(t, "under an approved grant", r.again(approved.ID).LastOutcome, schedule.Checked)

	ok(t, r.settings.Reload(loadConfig(t, base+rule("/x", "deny"))))
	contains(t, r.again(approved.ID).LastError, "deny", "config.yaml:3")
	equal(t, "requests", len(site.seen()), 2)
}

func TestAgentsSeeAndNameOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	project, outside := t.TempDir(), t.TempDir()
	ok(t, os.Symlink(outside, filepath.Join(project, "link")))
	r := newRig(t, fmt.Sprintf("agents: {bound: {directories: [%q], targets: [stdout]}}", project))
	bound := apitype.Caller{Agent: "bound"}
	create := func(c apitype.Caller, fields o) (schedule.Schedule, error) {
		return r.Schedules.Create(r.ctx, c, prompted(with(hourly("return false"), fields)), apitype.Consent{})
	}
	home, err := os.UserHomeDir()
	ok(t, err)
	for _, c := range []struct {
		caller apitype.Caller
		fields o
		says   string
	}{
		{bound, o{"directory": outside}, "agents.bound.directories"},
		{bound, o{"directory": project + "/link"}, "agents.bound.directories"},
		{bound, o{"target": "inbox"}, "agents.bound.targets"},
		{bound, o{"agent": "default"}, "this token"},
		{agent, o{"directory": "/"}, "home folder"},
		{agent, o{"directory": home}, "home folder"},
	} {
		_, err := create(c.caller, c.fields)
		refused(t, err, apitype.Forbidden, c.says)
	}
	own := r.must(create(bound, o{"directory": project}))
	equal(t, "agent and target", own.Agent+" "+own.Target, "bound stdout")

	theirs, pending := r.request(hourly("return true")), r.request(hourly("return true", "http.get"))
	wake := r.inbox("default", 1)[0]
	schedules, _ := r.Schedules.List(r.ctx, bound, apitype.Filter{})
	wakes, _ := r.Sessions.Inbox(r.ctx, bound, "default", 0, 0, "")
	approvals, _ := r.Approvals.List(r.ctx, bound, "", 0, "")
	equal(t, "seen", fmt.Sprintln(len(schedules.Items), len(wakes.Items), len(approvals.Items)), "1 0 0\n")
	_, errHistory := r.Schedules.History(r.ctx, bound, theirs.ID, 0, "")
	_, errEdit := r.Schedules.Edit(r.ctx, bound, theirs.ID, []byte("{}"), apitype.Consent{})
	_, errPause := r.Schedules.Pause(r.ctx, bound, theirs.ID, apitype.Pause{})
	for _, err := range []error{
		errHistory, errEdit, errPause, r.Schedules.Remove(r.ctx, bound, theirs.ID),
		r.Sessions.Ack(r.ctx, bound, "default", wake.ID), r.Approvals.Withdraw(r.ctx, bound, pending.ApprovalID),
	} {
		refused(t, err, apitype.NotFound)
	}
}

func TestGrantsDoNotFollowAMovedLink(t *testing.T) {
	t.Parallel()
	r, link := newRig(t, ""), filepath.Join(t.TempDir(), "project")
	ok(t, os.Symlink(t.TempDir(), link))
	s := r.request(with(hourly(`await tools.fs.stat({path: "f"}); return false`, "fs.stat"), o{"directory": link}))
	r.answer(s.ApprovalID, apitype.Once, "")
	equal(t, "outcome", r.checked(s.ID, 1).LastOutcome, schedule.Checked)
	ok(t, os.Remove(link))
	ok(t, os.Symlink(t.TempDir(), link))
	contains(t, r.again(s.ID).LastError, "no longer leads")
	r.answer(r.propose(s.ID, o{}).ApprovalID, apitype.Once, "")
	equal(t, "approved again", r.checked(s.ID, 3).LastOutcome, schedule.Checked)
}

func TestTrialRunsOncePerApproval(t *testing.T) {
	t.Parallel()
	r, site, dir := newRig(t, ""), newSite(t, nil), t.TempDir()
	try := func(code string) apitype.TrialResult {
		result, err := r.Trials.Try(r.ctx, agent, apitype.Trial{
			If: schedule.Condition{Code: site.get() + code, Allow: []string{site.grant()}}, Directory: dir, Save: []string{site.grant()},
		}, apitype.Consent{})
		ok(t, err)
		return result
	}
	id := try("return true").ApprovalID
	equal(t, "a repeat's approval", try("return true").ApprovalID, id)
	r.answer(id, apitype.Once, "")
	other := try("return false").ApprovalID
	equal(t, "other code runs", other == "", false)
	equal(t, "the approved code runs", try("return true").Wake, true)
	id = try("return true").ApprovalID
	equal(t, "requests", len(site.seen()), 1)

	r.answer(id, apitype.Always, "")
	equal(t, "open after always", len(r.open(0)), 0)
	equal(t, "any code runs", try("return !0").Wake, true)
	equal(t, "a schedule", r.request(with(hourly("return false", site.grant()), o{"directory": dir})).Status, schedule.Pending)
}

func TestSavedAllows(t *testing.T) {
	t.Parallel()
	r, dir := newRig(t, "agents: {other: {}}"), t.TempDir()
	ask := func(c apitype.Caller, dir, command string) (apitype.Ruling, error) {
		return r.Approvals.Ask(r.ctx, c, apitype.PermissionRequest{Action: "shell.run", Resources: []string{command}, Save: []string{"make *"}, Directory: dir}, apitype.Consent{})
	}
	effect := func(c apitype.Caller, dir, command string) string {
		ruling, err := ask(c, dir, command)
		ok(t, err)
		return string(ruling.Effect)
	}
	for _, command := range []string{"make all", "make test", "make all && rm x"} {
		equal(t, command, effect(agent, dir, command), "ask")
	}
	r.answer(r.open(3)[0].ID, apitype.Always, "")
	equal(t, "still open", strings.Join(admission.DescribeAsks(r.open(1)[0].Asks), ", "), "shell.run make all, shell.run rm x")
	equal(t, "saved", effect(agent, dir, "make lint"), "allow")
	equal(t, "in another directory", effect(agent, t.TempDir(), "make lint"), "ask")
	equal(t, "for another agent", effect(apitype.Caller{Agent: "other"}, dir, "make lint"), "ask")

	ok(t, r.settings.Reload(loadConfig(t, `agents: {default: {permissions: {bash: {"make clean": deny}}}}`)))
	_, err := ask(agent, dir, "make clean")
	refused(t, err, apitype.Forbidden, "deny")

	id := r.saved()[0].ID
	refused(t, r.Approvals.Revoke(r.ctx, apitype.Caller{Agent: "other"}, id), apitype.NotFound)
	ok(t, r.Approvals.Revoke(r.ctx, operator, id))
	equal(t, "revoked", effect(agent, dir, "make lint"), "ask")
}
