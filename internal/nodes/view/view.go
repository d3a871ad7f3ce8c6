// Package view serves the node view, for the person on call. It polls Kubernetes clusters and the nodes'
// reports in the metrics store, and serves the joined result as a page, as JSON and as metrics. It only reads.
package view

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// Options configures a Service.
type Options struct {
	Poll     PollOptions
	NodeLink func(nodes.Key) string // returns the address of a node's own page; nil if nodes have none

	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// PollOptions says where the nodes are read from, and how they are judged. It needs clusters, reports or both.
type PollOptions struct {
	Clusters []Cluster
	Reports  ReportOptions
	Labels   kube.Labels
	Rules    nodes.Rules
	Interval time.Duration // from the start of one poll to the start of the next
	Timeout  time.Duration // the longest that a cluster or a query may take. A short interval lowers it.
}

// Cluster is a Kubernetes cluster to read.
type Cluster struct {
	Name    string
	Context string // a kubeconfig context, or kube.InCluster
}

// ReportOptions says where the nodes' reports are in the store.
type ReportOptions struct {
	Metric                  string // selects each node's pod count; empty if there are no reports to read
	NodeLabel, ClusterLabel string
	Store                   promapi.Connector // its Timeout is not used; PollOptions.Timeout applies
	MaxSeries               int
}

// Service keeps the node view fresh and serves it.
type Service struct {
	opts Options
	poll pollFunc

	// current is the result of the latest poll. It is nil before the first, and after one that panicked.
	current atomic.Pointer[renderedView]
}

// pollFunc returns the view, and the transitions since the last poll. Tests give one that needs no sources.
type pollFunc func(ctx context.Context) (nodes.View, []nodes.Event)

// New returns a Service whose routes answer 503 until Run has finished a poll.
func New(opts Options) *Service {
	return newService(opts, newPoller(opts.Poll, opts.Logger).poll)
}

func newService(opts Options, poll pollFunc) *Service {
	s := &Service{opts: opts, poll: poll}
	opts.Registerer.MustRegister(newCollector(&s.current))
	return s
}

// Run polls until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ticks := time.Tick(s.opts.Poll.Interval)
	for {
		err := panics.Catch(func() error {
			s.update(ctx)
			return nil
		})
		if err != nil {
			s.current.Store(nil)
			s.opts.Logger.Error("node poll", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// View returns the result of the latest poll. It is empty if there is none.
func (s *Service) View() nodes.View {
	if current := s.current.Load(); current != nil {
		return current.view
	}
	return nodes.View{}
}

// update polls once, swaps the new view in, and logs what has changed.
func (s *Service) update(ctx context.Context) {
	view, events := s.poll(ctx)
	if ctx.Err() != nil {
		return // We are shutting down, so the failed reads say nothing about the sources.
	}
	before := s.View()
	s.current.Store(s.render(view))
	for _, source := range view.Sources {
		s.logChanges(before.Source(source.Kind, source.Name), source)
	}
	for _, source := range before.Sources {
		if view.Source(source.Kind, source.Name).Name == "" && view.Sources[0].State == nodes.OK {
			// A cluster's scraper is listed only while it is dead.
			s.logChanges(source, nodes.Source{Kind: source.Kind, Name: source.Name, State: nodes.OK})
		}
	}
	for _, event := range events {
		s.opts.Logger.Info("node transition", "cluster", event.Cluster, "node", event.Name, "from", event.From, "to", event.To)
	}
}

func (s *Service) logChanges(before, source nodes.Source) {
	log := s.opts.Logger.With("kind", source.Kind, "source", source.Name)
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
