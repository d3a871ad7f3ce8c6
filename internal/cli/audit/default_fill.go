package audit

import (
	"context"
	"math"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// defaultFill finds a "default" that has given a row a value for the time before it existed, or long after it has gone.
func defaultFill(ctx context.Context, t *trial) *lint.Finding {
	if !t.hasDefault() {
		return nil
	}
	wrong := t.findDay(ctx, func(day rowDay) bool {
		isGone := day.Measured == 0 && !math.IsNaN(day.value) && day.start == t.Grid.Day(t.Grid.Days-1)
		return isGone || day.Unknown > slack && (1-day.value)*snapshot.Day.Seconds() > day.Lost+slack
	})
	if wrong == nil {
		return nil
	}
	found := &lint.Finding{Message: wrong.String() + `; "default" also fills the time before a row existed`}
	if syntax.ValueHas(t.Expr, meaning.IsAlerts) { // The quiet days are those that count.
		found.Message += "; " + lint.SeeRecipe("No alert is firing")
	} else {
		found.Fix = query.WithoutDefault(t.Expr, syntax.Day)
	}
	return found
}
