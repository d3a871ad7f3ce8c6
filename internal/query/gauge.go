package query

import (
	"regexp"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var (
	// A recording rule has its window in its name, as slo:sli_error:ratio_rate1d has.
	windowInName  = regexp.MustCompile(`(?::|availab|uptime|ratio|rate|increase|sl[aio]_)(?:.*?[a-z_:])??((?:\d{1,4}[mhdw])+)(?:$|[_:])`)
	periodOfAnSLO = regexp.MustCompile(`^pyrra_availability$|^slo:period_|error_budget_remaining`)
)

// RecordedOver returns the time that each sample of a selector's metric sums up already, as far as its name tells, or else 0.
func RecordedOver(selector syntax.Expr) time.Duration {
	name := syntax.MetricName(selector)
	if periodOfAnSLO.MatchString(name) {
		return 28 * syntax.Day // the shorter of the usual ones
	}
	if match := windowInName.FindStringSubmatch(name); match != nil {
		length, _ := model.ParseDuration(match[1])
		return time.Duration(length)
	}
	return 0
}
