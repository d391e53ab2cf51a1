package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/schedule"
)

// removableFields are the schedule's own fields that --unset takes.
var removableFields = []string{"name", "labels", "if", "until", "ends", "maxLate", "cooldown", "context", "directory", "target", "agent"}

func listRemovable() string {
	return strings.Join(removableFields, ", ") + ", labels.KEY, args.KEY, or a watch's field such as ignore"
}

// editFlags are the flags of edit: those that it shares with add or watch, and its own.
type editFlags struct {
	*fieldFlags
	watchFlags []fieldFlag
	prompt     string
	keepState  bool
	unset      []string
}

func (a *app) editCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit",
		Short: "Change a schedule",
		Long:  "Change what the flags name and keep the rest. New code or args reset the state unless --keep-state is given.",
		Example: `  scheduler edit thread --every 10m
  scheduler edit thread --if check.js --keep-state
  scheduler edit pricing --ignore 'Updated \d+:\d+'
  scheduler edit thread --unset ends`,
	}
	f := editFlags{watchFlags: watchEditFlags()}
	cmd.Flags().StringVar(&f.prompt, "prompt", "", "the new `prompt`")
	f.fieldFlags = newFieldFlags(cmd)
	f.define(f.watchFlags)
	cmd.Flags().BoolVar(&f.keepState, "keep-state", false, "keep the state although the code changes")
	cmd.Flags().StringSliceVar(&f.unset, "unset", nil, "remove a `field`: "+listRemovable())
	a.onSchedule(cmd, func(ctx context.Context, api client.Client, old schedule.Schedule) error {
		return a.edit(ctx, api, old, f)
	})
	cmd.RunE = inFlagTerms(cmd.RunE)
	return cmd
}

func (a *app) edit(ctx context.Context, api client.Client, old schedule.Schedule, f editFlags) error {
	patch, err := a.editPatch(ctx, old.Spec, f)
	if err != nil {
		return err
	}
	prompt := f.consentPrompt(old.Spec, patch)
	edited, err := withConsent(ctx, a, api, prompt, func(consent apitype.Consent) (schedule.Schedule, error) {
		approvedAtTerminal := consent.Approve && !f.yes
		if approvedAtTerminal {
			pinCondition(patch, prompt.spec)
		}
		return api.Edit(ctx, old.ID, patch, consent)
	})
	if err != nil {
		return err
	}
	return a.reportOnceApproved(ctx, "Edited", edited, f.wait)
}

// editPatch returns the fields that the flags change. A nil value removes its field.
func (a *app) editPatch(ctx context.Context, old schedule.Spec, f editFlags) (object, error) {
	var unset, unsetOfWatch []string
	for _, name := range f.unset {
		if arg, isArg := strings.CutPrefix(name, argPrefix); isArg {
			f.unsetArgs = append(f.unsetArgs, arg)
		} else if key, isLabel := strings.CutPrefix(name, labelPrefix); isLabel {
			f.unsetLabels = append(f.unsetLabels, key)
		} else if f.isWatchField(name) {
			unsetOfWatch = append(unsetOfWatch, name)
		} else {
			unset = append(unset, name)
		}
	}
	patch, err := f.fields(ctx, a, old)
	if err != nil {
		return nil, err
	}
	if f.given("prompt") {
		patch["prompt"] = f.prompt
	}
	if err := unsetFields(patch, unset); err != nil {
		return nil, err
	}
	if err := f.editWatch(patch, old, unsetOfWatch); err != nil {
		return nil, err
	}
	if len(patch) == 0 {
		return nil, usagef("edit needs something to change, such as --prompt or --every")
	}

	// A schedule that comes to need a directory gets the working one, as it would from add.
	_, setsDirectory := patch["directory"]
	lacksDirectory := old.Directory == "" && !setsDirectory
	gainsCondition := old.Check() == nil && f.given("if", "until", "recipe")
	needsDirectory := gainsCondition || patch["context"] != nil
	if lacksDirectory && needsDirectory {
		patch["directory"], err = absolute(".")
		if err != nil {
			return nil, err
		}
	}
	setIfGiven(patch, "keepState", f.keepState)
	return patch, nil
}

// pinCondition puts all that the operator was shown into the patch. Their yes then
// covers exactly that, even if an agent has edited the schedule in the meantime.
func pinCondition(patch object, shown schedule.Spec) {
	field, other := conditionKeys(shown.Until != nil)
	patch[field] = shown.Check()
	patch[other] = nil
	patch["directory"] = shown.Directory
	patch["agent"] = shown.Agent
}

func unsetFields(patch object, names []string) error {
	for _, name := range names {
		if !slices.Contains(removableFields, name) {
			return usagef("--unset %q: not a field that can be removed; use one of %s", name, listRemovable())
		}
		if err := unsetField(patch, name); err != nil {
			return err
		}
	}
	return nil
}

func unsetField(changes object, name string) error {
	if changes[name] != nil {
		return usagef("--unset %q: another flag sets that field; give one of the two", name)
	}
	changes[name] = nil
	return nil
}
