package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

const (
	applyPath = "/v1/apply"
	// maxApplied keeps an apply within the server's memory.
	maxApplied = 100_000
	// maxApplyPart bounds one schedule, and all beside the schedules. The largest valid one fits, even if all its text is escaped.
	maxApplyPart = 4 << 20
)

// scheduleSet names the body in the schemas.
type scheduleSet apitype.ApplyBody[newSchedule]

type applyQuery struct {
	Approve bool `query:"approve" doc:"The operator approves what the rules would ask about."`
}

func (h *Handler) applyRoute() {
	register(h, route{
		id: "applySchedules", method: http.MethodPost, path: applyPath, summary: "Create or update a set of schedules, all or none",
		body: reflect.TypeFor[scheduleSet](),
	}, h.apply)
}

func (h *Handler) apply(ctx context.Context, req request, in *applyQuery) (*reply[apitype.Page[apitype.Applied]], error) {
	batch, written, err := parseBatch(req.body)
	if err != nil {
		return nil, err
	}
	entries := service.Entries{Count: len(written), Read: func(i int) (schedule.Spec, error) { return parseEntry(written[i]) }}
	applied, err := h.services.Schedules.ApplyEntries(ctx, req.caller, batch, entries, apitype.Consent{Approve: in.Approve})
	for _, one := range applied {
		apitype.SetOrigin(one.Trigger, req.origin)
	}
	return answer(apitype.Page[apitype.Applied]{Items: applied}, err)
}

// parseBatch returns the batch without its specs, and the JSON of each of those.
func parseBatch(data []byte) (batch apitype.Batch, written [][]byte, err error) {
	rest, entries, err := strict.CutList(data, "schedules")
	if err != nil {
		return batch, nil, err
	}
	if len(rest) > maxApplyPart {
		return batch, nil, apitype.Errorf(apitype.TooLarge, `body: %d bytes beside the list "schedules"; send {"schedules": [...]}`, len(rest))
	}
	var body apitype.ApplyBody[json.RawMessage]
	if err := strict.Decode(rest, &body); err != nil {
		return batch, nil, err
	}
	if body.Schedules == nil { // or prune would take a slip for "remove them all"
		return batch, nil, &schedule.FieldError{Field: "schedules", Problem: "missing; give a list of schedules, or [] for none"}
	}
	for _, entry := range entries {
		if len(written) == maxApplied {
			return batch, nil, apitype.Errorf(apitype.TooLarge, "schedules: more than %d; apply them as several sets, each with its own source", maxApplied).WithField("schedules")
		}
		written = append(written, entry)
	}
	batch = apitype.Batch{Source: body.Source, Prune: body.Prune, DryRun: body.DryRun, KeepState: body.KeepState, OnlyIfRoutine: body.OnlyIfRoutine}
	return batch, written, nil
}

func parseEntry(data []byte) (schedule.Spec, error) {
	if len(data) > maxApplyPart {
		return schedule.Spec{}, apitype.Errorf(apitype.TooLarge, "%d bytes; keep a schedule within %d", len(data), maxApplyPart)
	}
	spec, err := schedule.Parse(data)
	fault, ok := errors.AsType[*schedule.FieldError](err)
	if ok && (fault.Field == "if.file" || fault.Field == "until.file") {
		fault.Problem = `the server reads no script from a file; send its text as code, or use "scheduler apply"`
	}
	return spec, err
}
