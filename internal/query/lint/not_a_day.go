package lint

import (
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// notADay finds a query that reads half of each day or less, and so misses outages, or that reads several days.
func notADay(q Query) *Finding {
	span := spanRead(q.Expr)
	found := &Finding{Fix: daily(q.Expr)}
	switch {
	case span > day+query.LongestLookback:
		length := syntax.Print(syntax.Duration(span.Truncate(time.Hour)))
		found.Message = "the query reads " + length + " for each day, so an outage lowers the days after it too"
	case span > day/2:
		return nil
	case span > 0:
		found.Message = "the query reads only " + span.String() + " of each day, so most of each day is ignored"
	default:
		found.Message = "the query reads only isolated moments of each day, so most of each day is ignored"
	}
	if found.Fix == nil {
		found.Message += "; write the share of a day that was good, as in: avg_over_time(metric[1d]), or avg_over_time((expression < bool limit)[1d:5m])"
	}
	return found
}

// daily returns a query for a whole day that means what expr means for its own window or moment, or else nil.
func daily(expr syntax.Expr) syntax.Expr {
	if !meaning.IsShare(expr) || syntax.ValueHas(expr, isShifted) {
		return nil
	}
	readsMoments := false
	wide := syntax.MapReads(expr, func(r syntax.Rollup) syntax.Expr {
		switch {
		case syntax.IsOneOf(r.Function, "rate", "irate"):
			r.Function = "increase"
		case r.PicksOneSample():
			r.Function = "avg_over_time"
			readsMoments = true
		}
		if r.IsSubquery() && syntax.Length(r.Step) > query.LongestLookback {
			r.Step = syntax.Duration(step)
		}
		return r.Over(day)
	})
	needsSubquery := false
	syntax.Replace(wide, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		needsSubquery = needsSubquery || !at.InSubquery && (meaning.IsThreshold(node) || readsMoments && isUneven(node))
		return nil
	})
	if needsSubquery {
		return Sampled(expr)
	}
	return wide
}

// isUneven reports whether node gives another result before a day's average than after it, as a max, a product or a filter does.
func isUneven(node syntax.Expr) bool {
	_, isAggregate := node.(*metricsql.AggrFuncExpr)
	_, isJoin := syntax.AsInfoJoin(node)
	parts := syntax.ValueParts(node)
	isProduct := syntax.Operator(node, "*") != nil && len(parts) == 2 && !slices.ContainsFunc(parts, syntax.IsScalar)
	isFilter := syntax.Operator(node, "and", "unless") != nil && !isJoin
	return isAggregate && syntax.Aggregate(node, "sum", "avg") == nil || isProduct || isFilter
}

// Sampled returns the average over a day of what expr says every few minutes.
func Sampled(expr syntax.Expr) syntax.Expr {
	return syntax.Build("avg_over_time(A[1d:5m])", syntax.MapRollups(expr, func(r syntax.Rollup) syntax.Expr {
		if r.Function == "irate" {
			r.Function = "rate"
		}
		return r.Over(step)
	}))
}
