package audit

import (
	"context"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// grpcStatus finds a query that knows only HTTP's codes, where a proxy has gRPC's too. A dead gRPC service gives no 5xx.
func grpcStatus(ctx context.Context, t *trial) *lint.Finding {
	selector := t.selectorOf("istio_requests_total", "traefik_router_requests_total", "traefik_service_requests_total", "traefik_entrypoint_requests_total")
	if selector == nil {
		return nil
	}
	label := "code"
	httpLabel := "code"
	if syntax.MetricName(selector) == "istio_requests_total" {
		label = "grpc_response_status"
		httpLabel = "response_code"
	}
	tellsApart := func(filter metricsql.LabelFilter) bool {
		return filter.Label == label && meaning.Passes(filter, "0") != meaning.Passes(filter, "14")
	}
	// grpc returns a selector with a filter on the gRPC status in place of those on the HTTP status.
	grpc := func(selector syntax.Expr, statuses string) syntax.Expr {
		return syntax.MapFilters(selector, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
			filters = slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool { return filter.Label == httpLabel })
			return append(filters, metricsql.LabelFilter{Label: label, Value: statuses, IsRegexp: true})
		})
	}
	if slices.ContainsFunc(syntax.Filters(t.Expr), tellsApart) || !t.hasSamples(ctx, []syntax.Expr{grpc(selector, "[0-9]|1[0-6]")}, "2d", t.tonight()) {
		return nil
	}
	const faults = "2|4|1[2-5]" // those for which the server is to blame
	message := "some requests are gRPC, whose failures are no 5xx, so a dead service reads 100%; its status is in the label " + label
	return t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, _ := syntax.AsRollup(node)
		other := r
		switch {
		case !r.ReadsCounter():
			return nil
		case meaning.CountsErrors(node):
			other.Expr = grpc(r.Expr, faults)
		case meaning.CountsSuccesses(node):
			r.Expr = syntax.WithFilter(r.Expr, metricsql.LabelFilter{Label: label, Value: faults, IsRegexp: true, IsNegative: true})
			other.Expr = grpc(other.Expr, "[0135-9]|1[016]")
		default:
			return nil
		}
		return syntax.Build("A or B", r.Call(), other.Call())
	})
}
