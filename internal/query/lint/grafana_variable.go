package lint

import (
	"regexp"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

var variableInFilter = regexp.MustCompile(`\$\{?[A-Za-z_][\w:]*\}?`)

// grafanaVariable finds what looks like one in a label filter. It is not refused, because a label's value may really hold a $.
func grafanaVariable(q Query) (found *Finding) {
	canDrop := true
	fix := syntax.MapFilters(q.Expr, func(filters []metricsql.LabelFilter) []metricsql.LabelFilter {
		return slices.DeleteFunc(filters, func(filter metricsql.LabelFilter) bool {
			variable := variableInFilter.FindString(filter.Value)
			if variable != "" {
				found = &Finding{Message: "a label filter holds " + variable + ", and nothing expands it here; if it is a Grafana variable, write its value"}
				// A dashboard matches a pattern where its reader may choose "All", which is to have no filter.
				canDrop = canDrop && filter.IsRegexp && filter.Value == variable && filter.Label != "__name__"
			}
			return variable != ""
		})
	})
	selectsAll := syntax.Has(fix, func(node syntax.Expr) bool { return syntax.IsSelector(node) && len(syntax.Filters(node)) == 0 })
	if found != nil && canDrop && !selectsAll {
		found.Fix = fix
	}
	return found
}
