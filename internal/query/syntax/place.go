package syntax

import (
	"cmp"
	"slices"

	"github.com/VictoriaMetrics/metricsql"
)

// Place is where a node stands in a query. What is a mistake in one place is right in another.
type Place struct {
	InSubquery   bool
	IsSubtracted bool // as in 1 - x
	// These tell what is around the node within its subquery.
	IsDividend  bool
	IsDivisor   bool
	HasFallback bool // "or" or "default" fills its gaps
	IsMerged    bool // an aggregate with no labels is around it
	IsTerm      bool // it is itself a side of a + or -
	IsCompared  bool // it is itself a side of a comparison
}

// Replace is Rewrite for the nodes that give a query's value. It returns nil if replace has replaced none.
func Replace(expr Expr, replace func(Expr, Place) Expr) Expr {
	isChanged := false
	var visit func(Expr, Place) Expr
	visit = func(node Expr, at Place) Expr {
		replacement := replace(node, at)
		if replacement != nil {
			isChanged = true
			return replacement
		}
		parts := ValueParts(node)
		position := 0
		return MapChildren(node, func(child Expr) Expr {
			position++
			if !slices.Contains(parts, child) {
				return child
			}
			return visit(child, at.below(node, position == 1))
		})
	}
	expr = visit(expr, Place{})
	if !isChanged {
		return nil
	}
	return expr
}

// below returns the place of a part of a node.
func (p Place) below(node Expr, isFirst bool) Place {
	rollup, ok := AsRollup(node)
	if ok && rollup.IsSubquery() {
		return Place{InSubquery: true, IsSubtracted: p.IsSubtracted}
	}
	p.IsTerm = Operator(node, "+", "-") != nil
	p.IsCompared = false
	switch e := node.(type) {
	case *metricsql.AggrFuncExpr:
		p.IsMerged = p.IsMerged || len(e.Modifier.Args) == 0
	case *metricsql.BinaryOpExpr:
		switch e.Op {
		case "/":
			p.IsDividend = p.IsDividend || isFirst
			p.IsDivisor = p.IsDivisor || !isFirst
		case "-":
			p.IsSubtracted = p.IsSubtracted == isFirst
		case "or", "default":
			p.HasFallback = p.HasFallback || isFirst
		}
		p.IsCompared = metricsql.IsBinaryOpCmp(e.Op)
	}
	return p
}

// MapReads passes each outermost call such as increase(metric[1d]) through f, if it gives the query its value.
// A selector outside any such call is passed as last_over_time(metric).
func MapReads(expr Expr, f func(Rollup) Expr) Expr {
	return cmp.Or(Replace(expr, func(node Expr, _ Place) Expr {
		if IsSelector(node) {
			node = Build("last_over_time(A)", node)
		}
		rollup, ok := AsRollup(node)
		if ok {
			return f(rollup)
		}
		filler := timesZero(node)
		if filler != nil {
			return Build("0 * A", MapReads(filler, f))
		}
		return nil
	}), expr)
}

// MapRollups is MapReads that leaves the selectors outside a call as they are.
func MapRollups(expr Expr, f func(Rollup) Expr) Expr {
	return MapReads(expr, func(r Rollup) Expr {
		if r.Function == "last_over_time" && r.Window == nil {
			return r.Expr
		}
		return f(r)
	})
}

// WithSides returns a copy of an operator with other sides.
func WithSides(e *metricsql.BinaryOpExpr, left, right Expr) *metricsql.BinaryOpExpr {
	node := *e
	node.Left = left
	node.Right = right
	return &node
}

// Regrouped returns another aggregate, by the same labels as one.
func Regrouped(aggregate *metricsql.AggrFuncExpr, function string, arg Expr) Expr {
	return &metricsql.AggrFuncExpr{Name: function, Args: []Expr{arg}, Modifier: aggregate.Modifier}
}

// Aggregate returns expr if it is one of the given aggregates, with one argument. Otherwise it returns nil.
func Aggregate(expr Expr, functions ...string) *metricsql.AggrFuncExpr {
	e, ok := expr.(*metricsql.AggrFuncExpr)
	if ok && len(e.Args) == 1 && IsOneOf(e.Name, functions...) {
		return e
	}
	return nil
}

// IsSelector reports whether expr is a plain selector.
func IsSelector(expr Expr) bool {
	_, ok := expr.(*metricsql.MetricExpr)
	return ok
}

// IsCall reports whether expr is a call of one of some functions.
func IsCall(expr Expr, functions ...string) bool {
	call, ok := expr.(*metricsql.FuncExpr)
	return ok && IsOneOf(call.Name, functions...)
}

// Filters returns the filters of every selector of a tree.
func Filters(expr Expr) (all []metricsql.LabelFilter) {
	for _, selector := range Selectors(expr) {
		all = append(all, slices.Concat(selector.LabelFilterss...)...)
	}
	return all
}
