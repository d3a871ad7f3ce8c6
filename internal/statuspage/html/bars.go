package html

import (
	"html"
	"html/template"
	"math"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// days is the days that a page shows: those of the grid, and then today.
type days struct {
	snapshot.Grid
	Dates []string
	IsOld bool // the last is over, and no newer history has come
}

func newDays(overview *status.Overview) days {
	d := days{Grid: overview.Grid, IsOld: overview.GeneratedAt.Unix() >= overview.Grid.End()+snapshot.DaySecs}
	for day := range d.Days + 1 {
		d.Dates = append(d.Dates, format.ISODate(d.period(day).From))
	}
	return d
}

func (d days) period(day int) timeline.Period {
	return timeline.Period{From: d.Day(day), To: d.Day(day + 1)}
}

// Density returns the classes that fit so many bars into a strip.
func (d days) Density() string {
	switch {
	case d.Days > 100:
		return "dense wrapped"
	case d.Days > 45:
		return "dense"
	}
	return ""
}

// bar is how one day is drawn. Its texts hold only dates and numbers.
type bar struct {
	Date, Class, Summary string
	IsToday, IsChosen    bool
}

// Label returns the bar's tip.
func (b bar) Label() string {
	if b.IsToday {
		return b.Date + " so far: " + b.Summary
	}
	return b.Date + ": " + b.Summary
}

func (d days) rowBars(group status.Group, row *status.Row) []bar {
	bars := make([]bar, d.Days+1)
	for day := range bars {
		bars[day] = d.rowBar(group, row, day)
	}
	return bars
}

func (d days) rowBar(group status.Group, row *status.Row, day int) bar {
	totals := row.TotalsFor(d.period(day))
	b := d.bar(group, day, totals, row.TargetAt(d.Day(day)))
	value := row.Values.At(day)
	down := format.Duration(format.Round(totals.Lost + totals.Excused))
	disregarded := row.Disregarded().SecsWithin(d.period(day))
	switch {
	case totals.Measured == 0 && totals.Unknown == 0 && disregarded > 0:
		b.Summary = "disregarded"
		return b
	case totals.Measured == 0 && status.IsOdd(value):
		b.Class = "odd"
		b.Summary = percent(value)
	case totals.Lost+totals.Excused < timeline.MinDowntime:
	case group.HistoryOnly:
		b.Summary += ", down about " + down
	case !row.Timeline.HasBad(d.period(day)): // Errors within target are no downtime.
	case !hasPlannedDowntime(totals):
		b.Summary += ", down " + down
	case format.Round(totals.Lost) == 0:
		b.Summary += ", down " + down + " as planned"
	default:
		b.Summary += ", down " + down + ", with " + format.Duration(format.Round(totals.Excused)) + " planned"
	}
	if disregarded > 0 {
		b.Summary += ", " + format.Duration(disregarded) + " disregarded"
	}
	return b
}

// meanBars returns the days of all rows of a group together.
func (d days) meanBars(group status.Group) (bars []bar) {
	for day, totals := range group.Days() {
		b := d.bar(group, day, totals, group.TargetsAt(d.Day(day)).Group)
		if hasPlannedDowntime(totals) {
			b.Summary += ", without planned downtime"
		}
		bars = append(bars, b)
	}
	return bars
}

func (d days) bar(group status.Group, day int, totals timeline.Totals, target float64) bar {
	b := bar{
		Date:    d.Dates[day],
		Class:   barClass(totals.Availability(), target),
		Summary: percent(totals.Availability()),
		IsToday: day == d.Days,
	}
	switch {
	case totals.Measured > 0 && totals.Idle == totals.Measured:
		b.Class = "idle"
		b.Summary = "no requests"
	case totals.Measured > 0:
	case !group.HasRead(d.period(day)):
		b.Summary = "not fetched yet"
	case totals.Unknown == 0:
		b.Summary = "in maintenance"
	}
	if hasPlannedDowntime(totals) {
		b.Class += " planned" // The mark replaces the colour only if nothing else went wrong that day.
	}
	return b
}

func hasPlannedDowntime(totals timeline.Totals) bool { return totals.Excused >= timeline.MinDowntime }

func barClass(value, target float64) string {
	state := status.StateOf(value, target)
	switch {
	case math.IsNaN(value):
		return "gap"
	case state == status.Degraded && value < 0.9-series.Epsilon:
		return "low under90"
	case state == status.Degraded && value < 0.99-series.Epsilon:
		return "low under99"
	default:
		return [...]string{
			status.Unknown:     "odd",
			status.Operational: "up",
			status.Degraded:    "low",
			status.Down:        "out",
		}[state]
	}
}

// barLinks writes bars that lead to their days on a page. It bypasses the template, which is many times slower.
func barLinks(bars []bar, page string) template.HTML {
	return writeBars(bars, `<a href="`+html.EscapeString(page+"&day="), "</a>")
}

// barButtons is barLinks for the inside of a form that names the row. A large page cannot afford that name in each bar.
func barButtons(bars []bar) template.HTML {
	return writeBars(bars, `<button name=day value="`, "</button>")
}

func writeBars(bars []bar, beforeDate, end string) template.HTML {
	parts := make([]string, 0, 512) // on the stack, and enough for a month
	for _, b := range bars {
		current := ""
		if b.IsChosen {
			current = " aria-current=date"
		}
		parts = append(parts, beforeDate, b.Date, `" class="`, b.Class, `" aria-label="`, b.Label(), `"`, current, ">", end)
	}
	return template.HTML(strings.Join(parts, ""))
}
