package lint

import (
	"regexp"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var timeMetric = regexp.MustCompile(`latency|duration|seconds|_time`)

// valueFilter finds a comparison with no "bool". It drops the values that fail it, where it was meant to make them 0.
func valueFilter(q Query) *Finding {
	const message = "a condition drops the values that fail it and does not make them 0, so the time in which a row was down is left out"
	return q.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		if at.IsDivisor || at.HasFallback {
			return nil
		}
		filter := meaning.ValueFilter(node)
		if filter == nil || at.IsCompared {
			return countAsSum(node)
		}
		isGuard := syntax.ZeroGuard(filter) != nil
		switch {
		case isGuard && !meaning.IsShare(filter.Left) && at.IsDividend: // (ok > 0) / all
			return filter.Left
		case isGuard && !meaning.IsShare(filter.Left): // It drops idle counters.
			return nil
		case isGuard && at.InSubquery && syntax.ValueHas(filter.Left, meaning.MakesNaN): // (ok / all > 0)[1d:5m] was meant to drop NaN.
			return syntax.Build("A >= 0", filter.Left)
		case at.InSubquery: // (up == 1)[1d:5m]
			return asBool(filter)
		case query.CheckShortenable(filter.Left) == nil && (isGuard || picksDays(filter)): // avg_over_time(up[1d]) < 0.99
			return filter.Left
		}
		return Sampled(asBool(filter)) // avg_over_time(latency[1d]) < 0.5
	})
}

// picksDays reports whether a comparison picks some days of what is an availability already, and is no limit on a measurement.
func picksDays(filter *metricsql.BinaryOpExpr) bool {
	limit, isNumber := filter.Right.(*metricsql.NumberExpr)
	isTarget := isNumber && 0.9 < limit.N && limit.N <= 1
	isDuration := syntax.ValueHas(filter.Left, func(node syntax.Expr) bool { return timeMetric.MatchString(syntax.MetricName(node)) })
	return meaning.IsHealth(filter.Left) || syntax.ValueHas(filter.Left, meaning.IsPartOfWhole) || isTarget && !isDuration
}

// countAsSum turns count(x == 1), which has no series when nothing passes, into sum(x == bool 1). For other nodes it returns nil.
func countAsSum(node syntax.Expr) syntax.Expr {
	count := syntax.Aggregate(node, "count")
	if count == nil {
		return nil
	}
	filter := meaning.ValueFilter(count.Args[0])
	if filter == nil {
		return nil
	}
	return syntax.Regrouped(count, "sum", asBool(filter))
}

// asBool returns a comparison that gives 0 or 1. It drops the NaN of a time with no requests, which would fail it.
func asBool(filter *metricsql.BinaryOpExpr) syntax.Expr {
	comparison := *filter
	comparison.Bool = true
	if syntax.ValueHas(filter.Left, meaning.MakesNaN) && !syntax.IsNaNGuard(filter.Left) {
		comparison.Left = syntax.Build("A >= 0", filter.Left)
	}
	return &comparison
}
