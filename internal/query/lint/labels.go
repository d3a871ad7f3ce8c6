package lint

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// labels is what a query's text tells about the labels of its series. Its zero value means that they depend on the data.
type labels struct {
	names         []string
	isKnown       bool
	hasMetricName bool // on VictoriaMetrics, beside those of the data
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
	i := slices.IndexFunc(args, func(arg syntax.Expr) bool { return !syntax.IsScalar(arg) })
	if i >= 0 {
		return labelsOf(args[i])
	}
	return exactly()
}

func labelsOfOperator(e *metricsql.BinaryOpExpr) labels {
	left := labelsOf(e.Left)
	switch {
	case syntax.IsFilter(e.Op), e.Op == "or", e.Op == "default":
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
