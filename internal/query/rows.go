package query

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metricsql"
)

// Rows selects some rows of a query by their names. The zero value selects all.
type Rows struct {
	Label string // the label that names the rows
	Names []string
}

// namesMark stands for the rows' names while a query is parsed and edited. The parser would compile their pattern each time.
const namesMark = "cluster-health: the rows"

// fillIn puts the rows' names in the place of namesMark.
func (r Rows) fillIn(text string) string {
	quoted := make([]string, len(r.Names))
	for i, name := range r.Names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return strings.ReplaceAll(text, strconv.Quote(namesMark), strconv.Quote(strings.Join(quoted, "|")))
}

var plainLabel = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// selectorFilter returns a filter that selects rows by a label if it is added to every selector of a query, so that the store
// reads no other series. It returns nil if that would change the result, as when the query itself writes the names.
func selectorFilter(text, label string) *metricsql.LabelFilter {
	expr, err := metricsql.Parse(text)
	if err == nil {
		expr, err = metricsql.Parse(string(expr.AppendString(nil))) // The pushdown would panic where this fails.
	}
	if err != nil || !plainLabel.MatchString(label) || label == "__name__" {
		return nil
	}
	filter := &metricsql.LabelFilter{Label: label, Value: namesMark, IsRegexp: true}
	isInAll := true
	metricsql.VisitAll(metricsql.PushdownBinaryOpFilters(expr, []metricsql.LabelFilter{*filter}), func(node metricsql.Expr) {
		if selector, ok := node.(*metricsql.MetricExpr); ok {
			isInAll = isInAll && slices.Contains(slices.Concat(selector.LabelFilterss...), *filter)
		}
	})
	if !isInAll {
		return nil
	}
	return filter
}

func filterText(filter metricsql.LabelFilter) string {
	return filter.Label + "=~" + strconv.Quote(filter.Value)
}

// keepOnly wraps any query so that it returns only the rows. The store still works out the others, but does not send them.
// PromQL cannot filter a result by a label, so this marks the rows, keeps those with the mark, and removes it.
func (r Rows) keepOnly(text string) string {
	if len(r.Names) == 0 {
		return text
	}
	const mark = "cluster_health_row"
	marked := fmt.Sprintf(`label_replace(%s, %q, "1", %q, %q)`, enclosed(text), mark, r.Label, namesMark)
	return r.fillIn(fmt.Sprintf(`label_replace(%s and on (%s) label_replace(vector(1), %[2]q, "1", "", ""), %[2]q, "", "", "")`, marked, mark))
}

// enclosed puts a query in parentheses. The line break is there in case the text ends in a comment.
func enclosed(text string) string { return "(" + text + "\n)" }
