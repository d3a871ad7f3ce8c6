package statuspage

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// maxRowsWithMetrics keeps a large fleet from flooding the store that scrapes us.
const maxRowsWithMetrics = 1000

// rowCollector exports each live row's state, availability and error budget. A figure that is not known has no series.
type rowCollector struct {
	current           *atomic.Pointer[renderedPage]
	state             *prometheus.Desc
	outage            *prometheus.Desc
	availability      *prometheus.Desc
	monthAvailability *prometheus.Desc
	budget            *prometheus.Desc
	left              *prometheus.Desc
	covered           *prometheus.Desc
	leftOut           *prometheus.Desc
}

func newRowCollector(current *atomic.Pointer[renderedPage]) rowCollector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("cluster_health_"+name, help, labels, nil)
	}
	return rowCollector{
		current:           current,
		state:             describe("row_state", "1 for the state that a row was measured in, or for maintenance, and 0 for the others.", "group", "name", "state"),
		outage:            describe("row_outage_open", "1 while a row has an open outage that counts for the headline, even if it has fallen silent, and otherwise 0.", "group", "name"),
		availability:      describe("row_availability_ratio", "A row's availability over the history and today, as the page shows it.", "group", "name"),
		monthAvailability: describe("row_month_availability_ratio", "A row's availability in this calendar month (UTC).", "group", "name"),
		budget:            describe("row_budget_seconds", "A row's error budget for this calendar month (UTC).", "group", "name"),
		left:              describe("row_budget_left_seconds", "What is left of a row's error budget; negative when it is overspent.", "group", "name"),
		covered:           describe("month_covered", "1 if the figures for this month are of all of it so far, and otherwise 0."),
		leftOut:           describe("rows_without_metrics", "Live rows that have no metrics of their own, because there are too many."),
	}
}

func (c rowCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.state, c.outage, c.availability, c.monthAvailability, c.budget, c.left, c.covered, c.leftOut} {
		out <- desc
	}
}

func (c rowCollector) Collect(out chan<- prometheus.Metric) {
	overview := c.current.Load().overview
	if !overview.HasData() {
		return
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		if !math.IsNaN(value) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
	}
	oneIf := map[bool]float64{true: 1}
	month := sla.MonthOf(overview.GeneratedAt.Unix())
	lastDay := timeline.Period{From: overview.Grid.End() - snapshot.DaySecs, To: timeline.Forever}
	room := maxRowsWithMetrics
	leftOut := 0
	// Small groups go first, so that a fleet of nodes cannot push out the few services beside it.
	bySize := func(a, b status.Group) int { return cmp.Compare(a.Live(), b.Live()) }
	for _, group := range slices.SortedStableFunc(slices.Values(overview.Groups), bySize) {
		rows := firstLiveRows(group, room)
		room -= len(rows)
		leftOut += group.Live() - len(rows)
		isOpen := openOutages(group)
		for _, row := range rows {
			if isOpen[row.Name] || group.HasRead(lastDay) {
				gauge(c.outage, oneIf[isOpen[row.Name] && !row.InMaintenance], group.Header, row.Name)
			}
			shown := row.Measured // An alert must neither follow a notice about an incident, nor be silenced by one.
			if row.InMaintenance {
				shown = status.Maintenance
			}
			for state := range status.Down + 1 {
				gauge(c.state, oneIf[state == shown], group.Header, row.Name, state.String())
			}
			gauge(c.availability, row.Totals.Availability(), group.Header, row.Name)
			figures := sla.NewRow(group, row, sla.Contract{Term: month})
			gauge(c.budget, float64(figures.BudgetSecs), group.Header, row.Name)
			if figures.Availability != nil {
				gauge(c.monthAvailability, *figures.Availability, group.Header, row.Name)
				gauge(c.left, float64(*figures.BudgetLeftSecs), group.Header, row.Name)
			}
		}
	}
	gauge(c.covered, oneIf[sla.Uncovered(locale.English(), overview, overview.Groups, month) == ""])
	gauge(c.leftOut, float64(leftOut))
}

// openOutages returns the names of a group's rows with an open outage that is news.
func openOutages(group status.Group) map[string]bool {
	names := map[string]bool{}
	for _, outage := range group.Outages.List {
		if outage.Open && outage.IsNews() {
			names[outage.Name] = true
		}
	}
	return names
}

// firstLiveRows returns up to count rows: those that are listed or in trouble, and then the others.
func firstLiveRows(group status.Group, count int) (rows []*status.Row) {
	for _, first := range []bool{true, false} {
		for i := 0; i < len(group.Rows) && len(rows) < count; i++ {
			row := &group.Rows[i]
			comesFirst := row.IsTroubled() || group.Listings.Has(row.Name)
			if comesFirst == first && !row.Retired {
				rows = append(rows, row)
			}
		}
	}
	return rows
}
