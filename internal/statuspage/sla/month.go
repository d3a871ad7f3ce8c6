package sla

import (
	"errors"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const monthLayout = "2006-01"

// Month is a calendar month in UTC.
type Month struct{ timeline.Period }

// MonthOf returns the month in which a Unix time lies.
func MonthOf(unix int64) Month { return Month{timeline.MonthOf(unix)} }

// ParseMonth reads a month such as 2026-11.
func ParseMonth(text string) (Month, error) {
	first, err := time.Parse(monthLayout, text)
	if err != nil || first.Year() <= 1970 {
		return Month{}, errors.New("not a month; write the year and two digits, such as 2026-11")
	}
	return MonthOf(first.Unix()), nil
}

// MonthsOf returns the months that a period touches, newest first. A period that ends at the start of a month touches it.
func MonthsOf(p timeline.Period) (months []Month) {
	for month := MonthOf(p.To); month.To > p.From; month = month.Previous() {
		months = append(months, month)
	}
	return months
}

// IsRunningAt reports whether the month is not over at a time.
func (m Month) IsRunningAt(now time.Time) bool { return now.Unix() < m.To }

// Previous returns the month before.
func (m Month) Previous() Month { return MonthOf(m.From - 1) }

func (m Month) String() string { return time.Unix(m.From, 0).UTC().Format(monthLayout) }

// Name returns the month for people, such as "November 2026".
func (m Month) Name() string { return time.Unix(m.From, 0).UTC().Format("January 2006") }
