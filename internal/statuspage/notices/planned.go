package notices

import (
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Planned is the time in which the rows of one group are in maintenance. Its zero value has none.
type Planned struct {
	group  timeline.Periods
	byName map[string]timeline.Periods // for the rows that a notice names, with the group's time too
}

// Planned returns the maintenance of a group.
func (b Board) Planned(group string) Planned {
	periods := map[string][]timeline.Period{} // by name; "" for the whole group
	for _, post := range b.Posts {
		if !post.IsMaintenance() {
			continue
		}
		targets := post.Affects
		if post.IsPageWide() {
			targets = []Target{{Group: group}}
		}
		for _, target := range targets {
			for _, event := range post.Events {
				if target.Group == group {
					periods[target.Name] = append(periods[target.Name], event.Period)
				}
			}
		}
	}
	planned := Planned{group: timeline.Union(periods[""]), byName: map[string]timeline.Periods{}}
	for name, own := range periods {
		planned.byName[name] = timeline.Union(slices.Concat(own, planned.group))
	}
	return planned
}

// For returns the time in which a row is in maintenance.
func (p Planned) For(name string) timeline.Periods {
	if own, ok := p.byName[name]; ok {
		return own
	}
	return p.group
}

// ForAny returns the time in which any row is in maintenance.
func (p Planned) ForAny() timeline.Periods {
	return timeline.Union(slices.Concat(slices.Collect(maps.Values(p.byName))...))
}
