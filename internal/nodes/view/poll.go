package view

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
)

// Poll reads the sources once, and returns the view as a Service that has just started would have it.
func Poll(ctx context.Context, opts PollOptions) nodes.View {
	view, _ := newPoller(opts, slog.New(slog.DiscardHandler)).poll(ctx)
	return view
}

// poller reads every source, and gives the results to a tracker. It runs one poll at a time.
type poller struct {
	clusters []*kube.Cluster
	reports  *reportReader // nil if there are no reports to read
	tracker  *nodes.Tracker
}

func newPoller(opts PollOptions, log *slog.Logger) *poller {
	// A source that hangs holds up the whole view, so each gets about the time of one poll.
	timeout := min(opts.Timeout, max(opts.Interval, 10*time.Second))
	var clusters []*kube.Cluster
	for _, cluster := range opts.Clusters {
		clusters = append(clusters, kube.NewCluster(cluster.Name, cluster.Context, opts.Labels, timeout))
	}
	var reports *reportReader
	if opts.Reports.Metric != "" {
		reports = newReportReader(opts.Reports, opts.Rules.StaleAfter, timeout, log)
	}
	return &poller{clusters: clusters, reports: reports, tracker: nodes.NewTracker(opts.Rules)}
}

// poll reads the sources side by side.
func (p *poller) poll(ctx context.Context) (nodes.View, []nodes.Event) {
	now := time.Now() // taken first, so that a slow poll does not make a heartbeat look older
	listings := make([]nodes.Listing, len(p.clusters))
	var all sync.WaitGroup
	for i, cluster := range p.clusters {
		all.Go(func() { listings[i] = cluster.List(ctx) })
	}
	var reports *nodes.Reports
	if p.reports != nil {
		reports = p.reports.read(ctx, now)
	}
	all.Wait()
	return p.tracker.Update(now, listings, reports)
}
