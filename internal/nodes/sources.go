package nodes

import "slices"

// sources is every source of a view, as one poll found it.
type sources []Source

// deciding returns the sources that decide the states of a cluster's nodes: the cluster, or with no clusters the reports.
// A node with no cluster could be in any of them.
func (s sources) deciding(cluster string) (found sources) {
	for _, source := range s {
		coversCluster := cluster == "" || source.Cluster == "" || source.Cluster == cluster
		// Clusters come first.
		if source.Kind == s[0].Kind && coversCluster {
			found = append(found, source)
		}
	}
	return found
}

// canJudge reports whether the sources that decide the states of a cluster's nodes could be read.
func (s sources) canJudge(cluster string) bool {
	return !slices.ContainsFunc(s.deciding(cluster), func(source Source) bool { return source.State != OK })
}

// hasEverJudged is canJudge for this poll or any earlier one.
func (s sources) hasEverJudged(cluster string) bool {
	return slices.ContainsFunc(s.deciding(cluster), func(source Source) bool { return !source.LastOK.IsZero() })
}

// canJudgeReports reports whether a node of a cluster is itself to blame for having no report.
// That takes the cluster as well as the store, since many scrapers reach the nodes through the API server.
func (s sources) canJudgeReports(cluster string) bool {
	return s.canJudge(cluster) && !slices.ContainsFunc(s, func(source Source) bool {
		return source.Kind == KindReports && source.Cluster == "" && source.State != OK
	})
}
