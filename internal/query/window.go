package query

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
)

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
	shortened, isValid := rollupEdit{window: window}.apply(text)
	if !isValid {
		return "", errors.New("its implied window cannot be written out, so write [1d] in it")
	}
	return shortened, nil
}

// rollupEdit is a change to every call in a query such as increase(metric[1d]).
type rollupEdit struct {
	window          time.Duration
	counterFunction string                 // replaces increase and rate, unless it is empty
	filter          *metricsql.LabelFilter // is added to the selector, unless it is nil
}

// apply returns the changed query, and whether that parses as it should. The query must be shortenable.
//
// It prefers an edit of the operator's own text, if that parses to the changed tree, because a printed tree is not
// always valid PromQL: see {__name__="a.b"} or (-2)^x. Only MetricsQL's own forms need the printed tree.
func (e rollupEdit) apply(text string) (edited string, isValid bool) {
	expr, err := metricsql.Parse(text)
	if err != nil {
		return text, false
	}
	e.editTree(expr)
	printed := string(expr.AppendString(nil))
	for _, edited = range []string{e.editText(text), printed} {
		if again, err := metricsql.Parse(edited); err == nil && string(again.AppendString(nil)) == printed {
			return edited, true
		}
	}
	return printed, false
}

func (e rollupEdit) editTree(expr metricsql.Expr) {
	window, _ := metricsql.Parse(format.Window(e.window)) // a duration always parses
	metricsql.VisitAll(expr, func(node metricsql.Expr) {
		if selector, ok := node.(*metricsql.MetricExpr); ok && e.filter != nil {
			for i := range selector.LabelFilterss {
				selector.LabelFilterss[i] = append(selector.LabelFilterss[i], *e.filter)
			}
		}
		if function, ok := node.(*metricsql.FuncExpr); ok && metricsql.IsRollupFunc(function.Name) {
			rollup := asRollup(function.Args[0])
			rollup.Window, _ = window.(*metricsql.DurationExpr)
			function.Args[0] = rollup
			if readsCounter(function) {
				function.Name = cmp.Or(e.counterFunction, function.Name)
			}
		}
	})
}

// rollupPartOrLiteral matches the start of a counter's function, or a window with the end of the selector before it.
var rollupPartOrLiteral = regexp.MustCompile(literals + `|(\b(?i:increase|rate)\s*\()|((?:,?\s*\})?\s*)(\[(?:#[^\n]*|[^\]])*\])`)

func (e rollupEdit) editText(text string) string {
	return rollupPartOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		parts := rollupPartOrLiteral.FindStringSubmatch(match)
		function, selectorEnd, window := parts[1], parts[2], parts[3]
		switch {
		case function != "" && e.counterFunction != "":
			return e.counterFunction + "("
		case window == "":
			return match
		case e.filter != nil && strings.Contains(selectorEnd, "}"):
			selectorEnd = "," + filterText(*e.filter) + "}"
		case e.filter != nil:
			selectorEnd = "{" + filterText(*e.filter) + "}"
		}
		return selectorEnd + "[" + format.Window(e.window) + "]"
	})
}

func readsCounter(function *metricsql.FuncExpr) bool {
	return isOneOf(function.Name, "increase", "rate")
}
