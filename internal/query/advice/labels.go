package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// oneLabel finds a query whose series cannot have exactly one label.
func (q Query) oneLabel(expr syntax.Expr) (found finding) {
	const needsOne = ", and a row needs exactly one label"
	switch labels := labelsOf(expr); {
	case labels.hasMetricName:
		found.problem = "the query keeps __name__ on VictoriaMetrics, beside the labels of the data" + needsOne +
			"; check, with the store, finds those that tell its rows apart"
	case labels.isMixed:
		found.problem = "the two sides of an or have other labels" + needsOne + "; group both by the same one"
	case labels.isNone():
		found.problem = "the query gives a series with no label, as an aggregate with no by (...) does" + needsOne
		if len(syntax.Selectors(expr)) > 0 {
			name := strings.ReplaceAll(cmp.Or(strings.ToValidUTF8(q.Header, "\ufffd"), "all"), "$", "$$")
			found.mended = syntax.Build(`label_replace(A, "name", B, "", "")`, expr, &metricsql.StringExpr{S: name})
		}
	case len(labels.names) > 1:
		found.problem = fmt.Sprintf("the query keeps %d labels (%s)%s", len(labels.names), safetext.Excerpt(strings.Join(labels.names, ", ")), needsOne)
		found.mended = namedBy(expr, labels.names)
	}
	return found
}

// namedBy returns a query whose one label holds the values of some labels of expr, as in shop/cart.
func namedBy(expr syntax.Expr, labels []string) syntax.Expr {
	if len(labels) == 1 && syntax.IsPlainLabel(labels[0]) {
		return syntax.By("avg", labels, expr)
	}
	target := freeLabel(labels...)
	args := []syntax.Expr{expr, &metricsql.StringExpr{S: target}, &metricsql.StringExpr{S: "/"}}
	for _, label := range labels {
		args = append(args, &metricsql.StringExpr{S: syntax.LabelName(label)})
	}
	return syntax.By("avg", []string{target}, &metricsql.FuncExpr{Name: "label_join", Args: args})
}

// freeLabel returns a label to write names to. It is none of those taken, because a store refuses to make the labels of two series equal.
func freeLabel(taken ...string) string {
	label := "name"
	for slices.Contains(taken, label) {
		label = "row_" + label
	}
	return label
}

// labels is what a query's text tells about the labels of its series. Its zero value means that they depend on the data.
type labels struct {
	names         []string
	isKnown       bool
	hasMetricName bool // on VictoriaMetrics, beside those of the data
	isMixed       bool // it has series with one set of labels, and series with another
}

func exactly(names ...string) (l labels) {
	for _, name := range names {
		if !slices.Contains(l.names, name) {
			l.names = append(l.names, name)
		}
	}
	l.isKnown = true
	return l
}

func (l labels) isNone() bool { return l.isKnown && len(l.names) == 0 }

func (l labels) keepingNameIf(isKept bool) labels {
	l.hasMetricName = l.hasMetricName && isKept
	return l
}

func labelsOf(expr syntax.Expr) labels {
	if syntax.IsScalar(expr) {
		return exactly()
	}
	switch e := expr.(type) {
	case *metricsql.MetricExpr:
		return labels{hasMetricName: true}
	case *metricsql.RollupExpr:
		return labelsOf(e.Expr)
	case *metricsql.AggrFuncExpr:
		return labelsOfAggregate(e)
	case *metricsql.FuncExpr:
		return labelsOfFunc(e)
	case *metricsql.BinaryOpExpr:
		return labelsOfOperator(e)
	}
	return labels{}
}

func labelsOfAggregate(e *metricsql.AggrFuncExpr) labels {
	switch {
	case syntax.HasPrefix(e.Name, "topk", "bottomk", "limit", "outliers", "any", "share", "zscore"): // These keep their input series.
		return labelsOfArgs(e.Args).keepingNameIf(!syntax.IsOneOf(e.Name, "share", "zscore"))
	case syntax.IsOneOf(e.Name, "count_values", "quantiles", "histogram"), syntax.IsOneOf(e.Modifier.Op, "without"):
		return labels{}
	}
	return exactly(e.Modifier.Args...)
}

func labelsOfFunc(e *metricsql.FuncExpr) labels {
	switch {
	case syntax.IsOneOf(e.Name, "", "union", "info", "histogram_quantiles", "histogram_over_time"),
		syntax.HasPrefix(e.Name, "label_", "drop_common", "absent", "rollup", "aggr_", "count_values", "quantiles"):
		return labels{} // These make labels of their own.
	case syntax.HasPrefix(e.Name, "histogram_"):
		l := labelsOfArgs(e.Args).keepingNameIf(false)
		l.names = slices.DeleteFunc(l.names, func(name string) bool { return name == "le" || name == "vmrange" })
		return l
	}
	// These are the common functions that keep __name__ on VictoriaMetrics.
	return labelsOfArgs(e.Args).keepingNameIf(e.KeepMetricNames ||
		syntax.HasPrefix(e.Name, "avg_over", "min_over", "max_over", "median_over", "quantile_over", "first_over", "last_over", "clamp", "round", "ceil", "floor"))
}

// labelsOfArgs returns the labels of the argument of a function that holds the series.
func labelsOfArgs(args []syntax.Expr) labels {
	if i := slices.IndexFunc(args, func(arg syntax.Expr) bool { return !syntax.IsScalar(arg) }); i >= 0 {
		return labelsOf(args[i])
	}
	return exactly()
}

func labelsOfOperator(e *metricsql.BinaryOpExpr) labels {
	left := labelsOf(e.Left)
	switch {
	case e.Op == "or":
		right := labelsOf(e.Right)
		haveOneEach := len(left.names) == 1 && len(right.names) == 1 // Each side may name its rows by a label of its own.
		if left.isKnown && right.isKnown && !haveOneEach && !slices.Equal(slices.Sorted(slices.Values(left.names)), slices.Sorted(slices.Values(right.names))) {
			return labels{isMixed: true}
		}
		left.hasMetricName = left.hasMetricName || right.hasMetricName
		left.isMixed = left.isMixed || right.isMixed
		return left
	case syntax.IsFilter(e.Op), e.Op == "default":
		return left
	case e.JoinModifier.Op != "", syntax.IsOneOf(e.GroupModifier.Op, "ignoring"):
		return labels{}
	case syntax.IsOneOf(e.GroupModifier.Op, "on"):
		return exactly(e.GroupModifier.Args...)
	case left.isNone(): // VictoriaMetrics takes a side with no label for a scalar, so the other side decides.
		left = labelsOf(e.Right)
	}
	return left.keepingNameIf(e.KeepMetricNames || metricsql.IsBinaryOpCmp(e.Op) && !e.Bool)
}
