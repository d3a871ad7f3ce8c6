package advice

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// place is where a node stands in a query. What is a mistake in one place is right in another.
type place struct {
	inSubquery   bool
	isSubtracted bool // as in 1 - x
	// These tell what is around the node within its subquery.
	isDividend, isDivisor bool
	hasFallback           bool // "or" or "default" fills its gaps
	isAggregated          bool // an aggregate is around it
	isMerged              bool // an aggregate with no labels is around it
	isTerm                bool // it is itself a side of a + or -
	isCompared            bool // it is itself a side of a comparison
}

// rewrite is syntax.Rewrite for the nodes that give a query's value. It returns nil if replace has replaced none.
func rewrite(expr syntax.Expr, replace func(syntax.Expr, place) syntax.Expr) syntax.Expr {
	isChanged := false
	var visit func(syntax.Expr, place) syntax.Expr
	visit = func(node syntax.Expr, at place) syntax.Expr {
		if replacement := replace(node, at); replacement != nil {
			isChanged = true
			return replacement
		}
		parts := syntax.ValueParts(node)
		position := 0
		return syntax.MapChildren(node, func(child syntax.Expr) syntax.Expr {
			position++
			if !slices.Contains(parts, child) {
				return child
			}
			return visit(child, at.below(node, position == 1))
		})
	}
	expr = visit(expr, place{})
	if !isChanged {
		return nil
	}
	return expr
}

// below returns the place of a part of a node.
func (p place) below(node syntax.Expr, isFirst bool) place {
	if rollup, ok := syntax.AsRollup(node); ok && rollup.IsSubquery() {
		return place{inSubquery: true, isSubtracted: p.isSubtracted}
	}
	p.isTerm = syntax.Operator(node, "+", "-") != nil
	p.isCompared = false
	switch e := node.(type) {
	case *metricsql.AggrFuncExpr:
		p.isAggregated = true
		p.isMerged = p.isMerged || len(e.Modifier.Args) == 0
	case *metricsql.BinaryOpExpr:
		switch e.Op {
		case "/":
			p.isDividend = p.isDividend || isFirst
			p.isDivisor = p.isDivisor || !isFirst
		case "-":
			if !isFirst {
				p.isSubtracted = !p.isSubtracted
			}
		case "or", "default":
			p.hasFallback = p.hasFallback || isFirst
		}
		p.isCompared = metricsql.IsBinaryOpCmp(e.Op)
	}
	return p
}

// mendedBy returns a finding if replace has replaced any node.
func mendedBy(expr syntax.Expr, problem string, replace func(syntax.Expr, place) syntax.Expr) finding {
	if mended := rewrite(expr, replace); mended != nil {
		return finding{problem, mended}
	}
	return finding{}
}

// mapRollups passes each outermost call such as increase(metric[1d]) through f, but none on the info side of a join.
func mapRollups(expr syntax.Expr, f func(syntax.Rollup) syntax.Expr) syntax.Expr {
	return mapReads(expr, f, func(selector syntax.Expr) syntax.Expr { return selector })
}

// mapReads is mapRollups that also passes each selector outside such a call through bare.
func mapReads(expr syntax.Expr, f func(syntax.Rollup) syntax.Expr, bare func(syntax.Expr) syntax.Expr) syntax.Expr {
	return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
		if rollup, ok := syntax.AsRollup(node); ok {
			return f(rollup)
		}
		if isSelector(node) {
			return bare(node)
		}
		if parts := syntax.ValueParts(node); len(parts) == 1 {
			return syntax.MapChildren(node, func(child syntax.Expr) syntax.Expr {
				if child != parts[0] {
					return child
				}
				return mapReads(child, f, bare)
			})
		}
		return nil
	})
}

// withSides returns a copy of an operator with other sides.
func withSides(e *metricsql.BinaryOpExpr, left, right syntax.Expr) *metricsql.BinaryOpExpr {
	node := *e
	node.Left = left
	node.Right = right
	return &node
}

func isSame(a, b syntax.Expr) bool { return syntax.Print(a) == syntax.Print(b) }

// rewriteOrKeep is rewrite that returns expr itself if replace has replaced nothing.
func rewriteOrKeep(expr syntax.Expr, replace func(syntax.Expr, place) syntax.Expr) syntax.Expr {
	if mended := rewrite(expr, replace); mended != nil {
		return mended
	}
	return expr
}
