package config

import (
	"net/url"
	"strings"

	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// This file gives each product its part of the settings, for the programs and the commands alike.

// CoreGroups returns the groups as the core needs them.
func (c Config) CoreGroups() (groups []health.Group) {
	for _, g := range c.Groups {
		groups = append(groups, g.ForCore())
	}
	return groups
}

// PageGroups returns the groups as the status page needs them.
func (c Config) PageGroups() (groups []collect.Group) {
	filter := storeFilter(c.Store.Access)
	for _, g := range c.Groups {
		group := g.ForPage()
		group.Filter = filter
		groups = append(groups, group)
	}
	return groups
}

// Directory returns the groups as notices see them, without the rows that only the store knows of.
func (c Config) Directory() (directory notices.Directory) {
	for _, g := range c.Groups {
		directory = append(directory, g.ForNotices())
	}
	return directory
}

// ForNotices returns the group's part of a Directory.
func (g Group) ForNotices() notices.Group {
	return g.Page.Display.ForNotices(g.Header, g.ForPage().IsHistoryOnly())
}

// storeFilter returns what narrows every query from outside: VictoriaMetrics' extra filters, and Mimir's tenant.
func storeFilter(access promapi.Access) string {
	const tenant = "X-Scope-OrgID"
	filter := url.Values{tenant: access.Headers.Values(tenant)}
	for name, values := range access.Params {
		if strings.HasPrefix(name, "extra_") {
			filter[name] = values
		}
	}
	return filter.Encode()
}

// ForCore returns the group as the core needs it.
func (g Group) ForCore() health.Group {
	return health.Group{GroupID: g.GroupID, Query: g.Query, Hidden: g.Page.Display.Hidden()}
}

// ForPage returns the group as the status page needs it.
func (g Group) ForPage() collect.Group {
	return collect.Group{
		GroupID:       g.GroupID,
		Query:         g.Query,
		IsShortenable: g.IsShortenable(),
		Current:       g.Page.Current,
		Window:        g.Page.Window,
		Target:        g.Page.Target,
		RetireAfter:   g.Page.RetireAfter,
		Display:       g.Page.Display,
	}
}

// PollOptions returns the node view's part of the settings. Nodes must be set.
func (c Config) PollOptions(store promapi.Connector) view.PollOptions {
	return view.PollOptions{
		Clusters: c.Nodes.Clusters,
		Reports: view.ReportOptions{
			Metric:       c.Nodes.ReportMetric,
			NodeLabel:    c.Nodes.NodeLabel,
			ClusterLabel: c.Nodes.ClusterLabel,
			Store:        store,
			MaxSeries:    c.MaxSeries,
		},
		Labels:   kube.Labels{Columns: c.Nodes.Columns, Pool: c.Nodes.PoolLabel},
		Rules:    c.Nodes.Rules,
		Interval: c.Nodes.Poll,
		Timeout:  c.Store.Timeout,
	}
}
