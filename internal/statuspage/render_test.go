package statuspage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/feed"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/web"
)

// fleet returns an overview with a random value from lowest to 1 on every day of every row. Each 500th row is down.
func fleet(rows, days int, lowest float64) *status.Overview {
	random := rand.New(rand.NewPCG(1, 2))
	now := time.Unix(1798190000, 0)
	grid := snapshot.GridAt(now, days)
	recent := timeline.Period{From: now.Unix() - 600, To: now.Unix()}
	answer := status.Answer{Period: timeline.Period{From: grid.Start, To: now.Unix()}, Rows: map[string]timeline.Timeline{}}
	var history []snapshot.Row
	for i := range rows {
		name := fmt.Sprintf("node-%d-%08x", i, random.Uint32())
		var values []float64
		var spans []timeline.Span
		for day := range days {
			values = append(values, lowest+(1-lowest)*random.Float64())
			spans = append(spans, timeline.Span{Period: timeline.Period{From: grid.Day(day), To: grid.Day(day + 1)}, Kind: timeline.Good, Loss: timeline.LossAt(values[day])})
		}
		last := timeline.Span{Period: recent, Kind: timeline.Good}
		if i%500 == 499 {
			last = timeline.Span{Period: recent, Kind: timeline.Bad, Loss: timeline.LossAt(0)}
		}
		answer.Rows[name] = timeline.Of(append(spans, last)...)
		history = append(history, snapshot.Row{Name: name, Values: snapshot.ValuesOf(values...)})
	}
	rules := timeline.Rules{Window: 300, Target: 0.999, RetireAfter: snapshot.DaySecs}
	record := status.NewRecord(status.Settings{Rules: rules, Header: "Nodes", Patience: time.Minute})
	record.SetHistory(grid, history, now)
	record.SetRecent(answer, now)
	return status.NewOverview(now, grid, []status.Group{record.Group(grid, notices.Effects{}, now)}, notices.Board{})
}

func testSite(t testing.TB) site {
	renderer, err := html.NewRenderer(html.Site{Title: "Status", Refresh: time.Minute})
	must(t, err)
	return site{Renderer: renderer, packer: &web.Packer{}}
}

func frontPage(t testing.TB, overview *status.Overview) string {
	return render(t, testSite(t).Front, overview)
}

// render returns one document, without the gzip form that serving it would need.
func render(t testing.TB, document func(io.Writer, *status.Overview) error, overview *status.Overview) string {
	var body strings.Builder
	if err := document(&body, overview); err != nil {
		t.Fatal(err)
	}
	return body.String()
}

func TestThePageIsBoundedAndTheAPIIsWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("renders for several seconds")
	}
	for _, c := range []struct {
		rows, days int
		lowest     float64
	}{{1000, 30, 0.99}, {10_000, 30, 0.99}, {1000, 366, 0}} {
		overview := fleet(c.rows, c.days, c.lowest)
		html := frontPage(t, overview)
		open, _, _ := strings.Cut(html, "<details")
		all := strings.Count(html, `<div class="days">`) - 1 // One is of all together.
		down := strings.Count(open, `class="row down"`)
		if all != 15_000/(c.days+1) || down != c.rows/500 || len(html) > 2_500_000 {
			t.Errorf("%+v: %d rows in %d bytes, of which %d are down and in view", c, all, len(html), down)
		}
		if !strings.Contains(html, ">"+format.Number(c.rows-all)+" more components are not shown here") {
			t.Errorf("%+v: it does not say what is left out", c)
		}
		if got := strings.Count(render(t, statusJSON, overview), `"name"`); got != c.rows {
			t.Errorf("%+v: the API has %d rows", c, got)
		}
		if page, err := testSite(t).render(overview, nil); err != nil || slices.Contains(slices.Collect(maps.Values(page.documents)), nil) {
			t.Errorf("%+v: a document is missing: %v", c, err)
		}
	}
}

func TestALargeGroupKeepsItsUnknownRowsWithinReach(t *testing.T) {
	overview := fleet(1300, 1, 1)
	overview.Groups[0].Rows[1290].State = status.Unknown
	_, folded, _ := strings.Cut(frontPage(t, overview), "<details")
	if first, _, _ := strings.Cut(folded, "</li>"); !strings.Contains(first, "node-1290-") {
		t.Errorf("the fold begins with %s", first)
	}
}

func TestTheFeedHasAHundredOutages(t *testing.T) {
	overview := &status.Overview{GeneratedAt: midnight(), Announcements: status.Outages{List: slices.Repeat([]status.Outage{{OverAt: 1}}, 101)}}
	text := render(t, feed.Feed{Link: testSite(t).Link, Events: events.Of(locale.English(), overview).Events}.WriteAtom, overview)
	expect(t, strings.Count(text, ": outage</title>"), 100)
	expect(t, strings.Count(text, " of downtime</title>"), 100)
}

func BenchmarkRender(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			overview := fleet(rows, 30, 0.99)
			site := testSite(b)
			for b.Loop() {
				if _, err := site.render(overview, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkRenderOnRequest(b *testing.B) {
	overview := fleet(1000, 30, 0.99)
	site := testSite(b)
	name := overview.Groups[0].Rows[499].Name
	for kind, wanted := range map[string]request{
		"row":    {path: rowPath, group: "Nodes", name: name},
		"day":    {path: rowPath, group: "Nodes", name: name, day: format.ISODate(overview.Grid.End())},
		"one":    {path: frontPath, search: name},
		"many":   {path: frontPath, search: "node"},
		"report": {path: reportPath},
	} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				_, err := site.answer(overview, wanted)
				must(b, err)
			}
		})
	}
}

func TestJSONHasTheBytesOfEncodingJSON(t *testing.T) {
	document := map[string]any{"z": "<a&b> \u2028 \x00\x7f ü \"", "a": []*string{nil}, "m": []int{}}
	var got strings.Builder
	want, err := json.Marshal(document)
	if err := errors.Join(err, writeJSON(&got, document)); err != nil || got.String() != string(want) {
		t.Errorf("got %s, %v; want %s", got.String(), err, want)
	}
}
