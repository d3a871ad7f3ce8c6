package advice

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Draft is a query on its way to being right. Its methods are the changes that only the store's data can call for.
// Each returns the draft as it was if the change does not apply.
type Draft struct {
	q    Query
	expr syntax.Expr
}

// NewDraft starts from a query that Check has accepted.
func NewDraft(q Query) Draft {
	expr, _ := syntax.Parse(q.Text)
	return Draft{q, expr}
}

func (d Draft) with(expr syntax.Expr) Draft { return Draft{d.q, expr} }

// Text returns the query on one line.
func (d Draft) Text() string { return syntax.Print(d.expr) }

// Mended applies the rules as far as they go. try is its text if that is fit to paste, or else "".
func (d Draft) Mended() (_ Draft, try string) {
	_, try, last := d.q.mend(d.expr)
	return d.with(last), try
}

// IsShortenable reports whether the query can be compared with its own shorter windows.
func (d Draft) IsShortenable() bool { return query.CheckShortenable(d.expr) == nil }

// Selectors returns the selectors that the query's value comes from.
func (d Draft) Selectors() (texts []string) {
	syntax.ValueHas(d.expr, func(node syntax.Expr) bool {
		if _, ok := node.(*metricsql.MetricExpr); ok && !slices.Contains(texts, syntax.Print(node)) {
			texts = append(texts, syntax.Print(node))
		}
		return false
	})
	return texts
}

// ReadsAlerts reports whether the query reads ALERTS, which has no series on a quiet day.
func (d Draft) ReadsAlerts() bool { return syntax.ValueHas(d.expr, isAlerts) }

// HasDefault reports whether the query fills gaps with "default", which also fills the time before a row existed.
func (d Draft) HasDefault() bool {
	return syntax.ValueHas(d.expr, func(node syntax.Expr) bool { return syntax.Operator(node, "default") != nil })
}

// Weighting is what a day's value is a share of.
type Weighting int

// A share of samples is near the share of time, unless the number of series changes. A share of requests need not be.
const (
	OfTime Weighting = iota
	OfSamples
	OfRequests
)

// Weighting returns what the query's value is a share of.
func (d Draft) Weighting() (weighting Weighting) {
	rewrite(d.expr, func(node syntax.Expr, at place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		switch {
		case at.inSubquery:
		case isCounterCall(node), ratio != nil && len(d.with(ratio).Selectors()) > 1:
			weighting = OfRequests
		case ratio != nil && !syntax.IsScalar(ratio.Right):
			weighting = max(weighting, OfSamples)
		}
		return nil
	})
	return weighting
}

// NamedBy names the rows by some of their labels.
func (d Draft) NamedBy(labels []string) Draft { return d.with(namedBy(d.expr, labels)) }

// WithoutStrays leaves out the samples that lack the label that names the rows.
func (d Draft) WithoutStrays() Draft {
	guard := metricsql.LabelFilter{Label: namingLabel(d.Text()), IsNegative: true}
	return d.with(syntax.MapFilters(d.expr, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		if guard.Label == "" || slices.Contains(filters, guard) {
			return filters
		}
		return append(filters, guard)
	}))
}

// Complete gives a value to a time in which every request failed, and takes it from one with no requests.
func (d Draft) Complete() Draft {
	expr := rewriteOrKeep(d.expr, func(node syntax.Expr, at place) syntax.Expr {
		if ratio := syntax.Operator(node, "/"); ratio != nil && !at.hasFallback {
			if filled := orZero(ratio.Left, ratio.Right, ratio); filled != nil {
				return withSides(ratio, filled, ratio.Right)
			}
		}
		return nil
	})
	return d.with(rewriteOrKeep(expr, func(node syntax.Expr, at place) syntax.Expr {
		if e, ok := node.(*metricsql.BinaryOpExpr); ok && e.Bool && at.inSubquery {
			return asBool(e)
		}
		return nil
	}))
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

// UpWhen counts a gauge as up where it passes a comparison, such as "== bool 1". One that is subtracted counts as a failure when it is not 0.
func (d Draft) UpWhen(comparison string) Draft {
	return d.mapPoints(func(points syntax.Expr, at place) syntax.Expr {
		if at.isSubtracted {
			return syntax.Build("A != bool 0", points)
		}
		return syntax.Build("A "+comparison, points)
	})
}

// mapPoints passes what each average or sum of a gauge reads through f, which makes it a subquery.
func (d Draft) mapPoints(f func(syntax.Expr, place) syntax.Expr) Draft {
	return d.with(rewriteOrKeep(d.expr, func(node syntax.Expr, at place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !syntax.IsOneOf(r.Function, "avg_over_time", "sum_over_time", "count_over_time") {
			return nil
		}
		if r.Expr = f(r.Expr, at); r.Step == nil {
			r.Step = syntax.Duration(step)
		}
		return r.Over(day)
	}))
}

// Hundredth divides the query by 100.
func (d Draft) Hundredth() Draft { return d.with(syntax.Build("A / 100", d.expr)) }

// Averaged replaces a sum of averages by their average.
func (d Draft) Averaged() Draft {
	return d.with(rewriteOrKeep(d.expr, func(node syntax.Expr, at place) syntax.Expr {
		if sum, ok := node.(*metricsql.AggrFuncExpr); ok && sum.Name == "sum" && !at.isDividend && !at.isDivisor && !at.isCompared {
			return &metricsql.AggrFuncExpr{Name: "avg", Args: sum.Args, Modifier: sum.Modifier}
		}
		return nil
	}))
}

// BySamples replaces an average of averages by the average of all their samples.
func (d Draft) BySamples() Draft {
	return d.with(rewriteOrKeep(d.expr, func(node syntax.Expr, at place) syntax.Expr {
		average, ok := node.(*metricsql.AggrFuncExpr)
		if !ok || average.Name != "avg" || len(average.Args) != 1 || at.inSubquery {
			return nil
		}
		sum, ok := syntax.AsRollup(average.Args[0])
		if !ok || sum.Function != "avg_over_time" {
			return nil
		}
		count := sum
		sum.Function, count.Function = "sum_over_time", "count_over_time"
		return syntax.Build("A / B", sumLike(average, sum.Call()), sumLike(average, count.Call()))
	}))
}

// ByTime works out the whole query for every few minutes, and averages those, so that each counts the same.
func (d Draft) ByTime() Draft { return d.with(syntax.Build("avg_over_time(A[1d:5m])", d.everyStep())) }

// CappedByTime is ByTime with no step above 1.
func (d Draft) CappedByTime() Draft {
	return d.with(syntax.Build("avg_over_time(clamp_max(A, 1)[1d:5m])", withoutNaN(d.everyStep())))
}

func (d Draft) everyStep() syntax.Expr {
	return mapRollups(d.expr, func(r syntax.Rollup) syntax.Expr {
		if r.IsSubquery() && r.Function == "avg_over_time" {
			return r.Expr
		}
		return r.Over(step)
	})
}

// WithLongerInfo looks further back for the info series of a join.
func (d Draft) WithLongerInfo() Draft {
	return d.with(rewriteOrKeep(d.expr, func(node syntax.Expr, _ place) syntax.Expr {
		if join, ok := syntax.AsInfoJoin(node); ok && join.InfoWindow() < query.Memory {
			return syntax.MapChildren(node, func(side syntax.Expr) syntax.Expr {
				if side == join.Values {
					return side
				}
				return mapRollups(side, func(r syntax.Rollup) syntax.Expr { return r.Over(query.Memory) })
			})
		}
		return nil
	}))
}
