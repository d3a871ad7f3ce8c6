// Package meaning tells what a part of a query stands for. A query does not say, so it goes by the names and labels that are customary.
package meaning

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var (
	errorMetric  = regexp.MustCompile(`(?:^|[_:])(?:errors?|fail(?:s|ed|ures?)?)(?:[_:]|$)`)
	errorRatio   = regexp.MustCompile(`sli_error|:burnrate|errors?_(?:ratio|per_request)`)
	healthMetric = regexp.MustCompile(`(?:^|_)(?:up|success|available|healthy)$`)
	reversed     = regexp.MustCompile(`since|(?:^|_)not?_`) // as in seconds_since_success
	outcomeLabel = regexp.MustCompile(`code|status|class|result|outcome`)
)

// IsErrorRatio reports whether node selects a recorded share of errors.
func IsErrorRatio(node syntax.Expr) bool { return errorRatio.MatchString(syntax.MetricName(node)) }

// IsAlerts reports whether node selects ALERTS, which has no series while no alert fires.
func IsAlerts(node syntax.Expr) bool { return syntax.MetricName(node) == "ALERTS" }

// IsCounterCall reports whether node is a call such as increase or rate.
func IsCounterCall(node syntax.Expr) bool {
	rollup, ok := syntax.AsRollup(node)
	return ok && rollup.ReadsCounter()
}

// IsHealth reports whether expr is made of gauges that are 0 when something is down, and more when it is up.
func IsHealth(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector syntax.Expr) bool {
		name := syntax.MetricName(selector)
		return healthMetric.MatchString(name) && !reversed.MatchString(name)
	})
}

// CountsErrors reports whether expr counts failures alone.
func CountsErrors(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector syntax.Expr) bool {
		successes, failures := outcomes(selector)
		return failures && !successes || errorMetric.MatchString(syntax.MetricName(selector))
	})
}

// CountsSuccesses reports whether expr counts good requests alone.
func CountsSuccesses(expr syntax.Expr) bool {
	return readsOnly(expr, func(selector syntax.Expr) bool {
		successes, failures := outcomes(selector)
		return successes && !failures
	})
}

// readsOnly reports whether match holds for each selector that gives expr its value, and nothing turns that value around.
func readsOnly(expr syntax.Expr, match func(syntax.Expr) bool) bool {
	return syntax.ValueHas(expr, syntax.IsSelector) && !syntax.ValueHas(expr, func(node syntax.Expr) bool {
		return syntax.IsSelector(node) && !match(node) || syntax.Operator(node, "-") != nil || IsThreshold(node)
	})
}

// outcomes reports whether the filters of a selector prefer successes to failures, and the reverse.
// It tries them on pairs of values, since a filter such as code!="OK" is written for one kind of code and passes all of any other.
func outcomes(selector syntax.Expr) (successes, failures bool) {
	pairs := map[string][]string{
		"200":     {"500", "502", "503", "504"},
		"2xx":     {"5xx"},
		"2":       {"5"},
		"OK":      {"Internal", "Unavailable", "Unknown"},
		"ok":      {"error", "fail"},
		"success": {"error", "server_error", "fail", "failed", "failure"},
	}
	for _, filter := range syntax.Filters(selector) {
		if !outcomeLabel.MatchString(filter.Label) {
			continue
		}
		for good, allBad := range pairs {
			passesGood := Passes(filter, good)
			passesBad := slices.ContainsFunc(allBad, func(bad string) bool { return Passes(filter, bad) })
			successes = successes || passesGood && !passesBad
			failures = failures || passesBad && !passesGood
		}
	}
	return successes, failures
}

// Passes reports whether a filter passes a value. It ignores case, as the spelling of a word such as "error" varies.
func Passes(filter metricsql.LabelFilter, value string) bool {
	matches := strings.EqualFold(filter.Value, value)
	if filter.IsRegexp {
		pattern, err := metricsql.CompileRegexpAnchored("(?i)" + filter.Value)
		matches = err == nil && pattern.MatchString(value)
	}
	return matches != filter.IsNegative
}

// IsPartOfWhole reports whether node divides some series of a metric by others of it.
func IsPartOfWhole(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	if ratio == nil {
		return false
	}
	part := syntax.Selectors(ratio.Left)
	whole := syntax.Selectors(ratio.Right)
	return len(part) > 0 && len(whole) > 0 && syntax.MetricName(part[0]) == syntax.MetricName(whole[0])
}

// MakesNaN reports whether Prometheus has NaN as the value of node for a time with no requests.
func MakesNaN(node syntax.Expr) bool {
	ratio := syntax.Operator(node, "/")
	return ratio != nil && !syntax.IsScalar(ratio.Right) || syntax.IsCall(node, "histogram_quantile") || IsErrorRatio(node)
}

// ValueFilter returns node if it is a comparison with no "bool" that a share could fail. Otherwise it returns nil.
func ValueFilter(node syntax.Expr) *metricsql.BinaryOpExpr {
	e := syntax.Operator(node, "==", "!=", "<", "<=", ">", ">=")
	if e == nil || e.Bool || syntax.IsNaNGuard(e) || syntax.IsNumber(e.Right, math.Inf(1)) {
		return nil
	}
	if e.Op == "<=" && syntax.IsNumber(e.Right, 1) && syntax.ValueHas(e.Left, MakesNaN) {
		return nil
	}
	return e
}

// IsThreshold reports whether node is a comparison that judges a value, and not one that guards against 0/0.
func IsThreshold(node syntax.Expr) bool {
	e, ok := node.(*metricsql.BinaryOpExpr)
	if !ok {
		return false
	}
	isGuard := syntax.ZeroGuard(e) != nil && (syntax.ValueHas(e.Left, MakesNaN) || syntax.Has(e.Left, IsCounterCall))
	return e.Bool || ValueFilter(e) != nil && !isGuard
}

// IsShare reports whether expr may be a share, and not a rate or a latency.
func IsShare(expr syntax.Expr) bool {
	if syntax.Operator(expr, "/") != nil || IsThreshold(expr) || syntax.IsCall(expr, "histogram_share", "histogram_fraction") {
		return true
	}
	return !IsCounterCall(expr) && !slices.ContainsFunc(syntax.ValueParts(expr), func(part syntax.Expr) bool { return !IsShare(part) })
}
