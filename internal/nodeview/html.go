package nodeview

import (
	"bytes"
	"embed"
	"html/template"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/nodefmt"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/status"
	"github.com/cluster-health/cluster-health/internal/web"
)

//go:embed nodes.html
var templates embed.FS

const maxEventsShown = 20

// pageData is what nodes.html shows.
type pageData struct {
	web.Frame
	At       time.Time
	Headline string
	Counts   []string
	Notices  []string
	Table    nodefmt.Table
	Events   []nodes.Event
}

func (s *Service) html(view nodes.View) ([]byte, error) {
	text, state := headline(view)
	page, err := web.ParsePage(template.FuncMap{"severity": severity}, templates, "nodes.html")
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, pageData{
		Frame:    web.Frame{Title: "Nodes", Refresh: s.opts.Poll.Interval, State: state},
		At:       view.At,
		Headline: text,
		Counts:   nodefmt.Counts(view),
		Notices:  nodefmt.Notices(view),
		Table:    nodefmt.NewTable(view, s.opts.Poll.Columns),
		Events:   view.Events[:min(len(view.Events), maxEventsShown)],
	})
	return html.Bytes(), err
}

// headline returns the text of the banner, and the state whose colour it takes.
func headline(view nodes.View) (string, status.State) {
	worst, inTrouble := status.Unknown, map[nodes.Key]bool{}
	for _, n := range view.Nodes {
		if state := severity(n); state >= status.Degraded {
			worst, inTrouble[n.Key] = max(worst, state), true
		}
	}
	for _, f := range view.Firing {
		if f.Watch == nodes.WatchMissing {
			worst, inTrouble[f.Key] = status.Down, true
		}
	}
	switch {
	case len(inTrouble) > 0:
		return format.Count(len(inTrouble), "node") + " to look at", worst
	case view.HasFailedSource():
		return "Not everything is known", status.Unknown
	}
	return "No node is in trouble", status.Operational
}

// severity maps a node onto the four states of the status page, whose colours the two pages share.
func severity(n nodes.Node) status.State {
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
