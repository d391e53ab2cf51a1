package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/engine"
	"github.com/scheduler/scheduler/permission"
)

const problemType = "application/problem+json"

// Problem is a refused or failed request, in the form of RFC 9457.
type Problem struct {
	Title  string           `json:"title"`
	Status int              `json:"status"`
	Detail string           `json:"detail" doc:"The field, the value and the fix."`
	Asks   []permission.Ask `json:"asks,omitempty" doc:"What the operator would approve by repeating the request with approve=true."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus makes huma send the problem as it is.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType gives huma the media type of a problem.
func (*Problem) ContentType(string) string { return problemType }

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has gone
}

func problemf(status int, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func invalid(field, value, fix string) *Problem {
	return problemf(http.StatusBadRequest, "%s %.200q: %s", field, value, fix)
}

var statuses = map[engine.Code]int{
	engine.Invalid:     http.StatusBadRequest,
	engine.Forbidden:   http.StatusForbidden,
	engine.NotFound:    http.StatusNotFound,
	engine.Conflict:    http.StatusConflict,
	engine.TooLarge:    http.StatusRequestEntityTooLarge,
	engine.Unavailable: http.StatusServiceUnavailable,
}

// Refuse answers a request that is served beside the API with the problem for err.
func (h *Handler) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	p, ready := errors.AsType[*Problem](err)
	if !ready {
		p = h.problem(r.Context(), r.Pattern, err)
	}
	p.write(w)
}

// problem is the one place where an error of the engine becomes HTTP.
func (h *Handler) problem(ctx context.Context, operation string, err error) *Problem {
	if known := engine.Classify(err); known != nil {
		p := problemf(statuses[known.Code], "%s", known.Message)
		p.Asks = known.Asks
		return p
	}
	if ctx.Err() != nil {
		return problemf(http.StatusServiceUnavailable, "the request was cut short; send it again")
	}
	h.log.Error("request failed", zap.String("operation", operation), zap.Error(err))
	return problemf(http.StatusInternalServerError, "the server failed; its log has the cause")
}
