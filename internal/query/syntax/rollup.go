package syntax

import (
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"
)

// Rollup is a call of a function that reads a window of time, such as increase(metric[1d]). It is a copy, which may be edited.
type Rollup struct {
	Function string // in lower case
	// RollupExpr is what it reads. For rate(metric), as MetricsQL allows, it has no window.
	metricsql.RollupExpr

	call *metricsql.FuncExpr
}

// AsRollup returns expr as a Rollup, if it is one.
func AsRollup(expr Expr) (_ Rollup, ok bool) {
	call, ok := expr.(*metricsql.FuncExpr)
	if !ok {
		return Rollup{}, false
	}
	i := metricsql.GetRollupArgIdx(call)
	if i < 0 || i >= len(call.Args) {
		return Rollup{}, false
	}
	r := Rollup{
		Function:   strings.ToLower(call.Name),
		RollupExpr: metricsql.RollupExpr{Expr: call.Args[i]},
		call:       call,
	}
	if arg, ok := call.Args[i].(*metricsql.RollupExpr); ok {
		r.RollupExpr = *arg
	}
	return r, true
}

// IsSubquery reports whether it reads the points of an expression, and not the samples of a selector.
func (r Rollup) IsSubquery() bool {
	return !IsSelector(r.Expr) || r.ForSubquery()
}

// ReadsCounter reports whether the function is one for counters.
func (r Rollup) ReadsCounter() bool {
	return IsOneOf(r.Function, "increase", "increase_pure", "increase_prometheus", "rate", "rate_prometheus", "irate")
}

// PicksOneSample reports whether the function ignores all of its window but one end.
func (r Rollup) PicksOneSample() bool {
	return IsOneOf(r.Function, "last_over_time", "first_over_time", "default_rollup", "irate", "idelta", "ideriv")
}

// Over returns the call with another window.
func (r Rollup) Over(window time.Duration) Expr {
	r.Window = Duration(window)
	return r.Call()
}

// Call returns the call as it now stands. With another function it loses its other arguments.
func (r Rollup) Call() Expr {
	var arg Expr = &r.RollupExpr
	isMoved := r.Offset != nil || r.At != nil
	if r.Window == nil && !isMoved && !r.ForSubquery() {
		arg = r.Expr
	}
	if !strings.EqualFold(r.Function, r.call.Name) {
		return &metricsql.FuncExpr{Name: r.Function, Args: []Expr{arg}}
	}
	call := *r.call
	call.Args = slices.Clone(call.Args)
	call.Args[metricsql.GetRollupArgIdx(r.call)] = arg
	return &call
}
