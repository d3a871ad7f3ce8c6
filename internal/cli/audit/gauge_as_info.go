package audit

import (
	"context"
	"time"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// gaugeAsInfo finds a metric that is joined as if only for its labels, but is 0 at times.
func gaugeAsInfo(ctx context.Context, t *trial) *lint.Finding {
	const message = "a metric is joined like an info metric, which is always 1, but it is 0 at times, and the query misses those"
	return t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		join, ok := syntax.AsInfoJoin(node)
		if !ok || join.Presumed() == nil || !t.occurs(ctx, syntax.Build("A == 0", join.Presumed())) {
			return nil
		}
		return join.WithInfo(syntax.Build("A > bool 0", join.InfoOver(5*time.Minute)))
	})
}
