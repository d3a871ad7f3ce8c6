package snapshot

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

const midnight = 1798156800 // 2026-12-25

func TestMain(m *testing.M) {
	// Set before the command line is parsed, so that -rapid.seed there still wins.
	if err := flag.Set("rapid.seed", "30"); err != nil {
		panic(err)
	}
	m.Run()
}

func named(name string, points ...series.Point) series.Series {
	return series.Series{Labels: []series.Label{{Name: "node", Value: name}}, Points: points}
}

func TestGridFollowsTheUTCDay(t *testing.T) {
	want := series.Range{Start: midnight - 29*86400, End: midnight, Step: 86400}
	for _, text := range []string{
		"2026-12-25T00:00:00Z", "2026-12-25T23:59:59.999999999Z", "2026-12-26T13:59:59+14:00", "2026-12-24T13:00:00-11:00",
	} {
		now, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t.Fatal(err)
		}
		if grid := GridAt(now, 30); grid.Start != midnight-30*86400 || grid.Range() != want {
			t.Errorf("%s: grid %+v asks for %+v, want %+v", text, grid, grid.Range(), want)
		}
	}
}

func TestSparseDaysLandInTheirCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		days := rapid.IntRange(1, 366).Draw(t, "days")
		now := time.Unix(rapid.Int64Range(1e9, 5e9).Draw(t, "now"), 0).UTC()
		present := rapid.SliceOfNDistinct(rapid.IntRange(0, days-1), 1, days, rapid.ID).Draw(t, "present, in any order")

		want := make([]float64, days)
		for day := range want {
			want[day] = math.NaN()
		}
		s := named("a")
		for _, day := range present {
			want[day] = rapid.Float64().Draw(t, "value")
			// By the calendar, not by the grid's own arithmetic.
			endOfDay := time.Date(now.Year(), now.Month(), now.Day()-days+day+1, 0, 0, 0, 0, time.UTC)
			s.Points = append(s.Points, series.Point{Time: float64(endOfDay.Unix()), Value: want[day]})
		}

		rows, err := GridAt(now, days).AppendRow(nil, s)
		if err != nil {
			t.Fatal(err)
		}
		got := roundTrip(t, Snapshot{Groups: []Group{{Rows: rows}}}).Groups[0].Rows[0]
		if diff := cmp.Diff(want, slices.Collect(got.Values.All()), cmpopts.EquateNaNs()); diff != "" || got.Name != "a" {
			t.Fatal(got.Name, diff)
		}
	})
}

func TestASeriesWithoutDataHasNoRow(t *testing.T) {
	grid := GridAt(time.Unix(midnight, 0), 30)
	for _, s := range []series.Series{named("none"), named("NaN", series.Point{Time: midnight, Value: math.NaN()})} {
		if rows, err := grid.AppendRow([]Row{{Name: "earlier"}}, s); err != nil || len(rows) != 1 {
			t.Errorf("%v: rows %v, %v", s, rows, err)
		}
	}
}

func TestBreaches(t *testing.T) {
	at := func(times ...float64) series.Series {
		s := named("a")
		for _, when := range times {
			s.Points = append(s.Points, series.Point{Time: when, Value: math.NaN()})
		}
		return s
	}
	for _, c := range []struct {
		input series.Series
		want  string
	}{
		{at(midnight - 1), `series "a": timestamp 1798156799 is off the grid`},
		{at(midnight - 86400 + 0.001), "timestamp 1798070400.001 is off the grid"},
		{at(midnight + 86400), "is outside the window 1795651200 to 1798156800"},
		{at(midnight - 30*86400), "is outside the window"},
		{at(midnight * 1000), "is outside the window"},
		{at(-1e300), "is outside the window"},
		{at(midnight, midnight-86400, midnight), "timestamp 1798156800 comes twice"},
		{series.Series{}, "a series has no label and needs exactly one"},
		{series.Series{Points: []series.Point{{Time: midnight}}}, "needs exactly one; it has data only on 2026-12-24 (UTC)"},
		{series.Series{Points: []series.Point{{Time: midnight}, {Time: midnight - 5*86400}}}, "it has data on 2 days, from 2026-12-19 to 2026-12-24 (UTC)"},
		{
			series.Series{Labels: []series.Label{{Name: "__name__"}, {Name: "job"}, {Name: "service"}}},
			"a series has 3 labels (__name__, job, service) and needs exactly one; wrap the query, as in: avg by (service) (...)",
		},
		{series.Series{Labels: []series.Label{{Name: "ingress"}, {Name: "namespace"}}}, "join them into one"},
		{series.Series{Labels: []series.Label{{Name: "job"}, {Name: "queue"}}}, "avg by (queue) (...)"},
		{series.Series{Labels: []series.Label{{Name: "__name__"}, {Name: "job"}}}, "avg by (job) (...)"},
	} {
		if _, err := GridAt(time.Unix(midnight, 0), 30).AppendRow(nil, c.input); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error = %v, want one with %q", err, c.want)
		}
	}
}
