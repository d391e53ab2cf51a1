package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

type byID struct {
	ID string `path:"id"`
}

func (h *Handler) scheduleRoutes() {
	register(h, route{
		id: "createSchedule", method: http.MethodPost, path: "/v1/schedules", summary: "Create a schedule",
		status: http.StatusCreated, body: reflect.TypeFor[newSchedule](), mayWait: true,
	}, h.create)
	register(h, route{id: "listSchedules", access: anyToken, method: http.MethodGet, path: "/v1/schedules", summary: "List schedules", paged: true}, h.list)
	register(h, route{
		id: "exportSchedules", method: http.MethodGet, path: "/v1/export", paged: true,
		summary: "List schedules as they were written, without their progress",
	}, h.export)
	register(h, route{
		id: "editSchedule", method: http.MethodPatch, path: "/v1/schedules/{id}", summary: "Replace the top-level fields named; null removes one",
		body: reflect.TypeFor[scheduleEdit](), mayWait: true,
	}, h.edit)
	register(h, route{id: "removeSchedule", method: http.MethodDelete, path: "/v1/schedules/{id}", summary: "Remove a schedule and its undelivered wakes"},
		func(ctx context.Context, req request, in *byID) (*struct{}, error) {
			return &struct{}{}, h.services.Schedules.Remove(ctx, req.caller, in.ID)
		})
	register(h, route{id: "getHistory", access: anyToken, method: http.MethodGet, path: "/v1/schedules/{id}/history", summary: "List what happened, newest first", paged: true}, h.history)
	register(h, route{
		id: "listIncidents", access: anyToken, method: http.MethodGet, path: "/v1/schedules/{id}/incidents", paged: true,
		summary: "List the times when it was down, newest first, and give its uptime",
	}, h.incidents)

	type action = func(context.Context, apitype.Caller, string) (schedule.Schedule, error)
	act := func(r route, do action) {
		register(h, r, func(ctx context.Context, req request, in *byID) (*reply[schedule.Schedule], error) {
			return answer(do(ctx, req.caller, in.ID))
		})
	}
	act(route{id: "getSchedule", access: anyToken, method: http.MethodGet, path: "/v1/schedules/{id}", summary: "Get a schedule"}, h.services.Schedules.Get)
	act(route{id: "resumeSchedule", method: http.MethodPost, path: "/v1/schedules/{id}/resume", summary: "Resume a schedule at its next slot"}, h.services.Schedules.Resume)
	act(route{id: "runSchedule", method: http.MethodPost, path: "/v1/schedules/{id}/run", summary: "Queue one extra slot now"}, h.services.Schedules.RunNow)
}

type createQuery struct {
	Key string `header:"Idempotency-Key" doc:"Any unique text, such as a UUID. A repeat with the same key and body gets the schedule that the first request made."`
	Consent
}

const maxIdempotencyKey = 255

func (h *Handler) create(ctx context.Context, req request, in *createQuery) (*outcome[schedule.Schedule], error) {
	var s schedule.Schedule
	var err error
	switch {
	case len(in.Key) > maxIdempotencyKey:
		return nil, &schedule.FieldError{Field: apitype.IdempotencyHeader, Problem: fmt.Sprintf("%d bytes, want at most %d; send a UUID", len(in.Key), maxIdempotencyKey)}
	case in.Key == "":
		s, err = h.services.Schedules.Create(ctx, req.caller, req.body, in.parsed())
	default:
		s, err = h.services.Schedules.CreateOnce(ctx, req.caller, in.Key, req.body, in.parsed())
	}
	apitype.SetOrigin(s.Trigger, req.origin)
	out := unlessWaiting(http.StatusCreated, s, s.ApprovalID)
	out.Location = schedulePath(s.ID)
	return out, err
}

type listQuery struct {
	Selection
	Name    string `query:"name"`
	Status  string `query:"status" enum:"pending,active,paused,done"`
	Health  string `query:"health" enum:"up,down,unknown"`
	Failing bool   `query:"failing" doc:"Only those whose checks or deliveries fail."`
	Paging
}

func (h *Handler) list(ctx context.Context, req request, in *listQuery) (*reply[apitype.Page[schedule.Schedule]], error) {
	filter, err := in.filter()
	if err != nil {
		return nil, err
	}
	filter.Name = in.Name
	filter.Status = schedule.Status(in.Status)
	filter.Health = schedule.HealthStatus(in.Health)
	filter.Failing = in.Failing
	filter.Limit = in.Limit
	filter.Cursor = in.Cursor
	return answer(h.services.Schedules.List(ctx, req.caller, filter))
}

type exportQuery struct {
	Selection
	Paging
}

func (h *Handler) export(ctx context.Context, req request, in *exportQuery) (*reply[apitype.Page[apitype.Exported]], error) {
	filter, err := in.filter()
	if err != nil {
		return nil, err
	}
	filter.Limit = in.Limit
	filter.Cursor = in.Cursor
	return answer(h.services.Schedules.Export(ctx, req.caller, filter))
}

type editQuery struct {
	ID string `path:"id"`
	Consent
}

func (h *Handler) edit(ctx context.Context, req request, in *editQuery) (*outcome[schedule.Schedule], error) {
	s, err := h.services.Schedules.Edit(ctx, req.caller, in.ID, req.body, in.parsed())
	apitype.SetOrigin(s.Trigger, req.origin)
	return unlessWaiting(http.StatusOK, s, s.ApprovalID), err
}

type historyQuery struct {
	ID    string `path:"id"`
	Cases bool   `query:"cases" doc:"Give each failed check as a case that scheduler test replays."`
	Paging
}

func (h *Handler) history(ctx context.Context, req request, in *historyQuery) (*reply[apitype.Page[schedule.Entry]], error) {
	if in.Cases {
		return answer(h.services.Schedules.HistoryWithCases(ctx, req.caller, in.ID, in.Limit, in.Cursor))
	}
	return answer(h.services.Schedules.History(ctx, req.caller, in.ID, in.Limit, in.Cursor))
}

type incidentsQuery struct {
	ID string `path:"id"`
	Paging
}

func (h *Handler) incidents(ctx context.Context, req request, in *incidentsQuery) (*reply[apitype.Incidents], error) {
	return answer(h.services.Schedules.Incidents(ctx, req.caller, in.ID, in.Limit, in.Cursor))
}

func (h *Handler) inboxRoutes() {
	register(h, route{id: "readInbox", longPoll: true, method: http.MethodGet, path: "/v1/sessions/{id}/inbox", summary: "List unread wakes, oldest first"}, h.inbox)
	register(h, route{id: "acknowledgeWake", method: http.MethodPost, path: "/v1/sessions/{id}/inbox/{wake}/ack", summary: "Mark a wake as read"},
		func(ctx context.Context, req request, in *struct {
			Session string `path:"id"`
			Wake    string `path:"wake"`
		},
		) (*struct{}, error) {
			return &struct{}{}, h.services.Sessions.Ack(ctx, req.caller, in.Session, in.Wake)
		})
}

type inboxQuery struct {
	Session string `path:"id"`
	Wait    string `query:"wait" doc:"How long to wait for a first wake, such as 30s; at most 5m."`
	Paging
}

func (h *Handler) inbox(ctx context.Context, req request, in *inboxQuery) (*reply[apitype.Page[schedule.Wake]], error) {
	page, release, err := h.services.Sessions.HoldInbox(ctx, req.caller, in.Session, waitOf(in.Wait), in.Limit, in.Cursor)
	req.share.keep(release)
	return answer(page, err)
}

func (h *Handler) checkRoutes() {
	register(h, route{
		id: "tryCondition", method: http.MethodPost, path: "/v1/try", summary: "Run one check and store nothing",
		body: reflect.TypeFor[apitype.Trial](), mayWait: true,
	}, h.try)
	register(h, route{id: "listTools", method: http.MethodGet, path: "/v1/tools", summary: "List the tools that a condition may be granted"},
		func(ctx context.Context, _ request, _ *struct{}) (*reply[apitype.Page[condition.ToolInfo]], error) {
			tools, err := h.services.Trials.Tools(ctx)
			return answer(apitype.Page[condition.ToolInfo]{Items: tools}, err)
		})
	register(h, route{id: "listRecipes", method: http.MethodGet, path: "/v1/recipes", summary: "List the recipes"},
		func(_ context.Context, _ request, in *struct {
			URL string `query:"url" doc:"Lists only those that this URL chooses, the best first."`
		},
		) (*reply[apitype.Recipes], error) {
			return answer(h.services.Recipes.List(in.URL))
		})
	register(h, route{id: "getRecipe", method: http.MethodGet, path: "/v1/recipes/{name}", summary: "Read a recipe, with its source"},
		func(_ context.Context, _ request, in *struct {
			Name string `path:"name"`
		},
		) (*reply[apitype.Recipe], error) {
			return answer(h.services.Recipes.Get(in.Name))
		})
}

func (h *Handler) try(ctx context.Context, req request, in *Consent) (*outcome[apitype.TrialResult], error) {
	var body struct {
		If         json.RawMessage `json:"if"`
		State      json.RawMessage `json:"state"`
		Once       bool            `json:"once"`
		ScheduleID string          `json:"scheduleID"`
		Directory  string          `json:"directory"`
		Agent      string          `json:"agent"`
		SessionID  string          `json:"sessionID"`
		Save       []string        `json:"save"`
		Record     bool            `json:"record"`
		Replies    bool            `json:"replies"`
	}
	if err := strict.Decode(req.body, &body); err != nil {
		return nil, err
	}
	if len(body.If) == 0 {
		return nil, &schedule.FieldError{Field: "if", Problem: `missing; give a condition such as {"code": "return true"}`}
	}
	c, err := schedule.ParseCondition(body.If)
	if err == nil && body.Once {
		c, err = asUntil(body.If)
	}
	if err != nil {
		return nil, err
	}
	trial := apitype.Trial{
		If: c, State: body.State, Directory: body.Directory, Agent: body.Agent, SessionID: body.SessionID, Save: body.Save, Record: body.Record,
		Once: body.Once, ScheduleID: body.ScheduleID, Replies: body.Replies,
	}
	result, err := h.services.Trials.Try(ctx, req.caller, trial, in.parsed())
	return unlessWaiting(http.StatusOK, result, result.ApprovalID), err
}

// asUntil reads a condition with the defaults and the limits that it has as a schedule's until.
func asUntil(condition json.RawMessage) (schedule.Condition, error) {
	spec, err := schedule.Parse(fmt.Appendf(nil, `{"until": %s, "prompt": "try"}`, condition))
	if err != nil {
		return schedule.Condition{}, err
	}
	return *spec.Until, nil
}
