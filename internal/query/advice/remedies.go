package advice

import (
	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// These are the changes that only the store's data can call for. Each returns the draft as it was if the change does not apply.

// NamedBy names the rows by some of their labels.
func (d Draft) NamedBy(labels []string) Draft { return d.with(namedBy(d.expr, labels)) }

// WithoutStrays leaves out the samples that lack the label that names the rows.
func (d Draft) WithoutStrays() Draft {
	if label := namingLabel(d.Text()); label != "" {
		return d.with(syntax.WithFilter(d.expr, metricsql.LabelFilter{Label: label, IsNegative: true}))
	}
	return d
}

// Where adds a filter to one of the query's Selectors.
func (d Draft) Where(selector, label, value string) Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		if !isSelector(node) || syntax.Print(node) != selector {
			return nil
		}
		return syntax.WithFilter(node, metricsql.LabelFilter{Label: label, Value: value})
	})
}

// WithoutZeroDivisor keeps one 0/0 from spoiling an aggregate of ratios.
func (d Draft) WithoutZeroDivisor() Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil || !at.isAggregated || syntax.IsScalar(ratio.Right) || syntax.ZeroGuard(ratio.Right) != nil {
			return nil
		}
		return withSides(ratio, ratio.Left, syntax.Build("A > 0", ratio.Right))
	})
}

// WithZeroDividend gives a value to a time in which every request failed.
func (d Draft) WithZeroDividend() Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		if ratio := syntax.Operator(node, "/"); ratio != nil && !at.hasFallback {
			if filled := orZero(ratio.Left, ratio.Right, ratio); filled != nil {
				return withSides(ratio, filled, ratio.Right)
			}
		}
		return nil
	})
}

// WithoutIdleTime keeps a time with no requests from failing a comparison.
func (d Draft) WithoutIdleTime() Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		e, ok := node.(*metricsql.BinaryOpExpr)
		if ok && e.Bool && at.inSubquery {
			return asBool(e)
		}
		return nil
	})
}

// WithoutDefault ends what "default" fills a day after a row's last point, and does not begin it before the first.
func (d Draft) WithoutDefault() Draft {
	if d.ReadsAlerts() {
		return d // The quiet days are those that count.
	}
	return d.with(query.WithoutDefault(d.expr, day))
}

// WithoutNaN leaves out the points that are NaN.
func (d Draft) WithoutNaN() Draft {
	return d.mapPoints(func(points syntax.Expr, _ place) syntax.Expr {
		if syntax.IsNaNGuard(points) {
			return points
		}
		return syntax.Build("A >= 0", points)
	})
}

// UpWhen counts a gauge as up where it passes a comparison, such as "A == bool 1". One that is subtracted counts as a failure when it is not 0.
func (d Draft) UpWhen(comparison string) Draft {
	return d.mapPoints(func(points syntax.Expr, at place) syntax.Expr {
		if at.isSubtracted {
			return syntax.Build("A != bool 0", points)
		}
		return syntax.Build(comparison, points)
	})
}

// mapPoints passes what each average or sum of a gauge reads through f, which makes it a subquery.
func (d Draft) mapPoints(f func(syntax.Expr, place) syntax.Expr) Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !syntax.IsOneOf(r.Function, "avg_over_time", "sum_over_time", "count_over_time") {
			return nil
		}
		r.Expr = f(r.Expr, at)
		if r.Step == nil {
			r.Step = syntax.Duration(step)
		}
		return r.Over(day)
	})
}

// Hundredth divides the query by 100.
func (d Draft) Hundredth() Draft { return d.with(syntax.Build("A / 100", d.expr)) }

// Reversed subtracts the query from 1.
func (d Draft) Reversed() Draft { return d.with(syntax.Build("1 - A", d.expr)) }

// Averaged replaces a sum of averages by their average.
func (d Draft) Averaged() Draft {
	return d.rewrite(func(node syntax.Expr, at place) syntax.Expr {
		sum, ok := node.(*metricsql.AggrFuncExpr)
		if ok && sum.Name == "sum" && !at.isDividend && !at.isDivisor && !at.isCompared {
			return &metricsql.AggrFuncExpr{Name: "avg", Args: sum.Args, Modifier: sum.Modifier}
		}
		return nil
	})
}

// WithInfoAsGauge makes the 0 of a PresumedInfo metric count.
func (d Draft) WithInfoAsGauge() Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		if join, ok := syntax.AsInfoJoin(node); ok && join.Presumed() != nil {
			return join.WithInfo(syntax.Build("A > bool 0", join.InfoOver(step)))
		}
		return nil
	})
}

// WithLongerInfo looks further back for the info series of a join.
func (d Draft) WithLongerInfo() Draft {
	return d.rewrite(func(node syntax.Expr, _ place) syntax.Expr {
		if join, ok := syntax.AsInfoJoin(node); ok && join.InfoWindow() < query.Memory {
			return join.WithInfo(mapRollups(join.Info, func(r syntax.Rollup) syntax.Expr { return r.Over(query.Memory) }))
		}
		return nil
	})
}
