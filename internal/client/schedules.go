package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

// Edit replaces the top-level fields that the patch names.
func (c Client) Edit(ctx context.Context, id string, patch any, consent apitype.Consent) (schedule.Schedule, error) {
	s, err := call[schedule.Schedule](ctx, c, http.MethodPatch, schedulePath(id), consentQuery(consent), patch)
	apitype.SetOrigin(s.Trigger, c.URL)
	return s, err
}

// Get returns one schedule.
func (c Client) Get(ctx context.Context, id string) (schedule.Schedule, error) {
	return call[schedule.Schedule](ctx, c, http.MethodGet, schedulePath(id), nil, nil)
}

// Pause stops a schedule's slots until it is resumed, or for the time that the request gives.
func (c Client) Pause(ctx context.Context, id string, pause apitype.Pause) (schedule.Schedule, error) {
	return call[schedule.Schedule](ctx, c, http.MethodPost, schedulePath(id)+"/pause", nil, pause)
}

// Resume carries on from the next slot.
func (c Client) Resume(ctx context.Context, id string) (schedule.Schedule, error) {
	return call[schedule.Schedule](ctx, c, http.MethodPost, schedulePath(id)+"/resume", nil, nil)
}

// RunNow queues one extra slot.
func (c Client) RunNow(ctx context.Context, id string) (schedule.Schedule, error) {
	return call[schedule.Schedule](ctx, c, http.MethodPost, schedulePath(id)+"/run", nil, nil)
}

// Remove deletes a schedule.
func (c Client) Remove(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, schedulePath(id), nil, nil)
	return err
}

// List returns the schedules that match, through as many pages as it takes to
// reach the filter's Limit. A zero Limit means all.
func (c Client) List(ctx context.Context, f apitype.Filter) ([]schedule.Schedule, error) {
	query := selectionQuery(f)
	for name, value := range map[string]string{"name": f.Name, "status": string(f.Status), "health": string(f.Health), "cursor": f.Cursor} {
		if value != "" { // an older server refuses a parameter that it does not know
			query.Set(name, value)
		}
	}
	if f.Failing {
		query.Set("failing", "true")
	}
	return collect[schedule.Schedule](ctx, c, "/v1/schedules", query, f.Limit)
}

func selectionQuery(f apitype.Filter) url.Values {
	return url.Values{"sessionID": {f.SessionID}, "label": f.Labels.Pairs()}
}

// Control acts on all the schedules with the filter's labels and session. Only a pause has a body.
func (c Client) Control(ctx context.Context, control apitype.Control, f apitype.Filter, body any) (apitype.Controlled, error) {
	return call[apitype.Controlled](ctx, c, http.MethodPost, "/v1/schedules/"+string(control), selectionQuery(f), body)
}

// Status says which of the schedules with the filter's labels and session need attention. A zero Limit means the server's default.
func (c Client) Status(ctx context.Context, f apitype.Filter) (apitype.StatusReport, error) {
	query := selectionQuery(f)
	if f.Limit > 0 {
		query.Set("limit", strconv.Itoa(f.Limit))
	}
	return call[apitype.StatusReport](ctx, c, http.MethodGet, "/v1/status", query, nil)
}

// History returns a schedule's newest entries. A zero limit means all.
func (c Client) History(ctx context.Context, id string, limit int) ([]schedule.Entry, error) {
	return collect[schedule.Entry](ctx, c, schedulePath(id)+"/history", url.Values{}, limit)
}

// Incidents returns a schedule's uptime and its newest incidents. A zero limit means all.
func (c Client) Incidents(ctx context.Context, id string, limit int) (apitype.Incidents, error) {
	path := schedulePath(id) + "/incidents"
	reply, err := call[apitype.Incidents](ctx, c, http.MethodGet, path, url.Values{"limit": {"1"}}, nil)
	if err != nil {
		return reply, err
	}
	reply.NextCursor = ""
	reply.Items, err = collect[schedule.Incident](ctx, c, path, url.Values{}, limit)
	return reply, err
}

// HistoryWithCases is History, with each failed check as a case that can be replayed.
func (c Client) HistoryWithCases(ctx context.Context, id string, limit int) ([]schedule.Entry, error) {
	return collect[schedule.Entry](ctx, c, schedulePath(id)+"/history", url.Values{"cases": {"true"}}, limit)
}

// Try runs one check.
func (c Client) Try(ctx context.Context, trial apitype.Trial, consent apitype.Consent) (apitype.TrialResult, error) {
	return call[apitype.TrialResult](ctx, c, http.MethodPost, "/v1/try", consentQuery(consent), trial)
}

// Tools lists what a condition may be granted.
func (c Client) Tools(ctx context.Context) ([]condition.ToolInfo, error) {
	page, err := call[apitype.Page[condition.ToolInfo]](ctx, c, http.MethodGet, "/v1/tools", nil, nil)
	return page.Items, err
}

// Recipes lists the recipes or, if address is not empty, those that this URL chooses, the best first.
func (c Client) Recipes(ctx context.Context, address string) (apitype.Recipes, error) {
	query := url.Values{}
	if address != "" {
		query.Set("url", address)
	}
	return call[apitype.Recipes](ctx, c, http.MethodGet, "/v1/recipes", query, nil)
}

// Recipe reads one recipe, with its source.
func (c Client) Recipe(ctx context.Context, name string) (apitype.Recipe, error) {
	return call[apitype.Recipe](ctx, c, http.MethodGet, "/v1/recipes/"+url.PathEscape(name), nil, nil)
}

// Apply sends a batch. The results are in the order of its Specs, and then come
// the schedules that were pruned. An error about one of them has its Index.
func (c Client) Apply(ctx context.Context, b apitype.Batch, approve bool) ([]apitype.Applied, error) {
	body := apitype.ApplyBody[schedule.Spec]{
		Schedules: b.Specs,
		Source:    b.Source,
		Prune:     b.Prune,
		DryRun:    b.DryRun,
		KeepState: b.KeepState,

		OnlyIfRoutine: b.OnlyIfRoutine,
	}
	if body.Schedules == nil {
		body.Schedules = []schedule.Spec{} // the server refuses null
	}
	page, err := callInBulk[apitype.Page[apitype.Applied]](ctx, c, http.MethodPost, applyPath, consentQuery(apitype.Consent{Approve: approve}), body)
	for _, one := range page.Items {
		apitype.SetOrigin(one.Trigger, c.URL)
	}
	return page.Items, err
}

// NewTrigger returns a schedule's new secret URL, which replaces any earlier one.
func (c Client) NewTrigger(ctx context.Context, id string) (string, error) {
	return c.secretURL(ctx, schedulePath(id)+"/trigger")
}

// RevokeTrigger ends a schedule's secret URL, if it has one.
func (c Client) RevokeTrigger(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, schedulePath(id)+"/trigger", nil, nil)
	return err
}
