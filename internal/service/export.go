package service

import (
	"context"
	"fmt"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
)

// Export is [Schedules.List] for only what was written, which costs a fraction as much. It masks nothing, so it is not for a viewer.
func (s *Schedules) Export(ctx context.Context, c apitype.Caller, f apitype.Filter) (page apitype.Page[apitype.Exported], err error) {
	if c.IsViewer() {
		return page, apitype.ViewerRefusal(c)
	}
	selected := storeFilter(c, f)
	selected.Limit, selected.After, err = parsePaging(f.Limit, f.Cursor)
	if err != nil {
		return page, err
	}
	rows, err := s.store.DefinitionPage(ctx, selected)
	return pageView(rows, exportView, func(r *lifecycle.Record) string { return fmt.Sprint(r.Key) }), err
}

func exportView(r *lifecycle.Record) apitype.Exported {
	view := apitype.Exported{ID: r.ID, Spec: r.Spec, Status: r.Status}
	if r.Damage != "" {
		view.Damaged = true
		view.LastError = r.DamageReport()
	}
	return view
}
