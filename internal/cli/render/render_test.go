package render

import (
	"strings"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

func TestAValueCannotPassForALabel(t *testing.T) {
	var d Details
	d.Add("code", "return 1\ngrants     none\x1b[2K")
	d.Add("empty", "")
	d.Add("grants", "shell.run *")
	want := "code       return 1\n           grants     none" + term.Safe("\x1b") + "[2K\ngrants     shell.run *\n"
	if got := d.String(); got != want || strings.Contains(got, "\x1b") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestACellStaysOnItsRow(t *testing.T) {
	got := Table([][]string{{"a\nb", "", "c"}})
	if strings.Count(got, "\n") != 1 || !strings.HasSuffix(got, "  -  c\n") {
		t.Errorf("got %q", got)
	}
}

func TestAFormShowsAllButTheIDAndWhatAlwaysSaves(t *testing.T) {
	p := apitype.Approval{ID: "apr_1", If: &schedule.Condition{Code: "1\n--always"}, Grants: []string{"fs.read logs/*"}}
	form := ApprovalInForm(p)
	if !strings.HasSuffix(form, "\ngrants     fs.read logs/*") {
		t.Errorf("the form is:\n%s", form)
	}
	if full := Approval(p); full != "approval   apr_1\n"+form+"\n--always   saves nothing\n" {
		t.Errorf("the approval is:\n%s", full)
	}
}

func TestStatusSaysHowToSeeTheRest(t *testing.T) {
	now := time.Now()
	down := apitype.Troubled{
		Name: "api", SessionID: "ops", Trouble: apitype.Down, Since: schedule.Time{Time: now.Add(-90 * time.Minute)}, Cause: "status 503\n0 down",
	}
	report := apitype.StatusReport{Counts: apitype.StatusCounts{Down: 3000, Up: 7000}, Items: []apitype.Troubled{down}}
	const want = `STATUS  NAME  SESSION  FOR    CAUSE
down    api   ops      1h30m  status 503 0 down
… and 2999 more down; to see all: scheduler list --health down

3000 down, 7000 up
`
	if got := Status(report, "scheduler list", now); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnApprovalShowsEachPathOnce(t *testing.T) {
	var p apitype.Approval
	for _, path := range []string{"/var/log/app.log", "/var/log/app.log.old"} {
		p.Grants = append(p.Grants, "fs.read "+path)
		p.Asks = append(p.Asks, permission.Ask{Action: "fs.read", Resource: path}, permission.Ask{Action: permission.ExternalDirectory, Resource: path})
	}
	const want = "grants     fs.read /var/log/app.log\n           fs.read /var/log/app.log.old\n" +
		"asks for   every grant\n           external_directory for every grant\n"
	spec := schedule.Spec{If: &schedule.Condition{Recipe: "log"}}
	for _, shown := range []string{Approval(p), ConditionToApprove(spec, nil, p.Asks, apitype.RecipeUse{Grants: p.Grants})} {
		if !strings.Contains(shown, want) {
			t.Errorf("got:\n%s", shown)
		}
	}

	p.Asks = p.Asks[:2]
	if shown := Approval(p); !strings.Contains(shown, "asks for   fs.read /var/log/app.log\n           external_directory /var/log/app.log\n") {
		t.Errorf("with one of two grants asked for, got:\n%s", shown)
	}
}
