package audit

import (
	"context"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// proberUp finds a query that judges by up alone, where that was 1 for a probe that had failed.
func proberUp(ctx context.Context, t *trial) *lint.Finding {
	const (
		message = "for a probe, up only says that the prober answered, so a dead site counts as up; give the probes a group that reads probe_success"
		isProbe = "on (job) last_over_time(probe_success[2d])"
	)
	isOther := func(selector syntax.Expr) bool { return syntax.MetricName(selector) != "up" }
	if slices.ContainsFunc(t.selectors(), isOther) {
		return nil
	}
	return t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		if !syntax.IsSelector(node) || !t.occurs(ctx, syntax.Build("probe_success == 0 and on (instance, job, target) A == 1", node)) {
			return nil
		}
		allJobs := "count by (job) (last_over_time(" + syntax.Print(node) + "[2d]))"
		if len(t.ask(ctx, t.tonight(), "%s unless %s", allJobs, isProbe)) == 0 {
			return syntax.MapFilters(node, asProbeSuccess)
		}
		var jobs []string
		for _, s := range t.ask(ctx, t.tonight(), "%s and %s", allJobs, isProbe) {
			jobs = append(jobs, s.Labels["job"])
		}
		slices.Sort(jobs)
		return syntax.WithFilter(node, metricsql.LabelFilter{Label: "job", Value: recipes.AnyOf(jobs), IsRegexp: true, IsNegative: true})
	})
}

func asProbeSuccess(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
	filters[0].Value = "probe_success"
	return filters
}
