package query

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// Source makes the queries that look inside a day.
type Source struct {
	// Text is a daily query that CheckShortenable accepts, or else the operator's own query for one window.
	Text  string
	IsOwn bool // it is the operator's own, so it is sent as it is, and is not parsed
	// LongestInterval is the longest time between two samples that is not a gap.
	LongestInterval time.Duration
	// Step is the longest step of a subquery in a reading, so that each reading has a point.
	Step time.Duration
}

// Today returns the daily query for some rows, to be asked at the coming midnight. It counts no time after now, a Unix time.
func (s Source) Today(rows Rows, now int64) string {
	if len(rows.Names) == 0 && !s.has(isSubquery) && !s.HasInfoJoin() {
		return s.Text
	}
	return s.build(rows, func(expr syntax.Expr) string { return edit{window: syntax.Day, until: now}.text(expr) })
}

// Readings returns the query for each row's share in the given window, which may be too short to hold a sample.
// A row has a point where it has a sample. The point is not finite if the samples give no share, as with no requests.
func (s Source) Readings(window time.Duration, rows Rows) string {
	return s.build(rows, func(expr syntax.Expr) string {
		share := s.share(expr, window)
		if !s.needsLastTwoSamples(expr) {
			return share
		}
		return fmt.Sprintf("%s or (%s and %s) or (%[3]s * 0 + Inf)", share, s.lastTwoSamples(expr), hasSample(expr, window))
	})
}

// Between returns the query for each row's share in the given window, wherever that is at least low and below high.
func (s Source) Between(window time.Duration, rows Rows, low, high float64) string {
	share := s.build(rows, func(expr syntax.Expr) string {
		if !s.needsLastTwoSamples(expr) {
			return s.share(expr, window)
		}
		return s.share(expr, window) + " or " + s.lastTwoSamples(expr)
	})
	return enclosed(share) + " < " + strconv.FormatFloat(high, 'f', -1, 64) + " >= " + strconv.FormatFloat(low, 'f', -1, 64)
}

// HasSample returns the query that gives each row a point, of any value, wherever it has a sample in the given window.
func (s Source) HasSample(window time.Duration, rows Rows) string {
	return s.build(rows, func(expr syntax.Expr) string { return hasSample(expr, window) })
}

// TimesWithData returns the query that looks at a day once in each interval, and counts the times at which each row has just had a sample.
func (s Source) TimesWithData(interval time.Duration) string {
	return "count_over_time(" + s.HasSample(s.LongestInterval, Rows{}) + "[1d:" + format.Window(interval) + "])"
}

func (s Source) share(expr syntax.Expr, window time.Duration) string {
	return edit{window: window, step: s.Step}.text(flattened(expr))
}

// lastTwoSamples returns the query for the share between a counter's last two samples.
// Prometheus needs it, since increase and rate give nothing there for a window with one sample.
func (s Source) lastTwoSamples(expr syntax.Expr) string {
	return edit{window: 2 * s.LongestInterval, counterFunction: "irate", step: s.Step}.text(flattened(expr))
}

// needsLastTwoSamples reports whether the query reads counters, and is short enough to be repeated within MaxBytes.
func (s Source) needsLastTwoSamples(expr syntax.Expr) bool {
	return hasOutsideSubqueries(flattened(expr), readsCounter) && len(s.share(expr, time.Minute)) <= MaxBytes/8
}

func hasSample(expr syntax.Expr, window time.Duration) string {
	return edit{
		window:          window,
		counterFunction: "count_over_time",
		step:            min(window, coarseStep),
	}.text(withoutHistograms(flattened(expr)))
}

// text returns the edited query, in parentheses.
func (e edit) text(expr syntax.Expr) string { return enclosed(syntax.Print(e.apply(expr))) }

// build returns what compose makes of the query, for the given rows alone.
func (s Source) build(rows Rows, compose func(syntax.Expr) string) string {
	if s.IsOwn {
		return rows.keepOnly(enclosed(s.Text))
	}
	expr := s.parse()
	if len(rows.Names) == 0 || !canFilter(expr, rows.Label) {
		return rows.keepOnly(compose(rows.narrowJoins(expr)))
	}
	return rows.fillIn(compose(rows.filtered(expr)))
}

// CanNarrow reports whether selecting rows by a label spares the store the work for the others.
func (s Source) CanNarrow(label string) bool { return !s.IsOwn && canFilter(s.parse(), label) }

// ReadsCounters reports whether the query has increase or rate over a day.
func (s Source) ReadsCounters() bool { return s.has(readsCounter) }

// ReadsPoints reports whether readings come from the points of a subquery, and so tell nothing about the times of samples.
func (s Source) ReadsPoints() bool {
	return !s.IsOwn && hasOutsideSubqueries(flattened(s.parse()), isSubquery)
}

// HasInfoJoin reports whether the query takes names from an info metric. A day may then lack a value though it has readings.
func (s Source) HasInfoJoin() bool {
	return s.has(func(node syntax.Expr) bool {
		_, ok := syntax.AsInfoJoin(node)
		return ok
	})
}

// CanHideOutages reports whether a day's value may be 1 though a window of that day is not.
// With max, for one, a series that was perfect for an hour hides its successor's outage.
func (s Source) CanHideOutages() bool {
	if s.IsOwn {
		return true
	}
	expr := flattened(s.parse())
	hasMinus := hasOutsideSubqueries(expr, func(node syntax.Expr) bool { return syntax.Operator(node, "-") != nil })
	return hasOutsideSubqueries(expr, func(node syntax.Expr) bool {
		if rollup, ok := syntax.AsRollup(node); ok {
			return rollup.IsSubquery() && syntax.Length(rollup.Step) > s.Step // An outage can lie between two points.
		}
		switch e := node.(type) {
		case *metricsql.AggrFuncExpr:
			return !syntax.IsOneOf(e.Name, "sum", "avg") && (!syntax.IsOneOf(e.Name, "min") || hasMinus)
		case *metricsql.FuncExpr:
			return syntax.HasPrefix(e.Name, "clamp")
		case *metricsql.BinaryOpExpr:
			left, _ := quantityOf(e.Left)
			_, isJoin := syntax.AsInfoJoin(e)
			return left == share && !isJoin && !syntax.IsScalar(e.Right)
		}
		return false
	})
}

func (s Source) parse() syntax.Expr {
	expr, _ := syntax.Parse(s.Text) // CheckShortenable has had it
	return expr
}

func (s Source) has(match func(syntax.Expr) bool) bool {
	return !s.IsOwn && hasOutsideSubqueries(s.parse(), match)
}

// hasOutsideSubqueries reports whether match holds for a node that gives the value. It does not look into a subquery.
func hasOutsideSubqueries(expr syntax.Expr, match func(syntax.Expr) bool) bool {
	return match(expr) || !isSubquery(expr) &&
		slices.ContainsFunc(syntax.ValueParts(expr), func(part syntax.Expr) bool { return hasOutsideSubqueries(part, match) })
}

func isSubquery(node syntax.Expr) bool {
	rollup, ok := syntax.AsRollup(node)
	return ok && rollup.IsSubquery()
}

func readsCounter(node syntax.Expr) bool {
	rollup, ok := syntax.AsRollup(node)
	return ok && rollup.ReadsCounter()
}
