package html

import (
	"html"
	"html/template"
	"math"
	"slices"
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
		d.Dates = append(d.Dates, isoDate(d.period(day).From))
	}
	return d
}

func (d days) period(day int) timeline.Period {
	return timeline.Period{
		From: d.Start + int64(day)*snapshot.DaySecs,
		To:   d.Start + int64(day+1)*snapshot.DaySecs,
	}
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

func (d days) rowBars(row *status.Row) []bar {
	bars := make([]bar, d.Days+1)
	for day, value := range append(slices.Collect(row.Values.All()), row.Today) {
		bars[day] = d.rowBar(row, day, value)
	}
	return bars
}

func (d days) rowBar(row *status.Row, day int, value float64) bar {
	b, planned := d.bar(day, value, row.Planned, row.Target)
	_, downtime := row.Timeline().Totals(d.period(day))
	if downtime > 0 && math.IsNaN(value) {
		b.Summary = "no percentage"
	}
	down := format.Round(downtime)
	switch {
	case down > 0 && down == planned:
		b.Summary += ", down " + format.Duration(down) + " as planned"
	case planned > 0:
		b.Summary += ", down " + format.Duration(down) + ", with " + format.Duration(planned) + " planned"
	case downtime > 0:
		b.Summary += ", down " + format.Duration(down)
	case !row.HasTimeline() && timeline.Share(value) < 1-series.Epsilon:
		b.Summary += ", down about " + format.Duration(format.Round((1-timeline.Share(value))*float64(snapshot.DaySecs)))
	}
	return b
}

// meanBars returns the daily means of all rows of a group.
func (d days) meanBars(group status.Group) (bars []bar) {
	values, plannedDays := status.DailyMeans(group.Rows)
	for day, value := range values {
		b, planned := d.bar(day, value, plannedDays, group.Target)
		if planned > 0 {
			b.Summary += ", with " + format.Duration(planned) + " planned"
		}
		bars = append(bars, b)
	}
	return bars
}

func (d days) bar(day int, value float64, planned []status.PlannedDay, target float64) (_ bar, plannedSecs int64) {
	b := bar{Date: d.Dates[day], Class: barClass(value, target), Summary: percent(value), IsToday: day == d.Days}
	i := slices.IndexFunc(planned, func(p status.PlannedDay) bool { return p.Day == day })
	if i >= 0 {
		// The mark replaces the colour only if nothing else went wrong that day.
		b.Class = barClass(planned[i].Rest, target) + " planned"
		plannedSecs = format.Round(planned[i].Downtime)
	}
	return b, plannedSecs
}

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
