package query

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Rows selects some rows of a query by their names. The zero value selects all.
type Rows struct {
	Label string // the label that names the rows
	Names []string
}

// namesMark stands for the rows' names while a query is edited. The parser would compile their pattern each time.
const namesMark = "cluster-health: the rows"

// fillIn puts the rows' names in the place of namesMark. The store has the secrets, so a mask matches any text.
func (r Rows) fillIn(text string) string {
	quoted := make([]string, len(r.Names))
	for i, name := range r.Names {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(name), regexp.QuoteMeta(safetext.Mask), ".+")
	}
	return strings.ReplaceAll(text, strconv.Quote(namesMark), strconv.Quote(strings.Join(quoted, "|")))
}

// canFilter reports whether a filter on a label, added to every selector of a query, selects rows and changes nothing else.
// The store then reads no other series. That does not hold where the query itself writes the names, for one.
func canFilter(expr syntax.Expr, label string) bool {
	// The library's pushdown panics on what the library cannot parse.
	expr, err := metricsql.Parse(syntax.Print(withoutHistograms(expr)))
	if err == nil {
		expr, err = metricsql.Parse(string(expr.AppendString(nil)))
	}
	if err != nil || !syntax.IsPlainLabel(label) || label == "__name__" {
		return false
	}
	filter := namesFilter(label)
	filtered := metricsql.PushdownBinaryOpFilters(expr, []metricsql.LabelFilter{filter})
	return !slices.ContainsFunc(syntax.Selectors(filtered), func(selector *metricsql.MetricExpr) bool {
		return !slices.Contains(slices.Concat(selector.LabelFilterss...), filter)
	})
}

func namesFilter(label string) metricsql.LabelFilter {
	return metricsql.LabelFilter{Label: label, Value: namesMark, IsRegexp: true}
}

// filtered returns a query with the rows' filter in every selector.
func (r Rows) filtered(expr syntax.Expr) syntax.Expr {
	return syntax.WithFilter(expr, namesFilter(r.Label))
}

// narrowJoins limits the values of each join that lends the rows their names to those that an info series of the rows matches.
// That changes none of the rows. VictoriaMetrics works out that side first, and then reads no other series.
func (r Rows) narrowJoins(expr syntax.Expr) syntax.Expr {
	replaceJoins := func(replace func(*metricsql.BinaryOpExpr, syntax.InfoJoin) syntax.Expr) syntax.Expr {
		return syntax.Rewrite(expr, func(node syntax.Expr) syntax.Expr {
			if join, ok := syntax.AsInfoJoin(node); ok && slices.Contains(join.Labels, r.Label) {
				return replace(node.(*metricsql.BinaryOpExpr), join)
			}
			return nil
		})
	}
	infoAlone := func(_ *metricsql.BinaryOpExpr, join syntax.InfoJoin) syntax.Expr { return join.Info }
	if len(r.Names) == 0 || !canFilter(replaceJoins(infoAlone), r.Label) {
		return expr
	}
	return replaceJoins(func(node *metricsql.BinaryOpExpr, join syntax.InfoJoin) syntax.Expr {
		wanted := syntax.Frozen(r.filtered(join.InfoOver(max(Memory, join.InfoWindow()) + coarseStep)))
		return syntax.MapChildren(node, func(side syntax.Expr) syntax.Expr {
			if side != join.Values {
				return side
			}
			return &metricsql.BinaryOpExpr{Op: "and", GroupModifier: node.GroupModifier, Left: side, Right: wanted}
		})
	})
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
