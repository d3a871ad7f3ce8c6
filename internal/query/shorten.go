package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// quantity is how a value depends on the length of its window. Only a share keeps its meaning
// in a shorter window, and in a day that is not over. Two like sums make a share when divided.
type quantity int

const (
	constant quantity = iota
	share
	sampleSum
	counterIncrease
	counterRate
)

func (q quantity) isSum() bool { return q > share }

// checkShortenable returns an error, with the reason, if expr would change its meaning with a shorter window.
func checkShortenable(expr metricsql.Expr) error {
	q, err := quantityOf(expr)
	switch {
	case err != nil:
		return err
	case q == constant:
		return errors.New("it reads no metric")
	case q.isSum():
		return errors.New("it has a sum with a fixed denominator, or none, which fits only a whole day")
	}
	return nil
}

func quantityOf(expr metricsql.Expr) (quantity, error) {
	switch e := expr.(type) {
	case *metricsql.NumberExpr, *metricsql.StringExpr, *metricsql.DurationExpr:
		return constant, nil
	case *metricsql.AggrFuncExpr:
		// Other aggregates count series or pick some of them, and picking would hide the outages of the rest.
		if e.Limit == 0 && isOneOf(e.Name, "sum", "avg", "min", "max", "median", "quantile", "geomean") {
			return quantityOfArgs(e.Name, e.Args)
		}
		return 0, usesError(e.Name)
	case *metricsql.FuncExpr:
		return quantityOfFunc(e)
	case *metricsql.BinaryOpExpr:
		return quantityOfOperator(e)
	case *metricsql.RollupExpr:
		if err := checkPlain(e); err != nil {
			return 0, err
		}
	}
	return 0, errors.New("it has a bare selector, which reads one moment")
}

func quantityOfFunc(e *metricsql.FuncExpr) (quantity, error) {
	name := strings.ToLower(e.Name)
	if q, isRollup := map[string]quantity{
		"avg_over_time": share, "sum_over_time": sampleSum, "count_over_time": sampleSum, "increase": counterIncrease, "rate": counterRate,
	}[name]; isRollup && len(e.Args) == 1 {
		rollup := asRollup(e.Args[0])
		if err := checkPlain(rollup); err != nil {
			return 0, err
		}
		if rollup.Window != nil && rollup.Window.Duration(day.Milliseconds()) != day.Milliseconds() {
			return 0, fmt.Errorf("it has a window of %s, not of one day", safetext.Excerpt(string(rollup.Window.AppendString(nil))))
		}
		return q, nil
	}
	isClamp := hasAnyPrefix(name, "clamp")
	if !isClamp && !hasAnyPrefix(name, "label_", "sort") || name == "label_value" {
		return 0, usesError(name)
	}
	q, err := quantityOfArgs(name, e.Args)
	if isClamp && q.isSum() {
		return 0, errors.New("it clamps a sum to a fixed number, which fits only a whole day")
	}
	return q, err
}

// quantityOfArgs returns the quantity of a function's one series argument. Its other arguments must be constants.
func quantityOfArgs(function string, args []metricsql.Expr) (quantity, error) {
	found := constant
	for _, arg := range args {
		q, err := quantityOf(arg)
		switch {
		case err != nil:
			return 0, err
		case q != constant && found != constant:
			return 0, usesError(function + " of several series arguments")
		}
		found = max(found, q)
	}
	return found, nil
}

func quantityOfOperator(e *metricsql.BinaryOpExpr) (quantity, error) {
	left, err := quantityOf(e.Left)
	if err != nil {
		return 0, err
	}
	right, err := quantityOf(e.Right)
	if err != nil {
		return 0, err
	}
	number, _ := e.Right.(*metricsql.NumberExpr)
	switch op, hasConstant := strings.ToLower(e.Op), left == constant || right == constant; {
	case e.FillLeft != nil || e.FillRight != nil:
		return 0, usesError("fill")
	case op == "or" && left == right:
		return left, nil
	case (op == ">" || op == "!=") && !e.Bool && left.isSum() && number != nil && number.N == 0: // a guard against 0/0
		return left, nil
	case !isOneOf(op, "+", "-", "*", "/", "%", "^"):
		return 0, usesError("the operator " + op)
	case hasConstant && max(left, right) <= share:
		return max(left, right), nil
	case hasConstant && op == "*", right == constant && op == "/":
		return max(left, right), nil
	case left.isSum() && left == right && op == "/":
		return share, nil
	case left.isSum() && left == right && (op == "+" || op == "-"):
		return left, nil
	}
	return 0, fmt.Errorf("the two sides of its %s are neither like sums nor an average and a constant", e.Op)
}

func checkPlain(rollup *metricsql.RollupExpr) error {
	_, isSelector := rollup.Expr.(*metricsql.MetricExpr)
	switch {
	case rollup.Offset != nil:
		return usesError("offset")
	case rollup.At != nil:
		return usesError("@")
	case !isSelector || rollup.ForSubquery():
		return errors.New("it has a subquery, which would count the rest of today too")
	}
	return nil
}

// asRollup returns a function's argument as a rollup. A bare selector gets no window, and MetricsQL then uses the step.
func asRollup(arg metricsql.Expr) *metricsql.RollupExpr {
	if rollup, ok := arg.(*metricsql.RollupExpr); ok {
		return rollup
	}
	return &metricsql.RollupExpr{Expr: arg}
}

func usesError(what string) error {
	if what == "" {
		what = "union" // which is written as bare parentheses
	}
	return errors.New("it uses " + safetext.Excerpt(what))
}

func isOneOf(name string, names ...string) bool {
	return slices.Contains(names, strings.ToLower(name))
}
