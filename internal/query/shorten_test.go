package query

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/query/syntax"
)

func checkShortenable(t *testing.T, text string) error {
	t.Helper()
	expr, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return CheckShortenable(expr)
}

// In each, W stands for a one-day window.
func soundQueries() []string {
	return []string{
		"avg by (node) (avg_over_time(up[W]))",
		`avg by ("odd.label") (avg_over_time({__name__="a.b", "odd.label"="[1d]"}[W]))`,
		"1 - max by (n) (avg_over_time(failed[W])) / 100",
		"(-2) ^ avg by (n) (avg_over_time(up[W]))",
		"sum by (n) (sum_over_time(up[W])) / sum by (n) (count_over_time(up[W]))",
		"sum by (n) (count_le_over_time(ping[W], 0.5)) / sum by (n) (count_over_time(ping[W]))",
		"avg by (n) (share_eq_over_time(state[W], 1))",
		"(avg by (n) (avg_over_time(all[W])) - avg by (n) (avg_over_time(bad[W]))) / (avg by (n) (avg_over_time(all[W])) > 0)",
		"1 - sum by (n) (rate(bad[W])) / (sum by (n) (rate(all[W])) > 0)",
		"1 - (sum(increase(bad[W])) or vector(0)) / sum(increase(all[W]))",
		"sum by (n) (increase(ok[W])) / on (n) (sum by (n) (increase(ok[W])) + sum by (n) (increase(bad[W])))",
		"(sum by (n) (increase(ok[W])) or 0 * sum by (n) (increase(all[W]))) / sum by (n) (increase(all[W]))",
		"histogram_count(sum by (n) (increase(ok[W]))) / histogram_count(sum by (n) (increase(all[W])))",
		"histogram_share(0.5, sum by (le, n) (increase(bucket[W])))",
		`sort_by_label(label_replace(quantile by (n) (0.5, avg_over_time(up[W])), "n", "$1 [1d]", "n", "[a-z]+(.*)"), "n")`,
		"clamp_max(avg by (n) (avg_over_time(a[W])) or avg by (n) (avg_over_time(b[W])), 1)",
	}
}

func TestOnlyTheWindowsChange(t *testing.T) {
	for _, form := range soundQueries() {
		for _, oneDay := range []string{"[1d]", "[24h]", "[ 86400s ]", "[1i]", "[1d # a ] in a comment\n]", ""} {
			text := strings.ReplaceAll(form, "[W]", oneDay)
			if err := checkShortenable(t, text); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if got, want := (Source{Text: text}).Readings(90*time.Second), strings.ReplaceAll(form, "[W]", "[90s]"); got != want && !strings.HasPrefix(got, want+" or ") {
				t.Errorf("with %s got %s; want %s", oneDay, got, want)
			}
		}
	}
}

func TestUnsoundQueriesAreExplained(t *testing.T) {
	const mean = "avg by (n) (avg_over_time(up[1d]))"
	for text, want := range map[string]string{
		"sum by (n) (sum_over_time(up[1d])) / 1440":                                    "a fixed denominator",
		"sum by (n) (rate(ok[1d]))":                                                    "a fixed denominator, or none",
		"1 - sum by (n) (increase(down_seconds[1d])) / 86400":                          "the two sides of its -",
		"clamp_max(sum by (n) (count_over_time(up[1d])) / 1440, 1)":                    "clamps a sum",
		"sum by (n) (increase(ok[1d])) / sum by (n) (rate(all[1d]))":                   "the two sides of its /",
		"sum by (n) (increase(ok[1d])) / (sum by (n) (increase(a[1d]))+1)":             "the two sides of its +",
		"avg by (n) (avg_over_time(keep_last_value(up)[1d:5m]))":                       "uses keep_last_value",
		"avg by (n) (avg_over_time(min_over_time(up[1d])[1d:5m]))":                     "looks back over an hour",
		"avg by (n) (avg_over_time(slo:sli_error:ratio_rate1d[1d]))":                   "sums up hours or days",
		"sum by (n) (sum_over_time(up[1d:5m])) / sum by (n) (count_over_time(up[1d]))": "the two sides of its /",
		"avg by (n) (avg_over_time(up[1d:]))":                                          "a subquery",
		"avg by (n) (avg_over_time(up == 1))":                                          "a subquery",
		"avg by (n) (avg_over_time(up[1d] offset 1h))":                                 "uses offset",
		mean + " offset 1d":                          "uses offset",
		"avg by (n) (avg_over_time(up[1d] @ end()))": "uses @",
		"avg by (n) (up)":                            "a bare selector",
		mean + " * on (n) group_left weight":         "a bare selector",
		"avg by (n) (min_over_time(up[1d]))":         "uses min_over_time",
		"avg by (n) (avg_over_time(up[7d]))":         "a window of 7d",
		"topk(3, " + mean + ")":                      "uses topk",
		mean + " limit 3":                            "uses avg",
		mean + " > 0":                                "uses the operator >",
		mean + " default 0":                          "uses the operator default",
		mean + " or vector(0)":                       "uses vector",
		mean + " * " + mean:                          "the two sides of its *",
		mean + " * time()":                           "uses time",
		"1":                                          "reads no metric",
	} {
		if err := checkShortenable(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v; want an error with %q", text, err, want)
		}
	}
}

func TestAGaugesNameTellsItsWindow(t *testing.T) {
	for name, want := range map[string]time.Duration{
		"slo:sli_error:ratio_rate1d": syntax.Day, "apiserver_request:availability30d": 30 * syntax.Day, "http_requests:increase4w": 28 * syntax.Day,
		"http_requests:burnrate1h4m": 64 * time.Minute, "uptime_7d_percent": 7 * syntax.Day, "job:errors:rate5m": 5 * time.Minute, "pyrra_availability": 28 * syntax.Day,
		"up": 0, "node_load15m": 0, "k3d_up": 0, "printer_3d_up": 0, "job:k8s_up:max": 0,
	} {
		if expr, _ := Parse(name); RecordedOver(expr) != want {
			t.Errorf("%s: got %s, want %s", name, RecordedOver(expr), want)
		}
	}
}

// FuzzSource holds that the readings of every shortenable query parse.
func FuzzSource(f *testing.F) {
	for _, form := range soundQueries() {
		f.Add(strings.ReplaceAll(form, "[W]", "[1d]"))
	}
	f.Add("avg_over_time((max by (n) (up) default 0)[1d:5m]) * on (n) group_left (m) last_over_time(info[1d])")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 500 {
			return
		}
		if expr, err := Parse(text); err != nil || CheckShortenable(expr) != nil {
			return
		}
		readings := Source{Text: text, LongestInterval: time.Hour}.Readings(time.Minute)
		_, err := syntax.Parse(readings)
		if err != nil {
			t.Fatalf("%q became %q: %v", text, readings, err)
		}
	})
}
