package sla

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	monthLayout = "2006-01"
	// maxDays bounds a term, since all of its minutes are in memory at once.
	maxDays = 1100
)

// Term is the time that a report is about: whole days of some zone. The page's terms are the months of UTC.
type Term struct {
	timeline.Period
	Zone  *time.Location
	label string
	// last is the start of the UTC day that has the date of its last day. That day's targets hold for all of it.
	last int64
}

// MonthOf returns the month of UTC in which a Unix time lies.
func MonthOf(unix int64) Term {
	month := timeline.MonthOf(unix)
	return Term{
		Period: month,
		Zone:   time.UTC,
		label:  time.Unix(unix, 0).UTC().Format(monthLayout),
		last:   month.To - snapshot.DaySecs,
	}
}

// MonthsOf returns the months of UTC that a period touches, newest first. A period that ends at the start of a month touches it.
func MonthsOf(p timeline.Period) (months []Term) {
	for month := MonthOf(p.To); month.To > p.From; month = month.MonthBefore() {
		months = append(months, month)
	}
	return months
}

// LastMonth returns the latest month that is over in a zone.
func LastMonth(now time.Time, zone *time.Location) (Term, error) {
	local := now.In(zone)
	return ParseMonth(local.AddDate(0, 0, -local.Day()).Format(monthLayout), zone)
}

// ParseMonth reads a month such as 2026-11.
func ParseMonth(text string, zone *time.Location) (Term, error) {
	first, err := time.Parse(monthLayout, text)
	if err != nil {
		return Term{}, errors.New("not a month; write the year and two digits, such as 2026-11")
	}
	return newTerm(text, first, first.AddDate(0, 1, 0), zone)
}

var quarterPattern = regexp.MustCompile(`^(\d{4})-Q([1-4])$`)

// ParseQuarter reads a quarter such as 2026-Q4.
func ParseQuarter(text string, zone *time.Location) (Term, error) {
	parts := quarterPattern.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return Term{}, errors.New("not a quarter; write the year and Q1 to Q4, such as 2026-Q4")
	}
	year, _ := strconv.Atoi(parts[1]) // The pattern has only digits there.
	quarter, _ := strconv.Atoi(parts[2])
	first := time.Date(year, time.Month(3*quarter-2), 1, 0, 0, 0, 0, time.UTC)
	return newTerm(parts[0], first, first.AddDate(0, 3, 0), zone)
}

// ParseYear reads a year such as 2026.
func ParseYear(text string, zone *time.Location) (Term, error) {
	first, err := time.Parse("2006", text)
	if err != nil {
		return Term{}, errors.New("not a year; write its four digits, such as 2026")
	}
	return newTerm(text, first, first.AddDate(1, 0, 0), zone)
}

// ParseDays reads the first and the last day of a term.
func ParseDays(from, to string, zone *time.Location) (Term, error) {
	first, fromErr := time.Parse(time.DateOnly, from)
	last, toErr := time.Parse(time.DateOnly, to)
	switch {
	case fromErr != nil || toErr != nil:
		return Term{}, errors.New("not two days; give the first and the last, such as --from 2026-11-15 --to 2026-12-14")
	case last.Before(first):
		return Term{}, errors.New("the last day is before the first; swap them")
	case last.After(first.AddDate(0, 0, maxDays-1)):
		return Term{}, fmt.Errorf("over the limit of %d days; make several reports", maxDays)
	}
	return newTerm(from+"/"+to, first, last.AddDate(0, 0, 1), zone)
}

// newTerm returns the days of a zone from one date up to another, which are given in UTC.
func newTerm(label string, first, next time.Time, zone *time.Location) (Term, error) {
	// Some zones skip midnight, or have it twice, and time.Date does not say which it takes.
	from, fromErr := notices.ParseTime(first.Format(time.DateTime), zone)
	to, toErr := notices.ParseTime(next.Format(time.DateTime), zone)
	if fromErr != nil || toErr != nil {
		return Term{}, errors.New("not from 2000 to 9998; correct the year")
	}
	return Term{
		Period: timeline.Period{From: from.Unix(), To: to.Unix()},
		Zone:   zone,
		label:  label,
		last:   next.Unix() - snapshot.DaySecs,
	}, nil
}

// MonthBefore returns the month of UTC that ends where the term begins.
func (t Term) MonthBefore() Term { return MonthOf(t.From - 1) }

// IsRunningAt reports whether the term is not over at a time.
func (t Term) IsRunningAt(now time.Time) bool { return now.Unix() < t.To }

// SettledAt returns when the term is over, and the targets that hold for it can no longer change.
func (t Term) SettledAt() int64 { return max(t.To, timeline.MonthOf(t.last).To) }

// String returns the term for programs, such as 2026-11, 2026-Q4, 2026 or 2026-11-15/2026-12-14.
// Any zone but UTC follows in brackets.
func (t Term) String() string {
	if t.Zone == time.UTC {
		return t.label
	}
	return t.label + "[" + t.Zone.String() + "]"
}

// Name returns the term for people, such as "November 2026" or "1 Oct 2026 – 31 Dec 2026".
func (t Term) Name(l locale.Locale) string {
	l = l.In(t.Zone)
	if t.label == MonthOf(t.last).label {
		return l.Month(t.From)
	}
	if l.Date(t.From) == l.Date(t.To-1) {
		return l.Date(t.From)
	}
	return l.Date(t.From) + " – " + l.Date(t.To-1)
}
