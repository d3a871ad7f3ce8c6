// Package query checks the operator's MetricsQL queries, and derives other queries from them.
// Wherever it can, it keeps the operator's own text, since a parsed query prints differently.
package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// MaxBytes is the longest query. It is VictoriaMetrics' default limit, and far
// below the nesting at which the parser overflows its stack.
const MaxBytes = 16 << 10

const (
	parseTimeout = 2 * time.Second
	// maxWindow is the longest window or offset. A huge one can crash an older VictoriaMetrics, on every retry.
	maxWindow = 100 * 365 * 24 * time.Hour
)

// ErrSlowParse means that a query took too long to parse. The parser cannot be stopped and
// goes on taking memory, so the caller must check no further query, and exit.
var ErrSlowParse = errors.New("the query takes over 2 s to parse; simplify its WITH templates")

// Check parses a query of at most MaxBytes. It returns an error for one that
// cannot work, and warnings for one that is unlikely to do what its author meant.
func Check(text string) (warnings []string, err error) {
	return check(text, coverageWarning)
}

// CheckCurrent is Check for a query that stands for one window, and not for a day.
func CheckCurrent(text string, window time.Duration) (warnings []string, err error) {
	return check(text, func(expr metricsql.Expr) string { return windowWarning(expr, window) })
}

func check(text string, spanWarning func(metricsql.Expr) string) (warnings []string, err error) {
	if variable := grafanaVariable(text); variable != "" {
		return nil, fmt.Errorf("the query has a left-over Grafana variable, %s, and nothing expands it here; "+
			"write its value, such as [1d] for a window", variable)
	}
	type verdict struct {
		warnings []string
		err      error
	}
	done := make(chan verdict, 1)
	go func() {
		warnings, err := inspect(text, spanWarning)
		done <- verdict{warnings, err}
	}()
	select {
	case v := <-done:
		return v.warnings, v.err
	case <-time.After(parseTimeout):
		return nil, ErrSlowParse
	}
}

func inspect(text string, spanWarning func(metricsql.Expr) string) (warnings []string, err error) {
	defer func() {
		// The parser panics on some input. Report that as a syntax error, so that the other faults are still found.
		if cause := recover(); cause != nil {
			err = syntaxError(cause)
		}
	}()
	expr, err := metricsql.Parse(text)
	if err != nil {
		return nil, syntaxError(err)
	}
	if hasHugeWindow(expr) {
		return nil, errors.New("the query has a window or offset of over 100 years; use [1d]")
	}
	for _, warning := range []string{labelWarning(expr, true), spanWarning(expr), filterWarning(expr)} {
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

func syntaxError(cause any) error {
	return fmt.Errorf("the query has a syntax error: %s; "+
		"correct it, or set QUERY_SYNTAX_CHECK=false if only your store understands it",
		safetext.Excerpt(fmt.Sprint(cause)))
}

// literals matches strings, comments and escapes. It comes first in a pattern, so that what is inside them is passed over.
const literals = `(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|#[^\n]*|\\.`

var variableOrLiteral = regexp.MustCompile(literals + `|(\$\w+|\$\{[\w:.]+\})`)

// grafanaVariable returns the first Grafana variable in a query, or "".
// It searches the text, because the parser silently drops [$__interval].
func grafanaVariable(text string) string {
	for _, match := range variableOrLiteral.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			return match[1]
		}
	}
	return ""
}

var variableInFilter = regexp.MustCompile(`\$\{?[A-Za-z_]\w*\}?`)

// filterWarning warns about what looks like a Grafana variable in a label filter.
// It is only a warning, because a label's value may really hold a $.
func filterWarning(expr metricsql.Expr) (warning string) {
	metricsql.VisitAll(expr, func(node metricsql.Expr) {
		if selector, ok := node.(*metricsql.MetricExpr); ok {
			for _, filter := range slices.Concat(selector.LabelFilterss...) {
				if variable := variableInFilter.FindString(filter.Value); variable != "" {
					warning = "a label filter holds " + variable + ", and nothing expands it here; if it is a Grafana variable, write its value"
				}
			}
		}
	})
	return warning
}

func hasHugeWindow(expr metricsql.Expr) (found bool) {
	metricsql.VisitAll(expr, func(node metricsql.Expr) {
		if rollup, ok := node.(*metricsql.RollupExpr); ok {
			for _, d := range []*metricsql.DurationExpr{rollup.Window, rollup.Step, rollup.Offset} {
				ms := d.Duration(day.Milliseconds())
				found = found || ms > maxWindow.Milliseconds() || ms < -maxWindow.Milliseconds()
			}
		}
	})
	return found
}
