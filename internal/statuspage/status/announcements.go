package status

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// An announcement is what people hear of as one outage. Both ways of making one go forward in time,
// so that a later outage cannot change the id of an earlier announcement.

const (
	// maxAnnouncedSingly is the most rows that can fail together and still be announced one by one.
	maxAnnouncedSingly = 10
	// togetherSecs is how soon after the first they must fail, unless their group's window is longer.
	togetherSecs = 5 * 60

	// A row flaps from its flapsFrom-th outage on, until it has been well for calmSecs.
	flapsFrom = 3
	calmSecs  = 3600
)

// announce returns the announcements of a group's rows. It overwrites the list of their outages, since that of a large fleet takes tens of megabytes.
func (v *view) announce(group Group, outages Outages) Outages {
	if v.Display.IsBackground { // None of its outages is news, so they need not be worked out again.
		return Outages{}
	}
	all := Outages{List: outages.List[:0]}
	for i := range group.Rows {
		all.add(group.Rows[i].announcements())
	}
	slices.SortFunc(all.List, newestFirst)
	return v.joinMassFailures(all, group.Live())
}

// announcements returns those of the row's outages that are news, with the ones of a time in which it flaps as one. The newest come first.
func (r *Row) announcements() (all []Outage) {
	v := r.view
	count := 0 // of the outages since the row was last calm
	for _, outage := range slices.Backward(r.outages()) {
		if !outage.IsNews() {
			continue
		}
		last := len(all) - 1
		if last >= 0 && outage.From-max(all[last].To, all[last].SilentUntil) >= calmSecs {
			count = 0
		}
		count++
		if count > flapsFrom {
			all[last].extend(outage)
			continue
		}
		outage.isFlapping = count == flapsFrom
		// The outages before it decide whether it gets an announcement of its own.
		dayBefore := timeline.Period{From: outage.From - snapshot.DaySecs, To: outage.From}
		outage.isStartComing = outage.isStartComing || v.coming.Overlaps(dayBefore)
		all = append(all, outage)
	}
	for i := range all {
		r.settle(&all[i])
	}
	slices.Reverse(all)
	return all
}

// extend takes in the row's next outage.
func (o *Outage) extend(next Outage) {
	o.To = next.To
	o.lastBad = next.lastBad
	o.SilentUntil = next.SilentUntil
	o.FellSilent = next.FellSilent
	o.Open = next.Open
	o.State = next.State
	o.Downtime += next.Downtime
	o.Planned += next.Planned
	o.newer = next.newer
}

// settle notes when an announcement's end became certain. That takes readings, so a row that falls silent has no end.
func (r *Row) settle(o *Outage) {
	wait := r.view.Window
	if o.isFlapping {
		wait = max(wait, calmSecs+int64(r.view.Display.MinOutage.Seconds()))
	}
	switch {
	case o.Open, o.isStartComing:
	case o.SilentUntil != 0 && o.SilentUntil+wait <= r.Timeline.Extent().To:
		o.OverAt = o.SilentUntil + wait
	case r.Retired, o.SilentUntil == 0:
		o.goneAt = o.To + r.view.RetireAfter
	}
}

// joinMassFailures returns the announcements of a group with some live rows, with many that began together as one.
// It overwrites the list.
func (v *view) joinMassFailures(o Outages, rows int) Outages {
	rest := o.List
	slices.Reverse(rest)
	o.List = rest[:0]
	for len(rest) > 0 {
		announcement := rest[0]
		count := slices.IndexFunc(rest, func(outage Outage) bool { return outage.From > announcement.From+max(v.Window, togetherSecs) })
		if count < 0 {
			count = len(rest)
		}
		together := rest[:count]
		if count > maxAnnouncedSingly {
			announcement = join(together)
			together = together[:1] // It is known for what it is, and need not wait for the last row.
		}
		if announcement.Mass == nil || len(announcement.Mass.Names) <= maxAnnouncedSingly {
			announcement = rest[0]
			count = 1
		}
		announcement.IsEarly = rows > maxAnnouncedSingly && v.isSpreading(together)
		o.List = append(o.List, announcement)
		rest = rest[count:]
	}
	slices.Reverse(o.List)
	return o
}

// isSpreading reports whether each reading since the first of some outages has brought another, oldest first.
// Even rows that fail in one moment are scraped at different ones, and so take two readings to show.
func (v *view) isSpreading(outages []Outage) bool {
	countsFrom := func(o Outage) int64 { return max(o.SeenAt, o.CountsFrom) }
	next := countsFrom(outages[0]) + v.Step()
	for _, outage := range outages {
		if countsFrom(outage) <= next {
			next = max(next, countsFrom(outage)+v.Step())
		}
	}
	return v.hasStates && v.until < next
}

// join returns one announcement for some others, oldest first. It lasts until each row has recovered or retired.
func join(outages []Outage) Outage {
	mass := &MassFailure{}
	joined := outages[0]
	joined.Mass = mass
	joined.Name = ""
	joined.Title = ""
	joined.isFlapping = false
	joined.newer = 0
	isOver := true
	for _, o := range outages {
		mass.Names = append(mass.Names, o.Name)
		if len(outages) <= maxListed {
			mass.Starts = append(mass.Starts, o.ID())
			mass.Ends = append(mass.Ends, o.EndID())
		}
		joined.To = max(joined.To, o.To)
		joined.SilentUntil = max(joined.SilentUntil, o.SilentUntil)
		joined.Downtime = max(joined.Downtime, o.Downtime)
		joined.State = max(joined.State, o.State)
		joined.OverAt = max(joined.OverAt, o.OverAt, o.goneAt)
		joined.window = min(joined.window, o.window)
		joined.Open = joined.Open || o.Open
		joined.isStartComing = joined.isStartComing || o.isStartComing
		isOver = isOver && cmp.Or(o.OverAt, o.goneAt) != 0
		if o.goneAt != 0 {
			mass.gone++
		}
	}
	if !isOver || mass.gone == len(outages) {
		joined.OverAt = 0
	}
	slices.Sort(mass.Names)
	mass.Names = slices.Compact(mass.Names)
	return joined
}
