package audit

import (
	"context"
	"slices"

	"github.com/VictoriaMetrics/metricsql"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/meaning"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

// silentWhenDead finds a service that counts its own requests, and was dead for a time. It counted no failure then.
func silentWhenDead(ctx context.Context, t *trial) *lint.Finding {
	const mostRows = 200 // The fix lists them.
	label := t.namingLabel()
	if label == "" || len(t.rows) > mostRows || len(t.selectors()) == 0 || !syntax.ValueHas(t.Expr, meaning.IsCounterCall) {
		return nil
	}
	var names []string
	for _, row := range t.rows {
		if !t.readsUpOf(label, row.Name) {
			names = append(names, row.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	up := recipes.Up(label, names, t.targets(ctx, label))
	dead := parse("max by (%s) (%s) == 0", label, up)
	for _, selector := range t.selectors() {
		if syntax.MetricName(selector) != "up" {
			dead = syntax.Build("A unless B", dead, syntax.By("count", []string{label}, selector))
		}
	}
	if !t.occurs(ctx, dead) {
		return nil
	}
	return &lint.Finding{
		Message: "a service counts its own requests, and counted none while no scrape reached it, so that outage is left out",
		Fix:     parse("%s", recipes.AtMostUptime(syntax.Print(t.Expr), []string{label}, up, "5m")),
	}
}

// targets returns the series of up of the targets that the query reads, with each label that it names its rows by or filters.
func (t *trial) targets(ctx context.Context, label string) (all []recipes.Labels) {
	selector := t.selectors()[0]
	labels := []string{label}
	for _, filter := range syntax.Filters(selector) {
		if filter.Label != "__name__" {
			labels = append(labels, filter.Label)
		}
	}
	for _, s := range t.ask(ctx, t.now(), "%s", recipes.TargetsQuery(syntax.Print(selector), t.Grid.Days+1, labels...)) {
		all = append(all, s.Labels)
	}
	return all
}

// readsUpOf reports whether the query reads the series of up that have a value in a label.
func (t *trial) readsUpOf(label, value string) bool {
	rejects := func(filter metricsql.LabelFilter) bool {
		return filter.Label == label && !meaning.Passes(filter, value)
	}
	return slices.ContainsFunc(t.selectors(), func(selector syntax.Expr) bool {
		return syntax.MetricName(selector) == "up" && !slices.ContainsFunc(syntax.Filters(selector), rejects)
	})
}
