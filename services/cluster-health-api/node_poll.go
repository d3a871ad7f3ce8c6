package healthapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/kube"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/series"
)

// PollNodes returns the node view as a service that has just started would have it.
func PollNodes(ctx context.Context, cfg config.Config) nodes.View {
	view, _ := newNodePoller(cfg).poll(ctx)
	return view
}

// nodePoller runs one poll at a time.
type nodePoller struct {
	cfg      config.Config
	timeout  time.Duration
	clusters []*kube.Cluster
	tracker  *nodes.Tracker
	isPromQL bool // the store has refused MetricsQL, and answered PromQL
}

func newNodePoller(cfg config.Config) *nodePoller {
	// A source that hangs holds up the others, so it gets about one poll's time.
	p := &nodePoller{cfg: cfg, tracker: nodes.NewTracker(cfg.Nodes.Rules), timeout: min(cfg.Store.Timeout, max(cfg.Nodes.Poll, 10*time.Second))}
	for _, cluster := range cfg.Nodes.Clusters {
		p.clusters = append(p.clusters, kube.NewCluster(cluster.Name, cluster.Context, cfg.Nodes.Columns, p.timeout))
	}
	return p
}

func (p *nodePoller) poll(ctx context.Context) (nodes.View, []nodes.Event) {
	// Read first, so that a slow poll does not age a heartbeat.
	now := time.Now()
	listings := make([]nodes.Listing, len(p.clusters))
	var all sync.WaitGroup
	for i, cluster := range p.clusters {
		all.Go(func() { listings[i] = cluster.List(ctx) })
	}
	var reports *nodes.Reports
	if p.cfg.Nodes.ReportMetric != "" {
		reports = &nodes.Reports{Source: nodes.Source{Kind: nodes.KindReports, Name: nodes.KindReports, State: nodes.OK}}
		if err := p.readReports(ctx, now, reports); err != nil {
			reports.State, reports.Reason, reports.ByNode = nodes.Misconfigured, err.Error(), nil
			if promapi.IsUnavailable(err) {
				reports.State = nodes.Unreachable
			}
		}
	}
	all.Wait()
	return p.tracker.Update(now, listings, reports)
}

// sample is the value of one series, whose node has no name if it lacks the label.
type sample struct {
	node  nodes.Key
	value float64
}

func (p *nodePoller) readReports(ctx context.Context, now time.Time, reports *nodes.Reports) error {
	cfg, settings := p.cfg, p.cfg.Nodes
	cfg.Store.Timeout = p.timeout
	round, err := beginRound(cfg, now)
	if err != nil {
		return err
	}
	defer round.store.Close()

	times, err := p.readTimes(ctx, round, now)
	if err != nil {
		return err
	}
	// A stale count is never used, so the store is spared most of the day.
	counts, err := p.readSamples(ctx, round, query.LastValue(settings.ReportMetric, min(settings.Rules.StaleAfter+time.Minute, nodes.Memory)), now)
	if err != nil {
		return err
	}
	reports.ByNode = make(map[nodes.Key]nodes.Report, len(times))
	nameless := 0
	for series, at := range times {
		if at.node.Name == "" {
			nameless++
			continue
		}
		report := nodes.Report{At: time.UnixMilli(int64(math.Round(at.value * 1000))), Pods: int64(math.Round(min(max(counts[series].value, 0), math.MaxInt32)))}
		reports.ByNode[at.node] = reports.ByNode[at.node].Newer(report)
	}
	lack := fmt.Sprintf("%d of %d series have no label %s; set NODE_LABEL to the one that names the node, or add it by relabelling",
		nameless, len(times), safetext.Quote(settings.NodeLabel))
	switch {
	case len(times) == 0:
		reports.Warnings = []string{"NODE_REPORT_METRIC matches no series in the last 24 hours"}
	case nameless == len(times):
		return errors.New(lack)
	case nameless > 0:
		reports.Warnings = []string{lack}
	}
	return nil
}

func (p *nodePoller) readTimes(ctx context.Context, round *round, now time.Time) (times map[string]sample, err error) {
	metricsQL, promQL := query.LastTimes(p.cfg.Nodes.ReportMetric, nodes.Memory)
	if !p.isPromQL {
		if times, err = p.readSamples(ctx, round, metricsQL, now); err == nil || promapi.IsUnavailable(err) {
			return times, err
		}
	}
	times, err = p.readSamples(ctx, round, promQL, now)
	p.isPromQL = err == nil
	return times, err
}

// readSamples keys each series by its labels but the name, which only some functions keep.
func (p *nodePoller) readSamples(ctx context.Context, round *round, text string, now time.Time) (map[string]sample, error) {
	samples := map[string]sample{}
	_, err := round.store.QueryRange(ctx, text, series.Range{Start: now.Unix(), End: now.Unix(), Step: 60}, func(result series.Series) error {
		if len(samples) >= round.maxSeries {
			return fmt.Errorf("NODE_REPORT_METRIC has more series than MAX_SERIES (%d); narrow it to one series a node", round.maxSeries)
		}
		if len(result.Points) == 0 || math.IsNaN(result.Points[0].Value) {
			return nil
		}
		s, id := sample{value: result.Points[0].Value}, []string{}
		for _, label := range result.Labels {
			switch label.Name {
			case "__name__":
				continue
			case p.cfg.Nodes.NodeLabel:
				s.node.Name = label.Value
			case p.cfg.Nodes.ClusterLabel:
				s.node.Cluster = label.Value
			}
			id = append(id, label.Name+"\xff"+label.Value) // a byte that no label holds
		}
		slices.Sort(id)
		samples[strings.Join(id, "\xff")] = s
		return nil
	})
	return samples, err
}
