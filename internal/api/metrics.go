package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/scheduler/scheduler/internal/apitype"
)

func (h *Handler) metricsRoute() {
	const path = "/metrics"
	register(h, route{
		id: "getMetrics", method: http.MethodGet, path: path, summary: "Get the metrics for Prometheus",
		access: operatorAndViewers, refusal: "the metrics cover every agent; use a viewer's token or the operator's",
	}, func(ctx context.Context, req request, _ *struct{}) (*huma.StreamResponse, error) {
		silences := func(ctx context.Context) ([]apitype.Silence, error) {
			return h.services.Silences.Active(ctx, req.caller)
		}
		gatherer := h.metrics.Scrape(ctx, h.doctor.Health.Check(ctx), h.settings.Config().Metrics, silences, h.services.Schedules.SecretsFrom(req.caller))
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}).ServeHTTP(w, r)
		}}, nil
	})
	h.define(func(api huma.API) {
		api.OpenAPI().Paths[path].Get.Responses["200"].Content = map[string]*huma.MediaType{
			"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}},
		}
	})
}
