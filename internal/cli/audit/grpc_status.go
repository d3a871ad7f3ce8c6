package audit

import (
	"context"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// grpcFaults is the gRPC statuses for which the server is to blame.
const grpcFaults = "2|4|1[2-5]"

// grpcStatus finds a query that knows only HTTP's codes, where a proxy has gRPC's too. A dead gRPC service gives no 5xx.
func grpcStatus(ctx context.Context, t *trial) *lint.Finding {
	selector := t.selectorOf("istio_requests_total", "traefik_router_requests_total", "traefik_service_requests_total", "traefik_entrypoint_requests_total")
	if selector == nil {
		return nil
	}
	httpLabel := "code"
	label := "code"
	isGRPC := metricsql.LabelFilter{Label: "protocol", Value: "grpc.*", IsRegexp: true}
	if syntax.MetricName(selector) == "istio_requests_total" {
		httpLabel = "response_code"
		label = "grpc_response_status"
		isGRPC = metricsql.LabelFilter{Label: label, IsNegative: true}
	}
	tellsApart := func(filter metricsql.LabelFilter) bool {
		return filter.Label == label && meaning.Passes(filter, "0") != meaning.Passes(filter, "14")
	}
	// calls returns the selector of gRPC calls, in place of one with filters on the HTTP status.
	calls := func(selector syntax.Expr, more ...metricsql.LabelFilter) syntax.Expr {
		return syntax.MapFilters(selector, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
			filters = slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool { return filter.Label == httpLabel })
			return slices.Concat(filters, []metricsql.LabelFilter{isGRPC}, more)
		})
	}
	if slices.ContainsFunc(syntax.Filters(t.Expr), tellsApart) || !t.hasSamples(ctx, []syntax.Expr{calls(selector)}, "2d", t.tonight()) {
		return nil
	}
	message := "some requests are gRPC, whose failures are no 5xx; its status is in the label " + label
	return t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, _ := syntax.AsRollup(node)
		other := r
		switch {
		case !r.ReadsCounter():
			return nil
		case meaning.CountsErrors(node):
			other.Expr = calls(r.Expr, metricsql.LabelFilter{Label: label, Value: grpcFaults, IsRegexp: true})
		case meaning.CountsSuccesses(node):
			r.Expr = syntax.WithFilter(r.Expr, metricsql.LabelFilter{Label: label, Value: grpcFaults, IsRegexp: true, IsNegative: true})
			if label != httpLabel { // A good call has a good HTTP status too.
				return r.Call()
			}
			other.Expr = calls(other.Expr, metricsql.LabelFilter{Label: label, Value: "[0135-9]|1[016]", IsRegexp: true})
		default:
			return nil
		}
		return syntax.Build("A or B", r.Call(), other.Call())
	})
}
