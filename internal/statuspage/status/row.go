package status

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Row is one named row of the page. A value that is missing is NaN.
type Row struct {
	Name     string
	Target   float64         // as it is now: see TargetAt
	Values   snapshot.Values // of the completed days, as the daily query gives them
	Today    float64         // the day so far. Like Values, it is as measured.
	Now      float64
	Timeline timeline.Timeline // as the notices have corrected it
	Totals   timeline.Totals   // of the page's days and today

	State         State // by its Timeline
	Measured      State // with no correction
	Incident      State // what the open incidents that name it stand for, or Unknown
	Since         int64 // the start of its open outage, or 0
	ChangedAt     int64 // that, or else the end of its last outage, or 0
	BeganEarlier  bool  // than Since, as in Outage
	IsExcused     bool  // its open outage is: see Outage.IsExcused
	IsIdle        bool  // it has fresh readings, and none of them had a request
	Retired       bool  // it has had no data for so long that it no longer counts
	InMaintenance bool

	measured              timeline.Timeline
	declared, disregarded timeline.Periods // which never overlap
	leftOut               timeline.Periods // its maintenance, and the disregarded time
	valued                timeline.Periods // the days for which the daily query has given it a value
	view                  *view
}

// judge gives a new row its totals and its state, and returns its outages. The state follows from those, so the two cannot disagree.
func (r *Row) judge() []Outage {
	v := r.view
	r.Totals = r.TotalsFor(v.shown())
	r.Retired = r.isRetired()
	r.InMaintenance = !r.Retired && v.effects.Maintenance.For(r.Name).Overlaps(secondFrom(v.now))
	if !r.Retired {
		r.Incident = StateFor(v.effects.Impact(r.Name))
	}

	outages := r.judgeState()
	r.Measured = r.State
	if r.declared != nil || r.disregarded != nil {
		uncorrected := *r
		uncorrected.State = Unknown
		uncorrected.Timeline = r.measured
		uncorrected.declared = nil
		uncorrected.Now = v.shareNow(r.measured)
		uncorrected.judgeState()
		r.Measured = uncorrected.State
	}
	return outages
}

func (r *Row) judgeState() []Outage {
	v := r.view
	isFresh := v.hasStates && !r.Retired && v.IsFresh(r.Timeline.Extent().To, v.until)
	r.IsIdle = isFresh && math.IsNaN(r.Now)
	if isFresh {
		r.State = Operational
	}
	outages := r.outages()
	if len(outages) > 0 {
		r.ChangedAt = outages[0].To
	}
	if len(outages) > 0 && outages[0].Open {
		r.ChangedAt = outages[0].From
		r.State = outages[0].State
		r.Since = outages[0].From
		r.BeganEarlier = outages[0].BeganEarlier
		r.IsExcused = outages[0].IsExcused
	}
	return outages
}

// isRetired reports whether the row has given no share for RetireAfter. Time that has not been read does not count against it.
func (r *Row) isRetired() bool {
	v := r.view
	if v.listings.Has(r.Name) || !math.IsNaN(r.Now) {
		return false
	}
	last := r.measured.LastShare().To
	if last <= r.valued.End()-snapshot.DaySecs {
		last = r.valued.End() // The minutes of its last day are not known.
	}
	unreadToday := v.unread.SecsWithin(timeline.Period{From: max(last, v.grid.End()), To: v.until})
	return v.until-last-unreadToday >= v.RetireAfter
}

// outages returns the row's outages on the page's days, newest first. One that has ended is held back until its start is known.
func (r *Row) outages() (listed []Outage) {
	all := r.view.Outages(r.Timeline, r.view.shown())
	origins := r.asMeasured(all)
	for i, found := range slices.Backward(all) {
		outage := r.outage(found)
		outage.identifyBy(origins[i], r.view.Window)
		outage.newer = len(all) - 1 - i
		if outage.Open || !outage.isStartUnknown {
			listed = append(listed, outage)
		}
	}
	return listed
}

func (r *Row) outage(found timeline.Outage) Outage {
	v := r.view
	before := timeline.Period{From: found.After, To: found.From}.Intersect(v.shown())
	o := Outage{
		Outage:         found,
		Group:          v.Header,
		GroupTitle:     cmp.Or(v.Display.Title, v.Header),
		Name:           r.Name,
		Title:          v.listings.Title(r.Name),
		IsRough:        v.IsRough(),
		isStartUnknown: v.unread.Overlaps(before),
		isStartComing:  v.coming.Overlaps(before),
	}
	o.BeganEarlier = o.isStartUnknown || o.From <= v.grid.Start
	o.isDeclared = r.declared.Overlaps(o.Period) && !r.measured.HasBad(o.Period)
	o.Open = o.Open && !r.Retired && !r.hasEndedByNotice(found)
	state := StateOf(r.Now, r.Target)
	if o.Open && state != Unknown {
		o.State = max(state, Degraded)
	}
	o.FellSilent = r.fellSilent(o)
	if r.leftOut.Overlaps(o.Period) {
		o.Planned = r.TotalsFor(o.Period).Excused
	}

	// A silence adds no downtime, but a row that fails and is then not heard from must not stay excused.
	longest := timeline.Period{From: o.From, To: max(o.To, o.SilentUntil)}
	if o.SilentUntil == 0 && !v.IsFresh(o.To, v.until) {
		longest.To = v.until
	}
	unplanned := time.Duration(longest.Secs()-r.leftOut.SecsWithin(longest)) * time.Second
	// One whose start is not known yet may well be long enough.
	isShort := !o.isStartUnknown && unplanned < v.Display.MinOutage
	o.CountsFrom = o.From + int64(v.Display.MinOutage.Seconds())
	counted := r.leftOut.Gaps(longest)
	if len(counted) > 0 {
		o.CountsFrom += counted[0].From - o.From
	}
	o.IsExcused = v.Display.IsBackground || unplanned == 0 || isShort
	return o
}

// fellSilent reports whether an outage gave way to time with no data. A gap that a notice accounts for is none.
func (r *Row) fellSilent(o Outage) bool {
	if o.Open {
		return o.IsSilent()
	}
	after := secondFrom(o.To)
	return o.SilentUntil != o.To && !r.hasEndedByNotice(o.Outage) && !r.disregarded.Overlaps(after)
}

// Outages returns the row's own outages, newest first.
func (r Row) Outages() Outages {
	all := Outages{Incomplete: r.view.mayLackOutages()}
	all.add(r.outages())
	return all
}

// OutagesIn returns the row's outages that overlap a period, oldest first. Unlike Outages, it is never cut, knows the older days, and gives no ids.
func (r Row) OutagesIn(p timeline.Period) (all []Outage) {
	for _, found := range r.view.Outages(r.Timeline, timeline.Period{To: r.view.until}) {
		if found.Overlaps(p) {
			outage := r.outage(found)
			outage.BeganEarlier = outage.isStartUnknown || found.From <= r.view.first
			all = append(all, outage)
		}
	}
	return all
}

// TotalsFor returns the row's totals for a period, without its maintenance and its disregarded time.
func (r Row) TotalsFor(p timeline.Period) timeline.Totals { return r.Timeline.Totals(p, r.leftOut) }

// Excluded returns the time that does not count for the row in a month: what TotalsFor leaves out, and the time in which it was not in service.
// A listed row always is. And while its whole group has no data, nothing says that it was not.
func (r Row) Excluded(month timeline.Period) timeline.Periods {
	v := r.view
	if v.listings.Has(r.Name) {
		return r.leftOut
	}
	// The rest of a running month holds no evidence against a row that has retired.
	rest := timeline.Period{From: v.until, To: timeline.Forever}
	if v.IsFresh(v.withData.End(), v.until) {
		rest.From = min(rest.From, v.withData.End())
	}
	witnessed := v.withData.With(rest)

	var absent []timeline.Period
	for _, silence := range r.measured.WithData(timeline.Always()).With(r.declared...).Gaps(timeline.Always()) {
		isAtAnEnd := silence.From <= month.From || silence.To >= month.To
		retires := min(silence.To, v.until)-silence.From >= v.RetireAfter
		if isAtAnEnd && retires {
			absent = slices.AppendSeq(absent, witnessed.Within(silence))
		}
	}
	return r.leftOut.With(absent...)
}

// CutTo returns the row for a period that need not begin and end at midnight. Of a day with no minutes, nobody knows
// on which side of such an edge the downtime was, so that day then has no data.
func (r *Row) CutTo(p timeline.Period) *Row {
	for _, edge := range []int64{p.From, p.To} {
		day := dayFrom(startOfDay(edge))
		lacksMinutes := r.view.HistoryOnly || r.view.lackMinutes.Overlaps(day)
		if edge == day.From || !lacksMinutes || r.MeasuredTotals(day).Lost == 0 {
			continue
		}
		r = new(*r)
		for _, part := range r.declared.Gaps(day) {
			r.Timeline = r.Timeline.Replace(part, timeline.Timeline{})
		}
	}
	return r
}

// OverdueUntil returns the time up to which any data that the row lacks is overdue.
func (r Row) OverdueUntil() int64 {
	end := r.Timeline.Extent().To
	if r.view.IsFresh(end, r.view.until) {
		return end
	}
	if r.view.HistoryOnly {
		return r.view.until
	}
	return r.view.now
}

// HasValueIn reports whether the daily query has given the row a value in a period, even one that is out of range.
func (r Row) HasValueIn(p timeline.Period) bool { return r.valued.Overlaps(p) }

// IsTroubled reports whether the row has an open outage, and is not in maintenance.
func (r Row) IsTroubled() bool { return !r.InMaintenance && r.Since != 0 }

// LastInOutage returns the state that a row had before it fell silent in an outage.
func (r Row) LastInOutage() State {
	last := r.Timeline.Totals(r.Timeline.LastShare().Period, nil)
	return max(StateOf(last.Availability(), r.Target), Degraded)
}

// Own returns the row's state with its maintenance, and without any incident.
func (r Row) Own() State {
	if r.InMaintenance {
		return Maintenance
	}
	return r.State
}

// Shown returns the state that the row reads.
func (r Row) Shown() State { return max(r.Own(), r.Incident) }

// HasValue reports whether match holds for any of the row's values.
func (r Row) HasValue(match func(float64) bool) bool {
	_, found := r.Values.Find(match)
	return found || match(r.Now)
}

// Uptime returns the plain mean of the row's completed days, and how many there are. Values outside 0 to 1 are left out.
func (r Row) Uptime() (mean float64, days int) {
	for _, value := range r.Values.WithData() {
		if !series.OutOfRange(value) {
			mean += value
			days++
		}
	}
	return min(max(mean/float64(days), 0), 1), days
}
