// Package query parses the operator's MetricsQL queries, and derives from a daily one the query for its readings.
package query

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// MaxBytes is the longest query. It is VictoriaMetrics' default limit, and far
// below the nesting at which the parser overflows its stack.
const MaxBytes = 16 << 10

const (
	parseTimeout = 2 * time.Second
	// maxWindow is the longest window or offset. A huge one can crash an older VictoriaMetrics, on every retry.
	maxWindow = 100 * 365 * syntax.Day
)

// ErrSlowParse means that a query took too long to parse. The parser cannot be stopped and
// goes on taking memory, so the caller must parse no further query, and exit.
var ErrSlowParse = errors.New("the query takes over 2 s to parse; simplify its WITH templates")

// Parse parses a query of at most MaxBytes. It returns an error for one that cannot work.
func Parse(text string) (syntax.Expr, error) {
	if variable := grafanaVariable(text); variable != "" {
		return nil, fmt.Errorf("the query has a left-over Grafana variable, %s, and nothing expands it here; "+
			"write its value, such as [1d] for a window", variable)
	}
	type result struct {
		expr syntax.Expr
		err  error
	}
	done := make(chan result, 1)
	go func() {
		expr, err := parse(text)
		done <- result{expr, err}
	}()
	select {
	case r := <-done:
		return r.expr, r.err
	case <-time.After(parseTimeout):
		return nil, ErrSlowParse
	}
}

func parse(text string) (expr syntax.Expr, err error) {
	defer func() {
		// The parser panics on some input. Report that as a syntax error, so that the other faults are still found.
		if cause := recover(); cause != nil {
			expr = nil
			err = syntaxError(cause)
		}
	}()
	expr, err = syntax.Parse(text)
	if err != nil {
		return nil, syntaxError(err)
	}
	if syntax.Has(expr, hasHugeWindow) {
		return nil, errors.New("the query has a window or offset of over 100 years; use [1d]")
	}
	return expr, nil
}

func syntaxError(cause any) error {
	return fmt.Errorf("the query has a syntax error: %s; "+
		"correct it, or set QUERY_SYNTAX_CHECK=false if only your store understands it",
		safetext.Excerpt(fmt.Sprint(cause)))
}

var variableOrLiteral = regexp.MustCompile(syntax.Literals + `|(\$\w+|\$\{[\w:.]+\})`)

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

func hasHugeWindow(node syntax.Expr) (isHuge bool) {
	if rollup, ok := node.(*metricsql.RollupExpr); ok {
		for _, d := range []*metricsql.DurationExpr{rollup.Window, rollup.Step, rollup.Offset} {
			ms := d.Duration(syntax.Day.Milliseconds())
			isHuge = isHuge || ms > maxWindow.Milliseconds() || ms < -maxWindow.Milliseconds()
		}
	}
	return isHuge
}
