package syntax

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
)

// Day is the step at which every daily query runs, and so the window of a function that names none.
const Day = 24 * time.Hour

// MapChildren returns a copy of a node, with each of its parts passed through f.
func MapChildren(expr Expr, f func(Expr) Expr) Expr {
	each := func(args []Expr) []Expr {
		mapped := make([]Expr, len(args))
		for i, arg := range args {
			mapped[i] = f(arg)
		}
		return mapped
	}
	switch e := expr.(type) {
	case *metricsql.FuncExpr:
		node := *e
		node.Args = each(e.Args)
		return &node
	case *metricsql.AggrFuncExpr:
		node := *e
		node.Args = each(e.Args)
		return &node
	case *metricsql.BinaryOpExpr:
		node := *e
		node.Left = f(e.Left)
		node.Right = f(e.Right)
		return &node
	case *metricsql.RollupExpr:
		node := *e
		node.Expr = f(e.Expr)
		if e.At != nil {
			node.At = f(e.At)
		}
		return &node
	}
	return expr
}

// Rewrite returns a copy of a tree with some parts replaced, from the root down. Where replace returns nil, it goes on below.
func Rewrite(expr Expr, replace func(Expr) Expr) Expr {
	if replacement := replace(expr); replacement != nil {
		return replacement
	}
	return MapChildren(expr, func(child Expr) Expr { return Rewrite(child, replace) })
}

// Has reports whether match holds for any node of a tree.
func Has(expr Expr, match func(Expr) bool) (found bool) {
	metricsql.VisitAll(expr, func(node Expr) { found = found || match(node) })
	return found
}

// Selectors returns the selectors of a tree, from left to right.
func Selectors(expr Expr) (all []*metricsql.MetricExpr) {
	metricsql.VisitAll(expr, func(node Expr) {
		if selector, ok := node.(*metricsql.MetricExpr); ok {
			all = append(all, selector)
		}
	})
	return all
}

// MapFilters returns a copy of a tree in which each selector's list of filters has passed through f, which may change the list.
func MapFilters(expr Expr, f func([]metricsql.LabelFilter) []metricsql.LabelFilter) Expr {
	return Rewrite(expr, func(node Expr) Expr {
		selector, ok := node.(*metricsql.MetricExpr)
		if !ok {
			return nil
		}
		mapped := &metricsql.MetricExpr{}
		for _, filters := range selector.LabelFilterss {
			mapped.LabelFilterss = append(mapped.LabelFilterss, f(slices.Clone(filters)))
		}
		return mapped
	})
}

// WithFilter returns a copy of a tree with a filter added to each selector that lacks it.
func WithFilter(expr Expr, filter metricsql.LabelFilter) Expr {
	return MapFilters(expr, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		if slices.Contains(filters, filter) {
			return filters
		}
		return append(filters, filter)
	})
}

// Build returns the tree of a template in which A, B and so on stand for the given parts. It panics if the template does not parse.
func Build(template string, parts ...Expr) Expr {
	expr, err := metricsql.Parse(template)
	if err != nil {
		panic(err)
	}
	return Rewrite(expr, func(node Expr) Expr {
		if name := MetricName(node); len(name) == 1 {
			return parts[name[0]-'A']
		}
		return nil
	})
}

// By returns an aggregate such as sum by (labels) (arg).
func By(function string, labels []string, arg Expr) Expr {
	return &metricsql.AggrFuncExpr{
		Name:     function,
		Args:     []Expr{arg},
		Modifier: metricsql.ModifierExpr{Op: "by", Args: labels},
	}
}

// MetricName returns the one metric that a selector names, or "".
func MetricName(expr Expr) (name string) {
	selector, ok := expr.(*metricsql.MetricExpr)
	if !ok {
		return ""
	}
	for i, filters := range selector.LabelFilterss {
		if len(filters) == 0 {
			return ""
		}
		first := filters[0]
		isPlainName := first.Label == "__name__" && !first.IsRegexp && !first.IsNegative
		isAnother := i > 0 && first.Value != name
		if !isPlainName || isAnother {
			return ""
		}
		name = first.Value
	}
	return name
}

// Operator returns expr if it is one of the given binary operators, or else nil.
func Operator(expr Expr, ops ...string) *metricsql.BinaryOpExpr {
	if e, ok := expr.(*metricsql.BinaryOpExpr); ok && slices.Contains(ops, e.Op) {
		return e
	}
	return nil
}

// IsNumber reports whether expr is the number n.
func IsNumber(expr Expr, n float64) bool {
	number, ok := expr.(*metricsql.NumberExpr)
	return ok && number.N == n
}

// IsScalar reports whether expr is one value, and no set of series.
func IsScalar(expr Expr) bool {
	switch e := expr.(type) {
	case *metricsql.NumberExpr, *metricsql.StringExpr, *metricsql.DurationExpr:
		return true
	case *metricsql.FuncExpr:
		return len(e.Args) == 0 || IsOneOf(e.Name, "scalar")
	case *metricsql.BinaryOpExpr:
		return IsScalar(e.Right) && IsScalar(e.Left)
	}
	return false
}

// IsOneOf reports whether the name of a function or a modifier is one of some names, in any case.
func IsOneOf(name string, names ...string) bool {
	return slices.Contains(names, strings.ToLower(name))
}

// HasPrefix is IsOneOf for the start of a name.
func HasPrefix(name string, prefixes ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Duration returns a length as a query writes it.
func Duration(length time.Duration) *metricsql.DurationExpr {
	text := format.Window(length)
	switch {
	case length%time.Second != 0:
		text = fmt.Sprintf("%dms", length.Milliseconds())
	case length > 0 && length%Day == 0:
		text = fmt.Sprintf("%dd", length/Day)
	}
	duration, _ := Build(text).(*metricsql.DurationExpr)
	return duration
}

// Length returns the length of a window or a step in a daily query. One that is left out is a day.
// So a subquery with no step reads one moment a day, as it does on VictoriaMetrics.
func Length(duration *metricsql.DurationExpr) time.Duration {
	if ms := duration.Duration(Day.Milliseconds()); ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return Day
}
