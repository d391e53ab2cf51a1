package web

import (
	"net/http"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service"
	"github.com/scheduler/scheduler/schedule"
)

// shownFirst is how many lead the overview, of what is down, of the approvals and of what fails.
const shownFirst = 5

func (h *handler) overview(r *http.Request, c apitype.Caller) (any, error) {
	ctx, query := r.Context(), r.URL.Query()
	labels, err := schedule.ParseLabels(query["label"])
	if err != nil {
		return nil, err
	}
	found, err := h.Services.Overview.Search(ctx, c, service.Search{
		Text: query.Get("q"), SessionID: query.Get("session"), Labels: labels, Show: query.Get("show"),
		Limit: pageSize, Cursor: query.Get("cursor"),
	})
	if err != nil {
		return nil, err
	}
	down, err := h.Services.Overview.Search(ctx, c, service.Search{Show: "down", Limit: shownFirst})
	if err != nil {
		return nil, err
	}
	failing, err := h.Services.Overview.Search(ctx, c, service.Search{Show: "failing", Limit: shownFirst})
	if err != nil {
		return nil, err
	}
	var approvals any = object{"items": []any{}}
	if !c.IsViewer() {
		approvals, err = h.approvals(r, shownFirst, "")
		if err != nil {
			return nil, err
		}
	}
	groups, err := h.Services.Overview.Groups(ctx, c, query.Get("group"))
	if err != nil {
		return nil, err
	}
	totals, err := h.Services.Overview.Totals(ctx)
	return object{"schedules": found, "down": down, "failing": failing, "approvals": approvals, "groups": groups, "totals": totals}, err
}
