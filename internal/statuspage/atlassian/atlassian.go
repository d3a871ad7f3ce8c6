// Package atlassian gives the status page the shape of Atlassian Statuspage's public API, which aggregators and
// clients already read. Fields that stay empty are there for strict readers. It does no I/O.
package atlassian

import (
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// Reply is the body of one route, ready to be written by github.com/go-json-experiment/json.
type Reply map[string]any

type page struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	URL       string `json:"url"`
	TimeZone  string `json:"time_zone"`
	UpdatedAt string `json:"updated_at"`
}

// entry is what components and incidents have in common.
type entry struct {
	ID        string `json:"id"`
	PageID    string `json:"page_id"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
}

// builder turns one overview into the parts of the replies.
type builder struct {
	*status.Overview
	page page
	index
}

// Replies returns the reply of each route, by its path. It is nil where an empty one would claim health that is not known.
// It also returns the Changes to give it next time.
func Replies(overview *status.Overview, title, url string, before Changes) (map[string]Reply, Changes) {
	b := builder{
		Overview: overview,
		page: page{
			ID:        ids.Of("page", title).Short(),
			Name:      title,
			URL:       url,
			TimeZone:  "Etc/UTC",
			UpdatedAt: stamp(overview.GeneratedAt.Unix()),
		},
	}
	all := components{Overview: overview, page: b.page}
	all.changes = all.changesSince(before)
	b.index = all.index()
	overall := map[string]string{"indicator": b.indicator(), "description": b.Headline(locale.English())}
	incidents := b.incidents()
	maintenance := b.maintenance()
	unresolved := only(incidents, notices.Status.IsOpen)

	hasState := b.HasStates() || b.Notices.Has(notices.Status.IsOpen)
	mayLackIncident := b.Notices.IsIncomplete && len(unresolved) == 0
	reply := func(isKnown bool, fields Reply) Reply {
		if !isKnown {
			return nil
		}
		fields["page"] = b.page
		return fields
	}
	scheduled := func(list []incident) Reply { return reply(true, Reply{"scheduled_maintenances": list}) }
	return map[string]Reply{
		"/api/v2/summary.json": reply(hasState, Reply{
			"status":                 overall,
			"components":             all,
			"incidents":              unresolved,
			"scheduled_maintenances": only(maintenance, func(s notices.Status) bool { return !s.IsOver() }),
		}),
		"/api/v2/status.json":                          reply(hasState, Reply{"status": overall}),
		"/api/v2/components.json":                      reply(hasState, Reply{"components": all}),
		"/api/v2/incidents.json":                       reply(hasState || len(incidents) > 0, Reply{"incidents": newest(incidents)}),
		"/api/v2/incidents/unresolved.json":            reply(hasState && !mayLackIncident, Reply{"incidents": unresolved}),
		"/api/v2/scheduled-maintenances.json":          scheduled(newest(maintenance)),
		"/api/v2/scheduled-maintenances/upcoming.json": scheduled(only(maintenance, func(s notices.Status) bool { return s == notices.Scheduled })),
		"/api/v2/scheduled-maintenances/active.json":   scheduled(only(maintenance, notices.Status.IsOpen)),
	}, all.changes
}

// stamp writes a time as Statuspage does. A strict client refuses one with no milliseconds.
func stamp(unix int64) string { return time.Unix(unix, 0).UTC().Format("2006-01-02T15:04:05.000Z") }

// indicator returns the worse of what is measured and what the open incidents say.
func (b builder) indicator() string {
	rows := b.Summary
	measured := notices.None
	down := rows.Counts[status.Down]
	switch {
	case down > 0 && down == rows.Known():
		measured = notices.Critical
	case down > 0:
		measured = notices.Major
	case rows.Troubled() > 0:
		measured = notices.Minor
	}
	impact := max(measured, b.Notices.Impact())
	switch {
	case impact > notices.None:
		return impact.String()
	case b.State() == status.Maintenance:
		return "maintenance"
	case b.State() == status.Unknown:
		return "unknown" // The format lacks this word, but any of its own would be untrue.
	}
	return "none"
}

// link returns the address of a part of the page, or "" if the page does not know its own.
func (b builder) link(path string) string {
	if b.page.URL == "" {
		return ""
	}
	return strings.TrimSuffix(b.page.URL, "/") + "/" + path
}
