package advice

import (
	"regexp"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var variableInFilter = regexp.MustCompile(`\$\{?[A-Za-z_][\w:]*\}?`)

// noVariables finds what looks like a Grafana variable in a label filter. It is not refused, because a label's value may really hold a $.
func noVariables(expr syntax.Expr) (found finding) {
	canDrop := true
	found.mended = syntax.MapFilters(expr, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		return slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool {
			variable := variableInFilter.FindString(filter.Value)
			if variable != "" {
				found.problem = "a label filter holds " + variable + ", and nothing expands it here; if it is a Grafana variable, write its value"
				// A dashboard matches a pattern where its reader may choose "All", which is to have no filter.
				canDrop = canDrop && filter.IsRegexp && filter.Value == variable && filter.Label != "__name__"
			}
			return variable != ""
		})
	})
	if !canDrop || slices.ContainsFunc(syntax.Selectors(found.mended), func(selector *metricsql.MetricExpr) bool { return syntax.Print(selector) == "{}" }) {
		found.mended = nil
	}
	return found
}

var windowOrLiteral = regexp.MustCompile(syntax.Literals + `|\[[^\]]*\]`)

var windowVariable = regexp.MustCompile(`\$\w+|\$\{[\w:.]+\}`)

// withoutPasteMarks undoes what a dashboard or a web page leaves in a query: variables in windows, curly quotes and no-break spaces.
func withoutPasteMarks(text string) string {
	return windowOrLiteral.ReplaceAllStringFunc(strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ").Replace(text), func(match string) string {
		if match[0] != '[' {
			return match
		}
		return windowVariable.ReplaceAllString(match, "5m") // The rules then make it a day.
	})
}
