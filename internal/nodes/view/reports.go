package view

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// reportReader reads each node's latest report from the store. It runs one read at a time.
type reportReader struct {
	opts       ReportOptions
	staleAfter time.Duration
	log        *slog.Logger
	usePromQL  bool // the store lacks the function of the MetricsQL query, and has answered the PromQL one
}

func newReportReader(opts ReportOptions, staleAfter, timeout time.Duration, log *slog.Logger) *reportReader {
	opts.Store.Timeout = timeout
	return &reportReader{opts: opts, staleAfter: staleAfter, log: log}
}

// read returns the reports. If they cannot be read, the state of their source says why.
func (r *reportReader) read(ctx context.Context, now time.Time) *nodes.Reports {
	byNode, warnings, err := r.readByNode(ctx, now)
	source := nodes.Source{Kind: nodes.KindReports, Name: nodes.KindReports, State: nodes.OK, Warnings: warnings}
	switch {
	case promapi.IsUnavailable(err):
		source.State = nodes.Unreachable
		source.Reason = err.Error()
	case err != nil:
		source.State = nodes.Misconfigured
		source.Reason = err.Error()
	}
	return &nodes.Reports{Source: source, ByNode: byNode}
}

// readByNode joins two queries: one for the time of each series' last sample, and one for its value.
func (r *reportReader) readByNode(ctx context.Context, now time.Time) (byNode map[nodes.Key]nodes.Report, warnings []string, err error) {
	client, err := r.opts.Store.NewClient()
	if err != nil {
		return nil, nil, err
	}
	defer client.Close()

	times, err := r.readTimes(ctx, client, now)
	if err != nil {
		return nil, nil, err
	}
	// A stale count is never used, so this query need not look back over the whole day.
	lookback := min(r.staleAfter+time.Minute, nodes.Lookback)
	counts, err := r.readSamples(ctx, client, query.LastValue(r.opts.Metric, lookback), now)
	if err != nil {
		return nil, nil, err
	}
	byNode = make(map[nodes.Key]nodes.Report, len(times))
	nameless := 0
	for id, at := range times {
		if at.node.Name == "" {
			nameless++
			continue
		}
		byNode[at.node] = byNode[at.node].Newer(nodes.Report{
			At:   time.UnixMilli(int64(math.Round(at.value * 1000))),
			Pods: int64(math.Round(min(max(counts[id].value, 0), math.MaxInt32))),
		})
	}

	labelMissing := fmt.Sprintf("%d of %d series have no label %s; set NODE_LABEL to the one that names the node, or add it by relabelling",
		nameless, len(times), safetext.Quote(r.opts.NodeLabel))
	switch {
	case len(times) == 0:
		warnings = []string{"NODE_REPORT_METRIC matches no series in the last 24 hours"}
	case nameless == len(times):
		return nil, nil, errors.New(labelMissing)
	case nameless > 0:
		warnings = []string{labelMissing}
	}
	return byNode, warnings, nil
}

// readTimes returns the time of each series' last sample. Only a store that lacks MetricsQL gets the costlier PromQL query.
func (r *reportReader) readTimes(ctx context.Context, client *promapi.Client, now time.Time) (times map[string]sample, err error) {
	metricsQL, promQL := query.LastTimes(r.opts.Metric, nodes.Lookback)
	if !r.usePromQL {
		times, err = r.readSamples(ctx, client, metricsQL, now)
		if !promapi.IsUnknownFunction(err) {
			return times, err
		}
	}
	times, err = r.readSamples(ctx, client, promQL, now)
	if err == nil && !r.usePromQL {
		r.log.Info("node reports", "query", "the store has no tlast_over_time, so it gets a costlier PromQL subquery")
	}
	r.usePromQL = err == nil
	return times, err
}

// sample is the value of one series, and the node that it belongs to. The name is empty if the series lacks the node label.
type sample struct {
	node  nodes.Key
	value float64
}

// readSamples evaluates a query at now, and returns the samples by the labels of their series.
// The metric's name is not part of that key, because only some functions keep it.
func (r *reportReader) readSamples(ctx context.Context, client *promapi.Client, text string, now time.Time) (map[string]sample, error) {
	samples := map[string]sample{}
	visit := func(s series.Series) error {
		if len(samples) >= r.opts.MaxSeries {
			return fmt.Errorf("NODE_REPORT_METRIC has more series than MAX_SERIES (%d); narrow it to one series a node", r.opts.MaxSeries)
		}
		if len(s.Points) == 0 || math.IsNaN(s.Points[0].Value) {
			return nil
		}
		const separator = "\xff" // no label holds this byte
		var node nodes.Key
		var id []string
		for _, label := range s.Labels {
			switch label.Name {
			case "__name__":
				continue
			case r.opts.NodeLabel:
				node.Name = label.Value
			case r.opts.ClusterLabel:
				node.Cluster = label.Value
			}
			id = append(id, label.Name+separator+label.Value)
		}
		slices.Sort(id)
		samples[strings.Join(id, separator)] = sample{node: node, value: s.Points[0].Value}
		return nil
	}
	_, err := client.QueryRange(ctx, promapi.Request{
		Query:   text,
		Range:   series.Range{Start: now.Unix(), End: now.Unix(), Step: 60},
		Visit:   visit,
		Discard: func() { clear(samples) },
	})
	return samples, err
}
