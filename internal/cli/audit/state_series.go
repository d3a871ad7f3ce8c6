package audit

import (
	"context"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// stateSeries finds a selector that takes in a series for each state of a thing, of which one is 1 whatever the state is.
func stateSeries(ctx context.Context, t *trial) *lint.Finding {
	const question = "count by (%s) (%s and ignoring (%[1]s) (count without (%[1]s) (%[2]s) > 1 and sum without (%[1]s) (%[2]s) == 1))"
	if syntax.Has(t.Expr, meaning.IsCounterCall) {
		return nil
	}
	goodStates := []string{"true", "Ready", "Available", "Running", "active", "running", "ready", "healthy", "up", "UP", "ok"}
	for _, label := range []string{"status", "condition", "state", "phase"} {
		isFiltered := slices.ContainsFunc(syntax.Filters(t.Expr), func(filter metricsql.LabelFilter) bool { return filter.Label == label })
		if isFiltered {
			continue
		}
		message := "the query's metric has a series for each " + label + ", and the query reads them all alike"
		found := t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
			if !syntax.IsSelector(node) {
				return nil
			}
			labelled := syntax.WithFilter(node, metricsql.LabelFilter{Label: label, IsNegative: true})
			for _, state := range t.ask(ctx, t.Grid.End(), question, label, "last_over_time("+syntax.Print(labelled)+"[1h])") {
				if slices.Contains(goodStates, state.Labels[label]) {
					return syntax.WithFilter(node, metricsql.LabelFilter{Label: label, Value: state.Labels[label]})
				}
			}
			return nil
		})
		if found != nil {
			return found
		}
	}
	return nil
}
