package atlassian

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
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

	target  notices.Target
	state   status.State
	rows    []status.Row    // its own, or those of its group
	outages []status.Outage // of a group
}

// components is the list of all components. It is made as it is written, since that of a large fleet would take much memory.
type components struct {
	*status.Overview
	page    page
	changes Changes
}

func (list components) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for c := range list.all {
		if err := json.MarshalEncode(enc, &c); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndArray)
}

// all yields the rows, and then their groups.
func (list components) all(yield func(component) bool) {
	never := stamp(0)
	position := 0
	emit := func(c component) bool {
		position++
		c.PageID = list.page.ID
		c.CreatedAt = never
		c.UpdatedAt = never
		change, hasChanged := list.changes[c.target]
		if hasChanged {
			c.UpdatedAt = stamp(change.at)
		}
		c.Position = position
		c.Status = [...]string{
			status.Unknown:     "unknown", // as with the indicator
			status.Operational: "operational",
			status.Maintenance: "under_maintenance",
			status.Degraded:    "degraded_performance",
			status.Down:        "major_outage",
		}[c.state]
		return yield(c)
	}
	parents := make([]component, len(list.Groups))
	for i, group := range list.Groups {
		parent := &parents[i]
		*parent = component{
			entry:       entry{ID: ids.Of("group", group.Header).Short(), Name: group.Title()},
			Description: group.Display.Description,
			Group:       true,
			target:      notices.Target{Group: group.Header},
			rows:        group.Rows,
			outages:     group.Outages.List,
		}
		rows := list.rowsIn(group)
		for n, row := range rows {
			state, isListed := list.stateOf(group, row)
			if !isListed {
				continue
			}
			c := component{
				entry: entry{
					ID:   ids.Of("row", group.Header, row.Name).Short(),
					Name: group.Listings.Title(row.Name),
				},
				Description: cmp.Or(group.Listings[row.Name].Description, group.Title()),
				Showcase:    true,
				target:      notices.Target{Group: group.Header, Name: row.Name},
				state:       state,
				rows:        rows[n : n+1],
			}
			if group.Title() != "" {
				c.GroupID = &parent.ID
				parent.Children = append(parent.Children, c.ID)
			}
			parent.state = max(parent.state, state)
			if !emit(c) {
				return
			}
		}
	}
	for _, parent := range parents {
		if parent.Children != nil && !emit(parent) {
			return
		}
	}
}

// rowsIn returns a group's rows. Until the store has named them, those are the ones that the settings and the open incidents name.
func (list components) rowsIn(group status.Group) []status.Row {
	if !group.HistoryAt.IsZero() {
		return group.Rows
	}
	rows := slices.Clone(group.Rows)
	add := func(name string) {
		isNew := !slices.ContainsFunc(rows, func(row status.Row) bool { return row.Name == name })
		if isNew && name != "" && !group.Listings[name].Hide {
			rows = append(rows, status.Row{Name: name})
		}
	}
	for _, listing := range group.Display.Rows {
		add(listing.Name)
	}
	for _, post := range list.Notices.OpenIncidents() {
		for _, target := range post.Affects {
			if target.Group == group.Header {
				add(target.Name)
			}
		}
	}
	return rows
}

// stateOf returns the state of a row's component. The format has no word for unknown, so such a row is left out,
// unless an open outage or incident would lose it.
func (list components) stateOf(group status.Group, row status.Row) (state status.State, isListed bool) {
	if row.Shown() != status.Unknown || row.Retired {
		return row.Shown(), !row.Retired
	}
	if row.Since != 0 {
		return row.LastInOutage(), true
	}
	isStoreAway := group.LacksStates || group.HistoryAt.IsZero()
	for _, post := range list.Notices.OpenIncidents() {
		switch {
		case post.IsPageWide(): // As on the page, it marks no row.
			isListed = isListed || isStoreAway
		case post.Concerns(group.Header, row.Name):
			state = max(state, status.StateFor(post.Impact))
			isListed = true
		}
	}
	return state, isListed
}

// index holds the few components that incidents can list.
type index struct {
	named  map[notices.Target]component // each group, and each row that a notice or an outage is about
	rowsOf map[string][]component       // the first rows of each group: one more than maxAffected, if it has that many
}

func (list components) index() index {
	wanted := map[notices.Target]bool{}
	for _, post := range list.Notices.Posts {
		for _, target := range post.Affects {
			wanted[target] = true
		}
	}
	for _, outage := range list.Announcements.List {
		for _, target := range outage.Targets() {
			wanted[target] = true
		}
	}
	found := index{named: map[notices.Target]component{}, rowsOf: map[string][]component{}}
	for c := range list.all {
		if len(c.Children) > maxAffected {
			c.Children = nil // The list of all components has them.
		}
		if c.Group || wanted[c.target] {
			found.named[c.target] = c
		}
		header := c.target.Group
		if !c.Group && len(found.rowsOf[header]) <= maxAffected {
			found.rowsOf[header] = append(found.rowsOf[header], c)
		}
	}
	return found
}

// targetsOf returns the rows and groups that a notice affects.
func targetsOf(overview *status.Overview, notice notices.Notice) (all []notices.Target) {
	if !notice.IsPageWide() {
		return notice.Affects
	}
	for _, group := range overview.Groups {
		all = append(all, notices.Target{Group: group.Header})
	}
	return all
}

// affected returns the components of some rows and groups, in order.
func (b builder) affected(targets ...notices.Target) (list []component) {
	var rows []component
	for _, target := range targets {
		if c, ok := b.named[target]; ok {
			list = append(list, c)
		}
		if target.Name == "" {
			rows = append(rows, b.rowsOf[target.Group]...)
		}
	}
	if len(rows) <= maxAffected {
		list = append(list, rows...)
	}
	slices.SortFunc(list, func(a, b component) int { return cmp.Compare(a.Position, b.Position) })
	return slices.CompactFunc(list, func(a, b component) bool { return a.ID == b.ID })
}
