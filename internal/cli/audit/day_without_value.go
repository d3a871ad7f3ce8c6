package audit

import (
	"cmp"
	"context"
	"math"

	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// dayWithoutValue finds a day that has minutes, and no value.
func dayWithoutValue(ctx context.Context, t *trial) *lint.Finding {
	wrong := t.findDay(ctx, func(day rowDay) bool {
		return math.IsNaN(day.value) && float64(day.Measured-day.Idle) > slack+t.longestStep()
	})
	if wrong == nil {
		return nil
	}
	message := wrong.String() + "; a host that is down all day has no info series to name it"
	found := t.Replacing(message, func(node syntax.Expr, _ syntax.Place) syntax.Expr {
		join, ok := syntax.AsInfoJoin(node)
		if !ok || join.InfoWindow() >= query.Memory {
			return nil
		}
		return join.WithInfo(join.InfoOver(query.Memory))
	})
	return cmp.Or(found, &lint.Finding{Message: wrong.String() + "; compare the query with the recipes in docs/recipes.md"})
}
