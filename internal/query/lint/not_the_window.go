package lint

import (
	"fmt"
	"time"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// notTheWindow finds a current query that reads more or less time than the group's window.
func notTheWindow(window time.Duration) func(Query) *Finding {
	looksFurther := func(node syntax.Expr) bool {
		rollup, ok := node.(*metricsql.RollupExpr)
		return ok && rollup.Window.Duration(window.Milliseconds()) > window.Milliseconds()
	}
	return func(q Query) *Finding {
		span := spanRead(q.Expr)
		// Reading only the last sample is fine for a window of up to a minute, which holds little else.
		isLastSample := span == 0 && window <= time.Minute
		switch {
		case syntax.ValueHas(q.Expr, looksFurther):
			return &Finding{Message: fmt.Sprintf("the query looks back further than the group's window of %s, so outages will seem to last longer; "+
				`shorten its windows, or raise "window"`, format.Window(window))}
		case span < window && !isLastSample:
			return &Finding{Message: fmt.Sprintf("the query reads less than the group's window of %s, so short outages will be missed or overstated; "+
				`write [%[1]s] in it, or lower "window"`, format.Window(window))}
		}
		return nil
	}
}
