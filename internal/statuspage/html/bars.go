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
	dates []string // for addresses
	Names []string // for people
	IsOld bool     // the last is over, and no newer history has come
	site  Site
}

func (s Site) newDays(overview *status.Overview) days {
	d := days{Grid: overview.Grid, IsOld: overview.GeneratedAt.Unix() >= overview.Grid.End()+snapshot.DaySecs, site: s}
	for day := range d.Days + 1 {
		d.dates = append(d.dates, format.ISODate(d.Day(day)))
		d.Names = append(d.Names, s.Date(d.Day(day)))
	}
	return d
}

// maxRows returns how many rows with these days one page may have.
func (d days) maxRows() int { return maxBars / len(d.dates) }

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

// bar is how one day is drawn. Its texts hold nothing but ours, and so no markup.
type bar struct {
	Date, Class   string
	Name, Summary string // of the day; the two make its tip
	IsChosen      bool
}

// legend says which of the rarer kinds of bar a page has.
type legend struct{ HasOdd, HasPlanned, HasIdle bool }

func (l *legend) add(row *status.Row) {
	l.HasOdd = l.HasOdd || row.HasValue(status.IsOdd)
	l.HasPlanned = l.HasPlanned || hasPlannedDowntime(row.Totals)
	l.HasIdle = l.HasIdle || row.Totals.Idle > 0
}

func (d days) rowBars(group status.Group, row *status.Row) []bar {
	bars := make([]bar, d.Days+1)
	for day := range bars {
		bars[day] = d.rowBar(group, row, day)
	}
	return bars
}

func (d days) rowBar(group status.Group, row *status.Row, day int) bar {
	s := d.site
	totals := row.TotalsFor(d.period(day))
	b := d.bar(group, day, totals, row.TargetAt(d.Day(day)))
	disregarded := row.Disregarded().SecsWithin(d.period(day))
	switch {
	case totals.Measured == 0 && totals.Unknown == 0 && disregarded > 0:
		b.Summary = s.Say("disregarded")
		return b
	case totals.Measured == 0 && status.IsOdd(row.Values.At(day)):
		b.Class = "odd"
		b.Summary = s.percent(row.Values.At(day))
	case totals.Lost+totals.Excused < timeline.MinDowntime:
	case group.HistoryOnly || row.Timeline.HasBad(d.period(day)): // Errors within target are no downtime.
		b.Summary = s.List([]string{b.Summary, s.downtime(totals, group.HistoryOnly)})
	}
	if disregarded > 0 {
		b.Summary = s.List([]string{b.Summary, s.Say("%s disregarded", s.Duration(disregarded))})
	}
	return b
}

func (s Site) downtime(totals timeline.Totals, isRough bool) string {
	down := s.Duration(format.Round(totals.Lost + totals.Excused))
	switch {
	case isRough:
		return s.Say("down %s", s.Say("about %s", down))
	case !hasPlannedDowntime(totals):
		return s.Say("down %s", down)
	case format.Round(totals.Lost) == 0:
		return s.Say("down %s as planned", down)
	}
	return s.Say("down %s, with %s planned", down, s.Duration(format.Round(totals.Excused)))
}

// meanBars returns the days of all rows of a group together.
func (d days) meanBars(group status.Group) (bars []bar) {
	for day, totals := range group.Days() {
		b := d.bar(group, day, totals, group.TargetsAt(d.Day(day)).Group)
		if hasPlannedDowntime(totals) {
			b.Summary = d.site.List([]string{b.Summary, d.site.Say("without planned downtime")})
		}
		bars = append(bars, b)
	}
	return bars
}

func (d days) bar(group status.Group, day int, totals timeline.Totals, target float64) bar {
	s := d.site
	b := bar{
		Date:    d.dates[day],
		Name:    d.Names[day],
		Class:   barClass(totals.Availability(), target),
		Summary: s.percent(totals.Availability()),
	}
	if day == d.Days {
		b.Name = s.Say("%s so far", b.Name)
	}
	switch {
	case totals.Measured > 0 && totals.Idle == totals.Measured:
		b.Class = "idle"
		b.Summary = s.Say("no requests")
	case totals.Measured > 0:
	case !group.HasRead(d.period(day)):
		b.Summary = s.Say("not loaded yet")
	case totals.Unknown == 0:
		b.Summary = s.Say("in maintenance")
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
	start := dayLinkStart(page)
	parts := make([]string, 0, 512) // on the stack, and enough for a month
	for _, b := range bars {
		parts = append(parts, start, b.Date, `" class="`, b.Class, `" aria-label="`, b.Name, ": ", b.Summary, b.endOfTag(), "</a>")
	}
	return template.HTML(strings.Join(parts, ""))
}

// dayLinkStart returns the tag of a link to a day on a page, up to the date.
func dayLinkStart(page string) string { return `<a href="` + html.EscapeString(page+"&day=") }

// endOfTag closes the last attribute of such a link, and then its tag. It is nofollow,
// since a crawler finds robots.txt only if the page is at the root of its host.
func (b bar) endOfTag() string {
	if b.IsChosen {
		return `" aria-current=date rel=nofollow>`
	}
	return `" rel=nofollow>`
}
