package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	// maxOpenTroubles is how many lines fit on the first screen of a phone.
	maxOpenTroubles = 5
	// maxNamedRows is the most rows of one group that get a line each.
	maxNamedRows = 3
)

// troubleView is one line of the list at the top of the page: a row with an open outage, or many of one group.
type troubleView struct {
	Title, Detail, Link string
	State               status.State // the worst
	Condition           string       // such as "down", or "2 down, 3 degraded"
	Since               int64        // the start of the first outage
	SinceLink           string
	BeganEarlier        bool
}

// newTroubleViews returns the trouble that the headline is about, the worst first. Any other shows only in its group.
func (r Renderer) newTroubleViews(overview *status.Overview) (lines []troubleView) {
	for place, group := range overview.Groups {
		var rows []*status.Row
		for i := range group.Rows {
			if isInCountedOutage(&group.Rows[i]) {
				rows = append(rows, &group.Rows[i])
			}
		}
		if len(rows) > maxNamedRows {
			lines = append(lines, r.troubleOfMany(overview, group, place, rows))
			continue
		}
		for _, row := range rows {
			lines = append(lines, r.troubleOfOne(overview, group, row))
		}
	}
	slices.SortStableFunc(lines, func(a, b troubleView) int { return cmp.Compare(b.State, a.State) })
	return lines
}

func isInCountedOutage(row *status.Row) bool { return row.IsTroubled() && !row.IsExcused }

func (r Renderer) troubleOfOne(overview *status.Overview, group status.Group, row *status.Row) troubleView {
	line := troubleView{
		Title:        group.Listings.Title(row.Name),
		Detail:       group.Title(),
		Link:         pageLink(group.Header, row.Name),
		State:        row.Shown(),
		Condition:    row.Shown().Word(r.Locale),
		Since:        row.Since,
		SinceLink:    dayLink(overview.Grid, group.Header, row.Name, row.Since),
		BeganEarlier: row.BeganEarlier,
	}
	if line.State == status.Unknown {
		line.Condition = r.Say("in an outage when last seen")
	}
	return line
}

// troubleOfMany sums up some rows under the name of their group, and names the first of them.
func (r Renderer) troubleOfMany(overview *status.Overview, group status.Group, place int, rows []*status.Row) troubleView {
	first := slices.MinFunc(rows, func(a, b *status.Row) int { return cmp.Compare(a.Since, b.Since) })
	line := troubleView{
		Title:        r.heading(group.Title()),
		Link:         fmt.Sprint("./#group-", place),
		Since:        first.Since,
		SinceLink:    dayLink(overview.Grid, group.Header, "", first.Since),
		BeganEarlier: first.BeganEarlier,
	}
	var counts [status.Down + 1]int
	var titles []string
	for i := range group.Rows {
		row := &group.Rows[i]
		if isInCountedOutage(row) || row.Incident != status.Unknown { // or the group would seem to count otherwise
			titles = append(titles, group.Listings.Title(row.Name))
			counts[row.Shown()]++
			line.State = max(line.State, row.Shown())
		}
	}
	line.Detail = r.some(titles, maxNamedRows)
	line.Condition = r.List(r.counts(counts))
	if counts[status.Down] == group.Live() {
		line.Condition = r.Say("all down")
	}
	return line
}
