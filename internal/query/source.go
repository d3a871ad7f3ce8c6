package query

import (
	"fmt"
	"strconv"
	"time"

	"github.com/VictoriaMetrics/metricsql"
)

// Source makes the queries with which the status page looks inside a day.
type Source struct {
	// Text is a daily query that WithWindow accepts, or else the operator's own query for one window.
	Text  string
	IsOwn bool // it is the operator's own, so it is sent as it is
	// LongestInterval is the longest time between two samples that is not a gap.
	LongestInterval time.Duration
}

// Day returns the daily query itself, for some rows.
func (s Source) Day(rows Rows) string {
	if len(rows.Names) == 0 {
		return s.Text
	}
	return s.build(rows, func(edit editor) string { return edit(day, "") })
}

// Readings returns the query for each row's share in the given window, which may be too short to hold a sample.
// A row has a point where it has a sample. The point is not finite if the samples give no share, as with no requests.
func (s Source) Readings(window time.Duration, rows Rows) string {
	return s.build(rows, func(edit editor) string {
		share := edit(window, "")
		if !s.needsLastTwoSamples() {
			return share
		}
		hasSample := edit(window, "count_over_time")
		return fmt.Sprintf("%s or (%s and %s) or (%[3]s * 0 + Inf)", share, s.lastTwoSamples(edit), hasSample)
	})
}

// Between returns the query for each row's share in the given window, wherever that is at least low and below high.
func (s Source) Between(window time.Duration, rows Rows, low, high float64) string {
	share := s.build(rows, func(edit editor) string {
		share := edit(window, "")
		if !s.needsLastTwoSamples() {
			return share
		}
		return share + " or " + s.lastTwoSamples(edit)
	})
	return enclosed(share) + " < " + strconv.FormatFloat(high, 'f', -1, 64) + " >= " + strconv.FormatFloat(low, 'f', -1, 64)
}

// HasSample returns the query that gives each row a point, of any value, wherever it has a sample in the given window.
func (s Source) HasSample(window time.Duration, rows Rows) string {
	return s.build(rows, func(edit editor) string { return edit(window, "count_over_time") })
}

// HoursWithData returns the query that counts the full hours of a day at which each row has just had a sample.
func (s Source) HoursWithData() string {
	return "count_over_time(" + s.HasSample(s.LongestInterval, Rows{}) + "[1d:1h])"
}

// CanNarrow reports whether selecting rows by a label spares the store the work for the others.
func (s Source) CanNarrow(label string) bool { return !s.IsOwn && selectorFilter(s.Text, label) != nil }

// lastTwoSamples returns the query for the share between a counter's last two samples.
// Prometheus needs it, since increase and rate give nothing there for a window with one sample.
func (s Source) lastTwoSamples(edit editor) string { return edit(2*s.LongestInterval, "irate") }

// editor returns the query in parentheses, with another window, and with another function for its counters unless that is empty.
type editor func(window time.Duration, counterFunction string) string

// build returns what compose makes of the query, for the given rows alone.
func (s Source) build(rows Rows, compose func(editor) string) string {
	if s.IsOwn {
		return rows.keepOnly(enclosed(s.Text))
	}
	var filter *metricsql.LabelFilter
	if len(rows.Names) > 0 {
		filter = selectorFilter(s.Text, rows.Label)
	}
	text := compose(func(window time.Duration, counterFunction string) string {
		edited, _ := rollupEdit{window: window, counterFunction: counterFunction, filter: filter}.apply(s.Text) // WithWindow has tried it
		return enclosed(edited)
	})
	if filter == nil {
		return rows.keepOnly(text)
	}
	return rows.fillIn(text)
}

// needsLastTwoSamples reports whether the query reads counters, and is short enough to be repeated within MaxBytes.
func (s Source) needsLastTwoSamples() bool { return len(s.Text) <= MaxBytes/8 && s.ReadsCounters() }

// ReadsCounters reports whether the query has increase or rate.
func (s Source) ReadsCounters() bool {
	return s.hasNode(func(node metricsql.Expr) bool {
		function, ok := node.(*metricsql.FuncExpr)
		return ok && readsCounter(function)
	})
}

// CanHideOutages reports whether a day's value may be 1 though a window of that day is not.
// With max, for one, a series that was perfect for an hour hides its successor's outage.
func (s Source) CanHideOutages() bool {
	if s.IsOwn {
		return true // It is not parsed, since QUERY_SYNTAX_CHECK may forbid that.
	}
	hasMinus := s.hasNode(func(node metricsql.Expr) bool {
		operator, ok := node.(*metricsql.BinaryOpExpr)
		return ok && operator.Op == "-"
	})
	return s.hasNode(func(node metricsql.Expr) bool {
		switch e := node.(type) {
		case *metricsql.AggrFuncExpr:
			return !isOneOf(e.Name, "sum", "avg") && (!isOneOf(e.Name, "min") || hasMinus)
		case *metricsql.FuncExpr:
			return hasAnyPrefix(e.Name, "clamp")
		case *metricsql.BinaryOpExpr:
			left, _ := quantityOf(e.Left)
			return isOneOf(e.Op, "or") && left == share
		}
		return false
	})
}

func (s Source) hasNode(match func(metricsql.Expr) bool) (found bool) {
	if expr, err := metricsql.Parse(s.Text); err == nil {
		metricsql.VisitAll(expr, func(node metricsql.Expr) { found = found || match(node) })
	}
	return found
}
