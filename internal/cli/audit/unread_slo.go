package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// unreadSLO finds an SLO of Pyrra that the query's metrics say nothing about.
// One with grouping has no generic rules, and one of over 30 days has no burn rate over five minutes.
func unreadSLO(ctx context.Context, t *trial) *lint.Finding {
	isChosen := slices.ContainsFunc(syntax.Filters(t.Expr), func(filter metricsql.LabelFilter) bool {
		return filter.Label != "__name__" && filter.Value != "" && filter.Value != "SLOMetricAbsent"
	})
	if isChosen || !t.readsPyrra() {
		return nil
	}
	unread := `count by (slo) ({__name__=~".+:burnrate([1-9]|[12][0-9])m", slo!=""})`
	for _, selector := range t.selectors() {
		if syntax.MetricName(selector) != "" && meaning.IsErrorRatio(selector) { // It names one metric's SLOs.
			return nil
		}
		unread += " unless count by (slo) (" + syntax.Print(selector) + ")"
	}
	if !t.occurs(ctx, parse("%s", unread)) {
		return nil
	}
	return &lint.Finding{
		Message: "the query's metrics leave out an SLO of Pyrra, as for one with grouping, or with a window of over 30 days, so it has no row or always reads 100%",
		Fix:     parse("%s", recipes.Named("Pyrra").Query()),
	}
}

func (t *trial) readsPyrra() bool {
	return slices.ContainsFunc(syntax.Filters(t.Expr), func(filter metricsql.LabelFilter) bool {
		return filter.Label == "__name__" && (strings.HasPrefix(filter.Value, "pyrra_") || strings.Contains(filter.Value, ":burnrate"))
	})
}
