package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// noLongAverages finds a gauge that sums up a long time already. It passes a gauge of one day that is read once a day.
func noLongAverages(expr syntax.Expr) (found finding) {
	const harmless = 15 * time.Minute
	hasShortRules := true
	found.mended = rewrite(expr, func(node syntax.Expr, at place) syntax.Expr {
		selector := node
		isAveraged := at.inSubquery
		rollup, isRollup := syntax.AsRollup(node)
		if isRollup {
			selector = rollup.Expr
			isAveraged = isAveraged || !rollup.PicksOneSample()
		}
		length := query.RecordedOver(selector)
		if length <= harmless || length == day && !isAveraged {
			return nil
		}
		found.problem = fmt.Sprintf("each sample of %s sums up a long time already, so an outage would stay open long after its end, and lower later days; use %s",
			safetext.Excerpt(syntax.MetricName(selector)), metricToUse(syntax.MetricName(selector)))
		rollup.Expr = shortRule(selector)
		hasShortRules = hasShortRules && rollup.Expr != nil
		if !hasShortRules {
			return node
		}
		switch {
		case isRollup:
			return rollup.Call()
		case at.inSubquery:
			return rollup.Expr
		}
		return syntax.Build("avg_over_time(A[1d])", rollup.Expr)
	})
	if !hasShortRules {
		found.mended = nil
	}
	return found
}

// A rule for a rate is by custom recorded over several windows, of which five minutes is the shortest.
var rateWindow = regexp.MustCompile(`(rate_?)(?:\d+[mhdw])+$`)

// shortRule returns a selector for the same rule over five minutes, or nil if there is no reason to expect one.
func shortRule(selector syntax.Expr) syntax.Expr {
	if !rateWindow.MatchString(syntax.MetricName(selector)) {
		return nil
	}
	return syntax.MapFilters(selector, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		filters[0].Value = rateWindow.ReplaceAllString(filters[0].Value, "${1}5m")
		return slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool { return filter.Label == "sloth_window" })
	})
}

func metricToUse(name string) string {
	const init = ", as cluster-health-api init does"
	switch {
	case rateWindow.MatchString(name):
		return "the same rule over 5m"
	case strings.HasPrefix(name, "pyrra_"):
		return "pyrra_errors:rate5m and pyrra_requests:rate5m" + init + ", or the objective's :burnrate5m rule"
	case strings.HasPrefix(name, "slo:"):
		return "slo:sli_error:ratio_rate5m" + init
	case strings.Contains(name, "apiserver_request"):
		return "apiserver_request_total" + init
	}
	return "the metric that it is made from, or a rule over 5m"
}

// alertsHaveRows finds ALERTS with nothing to stand for the time in which no alert fires.
func alertsHaveRows(expr syntax.Expr) finding {
	if rewrite(expr, func(node syntax.Expr, at place) syntax.Expr {
		if isAlerts(node) && (!at.hasFallback || !at.inSubquery) {
			return node
		}
		return nil
	}) == nil || syntax.ValueHas(expr, isAbsent) {
		return finding{}
	}
	return finding{problem: "ALERTS has a series only while an alert fires, so a quiet day has no value, and a row that never had an alert is missing; " + SeeAlertRecipe}
}

func isAlerts(node syntax.Expr) bool { return syntax.MetricName(node) == "ALERTS" }

// SeeAlertRecipe is the remedy for a query on ALERTS alone, which cannot know the rows that are quiet.
const SeeAlertRecipe = `use the recipe "No alert is firing" in docs/recipes.md`

// readsValues finds a query that only counts the series of a gauge such as up.
func readsValues(expr syntax.Expr) finding {
	counted := 0
	found := mendedBy(expr, "the query counts series and ignores their values, so one that is 0 counts as up", func(node syntax.Expr, at place) syntax.Expr {
		aggregate, ok := node.(*metricsql.AggrFuncExpr)
		if !ok || at.hasFallback || !syntax.IsOneOf(aggregate.Name, "count", "group") || len(aggregate.Args) != 1 || !isHealth(aggregate.Args[0]) {
			return nil
		}
		counted++
		name := map[string]string{"count": "sum", "group": "max"}[strings.ToLower(aggregate.Name)]
		return &metricsql.AggrFuncExpr{Name: name, Args: aggregate.Args, Modifier: aggregate.Modifier}
	})
	if counted < len(syntax.Selectors(expr)) { // The count is then a total, or lists the rows.
		return finding{}
	}
	return found
}

// noBestOfDay finds a query that takes the best or the typical sample of a day. The worst is a strict measure, but a true one.
func noBestOfDay(expr syntax.Expr) finding {
	hasThreshold := syntax.ValueHas(expr, isThreshold)
	return mendedBy(expr, "the query takes one sample for the whole day, so a day with an outage reads 100%", func(node syntax.Expr, at place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || at.inSubquery || at.isSubtracted || at.isDivisor || hasThreshold && !r.IsSubquery() ||
			!syntax.IsOneOf(r.Function, "max_over_time", "median_over_time", "quantile_over_time", "mode_over_time", "present_over_time") ||
			r.Function == "present_over_time" && !isHealth(r.Expr) {
			return nil
		}
		r.Function = "avg_over_time"
		return r.Call()
	})
}

// infoOutlastsOutages finds a join with an info series that is read at one moment. A host that is down has none.
func infoOutlastsOutages(expr syntax.Expr) finding {
	return mendedBy(expr, "the query joins an info metric as of one moment, and a host that is down has none, "+
		"so that time is left out: on Prometheus, the whole of a day that ends so", func(node syntax.Expr, _ place) syntax.Expr {
		join, ok := syntax.AsInfoJoin(node)
		if ok && len(join.Labels) > 0 && join.InfoWindow() < day {
			return join.With(join.Values, join.InfoOver(day))
		}
		return nil
	})
}
