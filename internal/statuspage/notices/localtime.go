package notices

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// The years that a time may be in.
const (
	firstYear = 2000
	lastYear  = 9999 // the last that has four digits
)

// LocalTime is what the clocks in some zone show. Unlike a time.Time it can be an hour that the zone skips,
// so that maintenance which first falls on such a night still repeats at the hour that was written.
type LocalTime struct {
	clock int64 // as if the zone were UTC
	zone  *time.Location
}

// ParseTime reads a date with a time of day. Without an offset it is in the zone, which may be nil.
func ParseTime(text string, zone *time.Location) (LocalTime, error) {
	text = strings.NewReplacer("UTC", "Z", "T", " ").Replace(strings.ToUpper(strings.TrimSpace(text)))
	for _, layout := range []string{"2006-01-02 15:04:05", "2006-01-02 15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			parsed, err := time.ParseInLocation(layout+offset, text, time.UTC)
			switch {
			case err != nil:
			case parsed.Year() < firstYear:
				return LocalTime{}, errors.New("is before the year 2000; correct the year")
			case offset == "" && zone == nil:
				return LocalTime{}, errors.New("has no offset or zone; add an offset, as in 2026-12-06T09:15:00Z or 2026-12-06T09:15:00+01:00, or a key such as timezone: Europe/Berlin")
			case offset == "":
				return LocalTime{parsed.Unix(), zone}, nil
			case zone != nil && localTime(parsed.In(zone)).Unix() == parsed.Unix():
				return localTime(parsed.In(zone)), nil
			default:
				return localTime(parsed), nil
			}
		}
	}
	return LocalTime{}, errors.New("is not a date with a time of day; write one such as 2026-12-06T09:15:00Z, or 2026-12-06 09:15 with a timezone")
}

// textIn writes the time so that ParseTime gives it back, with a zone of some name or with none.
func (t LocalTime) textIn(zone string) string {
	if zone != "" && zone == t.zone.String() {
		return time.Unix(t.clock, 0).UTC().Format("2006-01-02T15:04:05")
	}
	return time.Unix(t.Unix(), 0).In(t.zone).Format(time.RFC3339)
}

func localTime(t time.Time) LocalTime {
	_, offset := t.Zone()
	return LocalTime{t.Unix() + int64(offset), t.Location()}
}

// Unix returns the moment at which the clocks show this time. As in RFC 5545, an hour that comes twice means the first,
// and one that is skipped means the hour after. time.Date makes neither promise, and differs from zone to zone.
func (t LocalTime) Unix() int64 {
	before := t.offsetAt(t.clock - snapshot.DaySecs)
	after := t.offsetAt(t.clock - before)
	if t.offsetAt(t.clock-after) == after {
		return t.clock - after
	}
	return t.clock - before
}

func (t LocalTime) offsetAt(unix int64) int64 {
	_, offset := time.Unix(unix, 0).In(t.zone).Zone()
	return int64(offset)
}

// add returns the time that the clocks show some seconds further on.
func (t LocalTime) add(secs int64) LocalTime { return LocalTime{t.clock + secs, t.zone} }
