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

func minutes(from, to int) Period { return Period{midnight + 60*int64(from), midnight + 60*int64(to)} }

// pointsOf reads a picture with a character for each minute after midnight: - is up, x is down, h is half down, b loses 6 s,
// e is a little below target, o has no requests, ? is no share, and a space has no sample.
func pointsOf(picture string) (points []series.Point) {
	values := map[rune]float64{'-': 1, 'x': 0, 'h': 0.5, 'b': 0.9, 'e': 0.998, 'o': math.Inf(-1), '?': 5}
	for i, c := range picture {
		if c != ' ' {
			points = append(points, series.Point{Time: float64(minutes(i, i+1).To), Value: values[c]})
		}
	}
	return points
}

// readPart returns what a query for a period would give at a time.
func readPart(r Rules, points []series.Point, p Period, now int64) Timeline {
	asked := r.Range(p, now)
	isOutside := func(point series.Point) bool { return int64(point.Time) < asked.Start || int64(point.Time) > asked.End }
	reader := Reader{Rules: r}
	return reader.Read(p, slices.DeleteFunc(slices.Clone(points), isOutside))
}

func read(r Rules, picture string) (Timeline, Period) {
	whole := minutes(0, len(picture))
	return readPart(r, pointsOf(picture), whole, whole.To), whole
}

func describe(outages []Outage) string {
	var parts []string
	for _, o := range outages {
		text := fmt.Sprintf("%d-%d %.0fs seen=%d", (o.From-midnight)/60, (o.To-midnight)/60, o.Downtime, (o.SeenAt-midnight)/60)
		if o.Open {
			text += " open"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

func spansOf(t Timeline) []Span { return slices.Collect(t.Spans(Always())) }

func TestOutages(t *testing.T) {
	for picture, want := range map[string]string{
		"------hxx-------":                     "6-9 150s seen=7",
		"-e---e---e---e--":                     "",
		"---e-exxe--e----":                     "6-8 120s seen=7",
		"---eeeeeeee-----":                     "",
		"---bb-----":                           "",
		"---bb":                                "",
		"---bb-b-----":                         "3-7 18s seen=4",
		"--" + strings.Repeat("e", 125) + "-":  "2-127 15s seen=3",
		"--xxe":                                "2-4 120s seen=3 open",
		"--xxeeeeeeeeee":                       "2-14 121s seen=3 open",
		"--x---x---------":                     "2-7 120s seen=3",
		"--x-----x-------":                     "2-3 60s seen=3; 8-9 60s seen=9",
		"--xxxx      xxxx------":               "2-16 480s seen=3",
		"--xxxx     xxxx------":                "2-15 780s seen=3",
		"--xxxxooooooxxxx------":               "2-16 480s seen=3",
		"--xxxx-         xx----":               "2-6 240s seen=3; 16-18 120s seen=17",
		"--xxxx          ":                     "2-6 240s seen=3 open",
		"--xx??x--":                            "2-7 300s seen=3",
		"------xx x xxx xx-----":               "6-17 660s seen=7",
		"-    -   x     x    x   -     -    -": "6-21 900s seen=10",
		"-------xx-":                           "7-9 120s seen=8",
		"-x--x--x--":                           "1-8 180s seen=2 open",
		"-x--x--x-----":                        "1-8 180s seen=2",
		// The samples come less often from some time on.
		"----------x    x    x    x    x    x    -": "10-36 1560s seen=11",
	} {
		got := describe(testRules().Outages(read(testRules(), picture)))
		if got != want {
			t.Errorf("%q gives %s, want %s", picture, got, want)
		}
	}
}

func TestAnOutageNeedsAWindowBelowTarget(t *testing.T) {
	lax := testRules()
	lax.Target = 0.5
	own := lax
	own.ReadsWindows = true
	for _, c := range []struct {
		rules         Rules
		picture, want string
	}{
		{lax, "--xx------", ""},
		{lax, "--xxh-----", ""},
		{lax, "--xxx-----", "2-5 180s seen=3"},
		{own, "--xx------", "2-4 120s seen=3"},
	} {
		got := describe(c.rules.Outages(read(c.rules, c.picture)))
		if got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestASilenceThatRetiresARowEndsItsOutage(t *testing.T) {
	rules := testRules()
	rules.RetireAfter = 3600
	got := describe(rules.Outages(read(rules, "-xx"+strings.Repeat(" ", 60)+"xx")))
	if got != "1-3 120s seen=2; 63-65 120s seen=64 open" {
		t.Errorf("got %s", got)
	}
}

func TestTheShareNow(t *testing.T) {
	for picture, want := range map[string]string{
		"-----h": "0.5", "-----h     ": "0.5", "-----h      ": "NaN", "-----hooooo": "0.5", "-----hoooooo": "NaN", "-x--x--x--": "0.8", "": "NaN",
	} {
		timeline, whole := read(testRules(), picture)
		got := fmt.Sprint(testRules().ShareNow(timeline, whole.To))
		if got != want {
			t.Errorf("%q gives %v, want %s", picture, got, want)
		}
	}
}

func TestTotals(t *testing.T) {
	timeline, whole := read(testRules(), "--b-oo"+strings.Repeat(" ", 10)+"xxxx")
	got := timeline.Totals(whole, Periods{minutes(15, 17)})
	want := Totals{Measured: 9 * 60, Excluded: 2 * 60, Unknown: 9 * 60, Lost: 186, Idle: 120, Excused: 60}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnAnswerWithLessNeverReplacesOneWithMore(t *testing.T) {
	known, whole := read(testRules(), "--xxxx----------")
	for picture, want := range map[string]string{
		"                ": "240 true", "        --------": "240 true", "--xx------------": "120 false",
	} {
		newer, _ := read(testRules(), picture)
		updated, hasLess := Rules{Window: 300}.Update(known, whole, newer)
		got := fmt.Sprint(updated.Totals(whole, nil).Lost, hasLess)
		if got != want {
			t.Errorf("%q gives %s, want %s", picture, got, want)
		}
	}
}

func TestRowsThatShareANameAreAsBadAsTheWorst(t *testing.T) {
	a, _ := read(testRules(), "--xx-h----")
	b, _ := read(testRules(), "   hxoo-------")
	want, _ := read(testRules(), "--xxxh--------")
	got := Worst(a, b)
	if got.Totals(Always(), nil) != want.Totals(Always(), nil) {
		t.Errorf("got %v, want %v", spansOf(got), spansOf(want))
	}
}

func TestTheStepDividesTheWindow(t *testing.T) {
	for window, want := range map[int64]int64{1: 1, 30: 30, 90: 45, 300: 60, 3600: 60, 7200: 120, 86400: 1440} {
		got := Rules{Window: window}.Step()
		if got != want {
			t.Errorf("%d gives %d, want %d", window, got, want)
		}
	}
}

func randomPicture(random *rand.Rand, length int) (picture string) {
	for len(picture) < length {
		picture += strings.Repeat("-", random.IntN(20)) + strings.Repeat(string("xxhbeo "[random.IntN(7)]), 1+random.IntN(12))
	}
	return picture[:length]
}

func TestReadingMinuteByMinuteGivesWhatReadingAtOnceDoes(t *testing.T) {
	rules := testRules()
	for seed := range uint64(30) {
		picture := randomPicture(rand.New(rand.NewPCG(seed, 0)), 1000)
		points := pointsOf(picture)
		var followed Timeline
		for now := range len(picture) {
			recent := rules.Recent(minutes(now, now+1).To)
			followed = followed.Replace(recent, readPart(rules, points, recent, recent.To))
		}
		whole, _ := read(rules, picture)
		if !slices.Equal(spansOf(followed), spansOf(whole)) {
			t.Errorf("seed %d gives\n%v, want\n%v", seed, spansOf(followed), spansOf(whole))
		}
	}
}

// noisyDays returns three days with errors of up to some share in most minutes, and with outages, gaps and idle time.
func noisyDays(random *rand.Rand, worst float64) (points []series.Point) {
	picture := strings.Repeat("-", 600) + randomPicture(random, 200)
	points = pointsOf(strings.Repeat(picture, 6)[:3*1440])
	for i, point := range points {
		if point.Value == 1 && random.IntN(4) > 0 {
			points[i].Value = 1 - worst*math.Pow(random.Float64(), 3)
		}
	}
	return points
}

func TestACompactDayIsSmallAndKeepsItsTotalsAndOutages(t *testing.T) {
	rules := testRules()
	whole := minutes(0, 3*1440)
	for seed := range uint64(40) {
		worst := []float64{0.0005, 0.003, 0.01, 0.5}[seed%4]
		fine := readPart(rules, noisyDays(rand.New(rand.NewPCG(seed, 0)), worst), whole, whole.To)
		compact := fine
		for _, day := range []Period{minutes(1440, 2880), minutes(0, 1440)} {
			compact = rules.Compact(compact, day)
			got := compact.Totals(day, nil)
			want := fine.Totals(day, nil)
			count := len(slices.Collect(compact.Spans(day)))
			if got.Measured != want.Measured || math.Abs(got.Lost-want.Lost) > 0.001 || count > maxSpans {
				t.Errorf("seed %d: %d spans with %+v, want %+v", seed, count, got, want)
			}
		}
		got := describe(rules.Outages(compact, whole))
		want := describe(rules.Outages(fine, whole))
		if got != want || want == "" {
			t.Errorf("seed %d gives\n%s, want\n%s", seed, got, want)
		}
	}
}

func TestACompactDayKeepsTheMinutesOfAnOutage(t *testing.T) {
	rules := testRules()
	day := minutes(0, 1440)
	points := pointsOf(strings.Repeat("-", 600) + "xxxxxxxbbbbbbbb" + strings.Repeat("-", 825))
	for i := range points {
		points[i].Value = min(points[i].Value, 1-float64(i%7)/1e5)
	}
	got := rules.Compact(readPart(rules, points, day, day.To), day).Totals(day, Periods{minutes(600, 607)})
	if got.Excused != 420 {
		t.Errorf("got %+v", got)
	}
}
