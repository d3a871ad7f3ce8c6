package lint

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// oneLabel finds a query whose series cannot have exactly one label.
func oneLabel(q Query) *Finding {
	const needsOne = ", and a row needs exactly one label"
	labels := labelsOf(q.Expr)
	switch {
	case labels.hasMetricName:
		return &Finding{Message: "the query keeps __name__ on VictoriaMetrics, beside the labels of the data" + needsOne +
			"; check, with the store, finds those that tell its rows apart"}
	case labels.isNone():
		return &Finding{Message: "the query gives a series with no label, as an aggregate with no by (...) does" + needsOne, Fix: namedAfterHeader(q)}
	case len(labels.names) > 1:
		message := fmt.Sprintf("the query keeps %d labels (%s)", len(labels.names), safetext.Excerpt(strings.Join(labels.names, ", ")))
		return &Finding{Message: message + needsOne, Fix: query.NamedBy(q.Expr, labels.names)}
	}
	return nil
}

func namedAfterHeader(q Query) syntax.Expr {
	if len(syntax.Selectors(q.Expr)) == 0 {
		return nil
	}
	name := cmp.Or(strings.ToValidUTF8(q.Header, "\ufffd"), "all")
	return syntax.Build(`label_replace(A, "name", B, "", "")`, q.Expr, &metricsql.StringExpr{S: strings.ReplaceAll(name, "$", "$$")})
}
