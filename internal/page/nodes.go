package page

import (
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodefmt"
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
		"/node/status": as(JSON, nodefmt.StatusJSON),
		"/node/events": as(JSON, nodefmt.EventsJSON),
	}
}

type nodesView struct {
	frame
	At       time.Time
	Headline string
	Counts   []string
	Notices  []string
	Table    nodefmt.Table
	Events   []nodes.Event
}

func (s NodeSite) html(view nodes.View) ([]byte, error) {
	v := nodesView{
		frame: frame{Site: s.Site}, At: view.At, Counts: nodefmt.Counts(view), Notices: nodefmt.Notices(view),
		Table: nodefmt.NewTable(view, s.Columns), Events: view.Events[:min(len(view.Events), maxEventsShown)],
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
		v.Headline = format.Count(len(inTrouble), "node") + " to look at"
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
