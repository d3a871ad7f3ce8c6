package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// missingErrors finds a count of errors that takes the whole result away while it has no series.
func missingErrors(q Query) *Finding {
	const message = "a counter may have no series until its first event, such as the first error, and until then the query has no value: " +
		"a service with no errors has no row, and good days are nil"
	return q.Replacing(message, fillErrors)
}

func fillErrors(node syntax.Expr, at syntax.Place) syntax.Expr {
	e := syntax.Operator(node, "/", "-", "+")
	switch {
	case e == nil, e.Op != "/" && at.IsTerm: // A sum is mended as a whole.
	case e.Op == "-": // all - bad
		return fillTerms(e, e, terms(e)[0])
	case e.Op == "+" && !syntax.Has(e, isFallback): // ok + bad
		return fillTerms(e, e, surestTerm(terms(e)))
	case e.Op == "/" && !at.HasFallback && (at.IsSubtracted || meaning.CountsErrors(e.Left)): // 1 - bad / all
		if !isTotal(e.Right) || syntax.Operator(e.Left, "-") != nil {
			return nil
		}
		all := cmp.Or(syntax.Replace(e.Right, fillErrors), e.Right)
		bad := fillTerms(e.Left, e, all)
		if bad != nil {
			return syntax.WithSides(e, bad, all)
		}
	}
	return nil
}

// terms returns what a sum adds or subtracts, from left to right.
func terms(sum syntax.Expr) []syntax.Expr {
	e := syntax.Operator(sum, "+", "-")
	if e != nil && len(syntax.ValueParts(e)) == 2 {
		return append(terms(e.Left), terms(e.Right)...)
	}
	return []syntax.Expr{sum}
}

// surestTerm returns the term that has a series for every row, as far as the names tell.
func surestTerm(all []syntax.Expr) syntax.Expr {
	good := slices.IndexFunc(all, meaning.CountsSuccesses)
	if good < 0 {
		good = slices.IndexFunc(all, func(term syntax.Expr) bool { return !meaning.CountsErrors(term) })
	}
	return all[max(good, 0)]
}

// fillTerms makes each term of a sum 0 where it has no series and a whole has. It returns nil if no term needs that.
func fillTerms(sum syntax.Expr, matching *metricsql.BinaryOpExpr, whole syntax.Expr) syntax.Expr {
	all := terms(sum)
	return syntax.Replace(sum, func(term syntax.Expr, _ syntax.Place) syntax.Expr {
		if !slices.Contains(all, term) {
			return nil
		}
		return OrZero(term, whole, matching)
	})
}

// OrZero returns "part or 0 * whole" for two sides of an operator, if part may have no series where whole has one. Otherwise it returns nil.
func OrZero(part, whole syntax.Expr, e *metricsql.BinaryOpExpr) syntax.Expr {
	guard := syntax.ZeroGuard(whole)
	if guard != nil {
		whole = guard.Left
	}
	own := syntax.Selectors(part)
	others := syntax.Selectors(whole)
	if e.JoinModifier.Op != "" || !isTotal(part) || !isTotal(whole) || len(own) != 1 || len(others) == 0 || syntax.ValueHas(part, isFallback) {
		return nil
	}
	// An exporter's gauges are always there. A counter, a part of a metric, or a rule made from either, begins with its first event.
	name := syntax.MetricName(own[0])
	isLazy := syntax.Has(part, meaning.IsCounterCall) || name == syntax.MetricName(others[0]) || strings.Contains(name, ":")
	// A bucket begins with its histogram, and Pyrra's rule has its own fallback.
	isSure := strings.HasSuffix(name, "_bucket") || name == "pyrra_errors:rate5m" || slices.Equal(syntax.Filters(part), syntax.Filters(whole))
	if !isLazy || isSure {
		return nil
	}
	filled := syntax.Operator(syntax.Build("A or 0 * B", part, whole), "or")
	filled.GroupModifier = e.GroupModifier
	return filled
}

func isFallback(node syntax.Expr) bool { return syntax.Operator(node, "or", "default") != nil }

// isTotal reports whether expr only adds up samples or events.
func isTotal(expr syntax.Expr) bool {
	return !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		rollup, isRollup := syntax.AsRollup(node)
		_, isAggregate := node.(*metricsql.AggrFuncExpr)
		isOtherAggregate := isAggregate && syntax.Aggregate(node, "sum", "max") == nil
		return isRollup && rollup.IsSubquery() || isOtherAggregate || meaning.IsThreshold(node) || syntax.Operator(node, "/") != nil
	})
}
