package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// errorsOverGood finds errors that are divided by the good requests alone.
func errorsOverGood(q Query) *Finding {
	const message = "the query divides the requests that failed by the good ones, and a share must be of all of them"
	return q.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		ratio := syntax.Operator(node, "/")
		if ratio == nil || !meaning.CountsErrors(ratio.Left) || !meaning.CountsSuccesses(ratio.Right) {
			return nil
		}
		return syntax.WithSides(ratio, ratio.Left, syntax.Build("A + B", ratio.Left, ratio.Right))
	})
}
