package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/scheduler/scheduler/internal/engine"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

type sendQuery struct {
	Session string `path:"id"`
	Hosting
}

type sessionQuery struct {
	Session string `path:"id"`
	Target  string `query:"target" doc:"The target that its wakes would name."`
	Hosting
}

func (h *Handler) sessionRoutes() {
	register(h, route{
		id: "sendWake", method: http.MethodPost, path: "/v1/sessions/{id}/wakes", summary: "Queue a wake now, with no schedule",
		status: http.StatusAccepted, body: reflect.TypeFor[engine.Direct](),
	}, h.send)
	register(h, route{id: "getSession", method: http.MethodGet, path: "/v1/sessions/{id}", summary: "Tell how a session is woken, and whether it was deleted"},
		func(ctx context.Context, req request, in *sessionQuery) (*reply[engine.Session], error) {
			return answer(h.engine.Session(ctx, req.caller, in.Session, in.Target, engine.Consent{Hosted: in.Host != ""}))
		})
	register(h, route{id: "removeSession", method: http.MethodDelete, path: "/v1/sessions/{id}", summary: "Remove a session's schedules, wakes and open approvals"},
		func(ctx context.Context, req request, in *byID) (*struct{}, error) {
			_, err := h.engine.RemoveSession(ctx, req.caller, in.ID)
			return &struct{}{}, err
		})
}

func (h *Handler) send(ctx context.Context, req request, in *sendQuery) (*reply[schedule.Wake], error) {
	var body engine.Direct
	if err := strict.Decode(req.body, &body); err != nil {
		return nil, err
	}
	return answer(h.engine.Send(ctx, req.caller, in.Session, body, engine.Consent{Hosted: in.Host != ""}))
}

// Send queues a wake that no schedule sends. Of the consent, only Hosted counts.
func (c Client) Send(ctx context.Context, session string, wake engine.Direct, consent engine.Consent) (schedule.Wake, error) {
	return call[schedule.Wake](ctx, c, http.MethodPost, sessionPath(session)+"/wakes", consentQuery(engine.Consent{Hosted: consent.Hosted}), wake)
}

// Session looks a session up. Of the consent, only Hosted counts.
func (c Client) Session(ctx context.Context, session, target string, consent engine.Consent) (engine.Session, error) {
	query := consentQuery(engine.Consent{Hosted: consent.Hosted})
	query.Set("target", target)
	return call[engine.Session](ctx, c, http.MethodGet, sessionPath(session), query, nil)
}

// RemoveSession deletes all that the caller may see of a session, if there is any.
func (c Client) RemoveSession(ctx context.Context, session string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, sessionPath(session), nil, nil)
	return err
}
