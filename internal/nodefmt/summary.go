// Package nodefmt formats a view of the nodes as a table, as sentences and as JSON.
// The node view and the nodes command share it, so both say the same thing.
package nodefmt

import (
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

// Counts returns a phrase such as "2 lost" for each state that some node is in, the most urgent first.
func Counts(view nodes.View) (parts []string) {
	counts := map[nodes.State]int{}
	for _, n := range view.Nodes {
		counts[n.State]++
	}
	for _, state := range nodes.States() {
		if counts[state] > 0 {
			parts = append(parts, format.Number(counts[state])+" "+string(state))
		}
	}
	return parts
}

// Notices returns a sentence for each problem that no single row shows: failed sources, silent nodes and missing nodes.
func Notices(view nodes.View) (notices []string) {
	for _, source := range view.Sources {
		subject := "cluster " + source.Name
		if source.Kind == nodes.KindReports {
			subject = "the source of reports"
		}
		if source.State != nodes.OK {
			notices = append(notices, fmt.Sprintf("%s is %s: %s", subject, source.State, source.Reason))
		}
		for _, warning := range source.Warnings {
			notices = append(notices, subject+": "+warning)
		}
	}
	silent, latest := 0, time.Time{}
	for _, n := range view.Nodes {
		if n.IsSilent() {
			if silent++; n.Report.At.After(latest) {
				latest = n.Report.At
			}
		}
	}
	if subject := format.Count(silent, "node") + " have"; silent > 0 {
		if silent == 1 {
			subject = "1 node has"
		}
		since := "since " + latest.UTC().Format("15:04 UTC")
		if latest.IsZero() {
			since = "in 24 hours"
		}
		notices = append(notices, subject+" not reported pods "+since)
	}
	for _, f := range view.Firing {
		if f.Watch == nodes.WatchMissing {
			notices = append(notices, "the expected node "+f.Path()+" is not listed")
		}
	}
	return notices
}
