package audit

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// dayDiffers finds a day whose downtime is far from that of its minutes.
func dayDiffers(ctx context.Context, t *trial) *lint.Finding {
	var ratios int
	countsRequests := syntax.ValueHas(t.Expr, func(node syntax.Expr) bool {
		ratio := syntax.Operator(node, "/")
		if ratio == nil || syntax.IsScalar(ratio.Right) {
			return meaning.IsCounterCall(node)
		}
		ratios++
		return !slices.Equal(syntax.Filters(ratio.Left), syntax.Filters(ratio.Right))
	})
	if countsRequests || t.hasDefault() { // An outage at night costs few requests, so its minutes say nothing about the day.
		return nil
	}
	factor := 1.2
	if ratios > 0 { // A share of samples is meant to follow the number of series.
		factor = 1.5
	}
	step := t.longestStep()
	wrong := t.findDay(ctx, func(day rowDay) bool {
		lost := (1 - day.value) * float64(day.Measured)
		// The points of a subquery hit or miss short failures by chance. This is four standard deviations of that.
		chance := 4 * math.Sqrt(step*max(day.Lost, step))
		isFarInTime := math.Abs(lost-day.Lost) > max(slack, chance)
		isFarInProportion := max(lost, day.Lost) > factor*min(lost, day.Lost)
		return !series.OutOfRange(day.value) && isFarInTime && isFarInProportion
	})
	if wrong == nil {
		return nil
	}
	if step == 0 {
		const cause = "; the query does not weigh each minute alike, as when the scrape interval or a row's series change"
		return &lint.Finding{Message: wrong.String() + cause, Fix: lint.Sampled(t.Expr)}
	}
	return t.Replacing(wrong.String()+"; its failures may keep time with the step of its subquery", func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		r, ok := syntax.AsRollup(node)
		if !ok || !r.IsSubquery() {
			return nil
		}
		r.Step = syntax.Duration(time.Minute)
		return r.Call()
	})
}
