// Package render formats a view of the nodes as a table, as sentences and as JSON.
// The node view and the nodes command share it, so both say the same thing.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

// silent stands in for the state of a node that is ready but silent.
const silent nodes.State = "silent"

// urgency returns what shownState can give, in the order of the table and the counts.
// All trouble comes before unknown, which may be a whole cluster.
func urgency() []nodes.State {
	return []nodes.State{nodes.Lost, nodes.Offline, nodes.Busy, nodes.Cordoned, silent, nodes.Unknown, nodes.Ready, nodes.Departed}
}

func shownState(n nodes.Node) nodes.State {
	if n.State == nodes.Ready && n.IsSilent() {
		return silent
	}
	return n.State
}

// Counts returns a phrase such as "2 lost" for each state that some node is in, the most urgent first. Each node is counted once.
func Counts(view nodes.View) (parts []string) {
	counts := map[nodes.State]int{}
	for _, n := range view.Nodes {
		counts[shownState(n)]++
	}
	for _, state := range urgency() {
		if counts[state] > 0 {
			parts = append(parts, format.Number(counts[state])+" "+string(state))
		}
	}
	return parts
}

// Headline sums the view up: the nodes in trouble, and the sources that have failed.
func Headline(view nodes.View) string {
	var trouble, parts []string
	for _, n := range view.Nodes {
		if n.IsInTrouble() {
			trouble = append(trouble, n.Name+" "+describeTrouble(n))
		}
	}
	for _, key := range missing(view) {
		trouble = append(trouble, key.Name+" is missing")
	}
	if text := format.Count(len(trouble), "node") + " to look at"; len(trouble) == 1 {
		parts = append(parts, text+": "+trouble[0])
	} else if len(trouble) > 1 {
		parts = append(parts, text)
	}
	for _, source := range view.Sources {
		if source.State != nodes.OK {
			parts = append(parts, fmt.Sprintf("%s is %s", subject(source), source.State))
		}
	}
	switch {
	case trouble != nil:
		return strings.Join(parts, ", and ")
	case parts != nil:
		return "Not everything is known: " + strings.Join(parts, ", and ")
	case !view.IsComplete():
		return "Not everything is known"
	}
	return "No node is in trouble"
}

// describeTrouble completes a sentence about a node that is in trouble, such as "was lost".
func describeTrouble(n nodes.Node) string {
	verb := "is "
	if n.State == nodes.Unknown {
		verb = "was "
	}
	switch {
	case n.HasBadState():
		return verb + string(n.LastKnown)
	case n.IsSilent(), n.WasSilent():
		return verb + string(silent)
	}
	return verb + "without a usable GPU"
}

// Notice is a sentence about a problem that no single row shows.
type Notice struct {
	Text string
	Time time.Time // ends the sentence, unless it is zero. The page shows it in the reader's zone.
}

func (n Notice) String() string {
	if n.Time.IsZero() {
		return n.Text
	}
	return n.Text + " " + format.Time(n.Time.Unix())
}

// Notices tells of failed sources, and of the nodes that are awaited, silent or missing.
func Notices(view nodes.View) (notices []Notice) {
	say := func(text string, args ...any) { notices = append(notices, Notice{Text: fmt.Sprintf(text, args...)}) }
	for _, source := range view.Sources {
		if source.State != nodes.OK {
			say("%s is %s: %s", subject(source), source.State, source.Reason)
		}
		for _, warning := range source.Warnings {
			say("%s: %s", subject(source), warning)
		}
	}
	if awaited := nodesThat(view, func(n nodes.Node) bool { return n.Awaited }); len(awaited) > 0 {
		say("%s not been heard from since a source came back or this program started, which may take a moment", nodesHave(len(awaited)))
	}
	if quiet := nodesThat(view, nodes.Node.IsSilent); len(quiet) > 0 {
		latest := slices.MaxFunc(quiet, func(a, b nodes.Node) int { return a.Report.At.Compare(b.Report.At) }).Report.At
		if latest.IsZero() {
			say("%s not reported pods in 24 hours", nodesHave(len(quiet)))
		} else {
			notices = append(notices, Notice{nodesHave(len(quiet)) + " not reported pods since", latest})
		}
	}
	for _, key := range missing(view) {
		say("the expected node %s is not listed", key.Path())
	}
	return notices
}

func subject(source nodes.Source) string {
	switch {
	case source.Kind == nodes.KindKubernetes:
		return "cluster " + source.Name
	case source.Cluster != "":
		return "the scraper of cluster " + source.Cluster
	}
	return "the source of reports"
}

func nodesThat(view nodes.View, holds func(nodes.Node) bool) (found []nodes.Node) {
	for _, n := range view.Nodes {
		if holds(n) {
			found = append(found, n)
		}
	}
	return found
}

func nodesHave(count int) string {
	if count == 1 {
		return "1 node has"
	}
	return format.Count(count, "node") + " have"
}

func missing(view nodes.View) (keys []nodes.Key) {
	for _, f := range view.Firing {
		if f.Watch == nodes.WatchMissing {
			keys = append(keys, f.Key)
		}
	}
	return keys
}
