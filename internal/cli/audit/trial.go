package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
)

// trial is a query, and what the store has made of it.
type trial struct {
	Auditor
	lint.Query
	group   collect.Group
	rows    []snapshot.Row
	err     error    // why there are no rows
	minutes *minutes // nil until they are read
}

// with returns the trial of another query for the same group, after the fixes of package lint.
func (t *trial) with(ctx context.Context, expr syntax.Expr) *trial {
	q := t.Query
	q.Expr = expr
	q = q.Fixed()
	if q.Expr == t.Expr {
		return t
	}
	other := &trial{Auditor: t.Auditor, Query: q, group: t.group}
	other.group.Query = syntax.Print(q.Expr)
	other.group.IsShortenable = query.CheckShortenable(q.Expr) == nil
	core := health.Querier{Client: t.Client, Grid: t.Grid, MaxSeries: t.MaxSeries}
	result, err := core.Query(ctx, health.Group{Query: other.group.Query})
	other.rows = result.Rows
	other.err = err
	return other
}

// selectors returns those that give the query its value.
func (t *trial) selectors() (all []syntax.Expr) {
	syntax.ValueHas(t.Expr, func(node syntax.Expr) bool {
		if syntax.IsSelector(node) {
			all = append(all, node)
		}
		return false
	})
	return all
}

// selectorOf returns the first of the selectors that names one of some metrics, or nil.
func (t *trial) selectorOf(metrics ...string) syntax.Expr {
	for _, selector := range t.selectors() {
		if slices.Contains(metrics, syntax.MetricName(selector)) {
			return selector
		}
	}
	return nil
}

// namingLabel returns the label of the data that the rows are named by, or "".
func (t *trial) namingLabel() string { return query.NamingLabel(syntax.Print(t.Expr)) }

func (t *trial) mentionsUp() bool {
	return syntax.Has(t.Expr, func(node syntax.Expr) bool { return syntax.MetricName(node) == "up" })
}

func (t *trial) hasDefault() bool {
	return syntax.ValueHas(t.Expr, func(node syntax.Expr) bool { return syntax.Operator(node, "default") != nil })
}

// longestStep returns the seconds between the points of the query's coarsest subquery, or 0.
func (t *trial) longestStep() (secs float64) {
	syntax.ValueHas(t.Expr, func(node syntax.Expr) bool {
		r, ok := syntax.AsRollup(node)
		if ok && r.IsSubquery() {
			secs = max(secs, syntax.Length(r.Step).Seconds())
		}
		return false
	})
	return secs
}

// ask returns the series that a rule's own question has at a time. A question that the store refuses has none, since the query is not to blame.
func (t *trial) ask(ctx context.Context, at int64, form string, args ...any) []promapi.Sample {
	found, _ := t.Client.Latest(ctx, fmt.Sprintf(form, args...), series.Range{Start: at, End: at, Step: snapshot.DaySecs}, t.MaxSeries)
	return found
}

// hasSamples reports whether any of some selectors has a sample in the window that ends at a time.
func (t *trial) hasSamples(ctx context.Context, selectors []syntax.Expr, window string, end int64) bool {
	return slices.ContainsFunc(selectors, func(selector syntax.Expr) bool {
		return len(t.ask(ctx, end, "count(last_over_time(%s[%s]))", syntax.Print(selector), window)) > 0
	})
}

// occurs reports whether a condition has had a series for a quarter of an hour of any audited day, or of today.
// A shorter time may be the start of a series, or a restart.
func (t *trial) occurs(ctx context.Context, condition syntax.Expr) bool {
	days := t.auditedDays()
	days.Days++
	found, _ := t.Client.Latest(ctx, fmt.Sprintf("max(count_over_time((%s)[1d:5m])) >= 3", syntax.Print(condition)), days.Range(), 1)
	return len(found) > 0
}

// brief returns a part of a daily query as it is for five minutes, to make a condition of.
func brief(expr syntax.Expr) syntax.Expr {
	sampled, _ := syntax.AsRollup(lint.Sampled(expr))
	return sampled.Expr
}

// now is the start of this minute.
func (t *trial) now() int64 { return t.Now.Truncate(time.Minute).Unix() }

// tonight is the end of today. A question about it takes in the series that are new.
func (t *trial) tonight() int64 { return t.Grid.End() + snapshot.DaySecs }

// parse returns the tree of a query that a rule has written.
func parse(form string, args ...any) syntax.Expr {
	expr, _ := syntax.Parse(fmt.Sprintf(form, args...))
	return expr
}

// inSubquery passes what each call over a gauge reads through f, and makes the call a subquery if f returns anything.
func inSubquery(f func(points syntax.Expr, at syntax.Place) syntax.Expr) func(syntax.Expr, syntax.Place) syntax.Expr {
	return func(node syntax.Expr, at syntax.Place) syntax.Expr {
		r, _ := syntax.AsRollup(node)
		if !syntax.IsOneOf(r.Function, "avg_over_time", "sum_over_time", "count_over_time") {
			return nil
		}
		r.Expr = f(r.Expr, at)
		if r.Expr == nil {
			return nil
		}
		r.Step = cmp.Or(r.Step, syntax.Duration(2*time.Minute))
		return r.Over(syntax.Length(r.Window))
	}
}
