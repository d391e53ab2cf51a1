package web

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service"
	"github.com/scheduler/scheduler/schedule"
)

const (
	pageSize   = 25
	shownSlots = 5
	maxForm    = 1 << 20
)

var operator = apitype.Caller{Operator: true}

type object = map[string]any

func (h *handler) viewRoutes() {
	h.sharedView("GET /page/status", h.status)
	h.sharedView("GET /page/overview", h.overview)
	h.sharedView("GET /page/schedules/{id}", h.schedule)
	h.view("GET /page/approvals", h.openApprovals)
	h.view("GET /page/approvals/{id}", h.approval)
	h.view("GET /page/inbox", h.inbox)
	h.view("GET /page/counts/wakes", h.countWakes)
	h.view("POST /page/inbox/ack", h.acknowledge)
	h.view("GET /page/targets", func(r *http.Request) (any, error) { return h.Services.Overview.Targets(r.Context()) })
	h.view("GET /page/choices", func(r *http.Request) (any, error) {
		c := h.Settings.Config()
		recipes, err := h.operatorClient().Recipes(r.Context(), "")
		return object{
			"targets": slices.Sorted(maps.Keys(c.Targets)), "agents": slices.Sorted(maps.Keys(c.Agents)),
			"defaultTarget": c.DefaultTarget, "timezone": c.Timezone,
			"conditions": conditionChoices(recipes.Items),
		}, err
	})
	h.view("POST /page/track/choice", h.trackChoice)
	h.view("POST /page/track", h.track)
	h.view("POST /page/slots", h.slots)
	h.view("POST /page/schedules/{id}/preview", h.previewEdit)
	h.view("POST /page/grants", describeAsked)
}

// status has the time, since the browser's clock may be wrong.
func (h *handler) status(r *http.Request, c apitype.Caller) (any, error) {
	attention, err := h.Services.Overview.Attention(r.Context())
	return object{"attention": attention, "readOnly": c.IsViewer(), "now": schedule.Time{Time: time.Now()}}, err
}

func (h *handler) openApprovals(r *http.Request) (any, error) {
	page, err := h.approvals(r, pageSize, r.URL.Query().Get("cursor"))
	if err != nil {
		return nil, err
	}
	waiting, err := h.Services.Overview.Attention(r.Context())
	return counted(page, waiting.Approvals), err
}

func (h *handler) inbox(r *http.Request) (any, error) {
	page, err := h.Services.Overview.Inboxes(r.Context(), pageSize, r.URL.Query().Get("cursor"))
	if err != nil {
		return nil, err
	}
	waiting, err := h.Services.Overview.Attention(r.Context())
	return counted(page, waiting.Unread), err
}

// entry is a line of history. Code is what ran then, which an edit may since have changed.
type entry struct {
	schedule.Entry
	Code string `json:"code,omitempty"`
}

func newEntry(e schedule.Entry) entry {
	var recorded struct{ If struct{ Code string } }
	_ = json.Unmarshal(e.Case, &recorded) // only a failed check has one, and only if it is small
	e.Case = nil
	return entry{e, recorded.If.Code}
}

func (h *handler) schedule(r *http.Request, c apitype.Caller) (any, error) {
	s, err := h.Services.Overview.Summary(r.Context(), c, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if err := h.addDelivery(r.Context(), c, &s); err != nil {
		return nil, err
	}
	past, err := h.Services.Schedules.HistoryWithCases(r.Context(), c, s.ID, pageSize, r.URL.Query().Get("cursor"))
	if err != nil {
		return nil, err
	}
	history := apitype.Page[entry]{Items: make([]entry, len(past.Items)), NextCursor: past.NextCursor}
	for i, e := range past.Items {
		history.Items[i] = newEntry(e)
	}
	entries, err := h.Services.Overview.CountHistory(r.Context(), s.ID)
	view := object{"schedule": s, "history": counted(history, entries), "state": indented(s.State), "grants": describeGrants(s.Grants(), nil, s.Directory)}
	if check := s.Check(); check != nil {
		view["condition"] = describe(check)
		view["args"] = check.Args.Lines()
	}
	return view, err
}

// counted adds the length of a list to one of its pages, for the pager to show.
func counted[T any](page apitype.Page[T], total int) service.Counted[T] {
	return service.Counted[T]{Page: page, Total: total}
}

// acknowledge takes the names in the body, since a browser cannot put "." or ".." in a path.
func (h *handler) acknowledge(r *http.Request) (any, error) {
	var wake struct{ SessionID, ID string }
	if err := decode(r, &wake); err != nil {
		return nil, err
	}
	return object{}, h.Services.Sessions.Ack(r.Context(), operator, wake.SessionID, wake.ID)
}

func decode(r *http.Request, into any) error {
	if err := json.NewDecoder(io.LimitReader(r.Body, maxForm)).Decode(into); err != nil {
		return apitype.Errorf(apitype.Invalid, "body: %v", err)
	}
	return nil
}

// indented lays JSON out without reading its values, which a browser would round or mangle.
func indented(value json.RawMessage) string {
	var text bytes.Buffer
	if json.Indent(&text, value, "", "  ") != nil {
		return string(value)
	}
	return text.String()
}
