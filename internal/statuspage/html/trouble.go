package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// maxOpenTroubles is how many lines fit on the first screen of a phone.
	maxOpenTroubles = 5
	// maxNamedRows is the most rows of one group that get a line each.
	maxNamedRows = 3
)

// troubleView is one line of the list at the top of the page: a row with an open outage, or many of one group.
type troubleView struct {
	Title, Group, Link string
	State              status.State // the worst
	Condition          string       // such as "down", or "2 down, 3 degraded"
	Since              int64        // the start of the first outage
	SinceLink          string
	IsMany             bool
	BeganEarlier       bool
	IsExcused          bool // it does not count for the headline
	Notices            []notices.Post
}

// newTroubleViews returns what is in trouble in any group. What counts for the headline comes first, and then the worst.
func newTroubleViews(overview *status.Overview) (lines []troubleView) {
	for place, group := range overview.Groups {
		var rows []*status.Row
		for i := range group.Rows {
			if group.Rows[i].IsTroubled() {
				rows = append(rows, &group.Rows[i])
			}
		}
		if len(rows) > maxNamedRows {
			line := newTroubleView(overview, group, rows)
			line.Title = format.Count(len(rows), "row")
			line.Link = fmt.Sprint("./#group-", place)
			line.IsMany = true
			line.SinceLink = dayLink(overview.Grid, group.Header, "", line.Since)
			lines = append(lines, line)
			continue
		}
		for _, row := range rows {
			lines = append(lines, newTroubleView(overview, group, []*status.Row{row}))
		}
	}
	rank := func(line troubleView) int {
		if line.IsExcused {
			return int(status.Down) + 1 - int(line.State)
		}
		return -int(line.State)
	}
	slices.SortStableFunc(lines, func(a, b troubleView) int { return cmp.Compare(rank(a), rank(b)) })
	return lines
}

// newTroubleView sums up some rows of a group, under the name of the one that failed first.
func newTroubleView(overview *status.Overview, group status.Group, rows []*status.Row) troubleView {
	first := slices.MinFunc(rows, func(a, b *status.Row) int { return cmp.Compare(a.Since, b.Since) })
	line := troubleView{
		Title:        group.Listings.Title(first.Name),
		Group:        group.Title(),
		Link:         pageLink(group.Header, first.Name),
		IsExcused:    true,
		Since:        first.Since,
		SinceLink:    dayLink(overview.Grid, group.Header, first.Name, first.Since),
		BeganEarlier: first.BeganEarlier,
	}
	var counts [status.Down + 1]int
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.Name
		counts[row.State]++
		line.State = max(line.State, row.State)
		line.IsExcused = line.IsExcused && row.IsExcused
	}
	var parts []string
	for state, words := range slices.Backward([]string{
		status.Unknown:  "in an outage when last seen",
		status.Degraded: "degraded",
		status.Down:     "down",
	}) {
		if counts[state] == len(rows) {
			parts = []string{words}
		} else if counts[state] > 0 {
			parts = append(parts, format.Number(counts[state])+" "+words)
		}
	}
	line.Condition = strings.Join(parts, ", ")
	untilNow := timeline.Period{From: first.Since, To: overview.GeneratedAt.Unix()}
	line.Notices = firstFew(overview.Notices.Covering(untilNow, group.Header, names...))
	return line
}
