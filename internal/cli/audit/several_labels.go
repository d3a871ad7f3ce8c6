package audit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// severalLabels finds series with several labels, and names the rows by few that tell all of them apart.
func severalLabels(ctx context.Context, t *trial) *lint.Finding {
	if !errors.Is(t.err, snapshot.ErrManyLabels) {
		return nil
	}
	withToday := snapshot.Grid{Start: t.Grid.Start, Days: t.Grid.Days + 1} // A series that began today needs a name of its own too.
	all, err := t.Client.Latest(ctx, t.group.Query, withToday.Range(), t.MaxSeries)
	if err != nil || len(all) == 0 {
		return nil
	}
	labels := tellingApart(all)
	return &lint.Finding{
		Message: "its rows are told apart by " + safetext.Excerpt(strings.Join(labels, ", ")),
		Fix:     query.NamedBy(t.Expr, labels),
	}
}

func tellingApart(all []promapi.Sample) []string {
	seen := map[string]string{}
	for _, s := range all {
		maps.Copy(seen, s.Labels)
	}
	// It tries to do without each in turn, from the worst name for a row to the best. Any other label is worse than those.
	ranks := map[string]int{"__name__": -1, "job": 1, "namespace": 2, "pod": 3, "service": 4, "instance": 5, "node": 6}
	labels := slices.SortedFunc(maps.Keys(seen), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], strings.Compare(a, b)) })
	count := countNames(all, labels)
	for _, label := range slices.Clone(labels) {
		rest := slices.DeleteFunc(slices.Clone(labels), func(other string) bool { return other == label })
		if countNames(all, rest) == count {
			labels = rest
		}
	}
	// As in a path, the widest come first.
	widest := []string{"job", "namespace", "cluster"}
	slices.SortStableFunc(labels, func(a, b string) int { return slices.Index(widest, b) - slices.Index(widest, a) })
	return labels
}

// countNames returns how many different names some labels give to the series. One that has none of them gets no name.
func countNames(all []promapi.Sample, labels []string) int {
	const separator = "\xff"
	names := make(map[string]bool, len(all))
	for _, s := range all {
		var name strings.Builder
		for _, label := range labels {
			name.WriteString(s.Labels[label] + separator)
		}
		names[name.String()] = true
	}
	delete(names, strings.Repeat(separator, len(labels)))
	return len(names)
}
