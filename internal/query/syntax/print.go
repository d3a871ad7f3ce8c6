package syntax

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metricsql"
)

// Print writes a query on one line, in the style of Prometheus's docs.
func Print(expr Expr) string {
	switch e := expr.(type) {
	case *metricsql.MetricExpr:
		return printSelector(e)
	case *metricsql.BinaryOpExpr:
		return printOperator(e)
	case *metricsql.AggrFuncExpr:
		if e.Modifier.Op != "" && e.Limit == 0 {
			return e.Name + " " + printModifier(e.Modifier) + " " + Print(&metricsql.FuncExpr{Args: e.Args})
		}
	case *metricsql.RollupExpr:
		return libraryText(MapChildren(e, func(child Expr) Expr {
			_, isCall := child.(*metricsql.FuncExpr)
			return printed(inParensIf(!IsSelector(child) && !isCall, child))
		}))
	}
	return libraryText(MapChildren(expr, func(child Expr) Expr { return printed(Print(child)) }))
}

// printed stands for a part that has been printed, so that the library can print what is around it.
type printed string

func (p printed) AppendString(dst []byte) []byte { return append(dst, p...) }

func libraryText(expr Expr) string { return string(expr.AppendString(nil)) }

func inParensIf(isNeeded bool, expr Expr) string {
	if isNeeded {
		return "(" + Print(expr) + ")"
	}
	return Print(expr)
}

func printOperator(e *metricsql.BinaryOpExpr) string {
	hasFill := e.FillLeft != nil || e.FillRight != nil
	if hasFill || e.KeepMetricNames || e.JoinModifierPrefix != nil {
		return libraryText(MapChildren(e, func(child Expr) Expr { return printed(inParensIf(true, child)) }))
	}
	// Two comparisons or powers in a row get parentheses that they may not need, since few readers know their order.
	own := precedence(e)
	isRare := own == comparison || own == power
	isLeftLooser := precedence(e.Left) < own || precedence(e.Left) == own && isRare
	words := []string{inParensIf(isLeftLooser, e.Left), e.Op}
	if e.Bool {
		words = append(words, "bool")
	}
	for _, modifier := range []metricsql.ModifierExpr{e.GroupModifier, e.JoinModifier} {
		if modifier.Op != "" {
			words = append(words, printModifier(modifier))
		}
	}
	return strings.Join(append(words, inParensIf(precedence(e.Right) <= own, e.Right)), " ")
}

// How tightly a part binds, loosest first.
const (
	alwaysEnclosed = iota
	fallback
	condition
	union
	intersection
	comparison
	addition
	multiplication
	power
	operand
)

func precedence(expr Expr) int {
	switch e := expr.(type) {
	case *metricsql.NumberExpr:
		if math.Signbit(e.N) {
			return alwaysEnclosed
		}
	case *metricsql.FuncExpr:
		if e.KeepMetricNames {
			return alwaysEnclosed
		}
	case *metricsql.RollupExpr:
		if e.Offset != nil || e.At != nil {
			return alwaysEnclosed
		}
	case *metricsql.BinaryOpExpr:
		switch {
		case e.KeepMetricNames:
			return alwaysEnclosed
		case metricsql.IsBinaryOpCmp(e.Op):
			return comparison
		}
		return map[string]int{
			"default": fallback,
			"if":      condition,
			"ifnot":   condition,
			"or":      union,
			"and":     intersection,
			"unless":  intersection,
			"+":       addition,
			"-":       addition,
			"*":       multiplication,
			"/":       multiplication,
			"%":       multiplication,
			"atan2":   multiplication,
			"^":       power,
		}[e.Op]
	}
	return operand
}

func printModifier(modifier metricsql.ModifierExpr) string {
	labels := make([]string, len(modifier.Args))
	for i, label := range modifier.Args {
		labels[i] = printLabel(label)
	}
	return strings.ToLower(modifier.Op) + " (" + strings.Join(labels, ", ") + ")"
}

var (
	plainLabel = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainName  = regexp.MustCompile(`^[A-Za-z_:][\w:]*$`)
	keyword    = regexp.MustCompile(`^(?i:inf|nan|bool|on|ignoring|group_left|group_right|prefix|fill|fill_left|fill_right|offset|with|and|or|unless|if|ifnot|default|atan2)$`)
)

// IsPlainLabel reports whether every store takes a label's name as it stands.
func IsPlainLabel(label string) bool { return plainLabel.MatchString(label) }

// LabelName returns the name of a label of a tree, without any quotes.
func LabelName(label string) string {
	if name, err := strconv.Unquote(label); err == nil {
		return name
	}
	return label
}

func printLabel(label string) string {
	if LabelName(label) != label {
		return label
	}
	return bareLabel(label)
}

func bareLabel(label string) string {
	text := libraryText(&metricsql.ModifierExpr{Args: []string{label}})
	return text[1 : len(text)-1]
}

func printSelector(e *metricsql.MetricExpr) string {
	name := MetricName(e)
	isReserved := keyword.MatchString(name) || metricsql.IsAggrFunc(name)
	if isReserved || !plainName.MatchString(name) || needsNameAsFilter(e) {
		name = "" // It is written as a filter.
	}
	var alternatives []string
	for _, filters := range e.LabelFilterss {
		var texts []string
		for i, filter := range filters {
			if i > 0 || name == "" {
				label := printLabel(filter.Label)
				filter.Label = ""
				texts = append(texts, label+string(filter.AppendString(nil)))
			}
		}
		alternatives = append(alternatives, strings.Join(texts, ", "))
	}
	filters := strings.Join(alternatives, " or ")
	if filters != "" || name == "" {
		return name + "{" + filters + "}"
	}
	return name
}

// needsNameAsFilter reports whether the filters of a selector cannot follow its name.
// An alternative of an "or" cannot be empty, and Prometheus refuses a second filter on a name that stands in front.
func needsNameAsFilter(e *metricsql.MetricExpr) bool {
	return slices.ContainsFunc(e.LabelFilterss, func(filters []metricsql.LabelFilter) bool {
		return len(filters) == 1 && len(e.LabelFilterss) > 1 ||
			slices.ContainsFunc(filters[1:], func(filter metricsql.LabelFilter) bool { return filter.Label == "__name__" })
	})
}
