package status

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Day is all that a Record knows about one day, in the form in which it is kept.
type Day struct {
	Start        int64
	Until        int64  // the time up to which the store had been asked
	ReadTo       int64  // how far the day had been read with no break
	ReadWith     uint64 // a hash of its daily values at that time, or 0 to have it read again
	Source       string // as in Settings, of the queries that it was read by
	LacksMinutes bool   // each row has it as one stretch at its daily value
	Targets      Targets
	Rows         []DayOfRow // those with a value or with minutes
}

// DayOfRow is one row's part of a Day.
type DayOfRow struct {
	Name    string
	Source  string  // as in Settings, of the queries that had last given the row
	Value   float64 // of the daily query, or NaN
	Minutes timeline.Timeline
}

// Version tells how much of a day was known when it was taken from a Record.
type Version struct {
	start   int64
	changes int
}

// Unsaved returns the starts of the days to which the store has added since they were saved, newest first.
func (r *Record) Unsaved() (starts []int64) {
	for start, d := range r.days {
		if d.changes > d.saved {
			starts = append(starts, start)
		}
	}
	slices.Sort(starts)
	slices.Reverse(starts)
	return starts
}

// IsRestored reports whether the record has been given all that a database has of its days.
func (r *Record) IsRestored() bool { return r.isRestored }

// MarkRestored notes that it has been given every day from one on.
func (r *Record) MarkRestored(from int64) { r.isRestored = from <= r.first }

// MaySave reports whether saving a day can lose nothing that the database has of it.
func (r *Record) MaySave(start int64) bool { return r.isRestored && start >= r.first }

// Day returns a day as it is known now. Its version is for MarkSaved.
func (r *Record) Day(start int64) (Day, Version) {
	d := r.day(start)
	whole := dayFrom(start)
	kept := Day{
		Start:        start,
		Until:        max(min(r.latest.To, whole.To), d.readTo),
		ReadTo:       d.readTo,
		ReadWith:     d.readWith,
		Source:       d.source,
		LacksMinutes: d.lacksMinutes,
		Targets:      d.targets,
	}
	if r.unread(start).Secs() <= 0 {
		kept.ReadTo = kept.Until // The rounds have covered the rest.
	}
	for _, name := range slices.Sorted(maps.Keys(r.rows)) {
		row := r.rows[name]
		part := DayOfRow{
			Name:    name,
			Source:  row.source,
			Value:   row.values.at(start),
			Minutes: row.timeline.Within(whole),
		}
		if !math.IsNaN(part.Value) || part.Minutes.Extent().To != 0 {
			kept.Rows = append(kept.Rows, part)
		}
	}
	return kept, Version{start, d.changes}
}

// MarkSaved notes that the database has a day.
func (r *Record) MarkSaved(v Version) { r.day(v.start).saved = v.changes }

// MarkUnsaved notes that the database may have none of the days.
func (r *Record) MarkUnsaved() {
	for _, d := range r.days {
		if d.changes > 0 || !d.targets.isZero() {
			d.changes++
		}
	}
}

// Restore adds a day that was kept, by this replica or by another. It never leaves a row with less than it had.
func (r *Record) Restore(kept Day, now time.Time) {
	if kept.Start < r.first || kept.Start > now.Unix() {
		return
	}
	d := r.day(kept.Start)
	whole := dayFrom(kept.Start)
	isFinal := kept.LacksMinutes && kept.Source == r.settings.Source && r.settings.HistoryOnly
	isOwnWhole := d.readTo > kept.Start && r.isWhole(kept.Start) && !isFinal
	var withData []timeline.Period
	for _, part := range kept.Rows {
		row := r.row(part.Name)
		if row.source != r.settings.Source {
			row.source = part.Source
		}
		isBetter := !r.settings.IsLess(part.Minutes, row.timeline, whole)
		if isOwnWhole && row.timeline.WithData(whole) != nil { // The store's word stands, unless the same queries once gave more.
			isBetter = kept.Source == r.settings.Source && r.settings.IsLess(row.timeline, part.Minutes, whole)
		}
		if isBetter {
			row.timeline = row.timeline.Replace(whole, part.Minutes)
			withData = append(withData, part.Minutes.WithData(whole)...)
		}
		if !math.IsNaN(part.Value) && (isBetter || math.IsNaN(row.values.at(kept.Start))) {
			row.values.set(whole, part.Value)
		}
	}
	r.withData = r.withData.With(withData...)

	isMonthOver := timeline.MonthOf(kept.Start).To <= now.Unix()
	isJudgedForGood := isMonthOver && !kept.Targets.isZero()
	isNew := d.targets.isZero() // to this record. Replicas that differ would otherwise overwrite each other without end.
	switch {
	case d.readTo == kept.Start:
		d.readWith = kept.ReadWith
		d.source = kept.Source
		d.lacksMinutes = kept.LacksMinutes
		d.targets = kept.Targets
	case isJudgedForGood && !d.targets.equal(kept.Targets): // It was read while the database was away.
		d.readWith = 0
		d.targets = kept.Targets
	}
	// The month must have its new targets when it ends, even if the store is down until then.
	if isNew && !isMonthOver && !d.targets.equal(r.targets) {
		d.readWith = 0
		d.targets = r.targets
		d.changes++
	}
	d.readTo = max(d.readTo, kept.ReadTo)
	r.resumeAt(kept)
}

// resumeAt leaves a record that has no answer from the store as it was when a day was kept, and as if the store had failed since.
func (r *Record) resumeAt(kept Day) {
	until := time.Unix(kept.Until, 0)
	hasFreshHistory := !r.historyAt.IsZero() && !r.isStale
	if !hasFreshHistory && until.After(r.historyAt) {
		r.historyAt = until
		r.isStale = true
	}
	if !r.settings.HistoryOnly && r.recentAt.IsZero() && kept.Until > r.latest.To {
		r.latest = timeline.Period{From: kept.Until, To: kept.Until}
		r.recentFrom = kept.Until
		r.answeredTo = kept.Until
		r.liveRows = len(kept.Rows)
	}
}

// Inherit takes the days of a record that was measured in another way.
func (r *Record) Inherit(old *Record, now time.Time) {
	r.KeepFrom(old.first)
	for _, start := range slices.Sorted(maps.Keys(old.days)) {
		kept, _ := old.Day(start)
		if kept.Until > start {
			r.Restore(kept, now)
			r.day(start).changes += old.days[start].changes - old.days[start].saved
		}
	}
}

// ForgetPast drops all but the latest round, so that what has been removed from the database is not written back.
func (r *Record) ForgetPast() {
	clear(r.days)
	maps.DeleteFunc(r.rows, func(_ string, row *facts) bool { return row.source != r.settings.Source })
	r.history = nil
	r.isRestored = false
	r.recentFrom = r.latest.From
	r.drop(timeline.Period{To: r.latest.From}, timeline.Always())
	if r.recentAt.IsZero() {
		*r = *NewRecord(r.settings)
	}
}

// Settle notes that nothing more will be learnt about some days. What they lack is then no data, and not still to be fetched.
func (r *Record) Settle(days timeline.Period) {
	for start := days.From; start < days.To; start += snapshot.DaySecs {
		r.day(start).readTo = start + snapshot.DaySecs
		r.resumeAt(Day{Until: start + snapshot.DaySecs})
	}
}

// Recognize shows the rows that a later day has from the record's own queries.
func (r *Record) Recognize(later Day) {
	for _, part := range later.Rows {
		row := r.rows[part.Name]
		if row != nil && part.Source == r.settings.Source {
			row.source = part.Source
		}
	}
}

// Strangers returns how many rows are left out because only other queries have given them.
func (r *Record) Strangers() (count int) {
	listings := r.settings.Display.Listings()
	for name, row := range r.rows {
		if row.source != r.settings.Source && !listings.Has(name) {
			count++
		}
	}
	return count
}

// HasRead reports whether every day of a period has been read to its end.
func (r *Record) HasRead(p timeline.Period) bool {
	for start := p.From; start < p.To; start += snapshot.DaySecs {
		if r.day(start).readTo < start+snapshot.DaySecs {
			return false
		}
	}
	return true
}

// IsUpToDate is HasRead by the record's own queries.
func (r *Record) IsUpToDate(p timeline.Period) bool {
	for start := p.From; start < p.To; start += snapshot.DaySecs {
		if r.day(start).source != r.settings.Source {
			return false
		}
	}
	return r.HasRead(p)
}
