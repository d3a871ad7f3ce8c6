package healthapi

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// nodeMetrics reads the published view at each scrape, so that all its gauges are of one poll.
//
// Scrapers often add cluster and node labels of their own, and rename or overwrite ours.
// So each has a twin that nothing else sets, and the alert rules use that.
type nodeMetrics struct {
	published             *atomic.Pointer[nodeEdition]
	watch, count, sources *prometheus.Desc
}

func newNodeMetrics(published *atomic.Pointer[nodeEdition]) nodeMetrics {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("cluster_health_"+name, help, labels, nil)
	}
	return nodeMetrics{
		published: published,
		watch:     describe("node_watch", "1 for each watch that fires.", "cluster", "node", "watch", "severity", "watched_cluster", "watched_node"),
		count:     describe("nodes", "Nodes, by cluster and state.", "cluster", "state", "watched_cluster"),
		sources:   describe("node_source", "1 for the state that a source of the node view is in, and 0 for the others.", "kind", "source", "state"),
	}
}

func (m nodeMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- m.watch
	out <- m.count
	out <- m.sources
}

func (m nodeMetrics) Collect(out chan<- prometheus.Metric) {
	edition := m.published.Load()
	if edition == nil {
		return
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for _, f := range edition.view.Firing {
		gauge(m.watch, 1, f.Cluster, f.Name, string(f.Watch), f.Watch.Severity(), f.Cluster, f.Name)
	}
	counts := map[string]map[nodes.State]int{}
	for _, source := range edition.view.Sources {
		if source.Kind == nodes.KindKubernetes {
			counts[source.Name] = map[nodes.State]int{}
		}
		for _, state := range []nodes.SourceState{nodes.OK, nodes.Misconfigured, nodes.Unreachable} {
			gauge(m.sources, map[nodes.SourceState]int{source.State: 1}[state], source.Kind, source.Name, string(state))
		}
	}
	for _, n := range edition.view.Nodes {
		if counts[n.Cluster] == nil {
			counts[n.Cluster] = map[nodes.State]int{}
		}
		counts[n.Cluster][n.State]++
	}
	for cluster, byState := range counts {
		for _, state := range nodes.States() {
			gauge(m.count, byState[state], cluster, string(state), cluster)
		}
	}
}
