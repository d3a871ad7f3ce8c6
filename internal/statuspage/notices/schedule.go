package notices

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Schedule says when maintenance takes place. It never changes.
type Schedule struct {
	start, end LocalTime
	// rule gives the starts, and is nil if there is only one. It runs in UTC on what the clocks show,
	// since the library would move a skipped hour backwards in some zones.
	rule   *rrule.RRule
	repeat string  // the rule as it was written
	except []int64 // the days on which no period starts, counted on the zone's own calendar from 1970
	past   Past
	// announce is how many seconds before its start a period is made public.
	announce int64
}

const defaultAnnounce = 7 * snapshot.DaySecs

// NewSchedule returns the schedule of one period.
func NewSchedule(start, end LocalTime) (*Schedule, error) {
	s := &Schedule{start: start, end: end, announce: defaultAnnounce}
	if s.period(start).Secs() <= 0 {
		return nil, errors.New("is not after the start; correct one of them, and for work across midnight give the next day's date")
	}
	return s, nil
}

// Repeating returns the schedule with its period repeated: daily, weekly, monthly, or by a rule of RFC 5545.
func (s Schedule) Repeating(repeat string) (*Schedule, error) {
	option, err := parseRule(repeat, s.start)
	if err == nil {
		s.rule, err = rrule.NewRRule(*option)
	}
	if err != nil {
		return nil, fmt.Errorf("is no rule that can be used (%s); write daily, weekly, monthly, or one such as FREQ=MONTHLY;BYDAY=2TU", safetext.Excerpt(err.Error()))
	}
	s.repeat = repeat
	first := s.first(2)
	switch {
	case len(first) == 0:
		return nil, errors.New("never occurs; check its days, and that UNTIL is after the start")
	case len(first) == 2 && first[0].To > first[1].From:
		return nil, errors.New("begins again before the first period has ended; make the end that of the first period, " +
			"and stop the repeats with a rule such as FREQ=WEEKLY;UNTIL=20270331")
	}
	return &s, nil
}

// Except returns the schedule without the period that starts on a date. keptUntil is as in parseDay.
func (s Schedule) Except(date string, keptUntil time.Time) (*Schedule, error) {
	day, err := s.parseDay(date, keptUntil)
	if err != nil {
		return nil, err
	}
	if s.rule == nil && day*snapshot.DaySecs >= keptUntil.Unix() {
		return nil, errors.New("is an exception to maintenance that does not repeat; remove it, or add repeat")
	}
	s.except = append(slices.Clip(s.except), day)
	return &s, nil
}

// parseDay reads the date on which a period starts, such as 2027-01-10.
// A date before keptUntil may be that of a period which an earlier schedule has left, so it need not fit this one.
func (s *Schedule) parseDay(date string, keptUntil time.Time) (int64, error) {
	midnight, err := time.Parse(time.DateOnly, strings.TrimSpace(date))
	if err != nil {
		return 0, errors.New("is not a date; write one such as 2027-01-10")
	}
	day := midnight.Unix() / snapshot.DaySecs
	hasPeriod := day == s.dayOf(s.start.Unix())
	if s.rule != nil {
		hasPeriod = len(s.rule.Between(midnight, midnight.Add(snapshot.Day-1), true)) > 0
	}
	if !hasPeriod && !midnight.Before(keptUntil) {
		return 0, errors.New("is not a day on which a period starts; give the date in the maintenance's own zone")
	}
	return day, nil
}

// dayOf returns the day in which a time lies, counted as those of except are.
func (s *Schedule) dayOf(at int64) int64 { return (at + s.start.offsetAt(at)) / snapshot.DaySecs }

// DateOf returns the date of a time in the schedule's zone.
func (s *Schedule) DateOf(at int64) string { return dateOfDay(s.dayOf(at)) }

func dateOfDay(day int64) string { return format.ISODate(day * snapshot.DaySecs) }

// Repeats reports whether the schedule has a rule, or has had one.
func (s *Schedule) Repeats() bool { return s.rule != nil || s.past.Until != 0 }

// Zone returns the zone in which the schedule keeps its time of day.
func (s *Schedule) Zone() *time.Location { return s.start.zone }

// first returns the first periods, up to a count.
func (s *Schedule) first(count int) (periods []timeline.Period) {
	for period := range s.periods() {
		periods = append(periods, period)
		if len(periods) == count {
			break
		}
	}
	return periods
}

// periods yields every period, oldest first: those that earlier schedules have left, and then its own.
func (s *Schedule) periods() iter.Seq[timeline.Period] {
	return func(yield func(timeline.Period) bool) {
		var lastEnd int64
		for _, period := range s.past.Periods {
			lastEnd = period.To
			if !slices.Contains(s.except, s.dayOf(period.From)) && !yield(period) {
				return
			}
		}
		for period := range s.ownPeriods() {
			if period.To > s.past.Until && period.From >= lastEnd && !yield(period) {
				return
			}
		}
	}
}

func (s *Schedule) ownPeriods() iter.Seq[timeline.Period] {
	return func(yield func(timeline.Period) bool) {
		if s.rule == nil {
			yield(s.period(s.start))
			return
		}
		next := s.rule.Iterator()
		for start, ok := next(); ok; start, ok = next() {
			if slices.Contains(s.except, start.Unix()/snapshot.DaySecs) {
				continue
			}
			if !yield(s.period(LocalTime{start.Unix(), s.start.zone})) {
				return
			}
		}
	}
}

// period returns the period with a given start. If the clocks skip that, the end moves on with it, so that the period keeps its length.
func (s *Schedule) period(start LocalTime) timeline.Period {
	from := start.Unix()
	shown := from + start.offsetAt(from)
	return timeline.Period{From: from, To: s.end.add(shown - s.start.clock).Unix()}
}
