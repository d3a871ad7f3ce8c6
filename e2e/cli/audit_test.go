package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestTheAuditSaysHowADayAndItsOutagesDisagree(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	noon := s.yesterday() + 720
	first := s.Today - 2*1440
	state := func(minute int) float64 {
		minute -= s.yesterday()
		if 120 <= minute && minute < 300 {
			return []float64{0, 0, 3}[minute/60-2]
		}
		return 1
	}
	allDay := func(minute int) bool { return minute < s.yesterday()-60 || minute >= s.Today }
	store := e2e.StoreWith(t,
		s.Series("state s=a", first, state),
		s.only(s.Series("slower s=a", first, e2e.UpExcept(noon, s.Today)), func(minute int) bool { return minute < noon || minute%5 == 2 }),
		s.only(s.counter("req s=a code=200", 1, 1), allDay), s.counter("req s=a code=500", 1, 1),
		s.Series("up instance=a", first, e2e.UpExcept(s.yesterday()-60, s.Today)), s.only(s.gauge("uname_info instance=a s=a", 1, 1), allDay),
		s.Series("flaky s=a", first, func(minute int) float64 { return min(float64((minute+1)%10), 1) }), s.gauge("delay s=a", 0.2, 0.4),
		// For three hours, each request fails twice.
		s.counter("calls s=a", 1, 1), s.Series("retries s=a", first, func(minute int) float64 { return float64(2 * min(max(minute-noon+1, 0), 180)) }),
		// The night has few requests, so its outage lowers the day by far less than its length.
		s.counter("quiet s=a code=200", 600, 0), s.counter("quiet s=a code=500", 0, 1),
	)
	date := s.At(noon).Format(time.DateOnly)
	const ratio = `sum by (s) (increase(%s{code="200"}[1d])) / sum by (s) (increase(%[1]s[1d]))`
	said := verdicts(t, store.URL, e2e.Groups(
		"State", "avg by (s) (avg_over_time(state[1d]))", "Slower", "avg by (s) (avg_over_time(slower[1d]))",
		"Failed", fmt.Sprintf(ratio, "req"), "Quiet", fmt.Sprintf(ratio, "quiet"),
		"Flaky", "avg_over_time((max by (s) (flaky))[1d:5m])", "Latency", "avg by (s) (avg_over_time(delay[1d]))",
		"Twice", "1 - (sum by (s) (increase(retries[1d])) or 0 * sum by (s) (increase(calls[1d]))) / sum by (s) (increase(calls[1d]))",
		"Dead", "avg by (s) (avg_over_time(up[1d]) * on (instance) group_left (s) last_over_time(uname_info[1d]))",
	), "STATUS_PAGE=false")
	e2e.ExpectText(t, said["State"].messages, `row "a" reads 100.00% on `+date+", but it was 3 for a time")
	e2e.ExpectText(t, said["Slower"].messages, `row "a" reads 83.33% on `+date+", but its outages that day have 12 h of downtime, which makes 50.00%")
	e2e.ExpectText(t, said["Failed"].messages, `row "a" has no value on `+date, "every request failed")
	e2e.ExpectText(t, said["Dead"].messages, `row "a" has no value on `+date, "no info series")
	e2e.ExpectText(t, said["Flaky"].messages, `row "a" reads 50.00% on `+date+", but 90.00% when it is read each minute")
	e2e.ExpectText(t, said["Latency"].messages, "such as a latency")
	e2e.ExpectEqual(t, said["Quiet"].messages+said["Latency"].try, "")

	for header, want := range map[string]float64{"State": 21.0 / 24, "Slower": 0.5, "Failed": 0, "Dead": 0, "Flaky": 0.9, "Twice": 21.0 / 24} {
		g := e2e.Decode(t, e2e.StartService(t, store.URL, e2e.Groups(header, said[header].try), twoDays).AwaitHealth().Body).Groups[0]
		e2e.ExpectEqual(t, e2e.ByName(g)["a"][1], any(want))
	}
}

func TestRetentionIsBlamedOnlyIfTheStoreHasNothingOlder(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	young := []testbed.Series{
		e2e.Hourly("young", e2e.Node("a"), start, e2e.DayRange(25, 29)), e2e.Hourly("ALERTS", e2e.Node("a"), start, []int{27}),
		e2e.Hourly("idle", e2e.Node("a"), start, e2e.DayRange(20, 29), e2e.DayRange(0, 25*24-1)...), e2e.Hourly("new", e2e.Node("a"), start, []int{30}),
	}
	all := e2e.Groups("Young", "avg by (node) (avg_over_time(young[1d]))", "Alerts", "1 - sum by (node) (count_over_time(ALERTS[1d])) / 1440",
		"Idle", "sum by (node) (sum_over_time(idle[1d])) / sum by (node) (sum_over_time(idle[1d]))", "New", "avg by (node) (avg_over_time(new[1d]))")
	said := verdicts(t, e2e.StoreWith(t, young...).URL, all, "STATUS_PAGE=false", "HISTORY_DAYS=30")
	for header, want := range map[string]string{"Young": "the store has older data", "Alerts": "no series on a day with no alert", "Idle": "makes no value of them", "New": "began today"} {
		if got := said[header].messages; !strings.Contains(got, want) || strings.Contains(got, "retention") {
			t.Errorf("%s draws: %s", header, got)
		}
	}

	short := e2e.StartStore(t, e2e.Retention(10))
	e2e.Must(t, short.Import(e2e.Patiently(t), e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29))))
	e2e.Must(t, short.Load(e2e.Patiently(t), young[0]))
	e2e.ExpectText(t, verdicts(t, short.URL, e2e.Groups("Nodes", e2e.NodeQuery), "STATUS_PAGE=false", "HISTORY_DAYS=30")["Nodes"].messages, "retention is shorter than HISTORY_DAYS")
}

func TestASubqueryWithTooManyPointsIsOfferedALongerStep(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, story{e2e.NewTimeline()}.gauge("up node=a", 1, 0))
	said := verdicts(t, store.URL, e2e.Groups("Fine", "avg_over_time((max by (node) (up))[1d:1m])"), "HISTORY_DAYS=90")
	e2e.ExpectEqual(t, said["Fine"].try, "avg_over_time((max by (node) (up))[1d:2m])")
}

func TestATryIsInTheLogAndBelowARefusal(t *testing.T) {
	t.Parallel()
	e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", "100 * "+e2e.NodeQuery)).AwaitLog("gives a percentage", "try: "+e2e.NodeQuery)
	e2e.ExpectExit(t, e2e.Check(t, e2e.UnusedStore, e2e.Groups("Nodes", "avg by (node) (avg_over_time(up[$__range]))")), 2, "Grafana variable", "\n  try: "+e2e.NodeQuery+"\n")
}
