package page

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const requestsQuery = "sum by (node) (increase(ok[1d])) / sum by (node) (increase(all[1d]))"

func queryOf(metric string) string { return "avg by (node) (avg_over_time(" + metric + "[1d]))" }

// without returns a series with no samples from one time up to another.
func without(s testbed.Series, from, to time.Time) testbed.Series {
	first, _ := slices.BinarySearch(s.Timestamps, from.UnixMilli())
	end, _ := slices.BinarySearch(s.Timestamps, to.UnixMilli())
	s.Timestamps = slices.Delete(s.Timestamps, first, end)
	s.Values = slices.Delete(s.Values, first, end)
	return s
}

func rowNamed(s e2e.APIStatus, name string) e2e.APIRow {
	for _, group := range s.Groups {
		if i := slices.IndexFunc(group.Rows, func(r e2e.APIRow) bool { return r.Name == name }); i >= 0 {
			return group.Rows[i]
		}
	}
	return e2e.APIRow{}
}

func outagesOf(o e2e.APIOutages, name string) []e2e.APIOutage {
	return slices.DeleteFunc(slices.Clone(o.Outages), func(outage e2e.APIOutage) bool { return outage.Name != name })
}

type apiSummary struct {
	Status    struct{ Indicator, Description string }
	Incidents []struct {
		Name      string
		StartedAt time.Time `json:"started_at"`
	}
}

func summaryOf(s e2e.Service) (got apiSummary) {
	s.T.Helper()
	e2e.Must(s.T, json.Unmarshal(s.Get("/api/v2/summary.json").Body, &got))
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
	e2e.Asking("end", strconv.Itoa(end-end%step))(w, r, store)
}

func TestOutagesArePlacedToTheMinute(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	ten := l.Today - 1440 + 600
	longAgo := l.Today - 4*1440

	slow := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "slow"}}
	random := rand.New(rand.NewPCG(1, 2))
	for minute := ten - 600; minute < l.Now+10; minute += 5 {
		slow.Add(l.At(minute).Add(time.Duration(random.IntN(6001)-3000)*time.Millisecond), e2e.UpExcept(ten, ten+50)(minute))
	}
	store := e2e.StoreWith(t, slow,
		l.Series("up node=short", ten-600, e2e.UpExcept(ten+3, ten+16)),
		l.Series("up node=long", longAgo, e2e.UpExcept(longAgo+7, longAgo+7+34*60+55)),
		without(l.Series("up node=gap", ten-600, e2e.UpExcept(ten, ten+120)), l.At(ten+57), l.At(ten+63)),
		e2e.Minutely("up node=retired", l.Start, longAgo, l.Now-2*1440, e2e.UpExcept(l.Now-2*1440-20, l.Now)),
		l.Series("up node=always", -60, e2e.Constant(0)),
		l.Series("all node=busy", ten, func(minute int) float64 { return float64(600 * minute) }),
		l.Series("ok node=busy", ten, func(minute int) float64 { return float64(600*minute - (minute-ten)/4) }),
	)
	front := e2e.StartProxy(t, store)
	front.Inject(aligning)
	for name, url := range map[string]string{"directly": store.URL, "behind a frontend that aligns": front.URL} {
		t.Run(name, func(t *testing.T) {
			s := e2e.StartService(t, url, e2e.WithPage, e2e.Objects(
				map[string]any{"header": "Nodes", "query": e2e.NodeQuery},
				map[string]any{"header": "Requests", "query": requestsQuery},
				map[string]any{"header": "Own", "query": queryOf(`up{node="short"}`), "current": `avg by (node) (avg_over_time(up{node="short"}[5m]))`},
			))
			got := s.Status()
			outages := s.Outages()
			e2e.ExpectEqual(t, outagesOf(outages, "short"), []e2e.APIOutage{
				{Group: "Nodes", Name: "short", Start: l.At(ten + 3), End: new(l.At(ten + 16)), DowntimeSecs: 780},
				{Group: "Own", Name: "short", Start: l.At(ten + 3), End: new(l.At(ten + 20)), DowntimeSecs: 780},
			})
			e2e.ExpectEqual(t, outagesOf(outages, "gap"), []e2e.APIOutage{{Group: "Nodes", Name: "gap", Start: l.At(ten), End: new(l.At(ten + 120)), DowntimeSecs: 114 * 60, SilentSince: nil, PlannedSecs: 0}})
			e2e.ExpectEqual(t, outagesOf(outages, "retired"), []e2e.APIOutage{{Group: "Nodes", Name: "retired", Start: l.At(l.Now - 2*1440 - 20), End: new(l.At(l.Now - 2*1440)), DowntimeSecs: 1200, SilentSince: nil, PlannedSecs: 0}})
			if found := outagesOf(outages, "slow"); len(found) != 1 || math.Abs(float64(found[0].DowntimeSecs-3000)) > 60 {
				t.Errorf("with a sample each five minutes: %+v", found)
			}
			e2e.ExpectEqual(t, outagesOf(outages, "busy"), nil)
			e2e.ExpectEqual(t, []any{rowNamed(got, "busy").Status, rowNamed(got, "slow").Status, got.Groups[2].Rows[0].Status}, []any{"operational", "operational", "operational"})
			e2e.ExpectEqual(t, []any{rowNamed(got, "retired").Retired, rowNamed(got, "always").Status, rowNamed(got, "always").Since}, []any{true, "down", &l.Start})

			e2e.ExpectText(t, s.Text("/"), ">13 min<", ">about <time", ">1 d 10 h 55 min<", "UTC</time> or earlier", "1 inactive component")
			s.AwaitText("/feed.atom", "UTC or earlier.") // That entry waits for the day before the history.
			e2e.ExpectText(t, s.Text("/feed.atom"), "long (Nodes): 1 d 10 h 55 min of downtime", "short (Own): about 13 min of downtime",
				releasedID("Nodes", "short", l.At(ten)), releasedID("Own", "short", l.At(ten)), releasedID("Nodes", "long", l.At(longAgo+5)))
		})
	}
}

func TestARowThatFallsSilentWhileDownKeepsTheBannerFromGreen(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, e2e.Minutely("up node=silent", l.Start, l.Now-600, l.Now-10, e2e.UpExcept(l.Now-30, l.Now)), l.Series("up node=fine", l.Now-600, e2e.Constant(1)))
	for _, query := range []string{e2e.NodeQuery, queryOf(`up{node="silent"}`)} {
		s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Groups("Nodes", query))
		got := s.Status()
		summary := summaryOf(s)
		e2e.ExpectEqual(t, s.Outages(), e2e.APIOutages{Outages: []e2e.APIOutage{{Group: "Nodes", Name: "silent", Start: l.At(l.Now - 30), End: nil, DowntimeSecs: 1200, SilentSince: new(l.At(l.Now - 10)), PlannedSecs: 0}}})
		e2e.ExpectEqual(t, []any{got.Status, rowNamed(got, "silent").Status, rowNamed(got, "silent").Since}, []any{"unknown", "unknown", new(l.At(l.Now - 30))})
		e2e.ExpectEqual(t, []any{summary.Status.Indicator, len(summary.Incidents)}, []any{"minor", 1})
		e2e.ExpectText(t, s.Text("/"), `class="banner unknown"`, "end unknown")
		e2e.ExpectText(t, s.Text("/feed.atom"), "silent (Nodes): outage")
	}
}

func TestAvailabilityIsWeightedByTheTimeWithData(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	joined := l.Today - 4*1440 - 60
	store := e2e.StoreWith(t,
		e2e.Minutely("up node=late", l.Start, joined, joined+49*60, e2e.UpExcept(joined, joined+30)),
		l.Series("up node=down", l.Now-30*1440, e2e.UpExcept(l.Now-11*60, l.Now+10)),
		e2e.Minutely("up node=over", l.Start, l.Today-3*1440, l.Today, func(minute int) float64 { return []float64{0.9, 1.001, 1.001}[minute/1440-27] }),
		l.Series("up node=over-now", l.Today-1440, e2e.Constant(1.001)),
		l.Series("up node=new", l.Today, e2e.Constant(1)),
	)
	s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery))
	got := s.Status()
	late := rowNamed(got, "late")
	over := rowNamed(got, "over")
	e2e.ExpectEqual(t, []any{late.Availability, late.ObservedSecs, late.Uptime}, []any{1 - 0.5/49, 49 * 3600, 2.5 / 3})
	e2e.ExpectEqual(t, []any{over.Availability, over.Uptime, over.OutOfRange, rowNamed(got, "over-now").Status}, []any{2.9 / 3, 0.9, true, "operational"})
	page := s.Text("/")
	e2e.ExpectText(t, page, ">98.97%<", ">96.66%<small>over 3 days", ">98.4")
	if strings.Contains(page, "out of range") {
		t.Error("the page marks 1.001")
	}
	e2e.ExpectText(t, s.Text("/badge.svg?group=Nodes&name=down"), "down: down, 98.4", "% over 30 days")
	e2e.ExpectText(t, s.Text("/badge.svg?group=Nodes&name=new"), "new: operational, 100% over ")
}

func TestAGroupWithNoLiveRowIsNotOperational(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, l.Series("up node=a", l.Now-60, e2e.Constant(1)), e2e.Minutely("old node=b", l.Start, l.Now-240, l.Now-180, e2e.Constant(1)))
	for want, other := range map[string]map[string]any{
		"No known problems":       {"header": "Empty", "query": queryOf("absent")},
		"1 inactive component":    {"header": "Retired", "query": queryOf("old"), "retireAfter": "2h"},
		"All systems operational": {"header": "Mixed", "query": queryOf(`{__name__=~"up|old"}`), "retireAfter": "2h"},
	} {
		s := e2e.StartService(t, store.URL, e2e.WithPage, e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery}, other))
		s.AwaitWholePage()
		e2e.ExpectText(t, s.Text("/"), want)
		e2e.ExpectEqual(t, summaryOf(s).Status.Description == "All systems operational", other["header"] == "Mixed")
	}
}

func TestTheLiveRowsOfAChurningFleetAreOnThePage(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	var fleet []testbed.Series
	for n := range 2000 {
		born := l.Now - 3*1440 + n
		fleet = append(fleet, e2e.Minutely(fmt.Sprint("up node=dead-", n), l.Start, born, born+60, e2e.Constant(1)))
	}
	for n := range 20 {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=live-", n), l.Now-30, e2e.Constant(1)))
	}
	s := e2e.StartBuild(t, e2e.PlainProgram, e2e.StoreWith(t, fleet...).URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=3600")
	for _, r := range s.Status().Groups[0].Rows {
		if strings.HasPrefix(r.Name, "dead") && (!r.Retired || r.ObservedSecs != 3600) {
			t.Fatalf("got %+v", r)
		}
	}
	inView, _, _ := strings.Cut(s.Text("/"), "<details")
	e2e.ExpectText(t, inView, "All systems operational", `"unknown"><span class="count">20 operational</span></span></p>`)
	e2e.ExpectEqual(t, strings.Count(inView, "<bdi>live-"), 20)
}

func TestAnOpenOutageAndQuietRowsOutlastFlappingNeighbours(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	began := l.Now - 3*1440
	together := l.Now - 2*1440
	fleet := []testbed.Series{l.Series("up node=first", began-60, e2e.UpExcept(began, l.Now+10))}
	for n := range 120 {
		fleet = append(fleet, e2e.Minutely(fmt.Sprint("up node=rack-", n), l.Start, together-20, together+20, e2e.UpExcept(together, together+10)))
	}
	// Each row is down for one minute in eight. They take turns, so that some have an open outage whenever the test runs.
	for n := range 10 {
		fleet = append(fleet, l.Series(fmt.Sprint("up node=flapping-", n), l.Now-1440, func(minute int) float64 { return float64(min((minute+n)%8, 1)) }))
	}
	s := e2e.StartBuild(t, e2e.PlainProgram, e2e.StoreWith(t, fleet...).URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=3600")
	got := s.Outages()
	if first := outagesOf(got, "first"); !got.Truncated || len(got.Outages) != 1000 || len(first) != 1 || !first[0].Start.Equal(l.At(began)) || first[0].End != nil {
		t.Errorf("truncated is %v with %d outages, and the first row has %+v", got.Truncated, len(got.Outages), first)
	}
	for n := range 120 {
		e2e.ExpectEqual(t, len(outagesOf(got, fmt.Sprint("rack-", n))), 1)
	}
	e2e.ExpectText(t, s.Text("/feed.atom"), releasedID("Nodes", "first", l.At(began/5*5)), "<published>"+l.At(began).Format(time.RFC3339))
	incidents := summaryOf(s).Incidents
	if len(incidents) < 2 {
		t.Fatalf("want the open outages of the first row and a flapping one; got %+v", incidents)
	}
	oldest := incidents[len(incidents)-1]
	e2e.ExpectEqual(t, []any{oldest.Name, oldest.StartedAt}, []any{"first (Nodes): outage", l.At(began)})
}
