package health

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSamplesLandOnTheirUTCDays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		days, downHours []int
		zone, offset    string
		want            []any
	}{
		"one bad hour is 23/24":    {days: e2e.DayRange(0, 29), downHours: []int{10*24 + 5}, want: e2e.Row(1.0, map[int]any{10: 23.0 / 24})},
		"late yesterday, at +14 h": {days: e2e.DayRange(0, 29), downHours: []int{29*24 + 23}, zone: "Pacific/Kiritimati", offset: "+14:00", want: e2e.Row(1.0, map[int]any{29: 23.0 / 24})},
		"the first hour, at -11 h": {days: e2e.DayRange(-1, 29), downHours: []int{-1, 0}, zone: "Pacific/Pago_Pago", offset: "-11:00", want: e2e.Row(1.0, map[int]any{0: 23.0 / 24})},
		"three days alone":         {days: []int{3, 4, 20}, want: e2e.Row(nil, map[int]any{3: 1.0, 4: 1.0, 20: 1.0})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := e2e.OldestDay()
			store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), start, c.days, c.downHours...))
			s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), "TZ="+c.zone)
			e2e.ExpectRow(t, s, start, "a", c.want)
			e2e.ExpectText(t, s.Stdout(), c.offset+`","level"`) // the log's time shows that the zone took effect
			if slices.ContainsFunc(s.Log(), func(line e2e.LogLine) bool { return line.Warning != "" }) {
				t.Error("a sound query drew a warning")
			}
		})
	}
}

func TestDaysBeyondRetentionAreNil(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	series := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "a"}}
	kept := map[int]any{}
	for _, d := range e2e.DayRange(15, 29) {
		series.Add(start.AddDate(0, 0, d+1).Add(-time.Second), 1) // only the end of the oldest day is still kept
		kept[d] = 1.0
	}
	store := e2e.StartStore(t, e2e.Retention(15))
	e2e.Must(t, store.Load(e2e.Patiently(t), series))
	e2e.ExpectText(t, e2e.Check(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery)).Stdout, "empty on the first 15 of 30 days", "retention")
	e2e.ExpectRow(t, e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery)), start, "a", e2e.Row(nil, kept))
}

// From 50 points on, the store's cache moves a range onto multiples of the step.
func TestHistoryDays(t *testing.T) {
	t.Parallel()
	midnight := e2e.OldestDay().Add(30 * e2e.Day)
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), midnight, e2e.DayRange(-367, -1), -1))
	for _, days := range []int{1, 50, 366} {
		s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), fmt.Sprint("HISTORY_DAYS=", days))
		e2e.ExpectRow(t, s, midnight.AddDate(0, 0, -days), "a", append(slices.Repeat([]any{1.0}, days-1), 23.0/24))
	}
}

func TestASeriesNeedsExactlyOneLabel(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StoreWith(t,
		e2e.Hourly("svc_up", map[string]string{"service": "api"}, start, []int{29}),
		e2e.Hourly("up", map[string]string{"instance": "a:9100"}, start, []int{29}))

	s := e2e.StartService(t, store.URL, e2e.Groups("Edge", "avg_over_time(svc_up[1d])"))
	s.ExpectFailure("2 labels (__name__, service)", `group "Edge"`, "avg by (service) (...)")

	s = e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	s.ExpectFailure("a series has no label", `group "Nodes"`, "the label in by (...) is probably absent from the data")
}

func TestAShortWindowIsServedWithAWarning(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29), 5*24+12, 6*24+23))
	for _, query := range []string{"avg by (node) (up)", "avg by (node) (avg_over_time(up[1h]))"} {
		s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", query))
		// The outage at noon is missed, and the one before midnight stands for its whole day.
		e2e.ExpectRow(t, s, start, "a", e2e.Row(1.0, map[int]any{6: 0.0}))
		s.AwaitLog("most of each day is ignored", `group "Nodes"`)
	}
}

func TestTheQueryArrivesByteForByteUnderTheBasePath(t *testing.T) {
	t.Parallel()
	const basePath = "/select/0/prometheus"
	const query = "# 100% a+b & c\r\nlabel_replace(\n\t" + e2e.NodeQuery + ` % 2 + 0, "node", "$1 ${1}x %41+&#\\", "node", "(\\w+)"` + "\n) "
	start := e2e.OldestDay()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		want := url.Values{
			"nocache": {"1"}, "query": {query}, "step": {"86400"}, "deny_partial_response": {"1"}, "partial_response": {"false"},
			"start": {fmt.Sprint(start.Unix() + 86400)}, "end": {fmt.Sprint(start.Unix() + 30*86400)},
		}
		if diff := cmp.Diff(want, r.Form); diff != "" || r.RequestURI != basePath+"/api/v1/query_range" {
			t.Errorf("got %s with (-want +got):\n%s", r.RequestURI, diff)
		}
		http.StripPrefix(basePath, store).ServeHTTP(w, r)
	})
	s := e2e.StartService(t, front.URL+basePath+"/", e2e.Groups("Nodes", query), "REFRESH_SECS=3600")
	e2e.ExpectRow(t, s, start, `a ax %41+&#\`, e2e.Row(1.0, nil))
}

func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	lastDay := [][]any{e2e.Row(nil, map[int]any{29: 1.0})}

	store := e2e.StoreWith(t,
		e2e.Hourly("up", map[string]string{"job": "node-exporter", "node": "a"}, start, []int{29}),
		e2e.Hourly("probe_success", map[string]string{"job": "public-health", "instance": "www"}, start, []int{29}))
	for _, language := range []string{"json", "yaml"} {
		file := e2e.TempFile(t, strings.ReplaceAll(e2e.CodeBlocks(t, "settings.md", "Groups", language)[0], "\n", "\r\n"))
		got := e2e.Decode(t, e2e.StartService(t, store.URL, "GROUPS_FILE="+file).AwaitHealth().Body).Groups
		want := []e2e.Group{{Header: "Nodes", Names: []string{"a"}, Values: lastDay}, {Header: "Public services", Names: []string{"www"}, Values: lastDay}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", language, diff)
		}
	}
}
