package lint

import (
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

const (
	day = syntax.Day
	// step is that of the subqueries that we write. Every store takes it over 30 days, and it holds two samples of any usual scrape.
	step = 5 * time.Minute
)

// spanRead returns how much time goes into one value of expr. If its parts differ, the shortest counts.
func spanRead(expr syntax.Expr) time.Duration {
	var spans []time.Duration
	syntax.Replace(expr, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, isRollup := syntax.AsRollup(node)
		switch {
		case syntax.IsSelector(node):
			spans = append(spans, query.RecordedOver(node))
		case isRollup && !r.PicksOneSample():
			spans = append(spans, rollupSpan(r))
		default:
			return nil
		}
		return node
	})
	if len(spans) == 0 {
		return day
	}
	return slices.Min(spans)
}

func rollupSpan(r syntax.Rollup) time.Duration {
	window := syntax.Length(r.Window)
	between := syntax.Length(r.Step)
	if r.IsSubquery() && (between >= window || between > query.LongestLookback) {
		// With so few points, the subquery sees only the time that each point reads by itself.
		return min(window, min(spanRead(r.Expr), day)*max(1, window/between))
	}
	return max(window, spanRead(r.Expr))
}
