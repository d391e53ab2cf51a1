package render

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// maxChangesInFull is how many changes of an apply are shown one by one. More are summed up.
const maxChangesInFull = 10

// Applied lists what an apply changed, and then counts it. For a dry run it also
// shows each change as a diff, with what would need approval. Unless verbose is
// set, it sums up a long list.
func Applied(applied []apitype.Applied, dryRun, verbose bool) (string, error) {
	counts := map[string]int{}
	var changed []*apitype.Applied // a large apply has too many to copy
	for i, one := range applied {
		counts[one.Change]++
		if one.Change != apitype.Unchanged {
			changed = append(changed, &applied[i])
		}
	}
	list := eachChange
	if len(changed) > maxChangesInFull && !verbose {
		list = changeSummary
	}
	text, err := list(changed, dryRun)
	text += appliedTriggers(applied)
	if dryRun {
		text += "Dry run, nothing was changed. It would be "
	}
	text += fmt.Sprintf("%d created, %d updated, %d unchanged, %d removed.\n",
		counts[apitype.Created], counts[apitype.Updated], counts[apitype.Unchanged], counts[apitype.Removed])
	return text, err
}

func eachChange(changed []*apitype.Applied, dryRun bool) (string, error) {
	var out strings.Builder
	for _, one := range changed {
		fmt.Fprintf(&out, "%s %s\n", one.Change, AppliedName(*one))
		if !dryRun {
			continue
		}
		diff, err := specDiff(*one)
		if err != nil {
			return "", err
		}
		var asks Details
		asks.Add("asks for", askLines(one.Asks)...)
		out.WriteString(diff + asks.String() + "\n")
	}
	return out.String(), nil
}

// changeSummary gives like changes together. In a dry run, updates are alike if they
// change the same fields, and the first of them shows its diff.
func changeSummary(changed []*apitype.Applied, dryRun bool) (string, error) {
	var out strings.Builder
	kindOfChange := func(one *apitype.Applied) string { return one.Change + strings.Join(changedFields(*one), " ") }
	for _, group := range groupBy(changed, kindOfChange) {
		first := *group[0]
		names := each(group, func(one *apitype.Applied) string { return AppliedName(*one) })
		var d Details
		if first.Change == apitype.Removed {
			d.Add(first.Change, wrapped(names, maxLossesNamed)...)
		} else {
			d.Add(first.Change, Some(names))
		}
		d.Add("changes", wrapped(changedFields(first), 0)...)
		out.WriteString(d.String())
		if dryRun && first.Change == apitype.Updated {
			diff, err := specDiff(first)
			if err != nil {
				return "", err
			}
			out.WriteString(diff + "\n")
		}
	}
	if dryRun {
		var asks []permission.Ask
		for _, one := range changed {
			asks = append(asks, one.Asks...)
		}
		var d Details
		d.Add("asks for", reachLines(reachOfAsks(asks))...)
		out.WriteString(d.String() + "Add --verbose to see each schedule.\n")
	}
	return out.String(), nil
}

// changedFields names the fields that an update changes. Only a dry run knows them.
func changedFields(one apitype.Applied) []string {
	if one.Before == nil || one.After == nil {
		return nil
	}
	return each(document.Changes(*one.Before, *one.After), func(c document.Change) string { return term.Line(c.Field) })
}

// AppliedWarnings gives the warnings of an apply but those of [StateResets]. Unless verbose
// is set, it gives a warning that many schedules share only once.
func AppliedWarnings(applied []apitype.Applied, verbose bool) []string {
	type warning struct{ name, text string }
	var all []warning
	for _, one := range applied {
		for _, text := range one.Warnings {
			if !one.ResetsState || text != apitype.StateResetWarning {
				all = append(all, warning{AppliedName(one), text})
			}
		}
	}
	if verbose || len(all) <= maxChangesInFull {
		return each(all, func(w warning) string { return w.name + ": " + w.text })
	}
	return each(groupBy(all, func(w warning) string { return w.text }), func(group []warning) string {
		return Some(each(group, func(w warning) string { return w.name })) + ": " + group[0].text
	})
}

// StateResets gives the warnings that the state of these schedules starts afresh.
func StateResets(reset []apitype.Applied, verbose bool) []string {
	const fix = "; apply with --keep-state to keep it"
	names := each(reset, AppliedName)
	if verbose || len(reset) <= maxChangesInFull {
		return each(names, func(name string) string { return name + ": " + apitype.StateResetWarning + fix })
	}
	heading := fmt.Sprintf("the state of %d schedules starts afresh, because their conditions changed%s:", len(reset), fix)
	return []string{heading + "\n  " + strings.Join(wrapped(names, maxLossesNamed), "\n  ")}
}

// AppliedName names a schedule of an apply as SESSION/NAME.
func AppliedName(one apitype.Applied) string { return term.Line(one.SessionID + "/" + one.Name) }

func specDiff(one apitype.Applied) (string, error) {
	before, err := yamlOrEmpty(one.Before)
	if err != nil {
		return "", err
	}
	after, err := yamlOrEmpty(one.After)
	if err != nil {
		return "", err
	}
	name := AppliedName(one)
	return udiff.Unified(name+" (server)", name+" (files)", before, after), nil
}

func yamlOrEmpty(spec *schedule.Spec) (string, error) {
	if spec == nil {
		return "", nil
	}
	return document.YAML(*spec)
}
