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
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
	"github.com/cluster-health/cluster-health/internal/web"
)

// fleet returns an overview with a random value from lowest to 1 on every day of every row. Each 500th row is down.
func fleet(rows, days int, lowest float64) *status.Overview {
	random := rand.New(rand.NewPCG(1, 2))
	group := status.Group{Header: "Nodes", Target: 0.999}
	for i := range rows {
		row := status.Row{Name: fmt.Sprintf("node-%d-%08x", i, random.Uint32()), Target: 0.999, Today: 1, Now: 1, State: status.Operational}
		values := make([]float64, days)
		for day := range values {
			values[day] = lowest + (1-lowest)*random.Float64()
		}
		row.Values = snapshot.ValuesOf(values...)
		if i%500 == 499 {
			row.State = status.Down
		}
		group.Rows = append(group.Rows, row)
	}
	return overviewOf(days, group)
}

func overviewOf(days int, groups ...status.Group) *status.Overview {
	now := time.Unix(1798190000, 0)
	for i, group := range groups {
		groups[i].Summary = status.Summarize(group.Rows...)
		groups[i].HistoryAt = now
	}
	return status.NewOverview(now, snapshot.GridAt(now, days), groups, notices.Board{})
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
		all := strings.Count(html, `<div class="figure">`) - 1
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

func TestAFeedEntryKeepsItsID(t *testing.T) {
	ids := func(gridStart int64, outages ...status.Outage) (found []string) {
		feed := render(t, testSite(t).feed, &status.Overview{Grid: snapshot.Grid{Start: gridStart}, Announcements: status.Outages{List: outages}})
		for _, part := range strings.Split(feed, "<id>")[2:] {
			id, _, _ := strings.Cut(part, "<")
			found = append(found, id)
		}
		return found
	}
	begun := func(group, name string, window int64, open bool) status.Outage {
		return status.Outage{Group: group, Name: name, Outage: timeline.Outage{Period: timeline.Period{From: window + 180, To: window + 240}, Window: window, Open: open}}
	}
	outage := begun("a", "bc", 90_000, true)
	ended := begun("a", "bc", 90_000, false)
	// Readers hold these, so they must be the same in every release.
	if got, want := append(ids(0, outage), ids(86400, ended)...), "urn:uuid:cb33af9d-1ed4-8a49-9f60-0dc4a7bd92ae"; got[0] != want || got[1] != want {
		t.Errorf("got %v, want %s twice", got, want)
	}
	if ids(0, outage)[0] == ids(0, begun("ab", "c", 90_000, false))[0] {
		t.Error("two rows share an id")
	}
	if ids(0, begun("", "", 0, true))[0] != ids(86400, begun("", "", 86400, true))[0] || ids(86400, begun("", "", 86400, false)) != nil {
		t.Error("an outage that is older than the history gets a new id each day")
	}
	outage.IsStartComing = true
	if ids(0, outage) != nil {
		t.Error("an outage is in the feed before its id is known")
	}
	if got := len(ids(-86400, make([]status.Outage, 101)...)); got != 100 {
		t.Errorf("%d entries", got)
	}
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
