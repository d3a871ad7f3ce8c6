package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// sloTarget finds a row that is held to its group's target, though its SLO has another objective.
func sloTarget(ctx context.Context, t *trial) *lint.Finding {
	var recipe recipes.Recipe
	switch {
	case !t.HasPage:
		return nil
	case t.readsPyrra():
		recipe = recipes.Named("Pyrra")
	case t.selectorOf("slo:sli_error:ratio_rate5m") != nil:
		recipe = recipes.Named("Sloth")
	default:
		return nil
	}
	objectives := map[string][]float64{} // by each name that an SLO's row may have
	for _, s := range t.ask(ctx, t.now(), "%s", recipe.ObjectiveQuery([]string{"slo", "sloth_id", "sloth_service", "sloth_slo"})) {
		names := append(slices.Collect(maps.Values(s.Labels)), s.Labels["sloth_service"]+"/"+s.Labels["sloth_slo"])
		for _, name := range names {
			objectives[name] = append(objectives[name], recipes.Target(s.Value))
		}
	}
	listings := t.group.Display.Listings()
	var entries []string
	for _, row := range t.rows {
		own := slices.Compact(objectives[row.Name])
		if len(own) == 1 && own[0] != t.group.Target && listings[row.Name].Target == 0 && !listings[row.Name].Hide {
			entries = append(entries, fmt.Sprintf("{name: %s, target: %v}", safetext.Quote(row.Name), own[0]))
		}
	}
	if entries == nil {
		return nil
	}
	return &lint.Finding{Message: fmt.Sprintf("some SLOs are held to the group's target of %v, and not to their own objectives; add to the group: rows: [%s]",
		t.group.Target, strings.Join(entries, ", "))}
}
