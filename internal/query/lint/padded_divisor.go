package lint

import "github.com/cluster-health/cluster-health/internal/query/syntax"

// paddedDivisor finds a total that is kept from 0 by clamp_min(total, 1) or total + 1.
func paddedDivisor(q Query) *Finding {
	const message = "the query raises a total of 0 to divide by it, so a time with few or no requests gets a share that it never had"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil {
			return nil
		}
		parts := syntax.ValueParts(ratio.Right)
		isRaised := syntax.IsCall(ratio.Right, "clamp_min") || syntax.Operator(ratio.Right, "+") != nil
		if !isRaised || len(parts) != 2 || syntax.IsScalar(parts[0]) || !syntax.IsScalar(parts[1]) {
			return nil
		}
		return syntax.WithSides(ratio, ratio.Left, syntax.Build("A > 0", parts[0]))
	})
}
