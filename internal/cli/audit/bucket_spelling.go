package audit

import (
	"context"
	"regexp"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var wholeNumber = regexp.MustCompile(`^(\d+)(?:\.0)?$`)

// bucketSpelling finds a filter such as le="1" where the store also has le="1.0", as it has after an upgrade to Prometheus 3.
func bucketSpelling(ctx context.Context, t *trial) *lint.Finding {
	const message = `a bucket's bound is spelled in two ways, as 1 and 1.0 are, and the query matches only one, so requests in the other count as slow`
	return t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		if !syntax.IsSelector(node) {
			return nil
		}
		isWhole := false
		both := syntax.MapFilters(node, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
			for i, filter := range filters {
				number := wholeNumber.FindStringSubmatch(filter.Value)
				if filter.Label == "le" && number != nil && !filter.IsNegative {
					filters[i] = metricsql.LabelFilter{Label: "le", Value: recipes.BothSpellings(number[1]), IsRegexp: true}
					isWhole = true
				}
			}
			return filters
		})
		if !isWhole || !t.occurs(ctx, syntax.Build("count by (le) (A) unless count by (le) (B)", both, node)) {
			return nil
		}
		return both
	})
}
