package query

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/VictoriaMetrics/metricsql"
)

// In each, W stands for a one-day window.
func soundQueries() []string {
	return []string{
		"avg by (node) (avg_over_time(up[W]))",
		`AVG(avg_over_time({__name__="a.b", "odd.label"="[1d]"}[W])) by ("odd.label") # [1d]`,
		"1 - max by (n) (avg_over_time(failed[W])) / 100",
		"(-2)^avg by (n) (avg_over_time(up[W]))",
		"sum by (n) (sum_over_time(up[W])) / sum by (n) (count_over_time(up[W]))",
		"1 - sum by (n) (rate(bad[W])) / (sum by (n) (rate(all[W])) > 0)",
		"sum by (n) (increase(ok[W])) / on (n) (sum by (n) (increase(ok[W])) + sum by (n) (increase(bad[W])))",
		"(sum by (n) (increase(ok[W])) or 0 * sum by (n) (increase(all[W]))) / sum by (n) (increase(all[W]))",
		`sort_by_label(label_replace(quantile by (n) (0.5, avg_over_time(up[W])), "n", '$1 [1d]', "n", ` + "`[a-z]+(.*)`" + `), "n")`,
		"clamp_max(avg by (n) (avg_over_time(a[W])) or avg by (n) (avg_over_time(b[W])), 1)",
		"WITH (f(m) = sum by (n) (increase(m[W]))) f(ok) / f(all)",
	}
}

func TestOnlyTheWindowsChange(t *testing.T) {
	for _, form := range soundQueries() {
		for _, oneDay := range []string{"1d", "24h", " 86400s ", "1i", "1d # a ] in a comment\n"} {
			got, err := WithWindow(strings.ReplaceAll(form, "[W]", "["+oneDay+"]"), 90*time.Second)
			if want := strings.ReplaceAll(form, "[W]", "[90s]"); got != want || err != nil {
				t.Errorf("with [%s] got %s, %v; want %s", oneDay, got, err, want)
			}
		}
	}
}

func TestAnImpliedWindowIsWrittenOut(t *testing.T) {
	got, err := WithWindow("sum by (n) (rate(ok)) / sum by (n) (rate(all[1d]))", 2*time.Hour)
	if want := "sum(rate(ok[2h])) by(n) / sum(rate(all[2h])) by(n)"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestUnsoundQueriesAreExplained(t *testing.T) {
	const mean = "avg by (n) (avg_over_time(up[1d]))"
	for text, want := range map[string]string{
		"sum by (n) (sum_over_time(up[1d])) / 1440":                        "a fixed denominator",
		"sum by (n) (rate(ok[1d]))":                                        "a fixed denominator, or none",
		"1 - sum by (n) (increase(down_seconds[1d])) / 86400":              "the two sides of its -",
		"clamp_max(sum by (n) (count_over_time(up[1d])) / 1440, 1)":        "clamps a sum",
		"sum by (n) (increase(ok[1d])) / sum by (n) (rate(all[1d]))":       "the two sides of its /",
		"sum by (n) (increase(ok[1d])) / (sum by (n) (increase(a[1d]))+1)": "the two sides of its +",
		"avg by (n) (avg_over_time((up default 0)[1d:5m]))":                "a subquery",
		"avg by (n) (avg_over_time(up[1d:5m]))":                            "a subquery",
		"avg by (n) (avg_over_time(up[1d:]))":                              "a subquery",
		"avg by (n) (avg_over_time(up == 1))":                              "a subquery",
		"avg by (n) (avg_over_time(up[1d] offset 1h))":                     "uses offset",
		mean + " offset 1d":                                                "uses offset",
		"avg by (n) (avg_over_time(up[1d] @ end()))":                       "uses @",
		"avg by (n) (up)":                       "a bare selector",
		mean + " * on (n) group_left node_info": "a bare selector",
		"avg by (n) (min_over_time(up[1d]))":    "uses min_over_time",
		"avg by (n) (avg_over_time(up[7d]))":    "a window of 7d",
		"topk(3, " + mean + ")":                 "uses topk",
		mean + " limit 3":                       "uses avg",
		mean + " > 0.9":                         "uses the operator >",
		mean + " default 0":                     "uses the operator default",
		mean + " or vector(0)":                  "uses vector",
		mean + " * " + mean:                     "the two sides of its *",
		mean + " * time()":                      "uses time",
		"1":                                     "reads no metric",
	} {
		if got, err := WithWindow(text, time.Minute); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestACurrentQueryIsJudgedAgainstItsWindow(t *testing.T) {
	for text, want := range map[string]int{
		"min by (n) (up)": 1, "avg by (n) (avg_over_time(up[1m]))": 1, "min by (n) (min_over_time(up[5m]))": 0, "avg by (n) (avg_over_time(up[1h]))": 1, "sum(avg_over_time(up[5m]))": 1,
	} {
		if got, err := CheckCurrent(text, 5*time.Minute); len(got) != want || err != nil {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}

// FuzzWithWindow holds that a query is either refused, or has the new window and no other.
func FuzzWithWindow(f *testing.F) {
	for _, form := range soundQueries() {
		f.Add(strings.ReplaceAll(form, "[W]", "[1d]"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 500 {
			return
		}
		if _, err := Check(text); err != nil {
			return
		}
		changed, err := WithWindow(text, 5*time.Minute)
		if err != nil {
			return
		}
		source, rows := Source{Text: text, LongestInterval: time.Hour}, Rows{Label: "n", Names: []string{"a"}}
		for _, derived := range []string{source.Day(rows), source.Readings(time.Minute, rows), source.Between(time.Minute, rows, 0, 1), source.HoursWithData()} {
			if _, err := metricsql.Parse(derived); err != nil {
				t.Fatalf("%q became %q: %v", text, derived, err)
			}
		}
		expr, err := metricsql.Parse(changed)
		if err != nil {
			t.Fatalf("%q became %q: %v", text, changed, err)
		}
		windows, selectors := 0, 0
		metricsql.VisitAll(expr, func(node metricsql.Expr) {
			if _, ok := node.(*metricsql.MetricExpr); ok {
				selectors++
			} else if rollup, ok := node.(*metricsql.RollupExpr); ok && rollup.Window.Duration(1) == 300_000 {
				windows++
			}
		})
		if windows != selectors || windows == 0 {
			t.Errorf("%q became %q, with %d new windows on %d selectors", text, changed, windows, selectors)
		}
	})
}
