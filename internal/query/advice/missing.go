package advice

import (
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// errorsMayBeMissing finds a count of errors that takes the whole result away while it has no series.
func errorsMayBeMissing(expr syntax.Expr) finding {
	return mendedBy(expr, "a counter may have no series until its first event, such as the first error, and until then the query has no value: "+
		"a service with no errors has no row, and good days are nil", func(node syntax.Expr, at place) syntax.Expr {
		e := syntax.Operator(node, "/", "-", "+")
		switch {
		case e == nil, e.Op != "/" && at.isTerm: // A sum is mended as a whole.
		case e.Op == "-": // all - bad
			return fillTerms(e, e, terms(e)[0])
		case e.Op == "+" && !syntax.Has(e, isFallback): // ok + bad
			return fillTerms(e, e, surestTerms(terms(e))...)
		case e.Op == "/" && !at.hasFallback && (at.isSubtracted || countsErrors(e.Left)): // 1 - bad / all
			if !isTotal(e.Right) || errorsMayBeMissing(e.Right).problem != "" || syntax.Operator(e.Left, "-") != nil {
				return nil // What is below is mended first.
			}
			if filled := fillTerms(e.Left, e, e.Right); filled != nil {
				return withSides(e, filled, e.Right)
			}
		}
		return nil
	})
}

// terms returns what a sum adds or subtracts, from left to right.
func terms(sum syntax.Expr) []syntax.Expr {
	if e := syntax.Operator(sum, "+", "-"); e != nil && len(syntax.ValueParts(e)) == 2 {
		return append(terms(e.Left), terms(e.Right)...)
	}
	return []syntax.Expr{sum}
}

// surestTerms returns the terms of which at least one has a series for every row. Where the names do not tell, any may be the errors.
func surestTerms(all []syntax.Expr) []syntax.Expr {
	if i := slices.IndexFunc(all, countsSuccesses); i >= 0 {
		return all[i : i+1]
	}
	if others := slices.DeleteFunc(slices.Clone(all), countsErrors); len(others) > 0 {
		all = others
	}
	const most = 50 // With that many, the mended query is too long to offer, and more would only take time.
	return all[:min(len(all), most)]
}

// fillTerms makes each term of a sum 0 where it has no series and one of the wholes has. It returns nil if no term needs that.
func fillTerms(sum syntax.Expr, matching *metricsql.BinaryOpExpr, wholes ...syntax.Expr) syntax.Expr {
	all := terms(sum)
	return rewrite(sum, func(term syntax.Expr, _ place) syntax.Expr {
		if !slices.Contains(all, term) {
			return nil
		}
		var whole syntax.Expr
		for _, other := range wholes {
			switch {
			case other == term:
			case whole == nil:
				whole = other
			default:
				whole = &metricsql.BinaryOpExpr{Op: "or", Left: whole, Right: other}
			}
		}
		if whole == nil {
			return nil
		}
		return orZero(term, whole, matching)
	})
}

// orZero returns "part or 0 * whole" for two sides of an operator, if part may have no series where whole has one. Otherwise it returns nil.
func orZero(part, whole syntax.Expr, e *metricsql.BinaryOpExpr) syntax.Expr {
	if guard := syntax.ZeroGuard(whole); guard != nil {
		whole = guard.Left
	}
	partSelectors := syntax.Selectors(part)
	wholeSelectors := syntax.Selectors(whole)
	if e.JoinModifier.Op != "" || !isTotal(part) || !isTotal(whole) || len(partSelectors) != 1 {
		return nil
	}
	own := wholeHistogram(partSelectors[0])
	if !slices.ContainsFunc(wholeSelectors, func(other *metricsql.MetricExpr) bool { return wholeHistogram(other) != own }) {
		return nil // The whole has no series that begin before those of the part.
	}
	// An exporter's gauges are always there. A counter, a part of a metric, or a rule made from either, begins with its first event.
	// Pyrra's rule has its own fallback.
	name := syntax.MetricName(partSelectors[0])
	isLazy := syntax.Has(part, isCounterCall) || name == syntax.MetricName(wholeSelectors[0]) || strings.Contains(name, ":")
	if !isLazy || name == "pyrra_errors:rate5m" || syntax.ValueHas(part, isFallback) {
		return nil
	}
	return &metricsql.BinaryOpExpr{
		Op:            "or",
		GroupModifier: e.GroupModifier,
		Left:          part,
		Right:         syntax.Build("0 * A", whole),
	}
}

func isFallback(node syntax.Expr) bool { return syntax.Operator(node, "or", "default") != nil }

// isTotal reports whether expr only adds up samples or events.
func isTotal(expr syntax.Expr) bool {
	return !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		rollup, isRollup := syntax.AsRollup(node)
		aggregate, isAggregate := node.(*metricsql.AggrFuncExpr)
		return isRollup && rollup.IsSubquery() || isAggregate && !syntax.IsOneOf(aggregate.Name, "sum", "max") || isThreshold(node) || syntax.Operator(node, "/") != nil
	})
}
