package healthapi

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/page"
)

// nodeLoop keeps published equal to its latest poll. It is nil before the first, and after a panic.
type nodeLoop struct {
	poll      func(ctx context.Context) (nodes.View, []nodes.Event)
	site      page.NodeSite
	published atomic.Pointer[nodeEdition]
	log       *slog.Logger
}

// nodeEdition renders a document when it is first asked for: most polls are seen by the scraper alone.
type nodeEdition struct {
	view    nodes.View
	answers map[string]func() (*answer, error) // by path
}

func newNodeLoop(cfg config.Config, log *slog.Logger) *nodeLoop {
	site := page.NodeSite{Site: page.Site{Title: "Nodes", Refresh: cfg.Nodes.Poll}, Columns: cfg.Nodes.Columns}
	return &nodeLoop{poll: newNodePoller(cfg).poll, site: site, log: log}
}

func (l *nodeLoop) run(ctx context.Context) {
	for ticks := time.Tick(l.site.Refresh); ; {
		if err := guarded(func() error { l.round(ctx); return nil }); err != nil {
			l.published.Store(nil)
			l.log.Error("node poll", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (l *nodeLoop) round(ctx context.Context) {
	view, events := l.poll(ctx)
	if ctx.Err() != nil {
		return // Shutdown says nothing about the sources.
	}
	next := &nodeEdition{view: view, answers: map[string]func() (*answer, error){}}
	for path, render := range l.site.Renderers() {
		next.answers[path] = sync.OnceValues(func() (*answer, error) {
			document, err := render(view)
			return answerWith(document.ContentType, document.Body), err
		})
	}
	last := l.published.Swap(next)

	for i, source := range view.Sources {
		var before nodes.Source
		if last != nil {
			before = last.view.Sources[i]
		}
		l.logChanges(before, source)
	}
	for _, event := range events {
		l.log.Info("node transition", "cluster", event.Cluster, "node", event.Name, "from", event.From, "to", event.To)
	}
}

func (l *nodeLoop) logChanges(before, source nodes.Source) {
	log := l.log.With("kind", source.Kind, "source", source.Name)
	switch source.State {
	case before.State:
	case nodes.OK:
		log.Info("node source", "state", source.State)
	default:
		log.Warn("node source", "state", source.State, "error", source.Reason)
	}
	for _, warning := range source.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			log.Warn("node warning", "warning", warning)
		}
	}
}
