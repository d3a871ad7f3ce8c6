package lint

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// A rule for a rate is by custom recorded over several windows, of which five minutes is the shortest.
var rateWindow = regexp.MustCompile(`(rate_?)(?:\d+[mhdw])+$`)

// longAverage finds a gauge that sums up a long time already. One of a day that is read once a day is right for /health alone.
func longAverage(q Query) *Finding {
	const harmless = 15 * time.Minute
	name := ""
	fix := syntax.MapReads(q.Expr, func(r syntax.Rollup) syntax.Expr {
		short := syntax.Replace(r.Expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
			length := query.RecordedOver(node)
			isRight := length == day && r.PicksOneSample() && !q.NeedsShortening
			if length <= harmless || isRight {
				return nil
			}
			name = syntax.MetricName(node)
			return overFiveMinutes(node)
		})
		if short != nil && r.PicksOneSample() {
			return syntax.Build("avg_over_time(A[1d])", short)
		}
		r.Expr = cmp.Or(short, r.Expr)
		return r.Call()
	})
	if name == "" {
		return nil
	}
	message := "each sample of " + safetext.Excerpt(name) + " sums up a long time already, so an outage would stay open long after its end; "
	if rateWindow.MatchString(name) {
		return &Finding{Message: message + "use the same rule over 5m", Fix: fix}
	}
	return &Finding{Message: message + "use the metric that it is made from, as cluster-health-api init does"}
}

func overFiveMinutes(selector syntax.Expr) syntax.Expr {
	return syntax.MapFilters(selector, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		filters[0].Value = rateWindow.ReplaceAllString(filters[0].Value, "${1}5m")
		return slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool { return filter.Label == "sloth_window" })
	})
}
