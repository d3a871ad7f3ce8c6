package view

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// collector exports the view as gauges. It reads the view once for each scrape, so all gauges come from the same poll.
//
// Scrapers often add cluster and node labels of their own, and rename or overwrite ours.
// So both are repeated as watched_cluster and watched_node, which the alert rules use.
type collector struct {
	current               *atomic.Pointer[renderedView]
	watch, count, sources *prometheus.Desc
}

func newCollector(current *atomic.Pointer[renderedView]) collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return collector{
		current: current,
		watch:   describe("cluster_health_node_watch", "1 for each watch that fires.", "cluster", "node", "watch", "severity", "watched_cluster", "watched_node"),
		count:   describe("cluster_health_nodes", "Nodes, by cluster and state.", "cluster", "state", "watched_cluster"),
		sources: describe("cluster_health_node_source", "1 for the state that a source of the node view is in, and 0 for the others.", "kind", "source", "state"),
	}
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	out <- c.watch
	out <- c.count
	out <- c.sources
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	latest := c.current.Load()
	if latest == nil {
		return
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for _, f := range latest.view.Firing {
		gauge(c.watch, 1, f.Cluster, f.Name, string(f.Watch), f.Watch.Severity(), f.Cluster, f.Name)
	}
	counts := map[string]map[nodes.State]int{}
	for _, source := range latest.view.Sources {
		if source.Kind == nodes.KindKubernetes {
			counts[source.Name] = map[nodes.State]int{}
		}
		for _, state := range []nodes.SourceState{nodes.OK, nodes.Misconfigured, nodes.Unreachable} {
			gauge(c.sources, map[nodes.SourceState]int{source.State: 1}[state], source.Kind, source.Name, string(state))
		}
	}
	for _, n := range latest.view.Nodes {
		if counts[n.Cluster] == nil {
			counts[n.Cluster] = map[nodes.State]int{}
		}
		counts[n.Cluster][n.State]++
	}
	for cluster, byState := range counts {
		for _, state := range nodes.States() {
			gauge(c.count, byState[state], cluster, string(state), cluster)
		}
	}
}
