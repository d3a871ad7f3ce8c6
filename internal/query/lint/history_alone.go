package lint

import (
	"cmp"
	"fmt"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// historyAlone finds a query that the status page needs for its minutes, and cannot shorten.
func historyAlone(q Query) *Finding {
	reason := query.CheckShortenable(q.Expr)
	if reason == nil || !q.NeedsShortening {
		return nil
	}
	found := HistoryAlone(reason)
	plain := withoutDailyJudgement(q.Expr)
	if query.CheckShortenable(plain) == nil {
		found.Fix = plain
	}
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

// withoutDailyJudgement removes what picks, rounds, shifts or judges whole days.
func withoutDailyJudgement(expr syntax.Expr) syntax.Expr {
	return cmp.Or(syntax.Replace(expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, isRollup := syntax.AsRollup(node)
		aggregate, isAggregate := node.(*metricsql.AggrFuncExpr)
		parts := syntax.ValueParts(node)
		switch {
		case isRollup:
			if r.Function == "min_over_time" {
				r.Function = "avg_over_time"
			}
			r.Offset = nil
			return r.Call()
		case isAggregate && syntax.HasPrefix(aggregate.Name, "topk", "bottomk") && len(parts) == 2:
			return withoutDailyJudgement(parts[1])
		case syntax.IsCall(node, "round") && len(parts) > 0:
			return withoutDailyJudgement(parts[0])
		case meaning.IsThreshold(node):
			return Sampled(node)
		}
		return nil
	}), expr)
}
