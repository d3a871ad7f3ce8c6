package status

import (
	"cmp"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// ForNotices returns the group as notices see it, with those of some names that its rows have.
func (r *Record) ForNotices(names []string) notices.Group {
	group := r.settings.Display.ForNotices(r.settings.Header, r.settings.HistoryOnly)
	if r.historyAt.IsZero() {
		return group
	}
	group.Unlisted = map[string]bool{}
	for _, name := range names {
		group.Unlisted[name] = r.rows[name] != nil
	}
	return group
}

// correct gives a new row the timeline that the notices make of the measured one. All its figures and outages come from that.
func (r *Row) correct() {
	v := r.view
	declared := v.effects.Downtime.For(r.Name)
	if declared != nil {
		r.declared = slices.Collect(declared.Within(r.life()))
	}
	for _, period := range v.Planned(r.measured, v.effects.Disregarded.For(r.Name)) {
		r.disregarded = append(r.disregarded, r.declared.Gaps(period)...)
	}

	r.Timeline = r.measured
	for period := range r.disregarded.Within(timeline.Period{From: v.first, To: v.until}) {
		r.Timeline = r.Timeline.Replace(period, timeline.Timeline{})
	}
	for _, period := range r.declared {
		r.Timeline = r.Timeline.Replace(period, timeline.Of(timeline.Span{Period: period, Kind: timeline.Bad, Loss: timeline.LossAt(0)}))
	}
	r.leftOut = v.Planned(r.Timeline, v.effects.Maintenance.For(r.Name)).With(r.disregarded...)
}

// life returns the time in which the row can be declared down. Downtime of a whole group is not that of a row
// which had retired, or which joined once the group had data again.
func (r *Row) life() timeline.Period {
	v := r.view
	known := timeline.Period{From: v.first, To: v.until}
	if v.listings.Has(r.Name) || v.effects.Downtime.Names(r.Name) {
		return known
	}
	extent := r.measured.Extent()
	without := v.withData.Without(timeline.Period{From: extent.From, To: timeline.Forever})
	return known.Intersect(timeline.Period{From: without.End(), To: extent.To + v.RetireAfter})
}

// hasEndedByNotice reports whether an outage's last minute is downtime only by a notice, which says that it is over.
// No reading on target may have come since.
func (r *Row) hasEndedByNotice(outage timeline.Outage) bool {
	last := timeline.Period{From: outage.To - 1, To: outage.To}
	isStillDeclared := r.view.effects.Downtime.For(r.Name).Overlaps(secondFrom(r.view.now))
	return r.declared.Overlaps(last) && !isStillDeclared && !r.measured.HasBad(last)
}

// asMeasured returns the row's outages with the first and the last bad reading that were measured in each, so that a correction keeps their ids.
// Where it has cut one in two, the first part has its start and the second its end.
func (r *Row) asMeasured(corrected []timeline.Outage) []timeline.Outage {
	if r.declared == nil && r.disregarded == nil {
		return corrected
	}
	all := slices.Clone(corrected)
	hasStart := map[int]bool{}
	next := 0
	for _, measured := range r.view.Outages(r.measured, r.view.shown()) {
		for next < len(corrected) && corrected[next].To <= measured.From {
			next++
		}
		last := next - 1
		for last+1 < len(corrected) && corrected[last+1].Overlaps(measured.Period) {
			last++
		}
		if last < next {
			continue
		}
		if !hasStart[next] {
			all[next].SeenAt = measured.SeenAt
		}
		for i := next; i <= last; i++ {
			hasStart[i] = true
		}
		all[last].To = measured.To
	}
	return all
}

// Corrections returns those that change the row's figures for a period, oldest first.
func (r Row) Corrections(p timeline.Period) (all []notices.Correction) {
	for _, c := range r.view.effects.Corrections {
		if r.TimeLike(c).Overlaps(c.Intersect(p)) && c.Notice.Concerns(r.view.Header, r.Name) {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b notices.Correction) int { return cmp.Compare(a.From, b.From) })
	return all
}

// TimeLike returns all of the row's time that corrections of one's kind have changed.
func (r Row) TimeLike(c notices.Correction) timeline.Periods {
	if c.IsDowntime {
		return r.declared
	}
	return r.disregarded
}

// Declared returns the time in which a notice says that the row was down.
func (r Row) Declared() timeline.Periods { return r.declared }

// Disregarded returns the time of which a notice says that the measurements mean nothing.
func (r Row) Disregarded() timeline.Periods { return r.disregarded }

// LeftOut returns the row's maintenance, together with its disregarded time.
func (r Row) LeftOut() timeline.Periods { return r.leftOut }

// MeasuredTotals returns the row's totals for a period with no notice applied.
func (r Row) MeasuredTotals(p timeline.Period) timeline.Totals { return r.measured.Totals(p, nil) }
