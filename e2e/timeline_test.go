package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const requestsQuery = "sum by (node) (increase(ok[1d])) / sum by (node) (increase(all[1d]))"

func queryOf(metric string) string { return "avg by (node) (avg_over_time(" + metric + "[1d]))" }

// without returns a series with no samples from one time up to another.
func without(s testbed.Series, from, to time.Time) testbed.Series {
	first, _ := slices.BinarySearch(s.Timestamps, from.UnixMilli())
	end, _ := slices.BinarySearch(s.Timestamps, to.UnixMilli())
	s.Timestamps, s.Values = slices.Delete(s.Timestamps, first, end), slices.Delete(s.Values, first, end)
	return s
}

func (s apiStatus) row(name string) apiRow {
	for _, group := range s.Groups {
		if i := slices.IndexFunc(group.Rows, func(r apiRow) bool { return r.Name == name }); i >= 0 {
			return group.Rows[i]
		}
	}
	return apiRow{}
}

func (o apiOutages) of(name string) []apiOutage {
	return slices.DeleteFunc(slices.Clone(o.Outages), func(outage apiOutage) bool { return outage.Name != name })
}

func (s service) text(path string) string {
	s.t.Helper()
	return html.UnescapeString(string(s.get(path).body))
}

type apiSummary struct {
	Status    struct{ Indicator, Description string }
	Incidents []struct {
		Name      string
		StartedAt time.Time `json:"started_at"`
	}
}

func (s service) summary() (got apiSummary) {
	s.t.Helper()
	must(s.t, json.Unmarshal(s.get("/api/v2/summary.json").body, &got))
	return got
}

// releasedID returns the end of the feed id that the first release gives an outage, from the start of its first bad window.
func releasedID(group, name string, window time.Time) string {
	var text string
	for _, part := range []string{"outage", group, name, window.Format(time.RFC3339)} {
		text += fmt.Sprintf("%d:%s", len(part), part)
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("-%x</id>", sum[10:16])
}

// aligning rounds a range down to its step, as Thanos's query frontend does.
func aligning(w http.ResponseWriter, r *http.Request, store http.Handler) {
	step, _ := strconv.Atoi(r.Form.Get("step"))
	start, _ := strconv.Atoi(r.Form.Get("start"))
	end, _ := strconv.Atoi(r.Form.Get("end"))
	r.Form.Set("start", strconv.Itoa(start-start%step))
	asking("end", strconv.Itoa(end-end%step))(w, r, store)
}

func TestOutagesArePlacedToTheMinute(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	ten, longAgo := l.today-1440+600, l.today-4*1440

	slow, random := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "slow"}}, rand.New(rand.NewPCG(1, 2))
	for minute := ten - 600; minute < l.now+10; minute += 5 {
		slow.Add(l.at(minute).Add(time.Duration(random.IntN(6001)-3000)*time.Millisecond), upExcept(ten, ten+50)(minute))
	}
	store := storeWith(t, slow,
		l.series("up node=short", ten-600, upExcept(ten+3, ten+16)),
		l.series("up node=long", longAgo, upExcept(longAgo+7, longAgo+7+34*60+55)),
		without(l.series("up node=gap", ten-600, upExcept(ten, ten+120)), l.at(ten+57), l.at(ten+63)),
		minutely("up node=retired", l.start, longAgo, l.now-2*1440, upExcept(l.now-2*1440-20, l.now)),
		l.series("up node=always", -60, constant(0)),
		l.series("all node=busy", ten, func(minute int) float64 { return float64(600 * minute) }),
		l.series("ok node=busy", ten, func(minute int) float64 { return float64(600*minute - (minute-ten)/4) }),
	)
	front := startProxy(t, store)
	front.inject(aligning)
	for name, url := range map[string]string{"directly": store.URL, "behind a frontend that aligns": front.URL} {
		t.Run(name, func(t *testing.T) {
			s := startService(t, url, withPage, objects(
				map[string]any{"header": "Nodes", "query": nodeQuery},
				map[string]any{"header": "Requests", "query": requestsQuery},
				map[string]any{"header": "Own", "query": queryOf(`up{node="short"}`), "current": `avg by (node) (avg_over_time(up{node="short"}[5m]))`},
			))
			got, outages := s.status(), s.outages()
			expectEqual(t, outages.of("short"), []apiOutage{
				{"Nodes", "short", l.at(ten + 3), new(l.at(ten + 16)), 780, nil, 0},
				{"Own", "short", l.at(ten), new(l.at(ten + 20)), 780, nil, 0},
			})
			expectEqual(t, outages.of("gap"), []apiOutage{{"Nodes", "gap", l.at(ten), new(l.at(ten + 120)), 114 * 60, nil, 0}})
			expectEqual(t, outages.of("retired"), []apiOutage{{"Nodes", "retired", l.at(l.now - 2*1440 - 20), new(l.at(l.now - 2*1440)), 1200, nil, 0}})
			if found := outages.of("slow"); len(found) != 1 || math.Abs(float64(found[0].DowntimeSecs-3000)) > 60 {
				t.Errorf("with a sample each five minutes: %+v", found)
			}
			expectEqual(t, outages.of("busy"), nil)
			expectEqual(t, []any{got.row("busy").Status, got.row("slow").Status, got.Groups[2].Rows[0].Status}, []any{"operational", "operational", "operational"})
			expectEqual(t, []any{got.row("retired").Retired, got.row("always").Status, got.row("always").Since}, []any{true, "down", &l.start})

			expectText(t, s.text("/"), "lasted 13 min", "lasted about 20 min", "lasted 1 d 10 h 55 min", "UTC</time> or earlier", "1 retired row")
			expectText(t, s.text("/feed.atom"), "long (Nodes): 1 d 10 h 55 min of downtime", "short (Own): about 13 min of downtime", "UTC or earlier.",
				releasedID("Nodes", "short", l.at(ten)), releasedID("Own", "short", l.at(ten)), releasedID("Nodes", "long", l.at(longAgo+5)))
		})
	}
}

func TestARowThatFallsSilentWhileDownKeepsTheBannerFromGreen(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := storeWith(t, minutely("up node=silent", l.start, l.now-600, l.now-10, upExcept(l.now-30, l.now)), l.series("up node=fine", l.now-600, constant(1)))
	for _, query := range []string{nodeQuery, queryOf(`up{node="silent"}`)} {
		s := startService(t, store.URL, withPage, groups("Nodes", query))
		got, summary := s.status(), s.summary()
		expectEqual(t, s.outages(), apiOutages{false, []apiOutage{{"Nodes", "silent", l.at(l.now - 30), nil, 1200, new(l.at(l.now - 10)), 0}}})
		expectEqual(t, []any{got.Status, got.row("silent").Status, got.row("silent").Since}, []any{"unknown", "unknown", new(l.at(l.now - 30))})
		expectEqual(t, []any{summary.Status.Indicator, len(summary.Incidents)}, []any{"minor", 1})
		expectText(t, s.text("/"), `class="banner unknown"`, "end unknown: no data since")
		expectText(t, s.text("/feed.atom"), "silent (Nodes): outage")
	}
}

func TestAvailabilityIsWeightedByTheTimeWithData(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	joined := l.today - 4*1440 - 60
	store := storeWith(t,
		minutely("up node=late", l.start, joined, joined+49*60, upExcept(joined, joined+30)),
		l.series("up node=down", l.now-30*1440, upExcept(l.now-11*60, l.now+10)),
		minutely("up node=over", l.start, l.today-3*1440, l.today, func(minute int) float64 { return []float64{0.9, 1.001, 1.001}[minute/1440-27] }),
		l.series("up node=over-now", l.today-1440, constant(1.001)),
		l.series("up node=new", l.today, constant(1)),
	)
	s := startService(t, store.URL, withPage, groups("Nodes", nodeQuery))
	got := s.status()
	late, over := got.row("late"), got.row("over")
	expectEqual(t, []any{late.Availability, late.ObservedSecs, late.Uptime}, []any{1 - 0.5/49, 49 * 3600, 2.5 / 3})
	expectEqual(t, []any{over.Availability, over.Uptime, over.OutOfRange, got.row("over-now").Status}, []any{2.9 / 3, 0.9, true, "operational"})
	page := s.text("/")
	expectText(t, page, ">98.97%<", ">96.66%<small>over 3 days", ">98.4")
	if strings.Contains(page, "out of range") {
		t.Error("the page marks 1.001")
	}
	expectText(t, s.text("/badge.svg?group=Nodes&name=down"), "down: down, 98.4", "% over 30 days")
	expectText(t, s.text("/badge.svg?group=Nodes&name=new"), "new: operational, 100% over ")
}

func TestAGroupWithNoLiveRowIsNotOperational(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	store := storeWith(t, l.series("up node=a", l.now-60, constant(1)), minutely("old node=b", l.start, l.now-240, l.now-180, constant(1)))
	for want, other := range map[string]map[string]any{
		"No known problems":       {"header": "Empty", "query": queryOf("absent")},
		"1 retired row":           {"header": "Retired", "query": queryOf("old"), "retireAfter": "2h"},
		"All systems operational": {"header": "Mixed", "query": queryOf(`{__name__=~"up|old"}`), "retireAfter": "2h"},
	} {
		s := startService(t, store.URL, withPage, objects(map[string]any{"header": "Nodes", "query": nodeQuery}, other))
		s.awaitWholePage()
		expectText(t, s.text("/"), want)
		expectEqual(t, s.summary().Status.Description == "All systems operational", other["header"] == "Mixed")
	}
}

func TestTheLiveRowsOfAChurningFleetAreOnThePage(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	var fleet []testbed.Series
	for n := range 2000 {
		born := l.now - 3*1440 + n
		fleet = append(fleet, minutely(fmt.Sprint("up node=dead-", n), l.start, born, born+60, constant(1)))
	}
	for n := range 20 {
		fleet = append(fleet, l.series(fmt.Sprint("up node=live-", n), l.now-30, constant(1)))
	}
	s := startBuild(t, plainProgram, storeWith(t, fleet...).URL, withPage, groups("Nodes", nodeQuery), "REFRESH_SECS=3600")
	for _, r := range s.status().Groups[0].Rows {
		if strings.HasPrefix(r.Name, "dead") && (!r.Retired || r.ObservedSecs != 3600) {
			t.Fatalf("got %+v", r)
		}
	}
	inView, _, _ := strings.Cut(s.text("/"), "<details")
	expectText(t, inView, "All systems operational", `"unknown"><span class="count">20 operational</span></span></p>`)
	expectEqual(t, strings.Count(inView, "<bdi>live-"), 20)
}

func TestAnOpenOutageAndQuietRowsOutlastFlappingNeighbours(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	began, together := l.now-3*1440, l.now-2*1440
	fleet := []testbed.Series{l.series("up node=first", began-60, upExcept(began, l.now+10))}
	for n := range 120 {
		fleet = append(fleet, minutely(fmt.Sprint("up node=rack-", n), l.start, together-20, together+20, upExcept(together, together+10)))
	}
	// Each row is down for one minute in eight. They take turns, so that some have an open outage whenever the test runs.
	for n := range 10 {
		fleet = append(fleet, l.series(fmt.Sprint("up node=flapping-", n), l.now-1440, func(minute int) float64 { return float64(min((minute+n)%8, 1)) }))
	}
	s := startBuild(t, plainProgram, storeWith(t, fleet...).URL, withPage, groups("Nodes", nodeQuery), "REFRESH_SECS=3600")
	got := s.outages()
	if first := got.of("first"); !got.Truncated || len(got.Outages) != 1000 || len(first) != 1 || !first[0].Start.Equal(l.at(began)) || first[0].End != nil {
		t.Errorf("truncated is %v with %d outages, and the first row has %+v", got.Truncated, len(got.Outages), first)
	}
	for n := range 120 {
		expectEqual(t, len(got.of(fmt.Sprint("rack-", n))), 1)
	}
	expectText(t, s.text("/feed.atom"), releasedID("Nodes", "first", l.at(began/5*5)), "<published>"+l.at(began).Format(time.RFC3339))
	incidents := s.summary().Incidents
	if len(incidents) < 2 {
		t.Fatalf("want the open outages of the first row and a flapping one; got %+v", incidents)
	}
	oldest := incidents[len(incidents)-1]
	expectEqual(t, []any{oldest.Name, oldest.StartedAt}, []any{"first (Nodes): outage", l.at(began)})
}
