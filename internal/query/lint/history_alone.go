package lint

import (
	"fmt"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// historyAlone finds a query that the status page needs for its minutes, and cannot shorten.
func historyAlone(q Query) *Finding {
	reason := query.CheckShortenable(q.Expr)
	if reason == nil || !q.NeedsShortening {
		return nil
	}
	found := HistoryAlone(reason)
	found.Fix = syntax.Replace(q.Expr, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		r, _ := syntax.AsRollup(node)
		if r.Function != "min_over_time" || at.InSubquery {
			return nil
		}
		r.Function = "avg_over_time"
		return r.Call()
	})
	return &found
}

// HistoryAlone is the finding for a query that the status page cannot shorten for a reason.
func HistoryAlone(reason error) Finding {
	return Finding{
		Rule: "history-alone",
		Message: fmt.Sprintf("the status page shows history alone, as the query does not hold for a part of a day: %v; "+
			`write it as docs/recipes.md does, or give the group a "current" query`, reason),
	}
}
