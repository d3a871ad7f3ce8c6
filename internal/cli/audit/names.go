package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// unnamed finds series that do not have exactly one label, given the labels of each.
func (a Auditor) unnamed(ctx context.Context, draft advice.Draft, all [][]series.Label) finding {
	switch {
	case slices.ContainsFunc(all, func(labels []series.Label) bool { return len(labels) > 1 }):
		// A series that began today needs a name of its own too.
		tonight := a.Grid.End() + snapshot.DaySecs
		_ = a.run(ctx, draft.Text(), series.Range{Start: tonight, End: tonight, Step: snapshot.DaySecs}, func(s series.Series) error {
			all = append(all, slices.Clone(s.Labels))
			return nil
		})
		return finding{"a series has several labels", []remedy{{draft: draft.NamedBy(tellingApart(all))}}}
	case slices.ContainsFunc(all, func(labels []series.Label) bool { return len(labels) == 0 }):
		return finding{"a series has no label", changes(draft, remedy{draft: draft.WithoutStrays()})}
	}
	return finding{}
}

// tellingApart returns few labels that tell all series apart.
func tellingApart(all [][]series.Label) (names []string) {
	// From the worst name for a row to the best. Any other label ranks between __name__ and these.
	ranks := []string{"job", "namespace", "pod", "service", "instance", "node"}
	rank := func(name string) int {
		if name == "__name__" {
			return -2
		}
		return slices.Index(ranks, name)
	}
	for _, labels := range all {
		for _, label := range labels {
			if !slices.Contains(names, label.Name) {
				names = append(names, label.Name)
			}
		}
	}
	count := countNames(all, names)
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	for _, name := range slices.Clone(names) {
		rest := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		if countNames(all, rest) == count {
			names = rest
		}
	}
	// As in a path, the widest come first.
	widest := []string{"job", "namespace", "cluster"}
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(widest, b) - slices.Index(widest, a) })
	return names
}

// countNames returns how many different names some labels give to the series. One that has none of them gets no name.
func countNames(all [][]series.Label, names []string) int {
	seen := make(map[string]bool, len(all))
	for _, labels := range all {
		var key strings.Builder
		for _, label := range labels {
			if slices.Contains(names, label.Name) {
				key.WriteString(label.Name + "=" + label.Value + "\xff")
			}
		}
		seen[key.String()] = true
	}
	delete(seen, "")
	return len(seen)
}

func twinWarning(rows []snapshot.Row) []string {
	seen := make(map[string]bool, len(rows))
	for _, row := range rows {
		if seen[row.Name] {
			return []string{fmt.Sprintf("rows have equal names, such as %s, so a reader cannot tell them apart; "+
				"group every part of the query by the same label, or split it into groups", safetext.Quote(row.Name))}
		}
		seen[row.Name] = true
	}
	return nil
}
