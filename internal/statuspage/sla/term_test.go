package sla

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

func TestATermIsWholeDaysOfItsZone(t *testing.T) {
	zone := func(name string) *time.Location {
		found, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	describe := func(term Term, err error) string {
		if err != nil {
			return err.Error()
		}
		utc := func(at int64) string { return time.Unix(at, 0).UTC().Format("01-02 15:04") }
		return fmt.Sprint(term, " | ", term.Name(locale.English()), " | ", utc(term.From), " | ", utc(term.To), " | ", utc(term.SettledAt()))
	}
	newYearInTokyo := time.Date(2026, 12, 31, 16, 0, 0, 0, time.UTC)
	for want, got := range map[string]string{
		"2026-12[Asia/Tokyo] | December 2026 | 11-30 15:00 | 12-31 15:00 | 01-01 00:00":                  describe(LastMonth(newYearInTokyo, zone("Asia/Tokyo"))),
		"2026-11 | November 2026 | 11-01 00:00 | 12-01 00:00 | 12-01 00:00":                              describe(LastMonth(newYearInTokyo, zone("UTC"))),
		"2026-Q4[Europe/Berlin] | 1 Oct 2026 – 31 Dec 2026 | 09-30 22:00 | 12-31 23:00 | 01-01 00:00":    describe(ParseQuarter("2026-q4", zone("Europe/Berlin"))),
		"2026[America/Los_Angeles] | 1 Jan 2026 – 31 Dec 2026 | 01-01 08:00 | 01-01 08:00 | 01-01 08:00": describe(ParseYear("2026", zone("America/Los_Angeles"))),
		// That day has no midnight.
		"2026-09-06/2026-09-06[America/Santiago] | 6 Sep 2026 | 09-06 04:00 | 09-07 03:00 | 10-01 00:00": describe(ParseDays("2026-09-06", "2026-09-06", zone("America/Santiago"))),

		"the last day is before the first; swap them":                 describe(ParseDays("2026-09-06", "2026-09-05", time.UTC)),
		"over the limit of 1100 days; make several reports":           describe(ParseDays("2020-01-01", "2026-01-01", time.UTC)),
		"not a quarter; write the year and Q1 to Q4, such as 2026-Q4": describe(ParseQuarter("2026-Q5", time.UTC)),
		"not from 2000 to 9998; correct the year":                     describe(ParseYear("0026", time.UTC)),
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// FuzzTerm holds each term that is accepted to whole days of its zone, and to a name that reads back as the same term.
func FuzzTerm(f *testing.F) {
	// Santiago skips a midnight each year, and Havana has one twice.
	var zones []*time.Location
	for _, name := range []string{"UTC", "America/Santiago", "America/Havana", "Asia/Kathmandu", "Pacific/Kiritimati"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			f.Fatal(err)
		}
		zones = append(zones, zone)
	}
	for _, text := range []string{"2026-11", "2026-q4", "2028", "2026-09-06/2026-09-06", "2024-01-01/2027-01-04", "9999-12"} {
		for place := range zones {
			f.Add(text, uint8(place))
		}
	}
	parseDays := func(text string, zone *time.Location) (Term, error) {
		from, to, _ := strings.Cut(text, "/")
		return ParseDays(from, to, zone)
	}
	parsers := []func(string, *time.Location) (Term, error){ParseMonth, ParseQuarter, ParseYear, parseDays}

	f.Fuzz(func(t *testing.T, text string, place uint8) {
		zone := zones[int(place)%len(zones)]
		date := func(at int64) string { return time.Unix(at, 0).In(zone).Format(time.DateOnly) }
		for _, parse := range parsers {
			term, err := parse(text, zone)
			if err != nil {
				continue
			}
			if date(term.From-1) == date(term.From) || date(term.To-1) == date(term.To) {
				t.Errorf("%s begins or ends within a day: %v", term, term.Period)
			}
			days, err := ParseDays(date(term.From), date(term.To-1), zone)
			if err != nil || days.Period != term.Period || days.last != term.last {
				t.Errorf("%s is %v, but its days are %v, %v", term, term.Period, days.Period, err)
			}
			name, _, _ := strings.Cut(term.String(), "[")
			again, err := parse(name, zone)
			if err != nil || again != term {
				t.Errorf("%s reads back as %s, %v", term, again, err)
			}
		}
	})
}

func TestWhatIsObservedAndWhatIsLeftOutAddUpToTheTerm(t *testing.T) {
	kathmandu, _ := time.LoadLocation("Asia/Kathmandu")
	term, _ := ParseDays("2026-04-02", "2026-04-11", kathmandu)
	reasons := map[Reason]bool{}
	forRandomWorlds(t, func(seed uint64, _ *rand.Rand, w world) {
		now := time.Unix(inApril(0, len(w.rows[0])).To, 0)
		overview := status.NewOverview(now, snapshot.GridAt(now, 35), []status.Group{w.group(t)}, notices.Board{})
		report := NewReport(overview, Contract{Term: term, Rows: []string{"a"}})
		for _, row := range report.Rows {
			secs := row.ObservedSecs
			for _, omission := range report.Omissions() {
				secs += omission.Secs()
				reasons[omission.Reason] = true
			}
			if secs != term.Secs() {
				t.Errorf("seed %d: %d s of %d are accounted for", seed, secs, term.Secs())
			}
		}
	})
	if !reasons[InMaintenance] || !reasons[NotMeasured] {
		t.Errorf("the worlds give only %v", reasons)
	}
}

func TestAReportOnSomeRowsIsAsCompleteAsTheirGroups(t *testing.T) {
	gappy := world{rows: []life{upFor(32).with(3*minutesInDay, 6*minutesInDay, noSample), upFor(32).with(0, 9*minutesInDay, noSample)}}.group(t)
	whole := world{rows: []life{upFor(32)}}.group(t)
	now := time.Unix(inApril(0, 32*minutesInDay).To, 0)
	overview := status.NewOverview(now, snapshot.GridAt(now, 35), []status.Group{gappy, whole}, notices.Board{})
	all := NewReport(overview, Contract{Term: april()})
	ofGappy := NewReport(overview, Contract{Term: april(), Rows: []string{"b"}})
	if !all.IsComplete() || ofGappy.IsComplete() {
		t.Errorf("got %q and %q", all.Caveat(locale.English()), ofGappy.Caveat(locale.English()))
	}
}
