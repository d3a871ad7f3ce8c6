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

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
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
	return site{Renderer: renderer}
}

func frontPage(t testing.TB, overview *status.Overview) *web.Response {
	page, err := testSite(t).Front(overview)
	must(t, err)
	return page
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
	}{{1000, 30, 0.99}, {1000, 30, 0}, {10_000, 30, 0.99}, {1000, 366, 0}} {
		overview := fleet(c.rows, c.days, c.lowest)
		page := frontPage(t, overview)
		html := string(page.Body())
		open, _, _ := strings.Cut(html, "<details")
		if size := page.GzipSize(); size > 150_000 {
			t.Errorf("%+v: %d bytes with gzip", c, size)
		}
		all := strings.Count(html, `<div class="figure">`) - strings.Count(html, `class="row outage`) - 1
		down := strings.Count(open, `class="row down"`)
		if all != min(c.rows, 1200) || down != c.rows/500 {
			t.Errorf("%+v: %d rows, of which %d are down and in view", c, all, down)
		}
		if got := strings.Contains(html, "Not on this page: 8,800 rows"); got != (c.rows > 1000) {
			t.Errorf("%+v: it says that rows are left out: %v", c, got)
		}
		if got := strings.Contains(html, "Without bars"); c.rows == 1000 && got != (c.lowest == 0) {
			t.Errorf("%+v: it says that bars are left out: %v", c, got)
		}
		if got := strings.Count(render(t, statusJSON, overview), `"name"`); got != c.rows {
			t.Errorf("%+v: the API has %d rows", c, got)
		}
		if page, err := testSite(t).render(overview); err != nil || slices.Contains(slices.Collect(maps.Values(page.documents)), nil) {
			t.Errorf("%+v: a document is missing: %v", c, err)
		}
	}
}

func TestALargeGroupKeepsItsUnknownRowsWithinReach(t *testing.T) {
	overview := fleet(1300, 1, 1)
	overview.Groups[0].Rows[1290].State = status.Unknown
	_, folded, _ := strings.Cut(string(frontPage(t, overview).Body()), "<details")
	if first, _, _ := strings.Cut(folded, "</li>"); !strings.Contains(first, "node-1290-") {
		t.Errorf("the fold begins with %s", first)
	}
}

func TestTheFeedHasAHundredOutages(t *testing.T) {
	overview := &status.Overview{GeneratedAt: midnight(), Announcements: status.Outages{List: slices.Repeat([]status.Outage{{OverAt: 1}}, 101)}}
	text := render(t, feed.Feed{Link: testSite(t).Link, Events: events.Of(overview).Events}.WriteAtom, overview)
	expect(t, strings.Count(text, ": outage</title>"), 100)
	expect(t, strings.Count(text, " of downtime</title>"), 100)
}

func BenchmarkRender(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			overview := fleet(rows, 30, 0.99)
			site := testSite(b)
			for b.Loop() {
				if _, err := site.render(overview); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(frontPage(b, overview).GzipSize()), "gzip-B")
		})
	}
}

func TestLongNamesLeaveFewerRowsOnThePage(t *testing.T) {
	overview := fleet(1000, 1, 1)
	for i := range overview.Groups[0].Rows {
		overview.Groups[0].Rows[i].Name = fmt.Sprintf("%-4096d", i)
	}
	html := string(frontPage(t, overview).Body())
	if down := strings.Count(html, `class="row down"`); down != 2 || !strings.Contains(html, "Not on this page: 872 rows") {
		t.Errorf("the page has %d rows, of which %d are down", strings.Count(html, " data-item>"), down)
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
