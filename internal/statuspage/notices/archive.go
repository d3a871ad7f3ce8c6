package notices

import (
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Archive is what a database keeps of the notices file. It never changes, and its zero value is empty.
type Archive struct {
	Notices []Notice // the last good form of each that is in the file
	// Pasts is by the id of a notice. One outlives its notice, so that a file which is rolled back or briefly empty destroys nothing.
	Pasts map[string]Past
}

// Past is the periods of a repeating maintenance that were over when its schedule was last edited.
type Past struct {
	Until   int64 // the schedule gives only periods that end after this
	Periods []timeline.Period
}

// With returns the archive once the file has given a list, at a time.
func (a Archive) With(l List, now int64) Archive {
	next := Archive{Notices: a.complete(l).Notices, Pasts: map[string]Past{}}
	maps.Copy(next.Pasts, a.Pasts)
	current := byID(next.Notices)
	for _, old := range a.Notices {
		old = a.withPast(old)
		if !old.IsMaintenance() || !old.Schedule.Repeats() {
			continue
		}
		edited := current[old.ID]
		if edited == nil || !edited.IsMaintenance() || edited.Schedule.Spec().Times != old.Schedule.Spec().Times {
			next.Pasts[old.ID] = old.Schedule.pastAt(now)
		}
	}
	return next
}

// Replacing returns the notice as an edit of an older form of it, at a time. The periods of a repeat that are over stay as they were.
func (n Notice) Replacing(old Notice, now int64) Notice {
	archive := Archive{Notices: []Notice{old}}
	if old.IsMaintenance() {
		archive.Pasts = map[string]Past{old.ID: old.Schedule.past}
	}
	return archive.With(List{Notices: []Notice{n}}, now).withPast(n)
}

// pastAt returns the periods that are over at a time. One that is running is left to the next schedule, so that it can be extended.
func (s *Schedule) pastAt(now int64) Past {
	past := Past{Until: now}
	for period := range s.periods() {
		if period.To > now {
			past.Until = min(now, period.From)
			break
		}
		past.Periods = append(past.Periods, period)
	}
	return past
}

// Apply returns a list with the last good form of what it lacks, and with the past of each maintenance.
func (a Archive) Apply(l List) List {
	l = a.complete(l)
	l.Notices = slices.Clone(l.Notices)
	for i, notice := range l.Notices {
		l.Notices[i] = a.withPast(notice)
	}
	return l
}

// complete returns the list that a service would have if it had not been restarted.
func (a Archive) complete(l List) List {
	if !l.IsIncomplete || len(a.Notices) == 0 {
		return l
	}
	own := byID(l.Notices)
	lacking := slices.DeleteFunc(slices.Clone(a.Notices), func(n Notice) bool { return own[n.ID] != nil })
	before := List{Notices: slices.Concat(l.Notices, lacking), isLoaded: true}
	if l.latest.Items == nil { // The file has not been read yet.
		before.IsIncomplete = true
		return before
	}
	return before.with(l.latest)
}

func (a Archive) withPast(notice Notice) Notice {
	past, hasPast := a.Pasts[notice.ID]
	if hasPast && notice.IsMaintenance() {
		schedule := *notice.Schedule
		schedule.past = past
		notice.Schedule = &schedule
	}
	return notice
}
