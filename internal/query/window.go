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

// WithWindow returns a query that has passed Check with each one-day window changed.
// Its error says why the query would then no longer mean the same.
func WithWindow(text string, window time.Duration) (string, error) {
	expr, err := metricsql.Parse(text)
	if err != nil {
		return "", syntaxError(err)
	}
	if err := checkSound(expr); err != nil {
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

	// The tree does not always print as PromQL: not {__name__="a.b"}, nor (-2)^x. So the user's own
	// text is edited, and taken if it parses to that tree. Only MetricsQL's implied windows fail this.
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

// Between returns a query for only those points of another that are at least low and below high.
func Between(text string, low, high float64) string {
	// The line break ends a comment that the text may end in.
	return "(" + text + "\n) < " + strconv.FormatFloat(high, 'f', -1, 64) + " >= " + strconv.FormatFloat(low, 'f', -1, 64)
}
