package timeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

const midnight = 20_000 * snapshot.DaySecs

func testRules() Rules { return Rules{Window: 300, Target: 0.999, RetireAfter: snapshot.DaySecs} }

// pointsOf reads a picture with a character for each minute after midnight: - is up, x is down, h is half down,
// e is an error within target, o has no share, and a space has no sample. The windows are the means of five minutes.
func pointsOf(picture string) (readings, windows []series.Point) {
	values := map[rune]float64{'-': 1, 'x': 0, 'h': 0.5, 'e': 0.998, 'o': math.Inf(1)}
	picture += "    "
	for i, c := range picture {
		at := float64(midnight + 60*int64(i+1))
		if c != ' ' {
			readings = append(readings, series.Point{Time: at, Value: values[c]})
		}
		sum := 0.0
		count := 0.0
		for _, c := range picture[max(i-4, 0) : i+1] {
			if c != ' ' && c != 'o' {
				sum += values[c]
				count++
			}
		}
		windows = append(windows, series.Point{Time: at, Value: sum / count})
	}
	return readings, windows
}

// read returns what a query for a period would give at a time, in minutes after midnight.
func read(r Rules, picture string, from, to, now int) (Period, Timeline, float64) {
	p := Period{midnight + 60*int64(from), midnight + 60*int64(to)}
	asked := r.Range(p, 60, midnight+60*int64(now))
	isOutside := func(point series.Point) bool { return int64(point.Time) < asked.Start || int64(point.Time) > asked.End }
	readings, windows := pointsOf(picture)
	points := Points{Readings: slices.DeleteFunc(readings, isOutside), Windows: r.AddWindows(BadWindows{}, slices.DeleteFunc(windows, isOutside))}
	if to < now {
		return p, r.Read(p, points), math.NaN()
	}
	t, value := r.ReadRecent(p, points)
	return p, t, value
}

func describe(outages []Outage) (text string) {
	for _, o := range outages {
		text += fmt.Sprintf("%d-%d %.0fs id=%d open=%v; ", (o.From-midnight)/60, (o.To-midnight)/60, o.Downtime, (o.Window-midnight)/60, o.Open)
	}
	return strings.TrimSuffix(strings.ReplaceAll(text, " open=false", ""), "; ")
}

func TestOutages(t *testing.T) {
	for picture, want := range map[string]string{
		"------hxx-------":                     "6-9 150s id=5",
		"-e---e---e---e--":                     "",
		"---e-exxe--e----":                     "6-8 120s id=5",
		"---eeeeeeee-----":                     "3-11 1s id=5",
		"--xxe":                                "2-5 120s id=0 open=true",
		"--xxeeeeeeeeee":                       "2-14 121s id=0 open=true",
		"--x---x---------":                     "2-7 120s id=0",
		"--x-----x-------":                     "2-3 60s id=0; 8-9 60s id=5",
		"--xxxx      xxxx------":               "2-16 480s id=0",
		"--xxxxooooooxxxx------":               "2-16 480s id=0",
		"--xxxx-         xx----":               "2-6 240s id=0; 16-18 120s id=15",
		"--xxxx          ":                     "2-6 240s id=0 open=true",
		"------xx x xxx xx-----":               "6-17 660s id=5",
		"-    -   x     x    x   -     -    -": "6-21 900s id=5",
		"-------xx-":                           "7-9 120s id=5",
		"-x--x--x--":                           "1-10 180s id=0 open=true",
		"-x--x--x-----":                        "1-8 180s id=0",
		// The samples come less often from some time on.
		"----------x    x    x    x    x    x    -": "10-36 1560s id=10",
	} {
		_, timeline, _ := read(testRules(), picture, 0, len(picture), len(picture))
		if got := describe(testRules().Outages(timeline)); got != want {
			t.Errorf("%q gives %s, want %s", picture, got, want)
		}
	}
}

func TestARowThatFlappedUntilAPeriodsEndHasItsTrueEnd(t *testing.T) {
	_, timeline, _ := read(testRules(), "-x--x--x------------", 0, 10, 20)
	if got, want := describe(testRules().Outages(timeline)), "1-8 180s id=0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASilenceThatRetiresARowEndsItsOutage(t *testing.T) {
	rules := testRules()
	picture := "-xx" + strings.Repeat(" ", 60) + "xx"
	rules.RetireAfter = 3600
	_, timeline, _ := read(rules, picture, 0, len(picture), len(picture))
	if got, want := describe(rules.Outages(timeline)), "1-3 120s id=0; 63-65 120s id=60 open=true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheValueNow(t *testing.T) {
	for picture, want := range map[string]string{
		"-----h": "0.5", "-----h    ": "0.5", "-----h     ": "NaN", "-----hoooo": "0.5", "-----hooooo": "NaN",
		"-    -    h      ": "0.5", "-    -    h        ": "NaN", "-x--x--x--": "0.8",
	} {
		if _, _, got := read(testRules(), picture, 0, len(picture), len(picture)); fmt.Sprint(got) != want {
			t.Errorf("%q gives %v, want %s", picture, got, want)
		}
	}
}

func randomPicture(random *rand.Rand, length int) (picture string) {
	for len(picture) < length {
		picture += strings.Repeat("-", 1+random.IntN(20)) + strings.Repeat(string("xxho "[random.IntN(5)]), 7+random.IntN(20))
	}
	return picture[:length] + strings.Repeat("-", 10)
}

func TestReadingMinuteByMinuteGivesWhatReadingAtOnceDoes(t *testing.T) {
	rules := testRules()
	for seed := range uint64(20) {
		picture := randomPicture(rand.New(rand.NewPCG(seed, 0)), 150)
		var followed Timeline
		for now := 1; now <= len(picture); now++ {
			p, part, _ := read(rules, picture, now-10, now, now)
			followed = followed.Replace(p, part)
		}
		_, whole, _ := read(rules, picture, 0, len(picture), len(picture))
		if got, want := describe(rules.Outages(followed)), describe(rules.Outages(rules.Compact(whole))); got != want {
			t.Errorf("%q gives\n%s, want\n%s", picture, got, want)
		}
	}
}

func TestTrimKeepsEachDaysTotalsAndTheNewestOutages(t *testing.T) {
	rules := testRules()
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		picture := randomPicture(random, 2000) + strings.Repeat("xxxxxxxx        ", 100*random.IntN(2))
		_, whole, _ := read(rules, picture, 0, len(picture), len(picture))
		trimmed := rules.Trim(rules.Compact(whole), 20)
		all := rules.Outages(whole)
		kept := rules.Outages(trimmed)
		if len(kept) == 0 || describe(kept) != describe(all[len(all)-len(kept):]) || trimmed.Len() > 20+6 || !trimmed.IsTrimmed() || whole.IsTrimmed() {
			t.Errorf("seed %d: %d spans, with %s", seed, trimmed.Len(), describe(kept))
		}
		for day := midnight; day < whole.End(); day += snapshot.DaySecs {
			wantSecs, wantDowntime := whole.Totals(Period{day, day + snapshot.DaySecs})
			if secs, downtime := trimmed.Totals(Period{day, day + snapshot.DaySecs}); secs != wantSecs || math.Abs(downtime-wantDowntime) > 1e-6 {
				t.Errorf("seed %d: a day has %d s and %v s, want %d s and %v s", seed, secs, downtime, wantSecs, wantDowntime)
			}
		}
	}
}

func TestOutagesAreCountedWhetherOrNotTheyAreForgotten(t *testing.T) {
	rules := testRules()
	for seed := range uint64(20) {
		picture := randomPicture(rand.New(rand.NewPCG(seed, 0)), 4*1440)
		_, whole, _ := read(rules, picture, 0, len(picture), len(picture))
		var trimmed Timeline
		for day := int64(4); day >= 0; day-- { // as the past is read
			p := Period{midnight + day*snapshot.DaySecs, midnight + (day+1)*snapshot.DaySecs}
			trimmed = rules.Trim(trimmed.Replace(p, rules.Compact(whole)), 20)
		}
		for _, days := range []Period{{0, 1}, {1, 3}, {2, 3}, {0, 5}} {
			p := Period{midnight + days.From*snapshot.DaySecs, midnight + days.To*snapshot.DaySecs}
			want := 0
			for _, outage := range rules.Outages(whole) {
				if _, downtime := whole.Totals(outage.Intersect(p)); outage.Intersect(p).Secs() > 0 && downtime > 0 {
					want++
				}
			}
			if got, kept := rules.CountOutages(whole, p), rules.CountOutages(trimmed, p); got != want || kept != want || want == 0 {
				t.Errorf("seed %d, days %v: %d outages, and %d after trimming; want %d", seed, days, got, kept, want)
			}
		}
	}
}

func TestTheStepDividesTheWindow(t *testing.T) {
	for window, want := range map[int64]int64{1: 1, 30: 30, 90: 45, 300: 60, 86400: 60} {
		if got := (Rules{Window: window}).Step(); got != want {
			t.Errorf("%d gives %d, want %d", window, got, want)
		}
	}
}
