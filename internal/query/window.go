package query

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
)

var windowOrLiteral = regexp.MustCompile(literals + `|\[(?:#[^\n]*|[^\]])*\]`)

// WithWindow returns the query with each one-day window replaced by the given one. The query must have
// passed Check. If the result would not mean the same for a shorter time, the error says why.
func WithWindow(text string, window time.Duration) (string, error) {
	expr, err := metricsql.Parse(text)
	if err != nil {
		return "", syntaxError(err)
	}
	if err := checkShortenable(expr); err != nil {
		return "", err
	}
	duration, err := metricsql.Parse(format.Window(window))
	if err != nil {
		return "", syntaxError(err)
	}
	metricsql.VisitAll(expr, func(node metricsql.Expr) {
		if function, ok := node.(*metricsql.FuncExpr); ok && metricsql.IsRollupFunc(function.Name) {
			rollup := asRollup(function.Args[0])
			rollup.Window, _ = duration.(*metricsql.DurationExpr)
			function.Args[0] = rollup
		}
	})
	printed := string(expr.AppendString(nil))

	// Prefer an edit of the operator's own text, if it parses to the same tree, because the printed tree is not
	// always valid PromQL: see {__name__="a.b"} or (-2)^x. Only a query with an implied window needs the printed form.
	edited := windowOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '[' {
			return "[" + format.Window(window) + "]"
		}
		return match
	})
	for _, candidate := range []string{edited, printed} {
		if again, err := metricsql.Parse(candidate); err == nil && string(again.AppendString(nil)) == printed {
			return candidate, nil
		}
	}
	return "", errors.New("its implied window cannot be written out, so write [1d] in it")
}

// Between wraps a query so that it returns only the points that are at least low and below high.
func Between(text string, low, high float64) string {
	// The line break is there in case the text ends in a comment.
	return "(" + text + "\n) < " + strconv.FormatFloat(high, 'f', -1, 64) + " >= " + strconv.FormatFloat(low, 'f', -1, 64)
}
