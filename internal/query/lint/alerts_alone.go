package lint

import (
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// alertsAlone finds ALERTS with nothing to stand for the time in which no alert fires.
func alertsAlone(q Query) *Finding {
	unfilled := syntax.Replace(q.Expr, func(node syntax.Expr, at syntax.Place) syntax.Expr {
		isFilled := at.HasFallback && at.InSubquery
		if meaning.IsAlerts(node) && !isFilled {
			return node
		}
		return nil
	})
	if unfilled == nil {
		return nil
	}
	return &Finding{Message: "ALERTS has a series only while an alert fires, so a quiet day has no value, " +
		"and a row that never had an alert is missing; " + SeeRecipe("No alert is firing")}
}
