package advice

import (
	"iter"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Draft is a query on its way to being right. The audit asks it about the query, and has it try remedies.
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

func (d Draft) rewrite(replace func(syntax.Expr, place) syntax.Expr) Draft {
	return d.with(rewriteOrKeep(d.expr, replace))
}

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
		if isSelector(node) && !slices.Contains(texts, syntax.Print(node)) {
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

// HasFixedDivisor reports whether the query divides by what a whole day should have, such as 1,440 samples.
func (d Draft) HasFixedDivisor() bool {
	return syntax.ValueHas(d.expr, func(node syntax.Expr) bool { return withoutFixedDivisor(node) != nil })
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

// ReadsSuccesses reports whether the query's names and filters show that more is better, as with up or code="200".
func (d Draft) ReadsSuccesses() bool {
	return syntax.ValueHas(d.expr, func(node syntax.Expr) bool { return isSelector(node) && (isHealth(node) || countsSuccesses(node)) })
}

// PresumedInfo returns the selectors that are taken for info metrics, though their names do not say so.
func (d Draft) PresumedInfo() (texts []string) {
	syntax.ValueHas(d.expr, func(node syntax.Expr) bool {
		if join, ok := syntax.AsInfoJoin(node); ok && join.Presumed() != nil {
			texts = append(texts, syntax.Print(join.Presumed()))
		}
		return false
	})
	return texts
}

// Ignoring yields each of the query's Selectors, and its form for the series that have a label.
// It yields none if any of them filters by that label, as a part of a whole does.
func (d Draft) Ignoring(label string) iter.Seq2[string, string] {
	isFiltered := slices.ContainsFunc(syntax.Selectors(d.expr), func(selector *metricsql.MetricExpr) bool {
		return slices.ContainsFunc(slices.Concat(selector.LabelFilterss...), func(filter metricsql.LabelFilter) bool { return filter.Label == label })
	})
	return func(yield func(string, string) bool) {
		if isFiltered {
			return
		}
		for _, selector := range d.Selectors() {
			expr, _ := syntax.Parse(selector)
			if !yield(selector, syntax.Print(syntax.WithFilter(expr, metricsql.LabelFilter{Label: label, IsNegative: true}))) {
				return
			}
		}
	}
}
