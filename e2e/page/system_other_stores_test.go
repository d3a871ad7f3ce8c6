//go:build system

package page

import (
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemThePageOnEveryStore(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	yesterday := l.Today - 1440
	series := []testbed.Series{l.Series("up node=a", yesterday-1440, e2e.UpExcept(yesterday-18, yesterday+19))}
	// The syntax tree would print these two in a form that Prometheus refuses, or takes for another.
	const named, power = `avg by (node) (avg_over_time({__name__="up", __name__!="a.b"}[1d]) or avg_over_time({__name__="a.b"}[1d]))`, "(-1)^(0 * " + e2e.NodeQuery + ")"
	const ratio = "sum by (node) (sum_over_time(up[24h])) / sum by (node) (count_over_time(up[1d])) # weighed"
	for name, url := range map[string]string{
		"VictoriaMetrics":          e2e.StoreWith(t, series...).URL,
		"Debian's VictoriaMetrics": e2e.StartOldStore(t, series...),
		"Prometheus":               "http://" + e2e.StartPrometheus(t, series),
	} {
		t.Run(name, func(t *testing.T) {
			all := []string{"Named", named, "Ratio", ratio}
			if name == "Prometheus" {
				all = append(all, "Power", power) // VictoriaMetrics itself takes it for the other
			}
			s := e2e.StartService(t, url, e2e.WithPage, e2e.Groups(all...))
			for _, g := range s.Status().Groups {
				e2e.ExpectEqual(t, []any{len(g.Rows), g.Rows[0].Status, g.Rows[0].Today}, []any{1, "operational", 1.0})
			}
			start := l.At(yesterday - 18)
			end := l.At(yesterday + 19)
			e2e.ExpectEqual(t, s.Outages(), e2e.APIOutages{Outages: []e2e.APIOutage{{Group: "Named", Name: "a", Start: start, End: &end, DowntimeSecs: 2220, SilentSince: nil, PlannedSecs: 0}, {Group: "Ratio", Name: "a", Start: start, End: &end, DowntimeSecs: 2220, SilentSince: nil, PlannedSecs: 0}}})

			month := end.Format("2006-01")
			downtime := 2220
			if start.Month() != end.Month() {
				downtime = 19 * 60
			}
			row := e2e.ReadReport(t, e2e.RunReport(t, []string{"METRICS_URL=" + url, e2e.Groups(all...)}, "--json", "--month", month)).Rows[0]
			e2e.ExpectEqual(t, []int{*row.Outages, *row.DowntimeSecs, row.BudgetSecs - *row.BudgetLeftSecs}, []int{1, downtime, downtime})
		})
	}
}

func TestSystemThePageTellsTheTruthOnEveryStore(t *testing.T) {
	e2e.OnOtherStores(t, func(t *testing.T, name string, load func([]testbed.Series) string) {
		expectTheTruthAboutARandomFleet(t, 1, strings.Contains(name, "Prometheus"), load)
	})
}
