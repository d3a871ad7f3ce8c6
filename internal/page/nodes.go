package page

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/status"
)

const maxEventsShown = 20

// NodeSite is the settings of the node view.
type NodeSite struct {
	Site
	Columns []string // labels of nodes
}

// Renderers returns what makes each document, by path.
func (s NodeSite) Renderers() map[string]func(nodes.View) (Document, error) {
	as := func(contentType string, render func(nodes.View) ([]byte, error)) func(nodes.View) (Document, error) {
		return func(view nodes.View) (Document, error) {
			body, err := render(view)
			return Document{contentType, body}, err
		}
	}
	return map[string]func(nodes.View) (Document, error){
		"/nodes":       as(HTML, s.html),
		"/node/status": as(JSON, func(view nodes.View) ([]byte, error) { return json.Marshal(newNodeStatusJSON(view)) }),
		"/node/events": as(JSON, nodeEventsJSON),
	}
}

type nodesView struct {
	frame
	At       time.Time
	Headline string
	Counts   []string
	Notices  []string
	Table    Table
	Events   []nodes.Event
}

func (s NodeSite) html(view nodes.View) ([]byte, error) {
	v := nodesView{
		frame: frame{Site: s.Site}, At: view.At, Counts: NodeCounts(view), Notices: NodeNotices(view),
		Table: NodeTable(view, s.Columns), Events: view.Events[:min(len(view.Events), maxEventsShown)],
	}
	inTrouble := map[nodes.Key]bool{}
	for _, n := range view.Nodes {
		if tone := nodeTone(n); tone >= status.Degraded {
			v.State, inTrouble[n.Key] = max(v.State, tone), true
		}
	}
	for _, f := range view.Firing {
		if f.Watch == nodes.WatchMissing {
			v.State, inTrouble[f.Key] = status.Down, true
		}
	}
	switch {
	case len(inTrouble) > 0:
		v.Headline = count(len(inTrouble), "node") + " to look at"
	case slices.ContainsFunc(view.Sources, func(s nodes.Source) bool { return s.State != nodes.OK }):
		v.Headline = "Not everything is known"
	default:
		v.State, v.Headline = status.Operational, "No node is in trouble"
	}
	return renderHTML(nodesHTML, v)
}

// nodeTone lends a node the look of a state of the status page.
func nodeTone(n nodes.Node) status.State {
	switch {
	case n.State == nodes.Lost, n.State == nodes.Offline:
		return status.Down
	case n.State == nodes.Busy, n.State == nodes.Cordoned, n.IsSilent():
		return status.Degraded
	case n.State == nodes.Ready:
		return status.Operational
	}
	return status.Unknown
}

// NodeCounts returns such as "2 lost", for each state that has a node.
func NodeCounts(view nodes.View) (parts []string) {
	counts := map[nodes.State]int{}
	for _, n := range view.Nodes {
		counts[n.State]++
	}
	for _, state := range nodes.States() {
		if counts[state] > 0 {
			parts = append(parts, number(counts[state])+" "+string(state))
		}
	}
	return parts
}

// NodeNotices returns a sentence for each thing that no single row tells.
func NodeNotices(view nodes.View) (notices []string) {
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
	if subject := count(silent, "node") + " have"; silent > 0 {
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
