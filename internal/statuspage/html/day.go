package html

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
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
	header := dayHeader{Period: d.period(day), Name: d.Names[day], IsToday: day == d.Days}
	if day > 0 {
		header.Previous = page + "&day=" + d.dates[day-1]
	}
	if day < d.Days {
		header.Next = page + "&day=" + d.dates[day+1]
	}
	return header
}

// dayView is one day of a row: a strip of its 24 hours, and the same as a list.
type dayView struct {
	dayHeader
	locale.Locale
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
	timeline.Period          // Its To is Forever while it goes on, and its From if it has no end to show.
	Class, Title, Link, Kind string
	When, Remark             string // the first in UTC
	Figure                   string
	Captions                 []string
}

// HasLength reports whether the episode has an end to show, apart from its start.
func (e episode) HasLength() bool { return e.To != timeline.Forever && e.To != e.From }

func (r Renderer) newDayView(page rowPage, b bar, day int, posts []notices.Post) *dayView {
	view := &dayView{dayHeader: newDayHeader(page.Days, day, page.Row.Page), Locale: r.Locale, Summary: b.Summary}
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
	slices.SortStableFunc(view.Episodes, func(a, b episode) int { return cmp.Compare(a.From, b.From) })
	return view
}

// legendEntry explains one class of segments.
type legendEntry struct{ Class, Text string }

// Legend explains the segments that the strip has.
func (v *dayView) Legend() []legendEntry {
	segments := slices.Concat(v.Measured, v.Announced)
	return slices.DeleteFunc([]legendEntry{
		{"good", v.Say("Operational")},
		{"slight", v.Say("Partly down")},
		{"severe", v.Say("Down")},
		{"idle", v.Say("No requests")},
		{"none", v.Say("No data")},
		{"ignored", v.Say("Disregarded")},
		{"work", v.Say("Maintenance")},
		{"incident", v.Say("Incident")},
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
			v.add(episode{Period: gap, Class: "none", Title: v.Say("No data"), Figure: v.Duration(gap.Secs())})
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
	down := totals.Lost + totals.Excused
	e := episode{
		Period:   outage.Period,
		Class:    "slight",
		Title:    v.Say("Partial outage"),
		Remark:   remarkOn(v.Locale, outage, down),
		Figure:   v.Duration(format.Round(down)),
		Captions: []string{v.Say("downtime")},
	}
	whole := row.Timeline.Totals(outage.Period, nil)
	if 2*whole.Lost > float64(whole.Measured-whole.Idle) {
		e.Class = "severe"
		e.Title = v.Say("Outage")
	}
	if outage.IsPlanned() {
		e.Class = "work"
		e.Captions = []string{v.Say("planned downtime")}
	} else if totals.Excused >= 1 {
		e.Captions = append(e.Captions, v.Say("%s planned", v.Duration(format.Round(totals.Excused))))
	}
	if part != outage.Period {
		e.Captions = append(e.Captions, v.Say("on this day"))
	}
	// The gaps in an outage stay gaps, and so does its time with no requests.
	for _, measured := range withRequests(row, part) {
		v.Measured = append(v.Measured, v.segment(e.Class, measured))
	}

	e.When = outage.AboutStart(v.Locale, v.clock(outage.From))
	if outage.FellSilent {
		e.To = e.From
	} else if outage.Open {
		e.To = timeline.Forever
	}
	v.add(e)
}

func (v *dayView) addNotice(post notices.Post, announced notices.Episode, now int64) {
	e := episode{
		Period: announced.Period,
		Class:  "incident",
		Title:  post.Title,
		Link:   post.Path(),
		Kind:   v.Say("Incident"),
		Remark: announced.Label(v.Locale),
	}
	if post.IsMaintenance() {
		e.Class = "work"
		e.Kind = v.Say("Maintenance")
	}
	if !announced.HasEnd() {
		announced.To = now
	}
	v.Announced = append(v.Announced, v.segment(e.Class, announced.Intersect(v.Period)))
	v.add(e)
}

// addCorrection lists a correction beside what was measured in its time, so that it hides nothing.
func (v *dayView) addCorrection(row *status.Row, c notices.Correction) {
	e := episode{
		Period:   c.Period,
		Class:    "severe",
		Title:    c.Notice.Title,
		Link:     c.Notice.Path(),
		Kind:     c.Label(v.Locale),
		Captions: []string{v.Say("counted as down")},
	}
	if !c.IsDowntime {
		e.Class = "ignored"
		e.Captions = []string{v.Say("left out")}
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
	e.Figure = v.Duration(secs)
	switch {
	case measured.Measured == 0:
		e.Remark = v.Say("nothing was measured")
	case measured.Lost < 1:
		e.Remark = v.Say("measured: no downtime")
	default:
		e.Remark = v.Say("measured: %s down", v.Duration(format.Round(measured.Lost)))
	}
	v.add(e)
}

// add lists an episode. Its When may have words for its start.
func (v *dayView) add(e episode) {
	e.When = cmp.Or(e.When, v.clock(e.From))
	if e.HasLength() {
		e.When += " – " + v.clock(e.To)
	} else if e.To == timeline.Forever {
		e.When = v.Say("from %s", e.When)
	}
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

// clock writes a time of this day, or that of another with its date.
func (v *dayView) clock(at int64) string { return v.End(v.From, at) }

// episodesOn returns the episodes of a post that take place on a day. An incident that is posted only once it is over has no length, and still counts.
func episodesOn(post notices.Post, day timeline.Period) []notices.Episode {
	return slices.DeleteFunc(slices.Clone(post.Episodes), func(e notices.Episode) bool {
		isBefore := e.From < day.From && e.To <= day.From
		isAfter := e.From >= day.To
		return e.IsCalledOff() || e.Status == notices.Disregarded || isBefore || isAfter
	})
}
