package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/cli/render"
	"github.com/scheduler/scheduler/internal/client"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/parallel"
	"github.com/scheduler/scheduler/schedule"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print the active and paused schedules as a file that apply reads",
		Example: "  scheduler export --session ops > ops.yaml",
		Args:    cobra.NoArgs,
	}
	var selection selectionFlags
	selection.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := selection.filter()
		if err != nil {
			return err
		}
		return a.export(cmd.Context(), filter)
	}
	return cmd
}

func (a *app) export(ctx context.Context, filter apitype.Filter) error {
	api, err := a.client()
	if err != nil {
		return err
	}
	if err := refuseViewer(ctx, api); err != nil {
		return err
	}
	all, err := a.exportAll(ctx, api, filter)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		a.notef("No schedules%s to export.", describeSelection(filter))
	}
	// They are sorted so that two exports compare well.
	slices.SortFunc(all, func(x, y exported) int {
		return cmp.Or(cmp.Compare(x.session, y.session), cmp.Compare(x.name, y.name))
	})
	if a.json {
		asJSON := make([]json.RawMessage, len(all))
		for i, one := range all {
			asJSON[i] = json.RawMessage(one.text)
		}
		return writeJSON(a.stdout, asJSON)
	}
	asYAML := make([]string, len(all))
	for i, one := range all {
		asYAML[i] = one.text
	}
	return a.print(strings.Join(asYAML, document.Separator))
}

// exported is one schedule as it is printed.
type exported struct{ session, name, text string }

// exportAll writes out each page of schedules while the server prepares the next.
func (a *app) exportAll(ctx context.Context, api client.Client, filter apitype.Filter) ([]exported, error) {
	var pages [][]exported
	var mu sync.Mutex
	var writers errgroup.Group
	writers.SetLimit(parallel.Width)
	err := api.Export(ctx, filter, func(page []apitype.Exported) {
		specs := a.exportableSpecs(page)
		writers.Go(func() error {
			written, err := exportSpecs(specs, a.json)
			mu.Lock()
			defer mu.Unlock()
			pages = append(pages, written)
			return err
		})
	})
	err = cmp.Or(writers.Wait(), err)
	return slices.Concat(pages...), err
}

func exportSpecs(specs []schedule.Spec, asJSON bool) ([]exported, error) {
	write := document.YAMLDocuments
	if asJSON {
		write = jsonDocuments
	}
	texts, err := write(specs)
	all := make([]exported, len(texts))
	for i, text := range texts {
		all[i] = exported{session: specs[i].SessionID, name: specs[i].Name, text: text}
	}
	return all, err
}

func jsonDocuments(specs []schedule.Spec) ([]string, error) {
	texts := make([]string, len(specs))
	for i, spec := range specs {
		data, err := document.Exported(spec)
		if err != nil {
			return nil, err
		}
		texts[i] = string(data)
	}
	return texts, nil
}

// exportableSpecs returns the schedules that a file can hold, and warns of what it cannot.
func (a *app) exportableSpecs(page []apitype.Exported) []schedule.Spec {
	title := func(d apitype.Exported) string { return render.Title(schedule.Schedule{ID: d.ID, Spec: d.Spec}) }
	specs := make([]schedule.Spec, 0, len(page))
	for _, s := range page {
		switch {
		case s.Status == schedule.Done:
			continue
		case s.Status == schedule.Pending:
			a.warnf("%s is left out, since it is not approved", title(s))
			continue
		case s.Damaged:
			a.warnf("%s is left out, since %s", title(s), s.LastError)
			continue
		case s.Name == "":
			a.warnf(`%s is left out, since apply needs a name; give it one with "scheduler edit %[1]s --name NAME"`, s.ID)
			continue
		case s.Status == schedule.Paused:
			a.warnf("%s is paused, which a file does not say; on another server it would start active", title(s))
		}
		specs = append(specs, s.Spec)
	}
	return specs
}
