// Package format writes times, durations and counts as text, in the same way on every page and in the terminal.
package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// RFC3339 writes a Unix time for programs, such as "2026-12-25T10:04:00Z".
func RFC3339(unix int64) string {
	return time.Unix(unix, 0).UTC().Format(time.RFC3339)
}

// Time writes a Unix time for people, such as "25 Dec 2026, 10:04 UTC".
func Time(unix int64) string {
	return time.Unix(unix, 0).UTC().Format("2 Jan 2006, 15:04 UTC")
}

// ISODate writes the UTC day of a Unix time, such as 2026-12-06.
func ISODate(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.DateOnly) }

// Duration writes seconds in their two largest units, such as "1 d 10 h".
func Duration(secs int64) string {
	units := []struct {
		secs int64
		name string
	}{{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}}
	for i, unit := range units {
		if secs >= unit.secs {
			text := fmt.Sprintf("%d %s", secs/unit.secs, unit.name)
			if rest := secs % unit.secs; rest > 0 && rest >= units[i+1].secs {
				text += fmt.Sprintf(" %d %s", rest/units[i+1].secs, units[i+1].name)
			}
			return text
		}
	}
	return "under 1 s"
}

// ExactDuration is Duration with the minutes kept beyond a day, such as "1 d 10 h 55 min".
func ExactDuration(secs int64) string {
	const day = 86400
	if secs < day || secs%day < 60 {
		return Duration(secs)
	}
	return Duration(secs-secs%day) + " " + Duration(secs%day-secs%60)
}

// Round returns seconds as a whole number.
func Round(secs float64) int64 { return int64(math.Round(secs)) }

// Window writes a whole number of seconds as a query does, in the largest unit that holds it, such as "90m".
func Window(window time.Duration) string {
	switch {
	case window%time.Hour == 0:
		return fmt.Sprintf("%dh", window/time.Hour)
	case window%time.Minute == 0:
		return fmt.Sprintf("%dm", window/time.Minute)
	}
	return fmt.Sprintf("%ds", window/time.Second)
}

// Number writes a count with its digits in groups of three, such as "8,800".
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count writes a count and its noun, such as "1 row" or "8,800 rows".
func Count(n int, noun string) string {
	return Number(n) + " " + plural(n, noun)
}

// PlainCount is Count without the commas, for output that scripts read too.
func PlainCount(n int, noun string) string {
	return strconv.Itoa(n) + " " + plural(n, noun)
}

// Capitalize makes a heading or a sentence of a phrase that starts with an ASCII character.
func Capitalize(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
