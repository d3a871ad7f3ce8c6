package html

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// These limit the size of the page, however large the fleet is. The JSON API is not limited by them.
const (
	maxRows      = 1200 // a fleet of a thousand, and the services beside it
	maxBars      = 31 * maxRows
	maxGzipBytes = 150_000
	maxNameBytes = 512 << 10 // of all rows together
	maxLinkBytes = 400 << 10 // of the addresses in all bars together
	// maxOpenRows is the most rows that a group shows while its fold is closed.
	maxOpenRows = 25
)

// frontView is what front.html shows.
type frontView struct {
	ui.Frame
	Overview *status.Overview // nil if the store has never answered
	noticesView
	FeedURL       string // empty if the page does not know its address
	Days          days
	Headline      string
	Counts        []string
	IsAllStale    bool      // every group is stale, and no state is known
	StaleSince    time.Time // of the group that has been stale the longest
	Trouble       folded[troubleView]
	Search        searchView
	Groups        []groupView
	Outages       outagesView
	Months        []monthLink
	EarlierMonths []monthLink // which have no caveat, since only their reports tell whether they are complete

	HasOddValues, HasPlanned, HasIdle, HasHistoryOnly, TracksOutages bool
}

// monthLink leads to the report on a month.
type monthLink struct {
	sla.Month
	Caveat string
}

// folded is a list whose end is in a fold.
type folded[T any] struct{ Open, Folded []T }

func fold[T any](list []T, open int) folded[T] {
	open = min(open, len(list))
	return folded[T]{list[:open], list[open:]}
}

// Front renders the front page. While that is over maxGzipBytes, it renders it again with bars for fewer rows.
// Only a large fleet with few perfect days needs a second try.
func (r Renderer) Front(overview *status.Overview) (*web.Response, error) {
	view := r.newFrontView(overview, newNoticesView(overview, overview.Notices.Posts))
	view.Outages = newOutagesView(overview, overview.Outages)
	for _, group := range overview.Groups {
		view.addToLegend(group.Rows...)
	}
	rows := rowBudget(overview.Groups)
	for rowsWithBars := min(rows, maxBars/(overview.Grid.Days+1)); ; rowsWithBars = rowsWithBars * 3 / 4 {
		if overview.HasData() {
			view.Groups = newGroupViews(overview.Groups, view.Days, rows, rowsWithBars)
		}
		html := bytes.NewBuffer(make([]byte, 0, estimateBytes(view.Groups)))
		if err := r.front.Execute(html, view); err != nil {
			return nil, err
		}
		// With so few bars left, the size comes from long names, and dropping more would not help.
		page := web.NewSmallResponse(web.HTML, html.Bytes())
		if rowsWithBars <= maxOpenRows || page.GzipSize() <= maxGzipBytes {
			return page, nil
		}
	}
}

// estimateBytes returns about the size of a page. A buffer that grew to megabytes by doubling would take several times as much.
func estimateBytes(groups []groupView) int {
	const (
		restOfPage = 150 << 10
		restOfRow  = 450
	)
	size := restOfPage
	for _, group := range groups {
		for _, rows := range [][]rowView{group.Open, group.Folded, group.Retired} {
			for _, row := range rows {
				size += restOfRow + len(row.Page) + len(row.Title) + len(row.Group) + len(row.Name) + len(row.Bars)
			}
		}
	}
	return size
}

// newFrontView returns the view without its rows and outages.
func (r Renderer) newFrontView(overview *status.Overview, posts noticesView) frontView {
	view := frontView{Frame: r.frame("", overview.State()), Headline: overview.Headline(), noticesView: posts}
	if r.URL != "" {
		view.FeedURL = r.Link("feed.atom")
	}
	if !overview.HasData() {
		return view
	}
	view.Overview = overview
	view.Days = newDays(overview)
	view.Counts = stateCounts(overview.Summary)
	if open := len(overview.Notices.OpenIncidents()); open > 0 { // Without this, a raised headline would seem to contradict the counts.
		view.Counts = slices.Insert(view.Counts, 0, format.Count(open, "open incident"))
	}
	anyFresh := slices.ContainsFunc(overview.Groups, func(g status.Group) bool { return !g.Stale })
	view.IsAllStale = !anyFresh && overview.Summary.Measured() == status.Unknown
	view.Trouble = fold(newTroubleViews(overview), maxOpenTroubles)
	for _, group := range overview.Groups {
		isOldest := view.StaleSince.IsZero() || group.HistoryAt.Before(view.StaleSince)
		if group.Stale && !group.HistoryAt.IsZero() && isOldest {
			view.StaleSince = group.HistoryAt
		}
		view.HasHistoryOnly = view.HasHistoryOnly || group.HistoryOnly
		view.TracksOutages = view.TracksOutages || !group.HistoryOnly
	}
	for _, month := range Months(overview) {
		view.Months = append(view.Months, monthLink{month, sla.Caveat(overview, overview.Groups, month)})
	}
	for _, month := range overview.EarlierMonths {
		view.EarlierMonths = append(view.EarlierMonths, monthLink{Month: sla.Month{Period: month}})
	}
	return view
}

func (v *frontView) addToLegend(rows ...status.Row) {
	for _, row := range rows {
		v.HasOddValues = v.HasOddValues || row.HasValue(status.IsOdd)
		v.HasPlanned = v.HasPlanned || hasPlannedDowntime(row.Totals)
		v.HasIdle = v.HasIdle || row.Totals.Idle > 0
	}
}

// Months returns the months that have a report, newest first: this one, the last, and any other that the history touches.
func Months(overview *status.Overview) []sla.Month {
	now := overview.GeneratedAt.Unix()
	return sla.MonthsOf(timeline.Period{
		From: min(overview.Grid.Start, sla.MonthOf(now).Previous().From),
		To:   now,
	})
}

func stateCounts(summary status.Summary) (parts []string) {
	for state := status.Down; state >= status.Unknown; state-- {
		n := summary.Shown[state]
		if n > 0 {
			parts = append(parts, format.Number(n)+" "+strings.Replace(state.String(), "maintenance", "in maintenance", 1))
		}
	}
	return parts
}
