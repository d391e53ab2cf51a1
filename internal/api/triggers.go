package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service"
)

const (
	failPath = "/fail"
	// maxDiscarded is above the 25 MB at which GitHub caps a webhook's payload.
	maxDiscarded = 32 << 20
)

type triggered struct {
	Queued bool `json:"queued" doc:"False if the schedule is not active."`
}

type triggerReply struct {
	Status int
	Body   triggered
}

type bySecret struct {
	Secret string `path:"secret"`
}

func (h *Handler) triggerRoutes() {
	const path = "/v1/schedules/{id}/trigger"
	register(h, route{
		id: "createTrigger", method: http.MethodPost, path: path, status: http.StatusCreated,
		summary: "Make a schedule's secret URL, in place of any earlier one",
	}, func(ctx context.Context, req request, in *byID) (*reply[apitype.SecretPath], error) {
		secret, err := h.services.Schedules.NewTrigger(ctx, req.caller, in.ID)
		return answer(apitype.SecretPath{Path: apitype.TriggersPath + secret}, err)
	})
	register(h, route{id: "revokeTrigger", method: http.MethodDelete, path: path, summary: "Revoke a schedule's secret URL"},
		func(ctx context.Context, req request, in *byID) (*struct{}, error) {
			return &struct{}{}, h.services.Schedules.RevokeTrigger(ctx, req.caller, in.ID)
		})
	h.secretRoute("trigger", http.MethodPost, "", "Check a schedule now, or call a heartbeat; the body and the query are ignored")
	h.secretRoute("callHeartbeat", http.MethodGet, "", "Call a heartbeat")
	h.secretRoute("failHeartbeat", http.MethodPost, failPath, "Say that a heartbeat's job failed")
	h.secretRoute("failHeartbeatByGet", http.MethodGet, failPath, "Say that a heartbeat's job failed")
}

// secretRoute adds one way to use a secret URL. A heartbeat takes them all and answers 200, since its
// callers may accept nothing else. Any other schedule takes only a POST with no suffix, and answers 202.
func (h *Handler) secretRoute(id, method, suffix, summary string) {
	r := route{id: id, method: method, path: apitype.TriggersPath + "{secret}" + suffix, summary: summary, access: public}
	onlyHeartbeat := method != http.MethodPost || suffix != ""
	if !onlyHeartbeat {
		r.status = http.StatusAccepted
	}
	register(h, r, func(ctx context.Context, req request, in *bySecret) (*triggerReply, error) {
		failed := suffix == failPath
		t, err := h.services.Schedules.Trigger(ctx, service.TriggerRequest{Secret: in.Secret, Failed: failed, OnlyHeartbeat: onlyHeartbeat})
		switch {
		case errors.Is(err, service.ErrNotHeartbeat) && failed:
			return nil, apitype.Errorf(apitype.NotFound, "%v, so its URL has no %s; leave that out", err, failPath)
		case errors.Is(err, service.ErrNotHeartbeat):
			req.replyHeader.Set("Allow", http.MethodPost)
			return nil, apitype.Errorf(apitype.MethodNotAllowed, "%v, so its URL takes only POST", err)
		case err != nil:
			return nil, err
		}
		req.discardBody()
		if t.Heartbeat {
			return &triggerReply{http.StatusOK, triggered{t.Queued}}, nil
		}
		return &triggerReply{http.StatusAccepted, triggered{t.Queued}}, nil
	})
	if !onlyHeartbeat {
		h.define(func(api huma.API) {
			responses := api.OpenAPI().Paths[r.path].Post.Responses
			responses["200"] = &huma.Response{Description: "A heartbeat has stored the call", Content: responses["202"].Content}
		})
	}
}

// originOf returns the address to which a request was sent, as its sender or a proxy gives that.
func originOf(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// isTrigger goes by the escaped path, as the mux does.
func isTrigger(r *http.Request) bool {
	return strings.HasPrefix(r.URL.EscapedPath(), apitype.TriggersPath)
}

// discardBody lets a sender finish. One that is cut off in mid-body sees a
// broken connection in place of the answer.
func discardBody(w http.ResponseWriter, r *http.Request) {
	if _, err := io.CopyN(io.Discard, r.Body, maxDiscarded); !errors.Is(err, io.EOF) {
		w.Header().Set("Connection", "close")
	}
}
