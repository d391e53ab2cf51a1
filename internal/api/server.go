// Package api is the routes of the HTTP API.
//
// Every failure is an RFC 9457 [apitype.Error]. The routes hold no rule of their own
// about schedules: they decode, call a service and encode.
package api

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/doctor"
	"github.com/scheduler/scheduler/internal/metrics"
	"github.com/scheduler/scheduler/internal/service"
	"github.com/scheduler/scheduler/internal/settings"
)

// Options are the parts of a [Handler].
type Options struct {
	Services service.Services
	Settings *settings.Current
	Doctor   *doctor.Doctor
	Metrics  *metrics.Metrics
	// ServerID is given out as [apitype.Session.ServerID].
	ServerID string
	// DataDir is where a large body is kept while it arrives. Empty means the folder for temporary files.
	DataDir string
	Log     *zap.Logger
}

// Handler serves the API.
type Handler struct {
	services service.Services
	settings *settings.Current
	doctor   *doctor.Doctor
	metrics  *metrics.Metrics
	log      *zap.Logger
	serverID string
	dataDir  string
	limits   limits
	routes   map[string]route // by their patterns in mux
	mux      *http.ServeMux
	api      huma.API
	// definitions are the changes made to api, in order. See [Handler.define].
	definitions []func(huma.API)
}

// NewHandler returns the API of a server.
func NewHandler(o Options) *Handler {
	h := &Handler{
		services: o.Services,
		settings: o.Settings,
		doctor:   o.Doctor,
		metrics:  o.Metrics,
		log:      o.Log,
		serverID: o.ServerID,
		dataDir:  o.DataDir,
		limits:   newLimits(),
		routes:   map[string]route{},
		mux:      http.NewServeMux(),
	}
	h.api = humago.New(h.mux, describeAPI(withoutBodies{newSchemas()}))
	h.api.UseMiddleware(unescapePath, checkQuery)
	h.scheduleRoutes()
	h.controlRoutes()
	h.statusRoute()
	h.inboxRoutes()
	h.sessionRoutes()
	h.wakeRoutes()
	h.silenceRoutes()
	h.checkRoutes()
	h.approvalRoutes()
	h.savedRoutes()
	h.applyRoute()
	h.triggerRoutes()
	h.metricsRoute()
	h.doctorRoute()
	h.configRoutes()
	h.mcpLoginRoutes()
	h.healthRoutes()
	h.openAPIRoute()
	return h
}

// request is what every route may know beyond its parameters.
type request struct {
	caller        apitype.Caller
	authorization string // the header that proved the caller
	body          []byte
	share         *share
	origin        string // see originOf
	// These are set in place of the others for a secret URL.
	discardBody func()
	replyHeader http.Header
}

type requestKey struct{}

// ServeHTTP lets a request in, or refuses it with a problem.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	share := new(share)
	defer share.release()
	req, problem := h.admit(w, r, share)
	if problem != nil {
		writeError(w, problem)
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), requestKey{}, req))
	r.URL = routable(r.URL)
	if req.discardBody != nil {
		r.URL.RawQuery = "" // senders add parameters of their own
	}
	h.mux.ServeHTTP(timedWriter{w}, r)
}

// timedWriter gives up on a caller that does not read its reply, which would keep its share for good.
type timedWriter struct{ http.ResponseWriter }

func (w timedWriter) Write(p []byte) (int, error) {
	// A writer with no connection behind it has no deadline, and needs none.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(TransferTimeout))
	return w.ResponseWriter.Write(p)
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// routable keeps a path's segments escaped on their way through the mux, which
// would take the session "/" for a trailing slash. unescapePath undoes it.
func routable(u *url.URL) *url.URL { return &url.URL{Path: u.EscapedPath(), RawQuery: u.RawQuery} }

func unescapePath(ctx huma.Context, next func(huma.Context)) {
	r, _ := humago.Unwrap(ctx)
	for _, p := range ctx.Operation().Parameters {
		if p.In == "path" {
			value, _ := url.PathUnescape(r.PathValue(p.Name)) // an escaped path is always valid
			r.SetPathValue(p.Name, value)
		}
	}
	next(ctx)
}

// admit finds out who calls, checks that the route exists and is theirs, finds room for the request, and reads the body, in that order.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request, share *share) (req request, problem *apitype.Error) {
	if isTrigger(r) {
		return request{discardBody: func() { discardBody(w, r) }, replyHeader: w.Header()}, h.checkRoute(w, r) // it reads nothing until the secret has proved good
	}
	if r.URL.Path == healthPath || r.URL.Path == readyPath {
		return req, h.checkRoute(w, r)
	}
	req.authorization = r.Header.Get("Authorization")
	req.caller, problem = h.identify(req.authorization)
	if problem != nil {
		w.Header().Set("WWW-Authenticate", `Bearer realm="scheduler"`)
		return req, problem
	}
	problem = h.checkRoute(w, r)
	if problem != nil {
		return req, problem
	}
	problem = h.authorize(r, req.caller)
	if problem != nil {
		discardBody(w, r)
		return req, problem
	}

	req.origin = originOf(r)
	req.share = share
	share.caller = req.caller
	// A request that waits here has a connection, which it may lose after the grace.
	problem = share.take(r.Context(), h.limits.requests, 1, connectionGrace*3/4)
	if problem != nil {
		w.Header().Set("Connection", "close")
		return req, problem
	}
	keepOpen(r.Context())
	if r.Method == http.MethodPost || r.Method == http.MethodPatch {
		req.body, problem = h.readBody(w, r, share)
	}
	return req, problem
}

// patternOf returns the pattern of the route that would serve a request with this method, or "" if none would.
func (h *Handler) patternOf(r *http.Request, method string) string {
	_, pattern := h.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: routable(r.URL)})
	return pattern
}

// checkRoute refuses what the mux would answer in plain text or by a redirect.
func (h *Handler) checkRoute(w http.ResponseWriter, r *http.Request) *apitype.Error {
	if !isText(r.URL.Path) {
		return invalid("path", r.URL.Path, notText)
	}
	serves := func(method string) bool { return h.patternOf(r, method) != "" }
	var allowed []string
	escaped := r.URL.EscapedPath()
	if path.Clean(escaped) == escaped {
		if serves(r.Method) {
			return nil
		}
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
			if serves(method) {
				allowed = append(allowed, method)
			}
		}
	}
	if len(allowed) == 0 {
		return apitype.Errorf(apitype.NotFound, "path %.200q: no such route; /openapi.json lists them", r.URL.Path)
	}
	allow := strings.Join(allowed, ", ")
	w.Header().Set("Allow", allow)
	return apitype.Errorf(apitype.MethodNotAllowed, "method %.20q: %.200q takes %s", r.Method, r.URL.Path, allow)
}

// reply is a route's answer with a JSON body.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// outcome is the answer of a route whose request may have to wait for approval.
type outcome[T any] struct {
	Status   int
	Location string `header:"Location"`
	Body     T
}

// unlessWaiting answers with status, or with 202 if there is an open approval.
func unlessWaiting[T any](status int, body T, approvalID string) *outcome[T] {
	if approvalID != "" {
		return &outcome[T]{Status: http.StatusAccepted, Location: approvalPath(approvalID), Body: body}
	}
	return &outcome[T]{Status: status, Body: body}
}

// register adds a route whose errors become problems.
func register[In, Out any](h *Handler, r route, serve func(context.Context, request, *In) (*Out, error)) {
	handle := func(ctx context.Context, in *In) (*Out, error) {
		req, _ := ctx.Value(requestKey{}).(request)
		if r.body != nil && !r.optionalBody && len(req.body) == 0 {
			return nil, apitype.Errorf(apitype.Invalid, "body: it is empty; send a JSON object")
		}
		if r.paged {
			if err := req.share.take(ctx, h.limits.pages, 1, roomTimeout); err != nil {
				return nil, err
			}
		}
		out, err := serve(ctx, req, in)
		if err != nil {
			return nil, h.problem(ctx, r.id, err)
		}
		if r.longPoll {
			if _, revoked := h.identify(req.authorization); revoked != nil {
				return nil, revoked
			}
		}
		return out, nil
	}
	h.routes[r.method+" "+r.path] = r
	h.define(func(api huma.API) {
		huma.Register(api, r.operation(api.OpenAPI()), handle)
		r.describe(api.OpenAPI())
	})
}

func approvalPath(id string) string { return approvalsPath + "/" + id }
func schedulePath(id string) string { return "/v1/schedules/" + id }
