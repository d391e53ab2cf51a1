package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/cli/render"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/fileset"
)

type applyFlags struct {
	source     string
	prune      bool
	allowEmpty bool
	dryRun     bool
	yes        bool
	keepState  bool
	verbose    bool
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply PATH...",
		Short: "Create or update the schedules in files or folders, all or none",
		Example: `  scheduler apply schedules/ --dry-run
  scheduler apply fleet.yaml --keep-state
  scheduler apply schedules/ --prune --source ops-repo`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			switch {
			case len(paths) == 0 || slices.Contains(paths, ""):
				return usagef("apply needs a file or folder of schedules")
			case cmd.Flags().Changed("source") && f.source == "":
				return usagef("--source is empty; name the set of schedules, or leave it out")
			case f.prune && f.source == "" && len(paths) > 1:
				return usagef("--prune with several paths needs --source, a name that stays the same when the paths do not")
			}
			return a.apply(cmd.Context(), paths, f)
		},
	}
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the difference, and change nothing")
	cmd.Flags().BoolVar(&f.prune, "prune", false, "remove what an earlier apply of the source made and the files now lack")
	cmd.Flags().StringVar(&f.source, "source", "", "the `name` of this set of schedules (default: the path, made absolute)")
	cmd.Flags().BoolVar(&f.allowEmpty, "allow-empty", false, "accept a path with no schedules, so that --prune can remove the last one")
	cmd.Flags().BoolVar(&f.keepState, "keep-state", false, "keep the state of each schedule although its code changes")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "show each schedule by itself, however many there are")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "as the operator, approve the conditions' grants without being asked")
	return cmd
}

func (a *app) apply(ctx context.Context, paths []string, f applyFlags) error {
	files, err := fileset.Read(paths, f.allowEmpty)
	if f.prune && errors.Is(err, document.ErrNoSchedules) {
		return fmt.Errorf("%w. Nothing was pruned; if it is meant to be empty, add --allow-empty", err)
	}
	if err != nil {
		return err
	}
	api, err := a.client()
	if err != nil {
		return err
	}
	// From here on most that is allocated is kept, so the default would only double the command's memory.
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	batch := files.Batch()
	batch.Source = cmp.Or(f.source, batch.Source)
	batch.Prune = f.prune
	batch.DryRun = f.dryRun
	batch.KeepState = f.keepState
	a.warn(files.Warnings())

	run := applyRun{app: a, api: api, files: files, batch: batch, flags: f, told: map[warning]bool{}}
	applied, err := run.send(ctx)
	if err != nil {
		return files.Locate(err)
	}
	run.warnOnce(applied)
	text, err := render.Applied(applied, f.dryRun, f.verbose)
	if err != nil {
		return err
	}
	return a.result(items[apitype.Applied]{applied}, text)
}

// applyRun is one run of the command.
type applyRun struct {
	*app
	api   client.Client
	files fileset.Set
	batch apitype.Batch
	flags applyFlags

	told map[warning]bool
}

// warning is about one schedule.
type warning struct{ session, name, text string }

// send applies the batch: at once, if there is nothing to tell the operator beforehand.
func (r *applyRun) send(ctx context.Context) ([]apitype.Applied, error) {
	hasNothingToTell := r.flags.yes && r.flags.keepState
	if r.batch.DryRun || hasNothingToTell {
		return r.api.Apply(ctx, r.batch, r.flags.yes)
	}
	routine := r.batch
	routine.OnlyIfRoutine = true
	applied, err := r.api.Apply(ctx, routine, r.flags.yes)
	if isAboutField(err, apitype.OnlyIfRoutineField) { // or an older server does not know the field
		return r.previewAndSend(ctx)
	}
	return applied, err
}

func isAboutField(err error, field string) bool {
	refusal, ok := errors.AsType[*apitype.Error](err)
	return ok && refusal.Field == field
}

// previewAndSend learns from a dry run what the batch would warn of and what needs
// approval, shows both to the operator, asks once, and applies it.
func (r *applyRun) previewAndSend(ctx context.Context) ([]apitype.Applied, error) {
	preview := r.batch
	preview.DryRun = true
	preview.Prune = false
	plan, err := r.api.Apply(ctx, preview, r.flags.yes)
	if isAboutField(err, "dryRun") {
		// What is stored is too large to show, which is no reason not to replace it.
		return r.api.Apply(ctx, r.batch, r.flags.yes)
	}
	if err != nil {
		return nil, err
	}

	requests := r.requests(plan)
	if len(requests) == 0 {
		r.warnOnce(plan)
		return r.api.Apply(ctx, r.batch, r.flags.yes)
	}
	if !isOperator(ctx, r.api) {
		return r.api.Apply(ctx, r.batch, false) // The server's refusal says what an agent can do.
	}
	r.notef("%s", render.ApplyRequests(requests, r.flags.verbose))
	r.warnOnce(plan)
	if err := r.confirmApproval(ctx); err != nil {
		return nil, err
	}
	return r.api.Apply(ctx, r.batch, true)
}

// isOperator is false, too, if the server cannot say.
func isOperator(ctx context.Context, api client.Client) bool {
	caller, err := api.Caller(ctx)
	return err == nil && caller.Operator
}

// requests returns the entries that a dry run found to need approval.
func (r *applyRun) requests(plan []apitype.Applied) []render.ApplyRequest {
	var requests []render.ApplyRequest
	for i, entry := range r.files.Entries {
		if i < len(plan) && len(plan[i].Asks) > 0 {
			request := render.ApplyRequest{Applied: plan[i], Where: entry.Where}
			request.After = cmp.Or(request.After, &entry.Spec)
			requests = append(requests, request)
		}
	}
	return requests
}

// warnOnce prints the warnings that a preview has not printed already.
func (r *applyRun) warnOnce(applied []apitype.Applied) {
	var resets, warned []apitype.Applied
	for _, one := range applied {
		one.Warnings = r.takeUntold(one)
		if one.ResetsState && slices.Contains(one.Warnings, apitype.StateResetWarning) {
			resets = append(resets, one)
		}
		if len(one.Warnings) > 0 {
			warned = append(warned, one)
		}
	}
	r.warn(render.StateResets(resets, r.flags.verbose))
	r.warn(render.AppliedWarnings(warned, r.flags.verbose))
}

// takeUntold returns those of a schedule's warnings that it has not returned before.
func (r *applyRun) takeUntold(one apitype.Applied) (untold []string) {
	for _, text := range one.Warnings {
		w := warning{session: one.SessionID, name: one.Name, text: text}
		if !r.told[w] {
			untold = append(untold, text)
		}
		r.told[w] = true
	}
	return untold
}
