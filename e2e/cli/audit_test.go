package cli

import (
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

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
