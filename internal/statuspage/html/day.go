package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// dayHeader names a day, and leads to its neighbours.
type dayHeader struct {
	timeline.Period
	Name           string
	IsToday        bool
	Previous, Next string // empty at the ends of the history
}

func newDayHeader(d days, day int, page string) dayHeader {
	header := dayHeader{Period: d.period(day), IsToday: day == d.Days}
	header.Name = inUTC(header.From, "Monday, 2 January 2006")
	if day > 0 {
		header.Previous = page + "&day=" + d.Dates[day-1]
	}
	if day < d.Days {
		header.Next = page + "&day=" + d.Dates[day+1]
	}
	return header
}

// dayView is one day of a row: a strip of its 24 hours, and the same as a list.
type dayView struct {
	dayHeader
	Summary                           string
	Measured                          []segment // later ones are drawn over earlier ones
	Announced                         []segment
	Episodes                          []episode // in order of their starts
	IsFetched, HasSamples, HasOutages bool
	HasHours                          bool // the row has readings, and they mean something on this day
	HasSlightErrors                   bool // it has lost some time, with or without an outage
}

// segment is a part of the strip, in minutes.
type segment struct {
	Class    string
	X, Width int64
}

// episode is one thing that happened on a day.
type episode struct {
	Class, Title, Link, Kind string
	When, Lasted             string
	Figure                   string
	Captions                 []string
	from                     int64
}

func newDayView(page rowPage, b bar, day int, posts []notices.Post) *dayView {
	view := &dayView{dayHeader: newDayHeader(page.Days, day, page.Row.Page), Summary: b.Summary}
	view.IsFetched = page.Group.HasFetched(view.Period)
	view.HasHours = !page.Group.HistoryOnly && b.Class != "odd"
	if view.HasHours {
		view.addSamples(page.Facts, min(page.Facts.OverdueUntil(), page.Group.ReadUntil()))
		for _, outage := range page.Facts.OutagesIn(view.Period) {
			view.addOutage(page.Facts, outage)
		}
	}
	view.HasSlightErrors = page.Facts.TotalsFor(view.Period).Lost > 0
	for _, post := range posts {
		for _, e := range episodesOn(post, view.Period) {
			view.addNotice(post, e, page.Overview.GeneratedAt.Unix())
		}
	}
	for _, c := range page.Facts.Corrections(view.Period) {
		view.addCorrection(page.Facts, c)
	}
	slices.SortStableFunc(view.Episodes, func(a, b episode) int { return cmp.Compare(a.from, b.from) })
	return view
}

// legendEntry explains one class of segments.
type legendEntry struct{ Class, Text string }

// Legend explains the segments that the strip has.
func (v *dayView) Legend() []legendEntry {
	segments := slices.Concat(v.Measured, v.Announced)
	return slices.DeleteFunc([]legendEntry{
		{"good", "Up"},
		{"slight", "Partly down"},
		{"severe", "Down"},
		{"idle", "No requests"},
		{"none", "No data"},
		{"ignored", "Disregarded"},
		{"work", "Maintenance"},
		{"incident", "Incident"},
	}, func(entry legendEntry) bool {
		return !slices.ContainsFunc(segments, func(s segment) bool { return s.Class == entry.Class })
	})
}

// addSamples adds the time with data, and the gaps up to a time.
func (v *dayView) addSamples(row *status.Row, until int64) {
	withData := row.Timeline.WithData(v.Period)
	busy := withRequests(row, v.Period)
	v.HasSamples = len(withData) > 0
	for _, part := range withData {
		for _, idle := range busy.Gaps(part) {
			v.Measured = append(v.Measured, v.segment("idle", idle))
		}
	}
	for _, part := range busy {
		v.Measured = append(v.Measured, v.segment("good", part))
	}
	for _, gap := range withData.With(row.Disregarded()...).Gaps(v.Intersect(timeline.Period{To: until})) {
		v.Measured = append(v.Measured, v.segment("none", gap))
		if v.IsFetched {
			v.add(gap, episode{
				Class:  "none",
				Title:  "No data",
				Kind:   "neither up nor down",
				Lasted: "lasted " + format.Duration(gap.Secs()),
			})
		}
	}
}

// withRequests returns the parts of a period in which a row had data, and was not idle.
func withRequests(row *status.Row, p timeline.Period) timeline.Periods {
	var parts []timeline.Period
	for s := range row.Timeline.Spans(p) {
		if s.Kind != timeline.Idle {
			parts = append(parts, s.Period)
		}
	}
	return timeline.Union(parts)
}

func (v *dayView) addOutage(row *status.Row, outage status.Outage) {
	part := outage.Intersect(v.Period)
	v.HasOutages = true
	totals := row.TotalsFor(part)
	e := episode{
		Class:    "slight",
		Title:    "Outage",
		Kind:     "partly down",
		Figure:   format.Duration(format.Round(totals.Lost + totals.Excused)),
		Captions: []string{"downtime"},
	}
	whole := row.Timeline.Totals(outage.Period, nil)
	if 2*whole.Lost > float64(whole.Measured-whole.Idle) {
		e.Class = "severe"
		e.Kind = "down"
	}
	if outage.IsPlanned() {
		e.Class = "work"
		e.Kind = "in maintenance"
		e.Captions = []string{"planned downtime"}
	} else if totals.Excused >= 1 {
		e.Captions = append(e.Captions, format.Duration(format.Round(totals.Excused))+" planned")
	}
	if part != outage.Period {
		e.Captions[0] += " this day"
	}
	// The gaps in an outage stay gaps, and so does its time with no requests.
	for _, measured := range withRequests(row, part) {
		v.Measured = append(v.Measured, v.segment(e.Class, measured))
	}

	start := outage.About() + v.clock(outage.From)
	if outage.BeganEarlier {
		start = v.clock(outage.From) + " or earlier"
	}
	length := outage.About() + format.ExactDuration(outage.Secs())
	switch {
	case outage.IsSilent():
		e.When = "from " + start
		e.Lasted = "end unknown: no data since " + v.clock(outage.To)
	case outage.Open:
		e.When = "from " + start
		e.Lasted = "no end after " + length
	default:
		e.When = start + " to " + v.clock(outage.To)
		e.Lasted = "lasted " + length
	}
	v.add(outage.Period, e)
}

func (v *dayView) addNotice(post notices.Post, announced notices.Episode, now int64) {
	e := episode{
		Class:  "incident",
		Title:  post.Title,
		Link:   post.Path(),
		Kind:   "incident",
		Lasted: announced.Label(),
	}
	if post.IsMaintenance() {
		e.Class = "work"
		e.Kind = "maintenance"
	}
	if !announced.HasEnd() {
		e.When = "from " + v.clock(announced.From)
		announced.To = now
	}
	v.Announced = append(v.Announced, v.segment(e.Class, announced.Intersect(v.Period)))
	v.add(announced.Period, e)
}

// addCorrection lists a correction beside what was measured in its time, so that it hides nothing.
func (v *dayView) addCorrection(row *status.Row, c notices.Correction) {
	e := episode{
		Class:    "severe",
		Title:    c.Notice.Title,
		Link:     c.Notice.Path(),
		Kind:     strings.ToLower(c.Label()),
		Captions: []string{"counted as down"},
	}
	if !c.IsDowntime {
		e.Class = "ignored"
		e.Captions = []string{"left out"}
	}
	var measured timeline.Totals
	var secs int64
	for part := range row.TimeLike(c).Within(c.Intersect(v.Period)) {
		secs += part.Secs()
		measured.Add(row.MeasuredTotals(part))
		if !c.IsDowntime {
			v.Measured = append(v.Measured, v.segment(e.Class, part))
		}
	}
	e.Figure = format.Duration(secs)
	switch {
	case measured.Measured == 0:
		e.Lasted = "nothing was measured"
	case measured.Lost < 1:
		e.Lasted = "measured: no downtime"
	default:
		e.Lasted = "measured: " + format.Duration(format.Round(measured.Lost)) + " down"
	}
	if !c.HasEnd() {
		e.When = "from " + v.clock(c.From)
	}
	v.add(c.Period, e)
}

func (v *dayView) add(p timeline.Period, e episode) {
	if e.When == "" && p.Secs() == 0 {
		e.When = v.clock(p.From)
	}
	e.When = cmp.Or(e.When, v.clock(p.From)+" to "+v.clock(p.To))
	e.from = p.From
	v.Episodes = append(v.Episodes, e)
}

// segment returns a part of the day, made wide enough to be seen on a phone.
func (v *dayView) segment(class string, p timeline.Period) segment {
	const (
		minutes   = 24 * 60
		narrowest = 4
	)
	width := max(p.Secs()/60, narrowest)
	return segment{Class: class, X: min((p.From-v.From)/60, minutes-width), Width: width}
}

// clock writes a time of this day in UTC, or that of another with its date.
func (v *dayView) clock(at int64) string {
	switch {
	case at == v.To:
		return "24:00"
	case at < v.From || at > v.To:
		return inUTC(at, "2 Jan 15:04")
	}
	return inUTC(at, "15:04")
}

// episodesOn returns the episodes of a post that take place on a day. An incident that is posted only once it is over has no length, and still counts.
func episodesOn(post notices.Post, day timeline.Period) []notices.Episode {
	return slices.DeleteFunc(slices.Clone(post.Episodes), func(e notices.Episode) bool {
		isBefore := e.From < day.From && e.To <= day.From
		isAfter := e.From >= day.To
		return e.IsCalledOff() || e.Status == notices.Disregarded || isBefore || isAfter
	})
}
