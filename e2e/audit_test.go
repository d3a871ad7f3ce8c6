package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestTheAuditSaysHowADayAndItsOutagesDisagree(t *testing.T) {
	t.Parallel()
	s := story{newTimeline()}
	noon, first := s.yesterday()+720, s.today-2*1440
	state := func(minute int) float64 {
		if minute -= s.yesterday(); 120 <= minute && minute < 300 {
			return []float64{0, 0, 3}[minute/60-2]
		}
		return 1
	}
	allDay := func(minute int) bool { return minute < s.yesterday()-60 || minute >= s.today }
	store := storeWith(t,
		s.series("state s=a", first, state),
		s.only(s.series("slower s=a", first, upExcept(noon, s.today)), func(minute int) bool { return minute < noon || minute%5 == 2 }),
		s.only(s.counter("req s=a code=200", 1, 1), allDay), s.counter("req s=a code=500", 1, 1),
		s.series("up instance=a", first, upExcept(s.yesterday()-60, s.today)), s.only(s.gauge("uname_info instance=a s=a", 1, 1), allDay),
		s.series("flaky s=a", first, func(minute int) float64 { return min(float64((minute+1)%10), 1) }), s.gauge("delay s=a", 0.2, 0.4),
		// For three hours, each request fails twice.
		s.counter("calls s=a", 1, 1), s.series("retries s=a", first, func(minute int) float64 { return float64(2 * min(max(minute-noon+1, 0), 180)) }),
		// The night has few requests, so its outage lowers the day by far less than its length.
		s.counter("quiet s=a code=200", 600, 0), s.counter("quiet s=a code=500", 0, 1),
	)
	date := s.at(noon).Format(time.DateOnly)
	const ratio = `sum by (s) (increase(%s{code="200"}[1d])) / sum by (s) (increase(%[1]s[1d]))`
	said := verdicts(t, store.URL, groups(
		"State", "avg by (s) (avg_over_time(state[1d]))", "Slower", "avg by (s) (avg_over_time(slower[1d]))",
		"Failed", fmt.Sprintf(ratio, "req"), "Quiet", fmt.Sprintf(ratio, "quiet"),
		"Flaky", "avg_over_time((max by (s) (flaky))[1d:5m])", "Latency", "avg by (s) (avg_over_time(delay[1d]))",
		"Twice", "1 - (sum by (s) (increase(retries[1d])) or 0 * sum by (s) (increase(calls[1d]))) / sum by (s) (increase(calls[1d]))",
		"Dead", "avg by (s) (avg_over_time(up[1d]) * on (instance) group_left (s) last_over_time(uname_info[1d]))",
	), "STATUS_PAGE=false")
	expectText(t, said["State"].messages, `row "a" reads 100.00% on `+date+", but it was 3 for a time")
	expectText(t, said["Slower"].messages, `row "a" reads 83.33% on `+date+", but its outages that day have 12 h of downtime, which makes 50.00%")
	expectText(t, said["Failed"].messages, `row "a" has no value on `+date, "every request failed")
	expectText(t, said["Dead"].messages, `row "a" has no value on `+date, "no info series")
	expectText(t, said["Flaky"].messages, `row "a" reads 50.00% on `+date+", but 90.00% when it is read each minute")
	expectText(t, said["Latency"].messages, "such as a latency")
	expectEqual(t, said["Quiet"].messages+said["Latency"].try, "")

	for header, want := range map[string]float64{"State": 21.0 / 24, "Slower": 0.5, "Failed": 0, "Dead": 0, "Flaky": 0.9, "Twice": 21.0 / 24} {
		g := decode(t, startService(t, store.URL, groups(header, said[header].try), twoDays).awaitHealth().body).Groups[0]
		expectEqual(t, byName(g)["a"][1], any(want))
	}
}

func TestRetentionIsBlamedOnlyIfTheStoreHasNothingOlder(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	young := []testbed.Series{
		hourly("young", node("a"), start, dayRange(25, 29)), hourly("ALERTS", node("a"), start, []int{27}),
		hourly("idle", node("a"), start, dayRange(20, 29), dayRange(0, 25*24-1)...), hourly("new", node("a"), start, []int{30}),
	}
	all := groups("Young", "avg by (node) (avg_over_time(young[1d]))", "Alerts", "1 - sum by (node) (count_over_time(ALERTS[1d])) / 1440",
		"Idle", "sum by (node) (sum_over_time(idle[1d])) / sum by (node) (sum_over_time(idle[1d]))", "New", "avg by (node) (avg_over_time(new[1d]))")
	said := verdicts(t, storeWith(t, young...).URL, all, "STATUS_PAGE=false", "HISTORY_DAYS=30")
	for header, want := range map[string]string{"Young": "the store has older data", "Alerts": "no series on a day with no alert", "Idle": "makes no value of them", "New": "began today"} {
		if got := said[header].messages; !strings.Contains(got, want) || strings.Contains(got, "retention") {
			t.Errorf("%s draws: %s", header, got)
		}
	}

	short := startStore(t, retention(10))
	must(t, short.Import(patiently(t), hourly("up", node("a"), start, dayRange(0, 29))))
	must(t, short.Load(patiently(t), young[0]))
	expectText(t, verdicts(t, short.URL, groups("Nodes", nodeQuery), "STATUS_PAGE=false", "HISTORY_DAYS=30")["Nodes"].messages, "retention is shorter than HISTORY_DAYS")
}

func TestASubqueryWithTooManyPointsIsOfferedALongerStep(t *testing.T) {
	t.Parallel()
	store := storeWith(t, story{newTimeline()}.gauge("up node=a", 1, 0))
	said := verdicts(t, store.URL, groups("Fine", "avg_over_time((max by (node) (up))[1d:1m])"), "HISTORY_DAYS=90")
	expectEqual(t, said["Fine"].try, "avg_over_time((max by (node) (up))[1d:2m])")
}

func TestATryIsInTheLogAndBelowARefusal(t *testing.T) {
	t.Parallel()
	startService(t, sharedStore().URL, groups("Nodes", "100 * "+nodeQuery)).awaitLog("gives a percentage", "try: "+nodeQuery)
	expectExit(t, check(t, unusedStore, groups("Nodes", "avg by (node) (avg_over_time(up[$__range]))")), 2, "Grafana variable", "\n  try: "+nodeQuery+"\n")
}
