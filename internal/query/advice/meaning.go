package advice

import (
	"regexp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// A query does not say what its metrics mean. These go by the names and labels that are customary.
var (
	errorMetric   = regexp.MustCompile(`(?:^|[_:])(?:errors?|fail(?:s|ed|ures?)?)(?:[_:]|$)`)
	errorRatio    = regexp.MustCompile(`sli_error|:burnrate|errors?_(?:ratio|per_request)`)
	healthMetric  = regexp.MustCompile(`(?:^|_)(?:up|success|available|healthy)$`)
	reversed      = regexp.MustCompile(`since|(?:^|_)not?_`) // as in seconds_since_success
	counterMetric = regexp.MustCompile(`^\w+_(?:total|bucket|requests|rq_xx|(?:seconds|duration|latency|requests)_count)$`)
	timeMetric    = regexp.MustCompile(`latency|duration|seconds|_time`)
	outcomeLabel  = regexp.MustCompile(`code|status|class|result|outcome`)
)

func isErrorRatio(node syntax.Expr) bool { return errorRatio.MatchString(syntax.MetricName(node)) }

func isDuration(node syntax.Expr) bool { return timeMetric.MatchString(syntax.MetricName(node)) }

// isHealth reports whether expr is made of gauges that are 0 when something is down, and more when it is up.
func isHealth(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector *metricsql.MetricExpr) bool {
		name := syntax.MetricName(selector)
		return healthMetric.MatchString(name) && !reversed.MatchString(name)
	})
}

// countsErrors reports whether expr counts failures alone.
func countsErrors(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector *metricsql.MetricExpr) bool {
		successes, failures := outcomes(selector)
		return failures && !successes || errorMetric.MatchString(syntax.MetricName(selector))
	})
}

// countsSuccesses reports whether expr counts good requests alone.
func countsSuccesses(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector *metricsql.MetricExpr) bool {
		successes, failures := outcomes(selector)
		return successes && !failures
	})
}

// readsOnly reports whether match holds for each selector that gives expr its value, and nothing turns that value around.
func readsOnly(expr syntax.Expr, match func(*metricsql.MetricExpr) bool) bool {
	return syntax.ValueHas(expr, isSelector) && !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		selector, ok := node.(*metricsql.MetricExpr)
		return ok && !match(selector) || syntax.Operator(node, "-") != nil || isThreshold(node)
	})
}

func isSelector(node syntax.Expr) bool {
	_, ok := node.(*metricsql.MetricExpr)
	return ok
}

// outcomes reports whether the filters of a selector prefer successes to failures, and the reverse.
// It tries them on pairs of values, since a filter such as code!="OK" is written for one kind of code and passes all of any other.
func outcomes(selector *metricsql.MetricExpr) (successes, failures bool) {
	pairs := map[string][]string{
		"200":     {"500", "502", "503", "504"},
		"2xx":     {"5xx"},
		"2":       {"5"},
		"OK":      {"Internal", "Unavailable", "Unknown"},
		"ok":      {"error", "fail"},
		"success": {"error", "server_error", "fail", "failed", "failure"},
	}
	for _, filter := range slices.Concat(selector.LabelFilterss...) {
		if !outcomeLabel.MatchString(filter.Label) {
			continue
		}
		for good, allBad := range pairs {
			passesGood := passes(filter, good)
			passesBad := slices.ContainsFunc(allBad, func(bad string) bool { return passes(filter, bad) })
			successes = successes || passesGood && !passesBad
			failures = failures || passesBad && !passesGood
		}
	}
	return successes, failures
}

// passes reports whether a filter passes a value. It ignores case, as the spelling of a word such as "error" varies.
func passes(filter metricsql.LabelFilter, value string) bool {
	matches := strings.EqualFold(filter.Value, value)
	if filter.IsRegexp {
		pattern, err := metricsql.CompileRegexpAnchored("(?i)" + filter.Value)
		matches = err == nil && pattern.MatchString(value)
	}
	return matches != filter.IsNegative
}

// isPartOfOneCounter reports whether node divides some series of a counter by others of it.
func isPartOfOneCounter(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	if ratio == nil || !syntax.Has(ratio.Left, isCounterCall) {
		return false
	}
	part := syntax.Selectors(ratio.Left)
	whole := syntax.Selectors(ratio.Right)
	return len(part) > 0 && len(whole) > 0 && syntax.MetricName(part[0]) == syntax.MetricName(whole[0])
}

var histogramPart = regexp.MustCompile(`_(?:bucket|count)$`)

// wholeHistogram returns the text of a selector, but the same one for all buckets of a histogram and its count, which begin together.
func wholeHistogram(selector syntax.Expr) string {
	return syntax.Print(syntax.MapFilters(selector, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		if syntax.MetricName(selector) != "" {
			filters[0].Value = histogramPart.ReplaceAllString(filters[0].Value, "")
		}
		return slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool { return filter.Label == "le" })
	}))
}

func isQuantile(node syntax.Expr) bool {
	call, ok := node.(*metricsql.FuncExpr)
	return ok && syntax.IsOneOf(call.Name, "histogram_quantile")
}
