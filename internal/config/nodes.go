package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Nodes holds the settings of the node view. At least one of Clusters and ReportMetric is set.
type Nodes struct {
	Clusters                []view.Cluster
	ReportMetric            string
	NodeLabel, ClusterLabel string
	Poll                    time.Duration
	Columns                 []string
	PoolLabel               string
	Rules                   nodes.Rules
}

// loadNodes returns the settings of the node view, or nil if it has no source.
func loadNodes(s settings, found *findings) *Nodes {
	if s.NodeClusters == nil && s.NodeMetric == "" {
		return nil
	}
	if s.NodeMetric != "" && s.SyntaxCheck {
		if err := query.CheckSelector(s.NodeMetric); err != nil {
			found.fault("NODE_REPORT_METRIC", err)
		}
	}
	if s.NodeLabel == s.ClusterLabel {
		found.fault("CLUSTER_LABEL", errors.New("is the same as NODE_LABEL; name the label that holds the cluster, or one that the reports lack"))
	}
	if s.NodePoolLabel != "" && content.IsLabelKey(s.NodePoolLabel) != nil {
		found.fault("NODE_POOL_LABEL", badValue([]byte(s.NodePoolLabel), "is not the name of a label; write one such as example.com/pool"))
	}
	rules := nodes.Rules{
		StaleAfter: seconds(s.NodeStaleAfter),
		LostAfter:  seconds(s.NodeLostAfter),
		Watches:    s.NodeWatches,
	}
	for _, entry := range s.NodeExpected {
		slash := strings.LastIndex(entry, "/") // A cluster's name may hold a slash, but a node's may not.
		key := nodes.Key{Cluster: entry[:max(slash, 0)], Name: entry[slash+1:]}
		isItsCluster := func(c view.Cluster) bool { return c.Name == key.Cluster }
		isOurs := key.Cluster == "" || s.NodeClusters == nil || slices.ContainsFunc(s.NodeClusters, isItsCluster)
		if key.Name == "" || !isOurs {
			found.fault("NODE_EXPECTED", badValue([]byte(entry), "is not a node of a cluster in NODE_CLUSTERS; write node or cluster/node"))
		}
		rules.Expected = append(rules.Expected, key)
	}
	if rules.Watches == nil {
		rules.Watches = slices.DeleteFunc(nodes.Watches(), func(w nodes.Watch) bool { return w == nodes.WatchCordoned })
	} else if rules.Expected != nil && !slices.Contains(rules.Watches, nodes.WatchMissing) {
		found.warn("NODE_EXPECTED", "does nothing, since NODE_WATCHES lacks missing; add it there")
	}
	return &Nodes{
		Clusters:     s.NodeClusters,
		ReportMetric: s.NodeMetric,
		NodeLabel:    s.NodeLabel,
		ClusterLabel: s.ClusterLabel,
		Poll:         seconds(s.NodePoll),
		Columns:      s.NodeColumns,
		PoolLabel:    s.NodePoolLabel,
		Rules:        rules,
	}
}

// list is a comma-separated setting. Empty and repeated entries are dropped. It is nil only if the variable is unset.
type list []string

func (l *list) UnmarshalText(text []byte) error {
	for entry := range strings.SplitSeq(strings.ToValidUTF8(string(text), "\ufffd"), ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" && !slices.Contains(*l, entry) {
			*l = append(*l, entry)
		}
	}
	if *l == nil {
		return badValue(text, "names nothing; write a comma-separated list, or unset it")
	}
	return nil
}

type clusterList []view.Cluster

func (c *clusterList) UnmarshalText(text []byte) error {
	var entries list
	err := entries.UnmarshalText(text)
	for _, entry := range entries {
		name, context, isNamed := strings.Cut(entry, "=")
		if !isNamed {
			context = name
		}
		cluster := view.Cluster{Name: strings.TrimSpace(name), Context: strings.TrimSpace(context)}
		switch {
		case cluster.Name == "" || cluster.Context == "":
			return badValue([]byte(entry), "is not a cluster; write a kubeconfig context or in-cluster, with name= before it if you like")
		case slices.ContainsFunc(*c, func(other view.Cluster) bool { return other.Name == cluster.Name }):
			return fmt.Errorf("two clusters are named %s; write name=context for one", safetext.Quote(cluster.Name))
		}
		*c = append(*c, cluster)
	}
	return err
}

type watchList []nodes.Watch

func (w *watchList) UnmarshalText(text []byte) error {
	*w = watchList{}
	if string(text) == "none" {
		return nil
	}
	var entries list
	err := entries.UnmarshalText(text)
	for _, entry := range entries {
		if !slices.Contains(nodes.Watches(), nodes.Watch(entry)) {
			return badValue([]byte(entry), fmt.Sprintf("is not a watch; write none alone, or choose from %v", nodes.Watches()))
		}
		*w = append(*w, nodes.Watch(entry))
	}
	return err
}

// lostTimeout is NODE_LOST_AFTER_SECS. Its minimum spans three renewals of a Lease, so one late renewal makes no node lost.
type lostTimeout int

func (l *lostTimeout) UnmarshalText(text []byte) error {
	return parseCount(l, text, 30, math.MaxInt32)
}
