package statuspage

import (
	"encoding/hex"
	"io"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/status"
)

// These types have the shape of Atlassian Statuspage's summary. Fields that stay empty are there for strict readers.

type summaryPage struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	URL       string `json:"url"`
	TimeZone  string `json:"time_zone"`
	UpdatedAt string `json:"updated_at"`
}

type summaryEntry struct {
	ID        string `json:"id"`
	PageID    string `json:"page_id"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
}

type component struct {
	summaryEntry
	Description string  `json:"description"`
	Position    int     `json:"position"`
	Group       bool    `json:"group"`
	GroupID     *string `json:"group_id"`
}

type incident struct {
	summaryEntry
	Impact       string           `json:"impact"`
	StartedAt    string           `json:"started_at"`
	MonitoringAt *string          `json:"monitoring_at"`
	ResolvedAt   *string          `json:"resolved_at"`
	Shortlink    string           `json:"shortlink"`
	Updates      []incidentUpdate `json:"incident_updates"`
	Components   []component      `json:"components"`
}

type incidentUpdate struct {
	ID         string `json:"id"`
	IncidentID string `json:"incident_id"`
	Status     string `json:"status"`
	Body       string `json:"body"`
	CreatedAt  string `json:"created_at"`
	UpdatedAt  string `json:"updated_at"`
	DisplayAt  string `json:"display_at"`
}

// hasAnyState reports whether the summary has anything to say: a known state, or a row that has fallen silent in an outage.
func hasAnyState(overview *status.Overview) bool {
	return slices.ContainsFunc(overview.Groups, func(g status.Group) bool {
		return g.Summary.State() != status.Unknown || g.Summary.Silent > 0 && !g.LacksStates
	})
}

// summaryJSON renders the summary. The format has no word for unknown, so unknown rows are left out, but their open outages are not.
func (s site) summaryJSON(w io.Writer, overview *status.Overview) error {
	overall := overview.Summary
	page := summaryPage{ID: shortID(digest("page", s.title)), Name: s.title, TimeZone: "Etc/UTC", UpdatedAt: format.RFC3339(overview.GeneratedAt.Unix())}
	open := map[[2]string]status.Outage{}
	for _, outage := range overview.Outages.List {
		if outage.Open {
			open[[2]string{outage.Group, outage.Name}] = outage
		}
	}
	known := overall.Counts[status.Operational] + overall.Counts[status.Degraded] + overall.Counts[status.Down]
	components, incidents, since := make([]component, 0, known), []incident{}, format.RFC3339(overview.Grid.Start)
	for _, group := range overview.Groups {
		for _, row := range group.Rows {
			before := len(components)
			if row.State != status.Unknown {
				state := [...]string{status.Operational: "operational", status.Degraded: "degraded_performance", status.Down: "major_outage"}[row.State]
				components = append(components, component{
					summaryEntry: summaryEntry{
						ID: shortID(digest("row", group.Header, row.Name)), PageID: page.ID, Name: row.Name,
						Status: state, CreatedAt: since, UpdatedAt: page.UpdatedAt,
					},
					Description: group.Header, Position: len(components) + 1,
				})
			}
			if outage, ok := open[[2]string{group.Header, row.Name}]; ok {
				incidents = append(incidents, newIncident(outage, overview.Grid.Start, page.ID, components[before:]))
			}
		}
	}

	indicator := "none"
	switch down := overall.Counts[status.Down]; {
	case down > 0 && down == known:
		indicator = "critical"
	case down > 0:
		indicator = "major"
	case len(incidents) > 0:
		indicator = "minor"
	}
	return writeJSON(w, map[string]any{
		"page":                   page,
		"status":                 map[string]string{"indicator": indicator, "description": headline(overall)},
		"components":             components,
		"incidents":              incidents,
		"scheduled_maintenances": []incident{},
	})
}

func newIncident(outage status.Outage, gridStart int64, pageID string, affected []component) incident {
	const stage = "investigating" // the first of the format's stages; nothing here knows of a later one
	id, start, impact := shortID(outageDigest(outage, gridStart)), format.RFC3339(outage.From), "minor"
	if outage.State == status.Down {
		impact = "major"
	}
	return incident{
		summaryEntry: summaryEntry{ID: id, PageID: pageID, Name: outageTitle(outage), Status: stage, CreatedAt: start, UpdatedAt: start},
		Impact:       impact, StartedAt: start, Components: affected,
		Updates: []incidentUpdate{{ID: id, IncidentID: id, Status: stage, Body: outageText(outage), CreatedAt: start, UpdatedAt: start, DisplayAt: start}},
	}
}

func shortID(digest []byte) string {
	return hex.EncodeToString(digest[:8])
}
