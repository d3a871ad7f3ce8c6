package syntax

import (
	"regexp"
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"
)

// InfoJoin is a join with an info metric: one that is always 1, and is there for its labels.
type InfoJoin struct {
	Values, Info Expr
	On           []string // the labels that match them
	Labels       []string // those that Info lends

	join *metricsql.BinaryOpExpr
}

var (
	infoName  = regexp.MustCompile(`_(?:info|labels|annotations|metadata|owner|role|ownership)\b`)
	stateName = regexp.MustCompile(`(?:^|_)(?:up|success|ready|healthy|available|status|condition)(?:_|$)`)
)

// AsInfoJoin returns expr as an InfoJoin, if it is one, such as: values * on (instance) group_left (nodename) node_uname_info.
func AsInfoJoin(expr Expr) (_ InfoJoin, ok bool) {
	e := Operator(expr, "*", "+", "and")
	if e == nil || !IsOneOf(e.GroupModifier.Op, "on") {
		return InfoJoin{}, false
	}
	hasFill := e.FillLeft != nil || e.FillRight != nil
	if hasFill || e.JoinModifierPrefix != nil || slices.Contains(e.JoinModifier.Args, "*") {
		return InfoJoin{}, false
	}
	join := InfoJoin{
		Values: e.Left,
		Info:   e.Right,
		On:     e.GroupModifier.Args,
		Labels: e.JoinModifier.Args,
		join:   e,
	}
	if IsOneOf(e.JoinModifier.Op, "group_right") {
		join.Values = e.Right
		join.Info = e.Left
	}
	if e.Op == "+" {
		join.Info = timesZero(join.Info)
	}
	selector := infoSelector(join.Info)
	if selector == nil || infoName.MatchString(MetricName(selector)) {
		return join, selector != nil
	}
	// A metric of any other name is taken for one if it lends a label, unless it is a gauge whose 0 is meant to count.
	return join, len(join.Labels) > 0 && !stateName.MatchString(MetricName(join.Presumed()))
}

// Presumed returns the selector of the info side if the query multiplies by its value, and only the data can show that to be 1.
// Otherwise it returns nil.
func (j InfoJoin) Presumed() Expr {
	selector := infoSelector(j.Info)
	dropsValue := Has(j.Info, func(node Expr) bool {
		aggregate, isAggregate := node.(*metricsql.AggrFuncExpr)
		rollup, _ := AsRollup(node)
		isCount := isAggregate && IsOneOf(aggregate.Name, "group", "count")
		return isCount || rollup.Function == "present_over_time"
	})
	if j.join.Op != "*" || dropsValue || infoName.MatchString(MetricName(selector)) {
		return nil
	}
	return selector
}

// infoSelector returns the one selector of expr, if all that is around it leaves a value of 1 as it is. Otherwise it returns nil.
func infoSelector(expr Expr) Expr {
	if rollup, ok := AsRollup(expr); ok {
		isAverage := IsOneOf(rollup.Function, "avg_over_time", "min_over_time") // as a weight would be read too
		keepsValue := IsOneOf(rollup.Function, "last_over_time", "max_over_time", "present_over_time")
		if keepsValue || isAverage && infoName.MatchString(MetricName(rollup.Expr)) {
			return infoSelector(rollup.Expr)
		}
	}
	switch e := expr.(type) {
	case *metricsql.MetricExpr:
		return e
	case *metricsql.AggrFuncExpr:
		if len(e.Args) > 0 && IsOneOf(e.Name, "max", "min", "avg", "group", "topk", "sum", "count") {
			return infoSelector(e.Args[len(e.Args)-1])
		}
	case *metricsql.FuncExpr:
		if len(e.Args) > 0 && HasPrefix(e.Name, "label_") {
			return infoSelector(e.Args[0])
		}
	}
	return nil
}

// With returns the join of other sides. Of the series of info that match the same values, it takes the one with the highest value,
// since a store refuses two, and a window holds two whenever a label has changed.
func (j InfoJoin) With(values, info Expr) Expr {
	join := metricsql.BinaryOpExpr{Op: "and", GroupModifier: j.join.GroupModifier, Left: values, Right: info}
	if j.join.Op == "and" {
		return &join
	}
	join.Op = "*"
	join.Right = By("group", slices.Concat(j.On, j.Labels), j.Highest(info))
	if j.join.JoinModifier.Op != "" {
		join.JoinModifier = metricsql.ModifierExpr{Op: "group_left", Args: j.Labels}
	}
	return &join
}

// Highest returns, of the series of info that match the same values, the one with the highest value.
func (j InfoJoin) Highest(info Expr) Expr {
	return &metricsql.AggrFuncExpr{
		Name:     "topk",
		Args:     []Expr{Build("1"), info},
		Modifier: metricsql.ModifierExpr{Op: "by", Args: j.On},
	}
}

// WithInfo returns the join as it was written, but with another info side.
func (j InfoJoin) WithInfo(info Expr) Expr {
	return Rewrite(j.join, func(node Expr) Expr {
		if node == j.Info {
			return info
		}
		return nil
	})
}

// InfoOver returns the info side as it was last seen within a window.
func (j InfoJoin) InfoOver(window time.Duration) Expr {
	return Rewrite(j.Info, func(node Expr) Expr {
		if _, ok := AsRollup(node); ok || node == infoSelector(node) {
			return &metricsql.FuncExpr{
				Name: "last_over_time",
				Args: []Expr{&metricsql.RollupExpr{Expr: infoSelector(node), Window: Duration(window)}},
			}
		}
		return nil
	})
}

// InfoWindow returns how far back the info side looks, or 0 if it reads one moment.
func (j InfoJoin) InfoWindow() (window time.Duration) {
	metricsql.VisitAll(j.Info, func(node Expr) {
		if rollup, ok := AsRollup(node); ok {
			window = max(window, Length(rollup.Window))
		}
	})
	return window
}
