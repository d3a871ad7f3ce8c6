package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const useOneLabel = ", and a row needs exactly one label; group by one, as in: avg by (node) (...)"

// labelWarning warns if the series of expr cannot have exactly one label. It returns "" if they do,
// or if that depends on the data. nameKept means that the functions around expr keep its __name__.
func labelWarning(expr metricsql.Expr, nameKept bool) string {
	switch e := expr.(type) {
	case *metricsql.NumberExpr:
		return labelListWarning(nil)
	case *metricsql.MetricExpr:
		if nameKept {
			return "the query keeps __name__ on VictoriaMetrics, beside the labels of the data" + useOneLabel
		}
	case *metricsql.RollupExpr:
		return labelWarning(e.Expr, nameKept)
	case *metricsql.AggrFuncExpr:
		return aggregateLabelWarning(e, nameKept)
	case *metricsql.FuncExpr:
		return funcLabelWarning(e, nameKept)
	case *metricsql.BinaryOpExpr:
		return binaryLabelWarning(e, nameKept)
	}
	return ""
}

func aggregateLabelWarning(e *metricsql.AggrFuncExpr, nameKept bool) string {
	switch name := strings.ToLower(e.Name); {
	case hasAnyPrefix(name, "topk", "bottomk", "limitk", "outliers", "any", "share", "zscore"):
		return argLabelWarning(e.Args, nameKept && name != "share" && name != "zscore") // these keep their input series
	case name == "count_values", name == "quantiles", name == "histogram", strings.EqualFold(e.Modifier.Op, "without"):
		return ""
	}
	return labelListWarning(e.Modifier.Args)
}

func funcLabelWarning(e *metricsql.FuncExpr, nameKept bool) string {
	switch name := strings.ToLower(e.Name); {
	case isScalar(e), name == "vector" && len(e.Args) == 1 && isScalar(e.Args[0]):
		return labelListWarning(nil)
	case name == "", name == "union",
		hasAnyPrefix(name, "label_", "histogram", "drop_common", "absent", "rollup", "aggr_", "count_values", "quantiles"):
		return "" // these make labels of their own
	default:
		return argLabelWarning(e.Args, nameKept && (e.KeepMetricNames || keepsName(name)))
	}
}

// keepsName reports whether a function is one of the common ones that keep __name__ on VictoriaMetrics.
func keepsName(function string) bool {
	return hasAnyPrefix(function, "avg_over", "min_over", "max_over", "median_over", "quantile_over",
		"first_over", "last_over", "clamp", "round", "ceil", "floor")
}

// argLabelWarning is labelWarning for the argument of a function that holds the series.
func argLabelWarning(args []metricsql.Expr, nameKept bool) string {
	if i := slices.IndexFunc(args, func(arg metricsql.Expr) bool { return !isScalar(arg) }); i >= 0 {
		return labelWarning(args[i], nameKept)
	}
	return ""
}

func binaryLabelWarning(e *metricsql.BinaryOpExpr, nameKept bool) string {
	op := strings.ToLower(e.Op)
	switch {
	case op == "or":
		return cmp.Or(labelWarning(e.Left, nameKept), labelWarning(e.Right, nameKept))
	case isFilter(op), op == "default":
		return labelWarning(e.Left, nameKept)
	case e.JoinModifier.Op != "", strings.EqualFold(e.GroupModifier.Op, "ignoring"):
		return ""
	case strings.EqualFold(e.GroupModifier.Op, "on"):
		return labelListWarning(e.GroupModifier.Args)
	}
	nameKept = nameKept && (e.KeepMetricNames || metricsql.IsBinaryOpCmp(op) && !e.Bool)
	// VictoriaMetrics takes a side with no label for a scalar, so the other side decides.
	left := labelWarning(e.Left, nameKept)
	if left == labelListWarning(nil) {
		return labelWarning(e.Right, nameKept)
	}
	return left
}

func labelListWarning(labels []string) string {
	labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	switch len(labels) {
	case 0:
		return `the query gives a series with no label, as an aggregate with no by (...) and "or vector(0)" do` + useOneLabel
	case 1:
		return ""
	}
	return fmt.Sprintf("the query keeps %d labels (%s)%s", len(labels), safetext.Excerpt(strings.Join(labels, ", ")), useOneLabel)
}

func isScalar(expr metricsql.Expr) bool {
	switch e := expr.(type) {
	case *metricsql.NumberExpr, *metricsql.StringExpr, *metricsql.DurationExpr:
		return true
	case *metricsql.FuncExpr:
		return len(e.Args) == 0 || strings.EqualFold(e.Name, "scalar")
	case *metricsql.BinaryOpExpr:
		return isScalar(e.Left) && isScalar(e.Right)
	}
	return false
}

// isFilter reports whether the right side of op only chooses among the series on its left.
func isFilter(op string) bool {
	return isOneOf(op, "and", "unless", "if", "ifnot")
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
