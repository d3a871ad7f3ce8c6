package atlassian

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/ids"
	"github.com/cluster-health/cluster-health/internal/notices"
	"github.com/cluster-health/cluster-health/internal/status"
)

// maxAffected is the most rows that an incident lists for the groups that it affects. With more, it lists only those groups.
const maxAffected = 100

type component struct {
	entry
	Description        string   `json:"description"`
	Position           int      `json:"position"`
	Group              bool     `json:"group"`
	GroupID            *string  `json:"group_id"`
	Showcase           bool     `json:"showcase"`
	StartDate          *string  `json:"start_date"`
	OnlyShowIfDegraded bool     `json:"only_show_if_degraded"`
	Children           []string `json:"components,omitempty"`

	header string // of its group
}

// addComponents lists the rows, and then their groups. The format has no word for unknown, so such rows are left out.
func (b *builder) addComponents() {
	count := len(b.Groups)
	for _, group := range b.Groups {
		count += group.Summary.Known() + group.Summary.Counts[status.Maintenance]
	}
	b.components, b.places = make([]component, 0, count), make(map[notices.Target]int, count)
	since := format.RFC3339(b.Grid.Start)
	newComponent := func(id ids.ID, name string, state status.State) component {
		word := [...]string{
			status.Operational: "operational", status.Maintenance: "under_maintenance", status.Degraded: "degraded_performance", status.Down: "major_outage",
		}[state]
		return component{entry: entry{ID: id.Short(), PageID: b.page.ID, Name: name, Status: word, CreatedAt: since, UpdatedAt: b.page.UpdatedAt}}
	}
	add := func(target notices.Target, c component) {
		b.places[target], c.Position, c.header = len(b.components), len(b.components)+1, target.Group
		b.components = append(b.components, c)
	}

	var parents []*component
	for _, group := range b.Groups {
		parent, worst := newComponent(ids.Of("group", group.Header), group.Header, status.Unknown), status.Unknown
		for _, row := range group.Rows {
			target := notices.Target{Group: group.Header, Name: row.Name}
			if _, isTwin := b.places[target]; row.Shown() == status.Unknown || isTwin {
				continue
			}
			c := newComponent(ids.Of("row", group.Header, row.Name), group.Listings.Title(row.Name), row.Shown())
			c.Description, c.Showcase = cmp.Or(group.Listings[row.Name].Description, group.Header), true
			if group.Header != "" {
				c.GroupID, parent.Children = &parent.ID, append(parent.Children, c.ID)
			}
			if row.Shown() > worst {
				worst, parent.Status = row.Shown(), c.Status
			}
			add(target, c)
		}
		if parent.Group, parent.Description = true, group.Display.Description; parent.Children != nil {
			parents = append(parents, &parent)
		}
	}
	for _, parent := range parents {
		add(notices.Target{Group: parent.Name}, *parent)
	}
}

// affected returns the components of some rows and groups, in order. No targets means the whole page.
func (b builder) affected(targets ...notices.Target) []component {
	if len(targets) == 0 {
		for _, group := range b.Groups {
			targets = append(targets, notices.Target{Group: group.Header})
		}
	}
	var named, rows []int
	for _, target := range targets {
		if place, ok := b.places[target]; ok {
			named = append(named, place)
		}
		for place := 0; target.Name == "" && place < len(b.components) && len(rows) <= maxAffected; place++ {
			if c := b.components[place]; c.header == target.Group && !c.Group {
				rows = append(rows, place)
			}
		}
	}
	if len(rows) <= maxAffected {
		named = append(named, rows...)
	}
	slices.Sort(named)
	var list []component
	for _, place := range slices.Compact(named) {
		c := b.components[place]
		if len(c.Children) > maxAffected {
			c.Children = nil // The list of all components has them.
		}
		list = append(list, c)
	}
	return list
}
