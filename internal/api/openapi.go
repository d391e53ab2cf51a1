package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

// route names an operation and describes it for OpenAPI.
type route struct {
	id, method, path, summary string
	status                    int          // zero means 200, or 204 with no body
	body                      reflect.Type // nil if it takes none
	optionalBody              bool         // the body may be left out
	access                    access
	refusal                   string // what an agent is told, if the route is not for agents
	longPoll                  bool   // it may wait for minutes, so the token is checked again before it answers
	mayWait                   bool   // it answers 202 while an approval is open
	paged                     bool   // it answers with a page of a list, which may be large
}

func (r route) operation(doc *huma.OpenAPI) huma.Operation {
	problem := doc.Components.Schemas.Schema(reflect.TypeFor[apitype.Error](), true, "")
	op := huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, DefaultStatus: r.status,
		SkipValidateParams: true,
		Extensions:         map[string]any{"x-access": r.access.roles()},
		Responses: map[string]*huma.Response{
			"default": {Description: "A problem", Content: map[string]*huma.MediaType{apitype.ProblemMediaType: {Schema: problem}}},
		},
	}
	if r.access != public {
		op.Security = []map[string][]string{{"token": {}}}
	}
	return op
}

// describe runs after the route is registered. Told earlier, huma would
// decode the body itself, and its errors name neither the value nor the fix.
func (r route) describe(doc *huma.OpenAPI) {
	if r.body == nil {
		return
	}
	op := doc.Paths[r.path].Post
	if r.method == http.MethodPatch {
		op = doc.Paths[r.path].Patch
	}
	if r.mayWait {
		waiting := *op.Responses[strconv.Itoa(op.DefaultStatus)]
		waiting.Description = "It waits for the operator's approval"
		op.Responses[strconv.Itoa(http.StatusAccepted)] = &waiting
	}
	op.RequestBody = &huma.RequestBody{Required: !r.optionalBody, Content: map[string]*huma.MediaType{
		"application/json": {Schema: doc.Components.Schemas.Schema(r.body, true, "")},
	}}
}

// releasedNames keeps the names of schemas whose Go types are called something else. Generated clients use them.
var releasedNames = map[reflect.Type]string{
	reflect.TypeFor[schedule.Health]():           "ScheduleHealth", // "Health" is the reply of /healthz
	reflect.TypeFor[apitype.Error]():             "Problem",
	reflect.TypeFor[apitype.DirectWake]():        "Direct",
	reflect.TypeFor[apitype.PermissionRequest](): "Request",
}

func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(releasedNames[t], huma.DefaultSchemaNamer(t, hint))
}

func newSchemas() huma.Registry {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[schedule.Time](), reflect.TypeFor[time.Time]())
	schemas.RegisterTypeAlias(reflect.TypeFor[schedule.Duration](), reflect.TypeFor[duration]())
	return schemas
}

// withoutBodies is a registry that gives every struct an empty schema. The schemas of
// the bodies take a megabyte, and only the OpenAPI document needs them.
type withoutBodies struct{ huma.Registry }

// Schema implements [huma.Registry].
func (r withoutBodies) Schema(t reflect.Type, allowRef bool, hint string) *huma.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		return &huma.Schema{}
	}
	return r.Registry.Schema(t, allowRef, hint)
}

// describeAPI leaves out huma's own pages, which load scripts from elsewhere,
// and its `$schema` field.
func describeAPI(schemas huma.Registry) huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "scheduler", Version: "1", Description: "Schedules that wake a session only when a script says so."},
			Components: &huma.Components{
				Schemas:         schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats: huma.DefaultFormats,
	}
}

// define makes a change to the API that serves, and keeps it for [Handler.document] to make again.
func (h *Handler) define(change func(huma.API)) {
	change(h.api)
	h.definitions = append(h.definitions, change)
}

// document returns the OpenAPI document of a copy of the API that has all its schemas.
func (h *Handler) document() ([]byte, error) {
	described := humago.New(http.NewServeMux(), describeAPI(newSchemas()))
	for _, change := range h.definitions {
		change(described)
	}
	return json.Marshal(described.OpenAPI())
}

func (h *Handler) openAPIRoute() {
	document := sync.OnceValues(h.document)
	const pattern = "GET /openapi.json"
	h.routes[pattern] = route{access: anyToken}
	h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		text, err := document()
		if err != nil {
			h.Refuse(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text) // fails only if the client has gone
	})
}

// duration stands for [schedule.Duration] in the schemas.
type duration struct{}

// Schema implements [huma.SchemaProvider].
func (duration) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeString, Examples: []any{"90s", "1h30m", "5 minutes"}},
		{Type: huma.TypeNumber, Description: "Seconds."},
	}}
}

// newSchedule stands for what [schedule.Parse] reads.
type newSchedule struct{}

// Schema implements [huma.SchemaProvider].
func (newSchedule) Schema(r huma.Registry) *huma.Schema {
	s := huma.SchemaFromType(r, reflect.TypeFor[schedule.Spec]())
	s.Properties["prompt"] = &huma.Schema{Type: huma.TypeString, Description: "Short for an action with this prompt. Give one of the two."}
	s.Properties["when"].Description = "Required, unless until or a heartbeat is given."
	s.Required = nil
	return s
}

// scheduleEdit stands for what [schedule.Spec.Patch] reads.
type scheduleEdit struct{}

// Schema implements [huma.SchemaProvider].
func (scheduleEdit) Schema(r huma.Registry) *huma.Schema {
	s := newSchedule{}.Schema(r)
	for name, field := range s.Properties {
		s.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{field, {Type: "null"}}}
	}
	s.Properties["keepState"] = &huma.Schema{Type: huma.TypeBoolean, Description: "Keep the state although the code changes."}
	return s
}
