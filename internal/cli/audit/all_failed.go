package audit

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// allFailed finds a time in which the good requests have no series, as when every request to a new pod fails.
func allFailed(ctx context.Context, t *trial) *lint.Finding {
	const message = "there was a time in which every request failed, and the good ones had no series to divide, so that outage has no value"
	return t.Replacing(message, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil || at.HasFallback || at.IsSubtracted || meaning.CountsErrors(ratio.Left) {
			return nil
		}
		filled := lint.OrZero(ratio.Left, ratio.Right, ratio)
		if filled == nil {
			return nil
		}
		onlyFailures := syntax.Build("B > 0 unless A", brief(ratio.Left), brief(ratio.Right))
		if !t.occurs(ctx, onlyFailures) {
			return nil
		}
		return syntax.WithSides(ratio, filled, ratio.Right)
	})
}
