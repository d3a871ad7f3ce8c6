package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// NamedBy returns a query whose one label holds the values of some labels of expr, as in shop/cart.
func NamedBy(expr syntax.Expr, labels []string) syntax.Expr {
	if len(labels) == 1 && syntax.IsPlainLabel(labels[0]) {
		return syntax.By("avg", labels, expr)
	}
	target := freeLabel(labels...)
	args := []syntax.Expr{expr, &metricsql.StringExpr{S: target}, &metricsql.StringExpr{S: "/"}}
	for _, label := range labels {
		args = append(args, &metricsql.StringExpr{S: syntax.LabelName(label)})
	}
	return syntax.By("avg", []string{target}, &metricsql.FuncExpr{Name: "label_join", Args: args})
}

// freeLabel returns a label to write names to. It is none of those taken, because a store refuses to make the labels of two series equal.
func freeLabel(taken ...string) string {
	label := "name"
	for slices.Contains(taken, label) {
		label = "row_" + label
	}
	return label
}

var groupingOrLiteral = regexp.MustCompile(syntax.Literals + `|(?i)\bby\s*\(\s*(\w+)\s*\)`)

// NamingLabel returns the label of the data that a query's rows are named by, directly or through a label_replace, or "".
// Like WithoutSecrets, it works on the text, because QUERY_SYNTAX_CHECK may forbid parsing it.
func NamingLabel(text string) string {
	for _, match := range groupingOrLiteral.FindAllStringSubmatch(text, -1) {
		label := match[1]
		if label != "" {
			source := regexp.MustCompile(`"` + label + `"\s*,\s*"[^"]*\$[^"]*"\s*,\s*"(\w+)"`).FindStringSubmatch(text)
			if source != nil {
				return source[1]
			}
			return label
		}
	}
	return ""
}

// WithoutSecrets wraps a query so that the URLs in its one label lose their logins and secret parameters.
// The result is one printable line. If the query itself holds such a secret, it has the word QUERY in its place.
func WithoutSecrets(text, label string) string {
	text = oneLine(text)
	if safetext.MaskSecrets(text) != text {
		text = "QUERY"
	}
	return fmt.Sprintf(`avg by (%s) (label_replace(%s, %[1]q, %[3]q, %q, %q))`, freeLabel(label), text, safetext.StripTemplate, label, safetext.StripPattern)
}

var spaceOrLiteral = regexp.MustCompile(`(?:\s|#[^\n]*)+|` + syntax.Literals)

// oneLine returns a query without its comments and line breaks.
func oneLine(text string) string {
	return safetext.Printable(strings.TrimSpace(spaceOrLiteral.ReplaceAllStringFunc(text, func(match string) string {
		if strings.TrimLeft(match, "# \t\r\n\f") != match {
			return " "
		}
		return match
	})))
}
