package nodes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// assign works out which cluster each report belongs to. It leaves out reports from clusters that are not in the view.
func (t *Tracker) assign(reports map[Key]Report, clusters []Listing) (assigned map[Key]Report, warnings []string) {
	known := map[string]bool{}
	listedIn := map[string][]string{}
	leftFrom := map[string][]string{} // clusters, by the name of a node
	for _, cluster := range clusters {
		known[cluster.Name] = true
	}
	for key, record := range t.records {
		if record.Listed {
			listedIn[key.Name] = append(listedIn[key.Name], key.Cluster)
		} else if !record.ListedAt.IsZero() {
			leftFrom[key.Name] = append(leftFrom[key.Name], key.Cluster)
		}
	}
	for key := range reports {
		if len(clusters) == 0 && key.Cluster != "" {
			known[key.Cluster] = true
			listedIn[key.Name] = append(listedIn[key.Name], key.Cluster)
		}
	}

	names := slices.Collect(maps.Keys(known))
	assigned = make(map[Key]Report, len(reports))
	foreign := map[string]bool{}
	ambiguous := 0
	for key, report := range reports {
		homes := listedIn[key.Name]
		switch {
		case known[key.Cluster]:
		case key.Cluster != "":
			foreign[key.Cluster] = true
			continue
		case len(names) == 1:
			key.Cluster = names[0]
		case len(homes) == 1:
			key.Cluster = homes[0]
		case len(homes) > 1:
			ambiguous++
		case len(leftFrom[key.Name]) == 1:
			key.Cluster = leftFrom[key.Name][0]
		}
		assigned[key] = assigned[key].Newer(report)
	}

	if others := slices.Sorted(maps.Keys(foreign)); len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("reports from other clusters are left out (%s); if one is yours, give it that name, as in: NODE_CLUSTERS=%s=<context>",
			safetext.Excerpt(strings.Join(others, ", ")), safetext.Excerpt(others[0])))
	}
	if ambiguous > 0 {
		warnings = append(warnings, "some reports have no cluster label, and several clusters have a node of that name; add the label, or set CLUSTER_LABEL to the one that they have")
	}
	return assigned, warnings
}

// Newer returns the newer of two reports. A node has several series if a label has changed, or if two scrapers read it.
func (r Report) Newer(other Report) Report {
	winsTie := other.At.Equal(r.At) && other.Pods > r.Pods
	if other.At.After(r.At) || winsTie {
		return other
	}
	return r
}
