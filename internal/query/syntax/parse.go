// Package syntax parses, edits and prints queries. It adds to metricsql what a query for Prometheus needs:
// the functions that only Prometheus has, and a printer whose result is PromQL wherever the input was.
package syntax

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metricsql"
)

// Expr is a parsed query, or a part of one. Nothing changes it, so trees can share parts.
type Expr = metricsql.Expr

// Literals is a pattern for strings, comments and escapes. Put it first in a longer one, to pass over what is inside them.
const Literals = `(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|#[^\n]*|\\.`

// prometheusOnly is the functions of Prometheus 3.16 that metricsql refuses.
const prometheusOnly = `histogram_count|histogram_sum|info|limit_ratio|double_exponential_smoothing|integral|` +
	`min_of|max_of|range|start_timestamp|ts_of_(?:first|last|min|max)_over_time`

// To get past the parser, f(x) is written as any(standInMark + f, x). An aggregate, because limit_ratio is one.
const standInMark = "__prometheus__"

var (
	literal       = regexp.MustCompile(Literals)
	callOrLiteral = regexp.MustCompile(Literals + `|(?P<name>[\w:.]+)(?P<rest>\s*(?:(?:by|without)\s*\([^()]*\)\s*)?\()`)
	isOnlyThere   = regexp.MustCompile(`^(?:` + prometheusOnly + `)$`)
	standIn       = regexp.MustCompile(`any((?:[^()]|\([^()]*\))*?\()` + standInMark + `(\w+),`)
)

// Parse parses MetricsQL or PromQL.
//
// A label that is not plain, such as a.b, keeps its quotes in the tree if the text has it in quotes.
// Prometheus takes only that form, and an older VictoriaMetrics only the bare one.
func Parse(text string) (Expr, error) {
	expr, err := metricsql.Parse(text)
	if err != nil {
		expr, err = metricsql.Parse(withStandIns(text))
		if err != nil {
			return nil, errors.New(standIn.ReplaceAllString(err.Error(), "$2$1"))
		}
		expr = withoutStandIns(expr)
	}
	quoteLabels(expr, literal.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '\\' {
			return match
		}
		return " "
	}))
	return expr, nil
}

func withStandIns(text string) string {
	return callOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		parts := callOrLiteral.FindStringSubmatch(match)
		name := parts[1]
		rest := parts[2]
		if isOnlyThere.MatchString(name) {
			return "any" + rest + standInMark + name + ","
		}
		return match
	})
}

func withoutStandIns(expr Expr) Expr {
	expr = MapChildren(expr, withoutStandIns)
	call, ok := expr.(*metricsql.AggrFuncExpr)
	if !ok || len(call.Args) == 0 {
		return expr
	}
	name, isStandIn := strings.CutPrefix(MetricName(call.Args[0]), standInMark)
	switch {
	case !isStandIn:
		return expr
	case name == "limit_ratio":
		return &metricsql.AggrFuncExpr{Name: name, Args: call.Args[1:], Modifier: call.Modifier}
	}
	return &metricsql.FuncExpr{Name: name, Args: call.Args[1:]}
}

// quoteLabels puts quotes around the labels of a new tree that are not plain, and that code does not hold bare.
func quoteLabels(expr Expr, code string) {
	quote := func(label *string) {
		isOdd := !IsPlainLabel(*label) && LabelName(*label) == *label
		if *label == "" || isOdd && !strings.Contains(code, bareLabel(*label)) {
			*label = strconv.Quote(*label)
		}
	}
	metricsql.VisitAll(expr, func(node Expr) {
		switch e := node.(type) {
		case *metricsql.ModifierExpr:
			for i := range e.Args {
				quote(&e.Args[i])
			}
		case *metricsql.MetricExpr:
			for _, filters := range e.LabelFilterss {
				for i := range filters {
					quote(&filters[i].Label)
				}
			}
		}
	})
}
