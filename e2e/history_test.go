package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// row returns 30 values: those that are given by day, and usual on the other days.
func row(usual any, byDay map[int]any) []any {
	values := slices.Repeat([]any{usual}, 30)
	for d, value := range byDay {
		values[d] = value
	}
	return values
}

func expectRow(t testing.TB, s service, start time.Time, name string, values []any) {
	t.Helper()
	want := snapshot{start.Unix(), []group{{"Nodes", []string{name}, [][]any{values}}}}
	if diff := cmp.Diff(want, decode(t, s.awaitHealth().body)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSamplesLandOnTheirUTCDays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		days, downHours []int
		zone, offset    string
		want            []any
	}{
		"one bad hour is 23/24":    {days: dayRange(0, 29), downHours: []int{10*24 + 5}, want: row(1.0, map[int]any{10: 23.0 / 24})},
		"late yesterday, at +14 h": {days: dayRange(0, 29), downHours: []int{29*24 + 23}, zone: "Pacific/Kiritimati", offset: "+14:00", want: row(1.0, map[int]any{29: 23.0 / 24})},
		"the first hour, at -11 h": {days: dayRange(-1, 29), downHours: []int{-1, 0}, zone: "Pacific/Pago_Pago", offset: "-11:00", want: row(1.0, map[int]any{0: 23.0 / 24})},
		"three days alone":         {days: []int{3, 4, 20}, want: row(nil, map[int]any{3: 1.0, 4: 1.0, 20: 1.0})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := oldestDay()
			store := storeWith(t, hourly("up", node("a"), start, c.days, c.downHours...))
			s := startService(t, store.URL, groups("Nodes", nodeQuery), "TZ="+c.zone)
			expectRow(t, s, start, "a", c.want)
			expectText(t, s.Stdout(), c.offset+`","level"`) // the log's time shows that the zone took effect
			if slices.ContainsFunc(s.log(), func(line logLine) bool { return line.Warning != "" }) {
				t.Error("a sound query drew a warning")
			}
		})
	}
}

func TestDaysBeyondRetentionAreNil(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	series, kept := testbed.Series{Labels: map[string]string{"__name__": "up", "node": "a"}}, map[int]any{}
	for _, d := range dayRange(15, 29) {
		series.Add(start.AddDate(0, 0, d+1).Add(-time.Second), 1) // only the end of the oldest day is still kept
		kept[d] = 1.0
	}
	store := startStore(t, retention(15))
	must(t, store.Load(patiently(t), series))
	expectText(t, check(t, store.URL, groups("Nodes", nodeQuery)).stdout, "empty on the first 15 of 30 days", "retention")
	expectRow(t, startService(t, store.URL, groups("Nodes", nodeQuery)), start, "a", row(nil, kept))
}

// From 50 points on, the store's cache moves a range onto multiples of the step.
func TestHistoryDays(t *testing.T) {
	t.Parallel()
	midnight := oldestDay().Add(30 * day)
	store := storeWith(t, hourly("up", node("a"), midnight, dayRange(-367, -1), -1))
	for _, days := range []int{1, 50, 366} {
		s := startService(t, store.URL, groups("Nodes", nodeQuery), fmt.Sprint("HISTORY_DAYS=", days))
		expectRow(t, s, midnight.AddDate(0, 0, -days), "a", append(slices.Repeat([]any{1.0}, days-1), 23.0/24))
	}
}

func TestASeriesNeedsExactlyOneLabel(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	store := storeWith(t,
		hourly("svc_up", map[string]string{"service": "api"}, start, []int{29}),
		hourly("up", map[string]string{"instance": "a:9100"}, start, []int{29}))

	s := startService(t, store.URL, groups("Edge", "avg_over_time(svc_up[1d])"))
	s.expectFailure("2 labels (__name__, service)", `group "Edge"`, "avg by (service) (...)")

	s = startService(t, store.URL, groups("Nodes", nodeQuery))
	s.expectFailure("a series has no label", `group "Nodes"`, "the label in by (...) is probably absent from the data")
}

func TestAShortWindowIsServedWithAWarning(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	store := storeWith(t, hourly("up", node("a"), start, dayRange(0, 29), 5*24+12, 6*24+23))
	for _, query := range []string{"avg by (node) (up)", "avg by (node) (avg_over_time(up[1h]))"} {
		s := startService(t, store.URL, groups("Nodes", query))
		// The outage at noon is missed, and the one before midnight stands for its whole day.
		expectRow(t, s, start, "a", row(1.0, map[int]any{6: 0.0}))
		s.awaitLog("most of each day is ignored", `group "Nodes"`)
	}
}

func TestTheQueryArrivesByteForByteUnderTheBasePath(t *testing.T) {
	t.Parallel()
	const basePath = "/select/0/prometheus"
	const query = "# 100% a+b & c\r\nlabel_replace(\n\t" + nodeQuery + ` % 2 + 0, "node", "$1 ${1}x %41+&#\\", "node", "(\\w+)"` + "\n) "
	start := oldestDay()
	front := startProxy(t, sharedStore())
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		want := url.Values{
			"nocache": {"1"}, "query": {query}, "step": {"86400"}, "deny_partial_response": {"1"}, "partial_response": {"false"},
			"start": {fmt.Sprint(start.Unix() + 86400)}, "end": {fmt.Sprint(start.Unix() + 30*86400)},
		}
		if diff := cmp.Diff(want, r.Form); diff != "" || r.RequestURI != basePath+"/api/v1/query_range" {
			t.Errorf("got %s with (-want +got):\n%s", r.RequestURI, diff)
		}
		http.StripPrefix(basePath, store).ServeHTTP(w, r)
	})
	s := startService(t, front.URL+basePath+"/", groups("Nodes", query), "REFRESH_SECS=3600")
	expectRow(t, s, start, `a ax %41+&#\`, row(1.0, nil))
}

func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	lastDay := [][]any{row(nil, map[int]any{29: 1.0})}

	store := storeWith(t,
		hourly("up", map[string]string{"job": "node-exporter", "node": "a"}, start, []int{29}),
		hourly("probe_success", map[string]string{"job": "public-health", "instance": "www"}, start, []int{29}))
	for _, language := range []string{"json", "yaml"} {
		file := tempFile(t, strings.ReplaceAll(codeBlocks(t, "settings.md", language)[0], "\n", "\r\n"))
		got := decode(t, startService(t, store.URL, "GROUPS_FILE="+file).awaitHealth().body).Groups
		want := []group{{"Nodes", []string{"a"}, lastDay}, {"Public services", []string{"www"}, lastDay}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", language, diff)
		}
	}
}
