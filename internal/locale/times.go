package locale

import (
	"cmp"
	"strings"
	"time"
)

// The layouts of dates are texts too, written as package time takes them.

// TimeLayout returns the layout of Time.
func (l Locale) TimeLayout() string { return l.Say("2 Jan 2006, 15:04 MST") }

// ShortMonths returns what stands for "Jan" in a layout, from January on.
func (l Locale) ShortMonths() (names []string) {
	for month := time.January; month <= time.December; month++ {
		names = append(names, l.translate(month.String()[:3]))
	}
	return names
}

// ShortWeekdays returns the heads of a calendar, from Monday on.
func (l Locale) ShortWeekdays() (names []string) {
	for day := range time.Weekday(7) {
		names = append(names, l.translate(((day + time.Monday) % 7).String()[:3]))
	}
	return names
}

// Date writes the day of a Unix time, such as "25 Dec 2026".
func (l Locale) Date(unix int64) string { return l.format(unix, l.Say("2 Jan 2006")) }

// Time writes a Unix time, such as "25 Dec 2026, 10:04 UTC".
func (l Locale) Time(unix int64) string { return l.format(unix, l.TimeLayout()) }

// End is Time for the end of a period. It leaves out the date if the start has the same.
func (l Locale) End(from, to int64) string {
	if l.Date(from) == l.Date(to) {
		return l.format(to, "15:04 MST")
	}
	return l.Time(to)
}

// Month writes the month of a Unix time, such as "December 2026".
func (l Locale) Month(unix int64) string {
	at := l.at(unix)
	name := at.Month().String()
	return strings.Replace(at.Format(l.Say("January 2006")), name, l.translate(name), 1)
}

func (l Locale) format(unix int64, layout string) string {
	at := l.at(unix)
	name := at.Month().String()[:3]
	return strings.Replace(at.Format(layout), name, l.translate(name), 1)
}

func (l Locale) at(unix int64) time.Time { return time.Unix(unix, 0).In(cmp.Or(l.zone, time.UTC)) }
