package query

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// LongestLookback is the most time that one point of a subquery, or one sample of a gauge, may stand for.
// With more, an outage would stay open long after it had ended.
const LongestLookback = time.Hour

// quantity is how a value depends on the length of its window. Only a share keeps its meaning
// in a shorter window, and in a day that is not over. Two like sums make a share when divided.
type quantity int

const (
	constant quantity = iota
	share
	sampleSum
	pointSum // of a subquery
	counterIncrease
	counterRate
)

func (q quantity) isSum() bool { return q > share }

// CheckShortenable returns an error, with the reason, if a daily query would change its meaning with a shorter window.
// It takes an average or a share of samples or of a subquery, a ratio of like sums or averages, and a share of a histogram,
// each also in a join with an info metric, and within whatever keeps a share a share.
func CheckShortenable(expr syntax.Expr) error {
	if len(syntax.Print(expr)) > 2*MaxBytes {
		return errors.New("its WITH templates make it too long")
	}
	if syntax.ValueHas(expr, func(node syntax.Expr) bool { return RecordedOver(node) > LongestLookback }) {
		return errors.New("its metric sums up hours or days already")
	}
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

func quantityOf(expr syntax.Expr) (quantity, error) {
	if rollup, ok := syntax.AsRollup(expr); ok {
		return quantityOfRollup(rollup)
	}
	if join, ok := syntax.AsInfoJoin(expr); ok {
		return quantityOf(join.Values)
	}
	switch e := expr.(type) {
	case *metricsql.NumberExpr, *metricsql.StringExpr, *metricsql.DurationExpr:
		return constant, nil
	case *metricsql.AggrFuncExpr:
		// Other aggregates count series or pick some of them, and picking would hide the outages of the rest.
		if e.Limit == 0 && syntax.IsOneOf(e.Name, "sum", "avg", "min", "max", "median", "quantile", "geomean") {
			return quantityOfArgs(e.Name, e.Args)
		}
		return 0, usesError(e.Name)
	case *metricsql.FuncExpr:
		return quantityOfFunc(e)
	case *metricsql.BinaryOpExpr:
		return quantityOfOperator(e)
	case *metricsql.RollupExpr:
		if err := checkUnshifted(e); err != nil {
			return 0, err
		}
	}
	return 0, errors.New("it has a bare selector, which reads one moment")
}

func quantityOfRollup(r syntax.Rollup) (q quantity, err error) {
	name := r.Function
	switch {
	case name == "avg_over_time", strings.HasPrefix(name, "share_"):
		q = share
	case syntax.HasPrefix(name, "sum_", "count_") && name != "count_values_over_time":
		q = sampleSum
	case r.ReadsCounter() && strings.HasPrefix(name, "increase"):
		q = counterIncrease
	case r.ReadsCounter() && strings.HasPrefix(name, "rate"):
		q = counterRate
	default:
		return 0, usesError(name)
	}
	if err := checkUnshifted(&r.RollupExpr); err != nil {
		return 0, err
	}
	switch {
	case syntax.Length(r.Window) != syntax.Day:
		return 0, fmt.Errorf("it has a window of %s, not of one day", safetext.Excerpt(syntax.Print(r.Window)))
	case !r.IsSubquery():
		return q, nil
	case r.ReadsCounter():
		return 0, usesError(r.Function + " of a subquery")
	case q == sampleSum:
		q = pointSum
	}
	return q, checkSubquery(r)
}

// checkSubquery returns an error unless each point of a subquery describes a short time, and is the same in any range.
func checkSubquery(r syntax.Rollup) (err error) {
	if syntax.Length(r.Step) > LongestLookback {
		return errors.New("it has a subquery with a step of over an hour, or none")
	}
	syntax.ValueHas(r.Expr, func(node syntax.Expr) bool {
		switch e := node.(type) {
		case *metricsql.RollupExpr:
			if e.Window != nil && syntax.Length(e.Window) > LongestLookback {
				err = errors.New("its subquery looks back over an hour at each point")
			} else if e.At != nil {
				err = usesError("@")
			}
		case *metricsql.FuncExpr:
			if syntax.HasPrefix(e.Name, "range_", "running_", "keep_", "interpolate") || syntax.IsOneOf(e.Name, "start", "end", "step", "range") {
				err = usesError(e.Name)
			}
		}
		return err != nil
	})
	return err
}

func quantityOfFunc(e *metricsql.FuncExpr) (quantity, error) {
	name := strings.ToLower(e.Name)
	isClamp := syntax.HasPrefix(name, "clamp")
	isHistogram := isHistogramShare(name) || isHistogramTotal(name)
	keepsValues := syntax.HasPrefix(name, "label_", "sort") && name != "label_value"
	if !isClamp && !isHistogram && !keepsValues {
		return 0, usesError(name)
	}
	q, err := quantityOfArgs(name, e.Args)
	switch {
	case isClamp && q.isSum():
		return 0, errors.New("it clamps a sum to a fixed number, which fits only a whole day")
	case isHistogramShare(name):
		q = min(q, share)
	}
	return q, err
}

func isHistogramShare(function string) bool {
	return syntax.IsOneOf(function, "histogram_share", "histogram_fraction")
}

func isHistogramTotal(function string) bool {
	return syntax.IsOneOf(function, "histogram_count", "histogram_sum")
}

// quantityOfArgs returns the quantity of a function's one series argument. Its other arguments must be constants.
func quantityOfArgs(function string, args []syntax.Expr) (quantity, error) {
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
	defaultsToZero := e.Op == "or" && syntax.Print(e.Right) == "vector(0)"
	if err != nil || left.isSum() && defaultsToZero {
		return left, err
	}
	second := e.Right
	guard := syntax.ZeroGuard(second)
	if guard != nil && e.Op == "/" {
		second = guard.Left
	}
	right, err := quantityOf(second)
	if err != nil {
		return 0, err
	}
	op := e.Op
	hasConstant := left == constant || right == constant
	switch {
	case e.FillLeft != nil || e.FillRight != nil:
		return 0, usesError("fill")
	case op == "or" && left == right, left.isSum() && syntax.ZeroGuard(e) != nil, syntax.IsNaNGuard(e):
		return left, nil
	case op == ">" && !e.Bool && left == counterRate && right == constant: // A least rate means the same in any window.
		return left, nil
	case !syntax.IsOneOf(op, "+", "-", "*", "/", "%", "^"):
		return 0, usesError("the operator " + op)
	case hasConstant && max(left, right) <= share:
		return max(left, right), nil
	case hasConstant && op == "*", right == constant && op == "/":
		return max(left, right), nil
	case left == right && op == "/":
		return share, nil
	case left == right && (op == "+" || op == "-"):
		return left, nil
	}
	return 0, fmt.Errorf("the two sides of its %s are not like sums or averages that are added or divided", e.Op)
}

func checkUnshifted(rollup *metricsql.RollupExpr) error {
	switch {
	case rollup.Offset != nil:
		return usesError("offset")
	case rollup.At != nil:
		return usesError("@")
	}
	return nil
}

func usesError(what string) error {
	if what == "" {
		what = "union" // which is written as bare parentheses
	}
	return errors.New("it uses " + safetext.Excerpt(what))
}
