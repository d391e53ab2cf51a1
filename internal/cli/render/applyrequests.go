package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// maxRequestsInFull is how many conditions of an apply are shown one by one for approval.
const maxRequestsInFull = 3

// ApplyRequest is an entry of a file that needs approval, as a dry run gave it. After is set.
type ApplyRequest struct {
	apitype.Applied
	Where string
}

// ApplyRequests shows the operator what an apply needs approved. Unless verbose is set, many
// conditions are shown in groups: each script once, with every host, command and path that it may reach.
func ApplyRequests(requests []ApplyRequest, verbose bool) string {
	if verbose || len(requests) <= maxRequestsInFull {
		return Blocks(requests, requestInFull)
	}
	heading := fmt.Sprintf("%d conditions need your approval. Add --verbose to see each by itself.\n\n", len(requests))
	return heading + Blocks(groupBy(requests, whatRuns), likeRequests)
}

func requestInFull(r ApplyRequest) string {
	var changes []string
	if r.Before != nil {
		changes = document.ChangeLines(*r.Before, *r.After)
	}
	shown := ConditionToApprove(*r.After, changes, r.Asks, r.RecipeUse)
	return fmt.Sprintf("The condition at %s needs your approval.\n\n%s", term.Line(r.Where), shown)
}

// program is what a condition runs, under the label that [Details] gives it.
type program struct{ label, text string }

// whatRuns returns a request's script, its recipe or its sort of watch. One that asks only for context has none.
func whatRuns(r ApplyRequest) program {
	c := r.After.Check()
	switch {
	case c == nil:
		return program{}
	case c.Code != "":
		return program{conditionLabel(*c), c.Code}
	case c.Recipe != "":
		return program{conditionLabel(*c), c.Recipe}
	}
	return program{conditionLabel(*c), "of a " + c.SubjectField()}
}

// likeRequests shows requests that run the same program. What a yes would grant comes last.
func likeRequests(group []ApplyRequest) string {
	var asks []permission.Ask
	var granted []reach
	var changes []string
	for _, r := range group {
		asks = append(asks, r.Asks...)
		changes = append(changes, changedFields(r.Applied)...)
		if c := r.After.Check(); c != nil {
			for _, grant := range slices.Concat(grantsOf(*c, r.RecipeUse), r.LaterGrants) {
				action, resource, _ := strings.Cut(grant, " ")
				granted = append(granted, reachOf(action, resource))
			}
		}
	}
	asked := reachOfAsks(asks)
	isAsked := map[reach]bool{}
	for _, one := range asked {
		isAsked[one] = true
	}
	valuesOf := func(field func(*schedule.Spec) string) []string {
		return distinct(each(group, func(r ApplyRequest) string { return term.Line(field(r.After)) }))
	}

	var d Details
	d.Add("for", Some(each(group, func(r ApplyRequest) string { return AppliedName(r.Applied) })))
	d.Add("from", term.Line(group[0].Where))
	d.Add("changes", wrapped(distinct(changes), 0)...)
	d.Add("agent", wrapped(valuesOf(func(s *schedule.Spec) string { return s.Agent }), 0)...)
	d.Add("directory", valuesOf(func(s *schedule.Spec) string { return s.Directory })...)
	runs := whatRuns(group[0])
	d.Add(runs.label, runs.text)
	d.Add("allowed", reachLines(slices.DeleteFunc(granted, func(one reach) bool { return isAsked[one] }))...)
	d.Add("asks for", reachLines(asked)...)
	return d.String()
}

// reach is a grant or an ask as a summary gives it.
type reach struct {
	action string
	place  string
	isHost bool // the place is only the scheme and the host of the resource
}

// plainAddress captures the scheme and the host of a resource that is one address, with no wildcard.
var plainAddress = lazyregexp.New(`^(\w+://[^/?*\s]+)(?:/[^*]*)?$`)

// reachOf cuts an address down to its host. A pattern, a path and a command stay whole.
func reachOf(action, resource string) reach {
	match := plainAddress().FindStringSubmatch(resource)
	if match == nil || strings.HasPrefix(action, "shell.") || strings.HasPrefix(action, "fs.") {
		return reach{action: action, place: resource}
	}
	return reach{action: action, place: match[1], isHost: true}
}

func reachOfAsks(asks []permission.Ask) []reach {
	all := make([]reach, len(asks))
	for i, ask := range asks {
		all[i] = reachOf(ask.Action, ask.Resource)
	}
	return all
}

// reachLines lists each place once, by action, and leaves none out. Actions that
// reach the same hosts share a list, as a request and its second check do.
func reachLines(all []reach) []string {
	type hostList struct{ action, hosts string }
	var lines []string
	var lists []hostList
	for _, group := range groupBy(distinct(all), func(one reach) reach { return reach{action: one.action, isHost: one.isHost} }) {
		action := term.Line(group[0].action)
		places := each(group, func(one reach) string { return term.Line(one.place) })
		if group[0].isHost {
			lists = append(lists, hostList{action, strings.Join(wrapped(places, 0), "\n  ")})
		} else {
			lines = append(lines, each(places, func(place string) string { return action + " " + place })...)
		}
	}
	hostLines := each(groupBy(lists, func(list hostList) string { return list.hosts }), func(same []hostList) string {
		actions := each(same, func(list hostList) string { return list.action })
		return strings.Join(actions, " and ") + " for fixed addresses on\n  " + same[0].hosts
	})
	return append(hostLines, lines...) // The wider grants come last, next to the question.
}
