package view

import (
	"bytes"
	"embed"
	"html/template"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/render"
	"github.com/cluster-health/cluster-health/internal/ui"
)

//go:embed nodes.html
var templates embed.FS

const maxEventsShown = 20

// pageData is what nodes.html shows.
type pageData struct {
	ui.Frame
	At       time.Time // zero before the first poll
	Headline string
	Counts   []string
	Notices  []render.Notice
	Table    render.Table
	Events   []nodes.Event
}

func (s *Service) html(view nodes.View) ([]byte, error) {
	return s.execute(pageData{
		Frame:    ui.Frame{Title: "Nodes", Refresh: s.opts.Poll.Interval, State: worst(view).String()},
		At:       view.At,
		Headline: render.Headline(view),
		Counts:   render.Counts(view),
		Notices:  render.Notices(view),
		Table:    render.NewTable(view, s.opts.Poll.Labels.Columns),
		Events:   view.Events[:min(len(view.Events), maxEventsShown)],
	})
}

func (s *Service) waitingHTML() ([]byte, error) {
	return s.execute(pageData{Frame: ui.Frame{Title: "Nodes"}, Headline: "Waiting for the first poll"})
}

func (s *Service) execute(data pageData) ([]byte, error) {
	page, err := ui.ParsePage(locale.English(), template.FuncMap{"tone": render.ToneOf, "link": s.link}, templates, "nodes.html")
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, data)
	return html.Bytes(), err
}

// link returns the address of a node's own page, or "" if it has none.
func (s *Service) link(n nodes.Node) string {
	if s.opts.NodeLink == nil || !n.Listed {
		return ""
	}
	return s.opts.NodeLink(n.Key)
}

// worst returns the tone of the banner.
func worst(view nodes.View) render.Tone {
	if slices.ContainsFunc(view.Firing, func(f nodes.Firing) bool { return f.Watch == nodes.WatchMissing }) {
		return render.Red
	}
	tone := render.Green
	for _, n := range view.Nodes {
		tone = max(tone, render.ToneOf(n))
	}
	if tone == render.Green && !view.IsComplete() {
		return render.Grey
	}
	return tone
}
