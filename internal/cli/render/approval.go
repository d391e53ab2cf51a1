package render

import (
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Approval shows an approval in full, and cuts nothing. What a yes would grant
// comes last, where no length of code or prompt can push it off the screen.
func Approval(p apitype.Approval) string {
	d := new(Details)
	d.Add("approval", p.ID)
	d.Add("for", ApprovalSubject(p))
	d.Add("session", term.Line(p.SessionID))
	d.Add("expires", TimestampAndDistance(p.ExpiresAt, "Local"))
	d.addRequest(p)
	d.addGrants(p.Grants, p.LaterGrants, p.Asks)
	d.Add("--always", savedByAlways(p)...)
	return d.String()
}

// ApprovalInForm is [Approval] for a form in an agent's host, where room is short. It leaves out
// what the conversation makes plain, what it would say twice, --always but for a recipe, and the last newline.
func ApprovalInForm(p apitype.Approval) string {
	d := new(Details)
	if p.Previous != nil || p.Schedule == nil {
		d.Add("for", ApprovalSubject(p))
	}
	d.addRequest(p)
	d.Add("grants", withSharedStartOnce(OneLineEach(apitype.WithLaterGrants(p.Grants, p.LaterGrants)))...)
	d.Add("asks for", asksBeside(OneLineEach(p.Grants), askLines(p.Asks))...)
	if len(p.SavedRecipes()) > 0 {
		d.Add("always", savedByAlways(p)...)
	}
	return strings.TrimSuffix(d.String(), "\n")
}

// fewGrants is the most grants that a form always gives one by one in full.
const fewGrants = 5

// withSharedStartOnce shortens a long list of grants that are alike up to a slash, as those of one API are.
func withSharedStartOnce(grants []string) []string {
	if len(grants) <= fewGrants {
		return grants
	}
	start := grants[0]
	for _, grant := range grants {
		for !strings.HasPrefix(grant, start) {
			start = start[:len(start)-1]
		}
	}
	start = start[:strings.LastIndex(start, "/")+1]
	// Grants that share only a scheme keep it, so that each host reads as one.
	if start == "" || strings.HasSuffix(start, "//") {
		return grants
	}
	lines := []string{"each starts with " + start}
	for _, grant := range grants {
		lines = append(lines, "…"+strings.TrimPrefix(grant, start))
	}
	return lines
}

// addGrants adds all that a yes would grant, and what the rules ask about it.
func (d *Details) addGrants(grants, later []string, asks []permission.Ask) {
	d.Add("grants", OneLineEach(apitype.WithLaterGrants(grants, later))...)
	d.Add("asks for", sumUpAsks(OneLineEach(grants), askLines(asks))...)
}

// asksBeside is [sumUpAsks] for a form, and gives nothing if the asks are just the grants.
func asksBeside(grants, asks []string) []string {
	if slices.Equal(asks, grants) {
		return nil
	}
	return sumUpAsks(grants, asks)
}

// sumUpAsks returns the asks for a reader who has just seen the grants. It says in one
// line that all the grants are asked for, and in another that all raise the same second check.
func sumUpAsks(grants, asks []string) []string {
	for _, secondCheck := range []string{permission.PrivateNetwork, permission.ExternalDirectory} {
		var group []string
		for _, grant := range grants {
			_, scope, _ := strings.Cut(grant, " ")
			group = append(group, secondCheck+" "+scope)
		}
		asks = replaceGroup(asks, group, secondCheck+" for every grant")
	}
	return replaceGroup(asks, grants, "every grant")
}

// replaceGroup puts a summary first, in place of a group of several lines, if all of those are there.
func replaceGroup(lines, group []string, summary string) []string {
	isMissing := func(line string) bool { return !slices.Contains(lines, line) }
	if len(group) < 2 || slices.ContainsFunc(group, isMissing) {
		return lines
	}
	others := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(group, line) })
	return append([]string{summary}, others...)
}

// addRequest adds what would run, without its grants.
func (d *Details) addRequest(p apitype.Approval) {
	d.Add("reason", p.Description)
	if p.Previous != nil && p.Schedule != nil {
		d.Add("previous", previousCondition(*p.Previous, *p.Schedule))
	}
	if spec := p.Schedule; spec != nil {
		d.Add("name", term.Line(spec.Name))
		d.Add("when", term.Line(WhenOf(*spec)))
		d.Add("settings", document.Settings(*spec)...)
		d.Add("target", term.Line(spec.Target))
		d.Add("prompt", spec.Action.Prompt)
		d.Add("context", term.Line(contextSummary(spec.Context)))
		d.Add("until", untilNote(*spec))
	}
	if p.If != nil {
		d.addCondition(*p.If)
	}
	if p.Previous != nil && p.Schedule != nil {
		d.Add("changes", document.ChangeLines(*p.Previous, *p.Schedule)...)
	}
	d.Add("does", term.Line(p.Summary))
	d.Add("agent", term.Line(p.Agent))
	d.Add("directory", term.Line(p.Directory))
	d.Add("leads to", term.Line(p.LeadsTo))
}

// ApprovalSubject says what an approval is for, in words that fit after "Approved".
func ApprovalSubject(p apitype.Approval) string {
	title := Title(schedule.Schedule{ID: p.ScheduleID, Spec: schedule.Spec{Name: p.Name}})
	switch {
	case p.Previous != nil:
		return "an edit of " + title
	case p.ScheduleID != "":
		return "the new schedule " + title
	case p.If != nil:
		return "one trial of a condition"
	}
	return "one request"
}

// ConditionToApprove shows the operator the condition of a request that they are
// making themselves, and what the rules ask about it. For an edit, changes are its [document.ChangeLines].
func ConditionToApprove(spec schedule.Spec, changes []string, asks []permission.Ask, use apitype.RecipeUse) string {
	var d Details
	d.Add("name", term.Line(spec.Name))
	d.Add("changes", changes...)
	d.Add("agent", term.Line(spec.Agent))
	d.Add("directory", term.Line(spec.Directory))
	var grants []string
	if c := spec.Check(); c != nil {
		d.Add("until", untilNote(spec))
		d.addCondition(*c)
		d.Add("does", term.Line(use.Summary))
		grants = grantsOf(*c, use)
	}
	d.addGrants(grants, use.LaterGrants, asks)
	return d.String()
}

// grantsOf returns a condition's grants. Only the server knows those of a recipe.
func grantsOf(c schedule.Condition, use apitype.RecipeUse) []string {
	if use.Grants != nil {
		return use.Grants
	}
	return c.Grants()
}

// SavedAllows shows a table of the allows that "approve --always" has saved.
func SavedAllows(saved []apitype.SavedAllow, now time.Time) string {
	rows := [][]string{{"ID", "AGENT", "DIRECTORY", "ACTION", "RESOURCE", "SAVED"}}
	for _, s := range saved {
		rows = append(rows, []string{s.ID, s.Agent, s.Directory, s.Action, s.Resource, distance(s.CreatedAt, now)})
	}
	return Table(rows)
}

// askLines leaves out repeats, which come when several grants raise the same second check.
func askLines(asks []permission.Ask) []string {
	var lines []string
	for _, ask := range asks {
		line := term.Line(ask.Action + " " + ask.Resource)
		if ask.Reason != "" {
			line += " (" + term.Line(ask.Reason) + ")"
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func savedByAlways(p apitype.Approval) []string {
	if len(p.Save) == 0 {
		return []string{"saves nothing"}
	}
	lines := make([]string, len(p.Save))
	for i, allow := range p.Save {
		lines[i] = term.Line("saves " + allow.Action + " " + allow.Resource)
	}
	return lines
}

// previousCondition shows the condition that an edit replaces, unless the edit keeps it.
func previousCondition(previous, edited schedule.Spec) string {
	was := previous.Check()
	is := edited.Check()
	if was == nil {
		return ""
	}
	var d Details
	if is != nil && is.Describe() == was.Describe() {
		d.Add(conditionLabel(*was), "(unchanged)")
	} else {
		d.addCondition(*was)
	}
	return d.String()
}
