package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// mergedProbes finds rows by instance where that is the prober, so that all its sites are one row.
func mergedProbes(ctx context.Context, t *trial) *lint.Finding {
	if t.namingLabel() != "instance" {
		return nil
	}
	setups := t.probeSetups(ctx)
	for _, setup := range setups {
		if setup.Site == "instance" {
			continue
		}
		found := &lint.Finding{Message: fmt.Sprintf("the label instance holds the prober, and %s the site, so a dead site is lost among the others", setup.Site)}
		if len(setups) > 1 || t.mentionsUp() {
			found.Message += "; use the query that cluster-health-api init writes"
			return found
		}
		found.Fix = groupedBy(t.Expr, setup.Site)
		return found
	}
	return nil
}

// probeSetups returns the setups of the probes that the query reads, if any.
func (t *trial) probeSetups(ctx context.Context) []recipes.Setup {
	selector := t.selectorOf("probe_success")
	if selector == nil {
		return nil
	}
	var probes []recipes.Labels
	for _, s := range t.ask(ctx, t.tonight(), "count by (instance, job, target) (last_over_time(%s[2d]))", syntax.Print(selector)) {
		probes = append(probes, s.Labels)
	}
	return recipes.Setups(probes)
}

// groupedBy puts a label in the place of instance in each aggregate.
func groupedBy(expr syntax.Expr, label string) syntax.Expr {
	expr = syntax.MapChildren(expr, func(child syntax.Expr) syntax.Expr { return groupedBy(child, label) })
	aggregate, ok := expr.(*metricsql.AggrFuncExpr)
	if !ok {
		return expr
	}
	i := slices.Index(aggregate.Modifier.Args, "instance")
	if i >= 0 {
		aggregate.Modifier.Args = slices.Clone(aggregate.Modifier.Args) // The node is a copy, but its list is not.
		aggregate.Modifier.Args[i] = label
	}
	return aggregate
}
