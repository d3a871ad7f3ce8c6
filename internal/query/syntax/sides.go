package syntax

import (
	"slices"

	"github.com/VictoriaMetrics/metricsql"
)

// ValueParts returns the parts of a node that its value comes from.
// It leaves out a side that only chooses series, lends labels, or fills gaps with a constant.
func ValueParts(expr Expr) []Expr {
	if join, ok := AsInfoJoin(expr); ok {
		return []Expr{join.Values}
	}
	switch e := expr.(type) {
	case *metricsql.RollupExpr:
		return []Expr{e.Expr}
	case *metricsql.AggrFuncExpr:
		return e.Args
	case *metricsql.FuncExpr:
		if e.Name == "info" && len(e.Args) > 0 {
			return e.Args[:1]
		}
		return e.Args
	case *metricsql.BinaryOpExpr:
		switch {
		case timesZero(e) != nil:
			return nil
		case IsFilter(e.Op):
			return []Expr{e.Left}
		}
		return []Expr{e.Left, e.Right}
	}
	return nil
}

// ValueHas is Has for the nodes that the value comes from.
func ValueHas(expr Expr, match func(Expr) bool) bool {
	return match(expr) || slices.ContainsFunc(ValueParts(expr), func(part Expr) bool { return ValueHas(part, match) })
}

// IsFilter reports whether the right side of an operator only chooses among the series on its left.
func IsFilter(op string) bool { return IsOneOf(op, "and", "unless", "if", "ifnot") }

// timesZero returns x if expr is 0 * x or x * 0, which lends the series of x without their values. Otherwise it returns nil.
func timesZero(expr Expr) Expr {
	product := Operator(expr, "*")
	switch {
	case product == nil:
	case IsNumber(product.Left, 0):
		return product.Right
	case IsNumber(product.Right, 0):
		return product.Left
	}
	return nil
}

// ZeroGuard returns expr if it is x > 0 or x != 0, as keeps a divisor from being 0. Otherwise it returns nil.
func ZeroGuard(expr Expr) *metricsql.BinaryOpExpr {
	e := Operator(expr, ">", "!=")
	if e != nil && !e.Bool && IsNumber(e.Right, 0) {
		return e
	}
	return nil
}

// IsNaNGuard reports whether expr is x >= 0, which drops the NaN that Prometheus makes of 0/0.
func IsNaNGuard(expr Expr) bool {
	e := Operator(expr, ">=")
	return e != nil && !e.Bool && IsNumber(e.Right, 0)
}
