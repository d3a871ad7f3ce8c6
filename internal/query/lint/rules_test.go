package lint

import (
	"slices"
	"strings"
	"testing"
)

// expand writes out the short forms of these tests.
func expand(text string) string {
	return strings.NewReplacer(
		"OK", `sum by (s) (increase(req{code!~"5.."}[1d]))`, "BAD", `sum by (s) (increase(req{code=~"5.."}[1d]))`, "ALL", "sum by (s) (increase(req[1d]))",
		"BUSY", `sum by (s) (increase(req{code="429"}[1d]))`,
		"MEAN", "avg by (n) (avg_over_time(up[1d]))", "P99", "histogram_quantile(0.99, sum by (le, s) (rate(b[5m])))",
	).Replace(text)
}

func soundQueries() []string {
	return []string{
		`avg_over_time((100 * sum by (n) (used) / sum by (n) (total) < bool 90)[1d:5m])`,
		`100 * MEAN / 100`,
		`AVG(AVG_OVER_TIME(up[24h])) BY (node)`,
		`avg by (node) (avg_over_time(up))`, // the window defaults to the step
		`avg by (node) (avg_over_time(up[1i]))`,
		`OK / (ALL > 0)`,
		`1 - (BAD or 0 * ALL) / ALL`,
		`1 - sum by (x) (sum_over_time(failed[1d])) / sum by (x) (count_over_time(failed[1d]))`,
		`1 - sum by (d) (avg_over_time(unavailable[1d])) / sum by (d) (avg_over_time(wanted[1d]))`,
		`label_set(1 - (sum(increase(bad[1d])) or vector(0)) / sum(increase(all[1d])), "name", "all")`,
		`avg by (node) (avg_over_time((up default 0)[1d:5m]))`,
		`avg by (s) (avg_over_time((rate(ok[5m]) > bool 0)[1d:5m]))`,
		`avg by (n) (avg_over_time(((up == 1) or 0 * up)[1d:5m]))`,
		`avg by (n) (avg_over_time((up unless on (n) maintenance == 1)[1d:5m]))`,
		`avg by (n) (avg_over_time((up and on (n) maintenance == 0)[1d:5m]))`,
		`avg by (n) (avg_over_time((up unless on (n) maintenance > 0)[1d:5m]))`,
		`avg_over_time((max by (n) (up) != bool 0)[1d:5m])`,
		`avg_over_time((sum by (n) (up) == bool count by (n) (up))[1d:5m])`,
		`avg by (n) (avg_over_time((up{job="app"} unless on (n) up{job="host"} == 0)[1d:5m]))`,
		`avg_over_time((max by (n) (seconds_since_success) < bool 3600)[1d:5m])`,
		`sum by (s) (increase(req{code=~"2..|5.."}[1d])) / ALL`,
		`sum by (c) (avg_over_time(envoy_cluster_membership_healthy[1d])) / sum by (c) (avg_over_time(envoy_cluster_membership_total[1d]))`,
		`(sum by (s) (increase(t_bucket{le="0.3"}[1d])) + sum by (s) (increase(t_bucket{le="1.2"}[1d]))) / 2 / sum by (s) (increase(t_count[1d]))`,
		`avg by (db) (avg_over_time((up * on (instance) group_left (db) db_up)[1d:5m]))`,
		`avg by (db) (avg_over_time(up[1d]) * on (instance) group_left (db) group by (instance, db) (last_over_time(db_up[1d])))`,
		`avg_over_time((sum by (n) (used) / sum by (n) (total) < bool 0.9)[1d:5m])`,
		`avg_over_time((max by (n) (errors) == bool 0)[1d:5m])`,
		`avg_over_time(max by (node) (up)[1d:1h])`,
		`avg without (job, instance) (avg_over_time(up[1d]))`,
		`avg by (node) (avg_over_time(up[1d]) * on (instance) group_left (node) last_over_time(node_info[1d]))`,
		`MEAN and on (n) kube_node_info`,
		`histogram_share(0.5, sum by (le, s) (increase(latency_bucket[1d])))`,
		`sum by (s) (histogram_count(increase(h{code!~"5.."}[1d]))) / sum by (s) (histogram_count(increase(h[1d])))`,
		`WITH (daily(m) = avg by (node) (avg_over_time(m[1d]))) daily(up)`,
		`avg by (n) (label_replace(avg_over_time(up{a=~"x$"}[1d]), "n", "$1 ${1} [$__interval]", "node", "(.*)")) # costs $5`,
	}
}

// mistake is a query that breaks a rule, and the query on offer once every rule has had its turn.
type mistake struct{ text, try string }

// mistakes has the cases of each rule.
func mistakes() map[string][]mistake {
	return map[string][]mistake{
		"long-average": {
			{`1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate1d{sloth_window="1d"}[1d]))`, "1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))"},
			{`avg by (slo) (avg_over_time(pyrra_availability[1d]))`, ""},
			{`avg by (verb) (apiserver_request:availability30d)`, ""},
			{`1 - max by (s) (slo:sli_error:ratio_rate1d)`, "1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))"},
		},
		"alerts-alone": {
			{`avg_over_time(absent(ALERTS{alertname="X"})[1d:1m])`, ""},
			{`1 - sum by (s) (count_over_time(ALERTS[1d])) / 1440`, ""},
		},
		"percentage": {
			{`100 - 100 * BAD / ALL`, "1 - (BAD or 0 * ALL) / ALL"},
			{`clamp_max(round(100 * MEAN, 0.01), 100)`, "MEAN"},
		},
		"vector-fallback": {
			{`1 - (BAD / ALL or on () vector(0))`, "1 - (BAD or 0 * ALL) / ALL"},
			{`(OK or vector(0)) / ALL`, "(OK or 0 * ALL) / ALL"},
			{`1 - ((BAD or vector(0)) + (BUSY or vector(0))) / ALL`, "1 - ((BAD or 0 * ALL) + (BUSY or 0 * ALL)) / ALL"},
			{`1 - avg_over_time((max by (s) (ALERTS) or vector(0))[1d:1m])`, ""},
		},
		"raw-counters": {
			{`sum by (s) (ok_total) / sum by (s) (all_total)`, "sum by (s) (increase(ok_total[1d])) / sum by (s) (increase(all_total[1d]))"},
			{
				`sum by (s) (avg_over_time(t_bucket{le="1"}[1d])) / sum by (s) (avg_over_time(t_seconds_count[1d]))`,
				`sum by (s) (increase(t_bucket{le="1"}[1d])) / sum by (s) (increase(t_seconds_count[1d]))`,
			},
		},
		"counted-series": {
			{`avg_over_time((count by (n) (up) >= bool 2)[1d:1m])`, "avg_over_time((sum by (n) (up) >= bool 2)[1d:1m])"},
			{`avg_over_time((group by (n) (probe_success))[1d:1m])`, "avg_over_time((max by (n) (probe_success))[1d:1m])"},
		},
		"ratio-of-series": {
			{`avg by (s) (increase(req{code!~"5.."}[1d]) / increase(req[1d]))`, "OK / ALL"},
		},
		"not-a-day": {
			{`sum by (s) (ok_total - ok_total offset 1d) / (sum by (s) (all_total) - sum by (s) (all_total offset 1d))`, ""},
			{`avg by (n) (up)`, "MEAN"},
			{`avg by (n) (avg_over_time(up[1h]))`, "MEAN"},
			{`avg by (n) (last_over_time(up[1d]))`, "MEAN"},
			{`avg by (n) (avg_over_time(up[30d]))`, "MEAN"},
			{`avg by (n) (avg_over_time(up[1d:]))`, "avg by (n) (avg_over_time(up[1d:5m]))"},
			{`avg by (n) (avg_over_time(up[1d:6h]))`, "avg by (n) (avg_over_time(up[1d:5m]))"},
			{`avg_over_time(max by (n) (up)[1d])`, "avg_over_time((max by (n) (up))[1d:5m])"},
			{`max by (n) (up)`, "avg_over_time((max by (n) (up))[1d:5m])"},
			{`sum by (s) (rate(req{code!~"5.."}[1d])) / sum by (s) (rate(req[5m]))`, "OK / ALL"},
			{`sum by (s) (rate(req[5m]))`, ""},
			{`P99`, ""},
			{`P99 > 0.5`, "1 - avg_over_time(((P99 >= 0) > bool 0.5)[1d:5m])"},
			{`max by (n) (up) == 0`, "1 - avg_over_time((max by (n) (up) == bool 0)[1d:5m])"},
			{`max by (n) (up) < 1`, "1 - avg_over_time((max by (n) (up) < bool 1)[1d:5m])"},
			{`max by (n) (replicas_available) != 1`, "1 - avg_over_time((max by (n) (replicas_available) != bool 1)[1d:5m])"},
			{`count by (n) (up == 0) / count by (n) (up)`, "1 - avg_over_time((sum by (n) (up == bool 0) / count by (n) (up))[1d:5m])"},
			{
				`avg by (db) (avg_over_time(up[1d]) * on (instance) group_left (db) db_up)`,
				"avg_over_time((avg by (db) (avg_over_time(up[5m]) * on (instance) group_left (db) db_up))[1d:5m])",
			},
			{`avg by (n) (up unless up == 0)`, "avg_over_time((avg by (n) (1 * (up unless up == 0) or 0 * up))[1d:5m])"},
			{`avg by (n) (up{url="https://a:hunter2@b"})`, ""},
		},
		"other-day": {
			{`avg by (n) (avg_over_time(up[1d] offset 1d))`, "MEAN"},
		},
		"best-of-day": {
			{`avg by (n) (max_over_time(up[1d]))`, "MEAN"},
			{`avg by (n) (quantile_over_time(0.5, up[1d]))`, "MEAN"},
		},
		"daily-rate": {
			{`sum by (s) (rate(req{code!~"5.."}[1d])) / sum by (s) (rate(req[1d]))`, "OK / ALL"},
		},
		"ratio-of-averages": {
			{
				`sum by (s) (avg_over_time(s:req:rate5m{code="200"}[1d])) / sum by (s) (avg_over_time(s:req:rate5m[1d]))`,
				`sum by (s) (sum_over_time(s:req:rate5m{code="200"}[1d])) / sum by (s) (sum_over_time(s:req:rate5m[1d]))`,
			},
		},
		"fixed-divisor": {
			{`sum by (n) (sum_over_time(up[1d])) / 288`, "avg_over_time((avg by (n) (avg_over_time(up[10m])) or 0 * MEAN)[1d:2m])"},
			{
				`sum by (n) (count_over_time(beat[1d])) / 1440`,
				"avg_over_time((avg by (n) (present_over_time(beat[2m])) or 0 * avg by (n) (present_over_time(beat[1d])))[1d:2m])",
			},
		},
		"padded-divisor": {
			{`OK / (ALL + 1)`, "OK / (ALL > 0)"},
		},
		"series-filter": {
			{`avg by (n) (avg_over_time((up and on (n) latency < 0.5)[1d:5m]))`, "avg by (n) (avg_over_time((1 * (up and on (n) latency < 0.5) or 0 * up)[1d:5m]))"},
			{`avg by (n) (avg_over_time((up unless up == 0)[1d:5m]))`, "avg by (n) (avg_over_time((1 * (up unless up == 0) or 0 * up)[1d:5m]))"},
			{`avg_over_time((max by (n) (a) == 1 and max by (n) (b) < 5)[1d:1m])`, "avg_over_time((1 * (max by (n) (a) == bool 1 and max by (n) (b) < 5) or 0 * (max by (n) (a) == bool 1))[1d:1m])"},
			{
				`avg_over_time((group by (s) (up) unless on (s) ALERTS)[1d:1m])`,
				"avg_over_time((group by (s) (up) unless on (s) ALERTS or 0 * group by (s) (up))[1d:1m])",
			},
			{
				`avg_over_time((max by (n) (up{job="a"}) unless on (n) up == 0)[1d:1m])`,
				`avg_over_time((max by (n) (up{job="a"}) unless on (n) up == 0 or 0 * max by (n) (up{job="a"}))[1d:1m])`,
			},
			{
				`avg_over_time((max by (n) (up) unless max by (n) (up == 0))[1d:1m])`,
				"avg_over_time((max by (n) (up) unless max by (n) (up == 0) or 0 * max by (n) (up))[1d:1m])",
			},
		},
		"value-filter": {
			{`avg by (n) (avg_over_time(alive[1d])) < 1`, "avg by (n) (avg_over_time(alive[1d]))"},
			{`avg by (n) (avg_over_time(latency[1d])) < 1`, "avg_over_time((avg by (n) (avg_over_time(latency[5m])) < bool 1)[1d:5m])"},
			{`MEAN < 0.99`, "MEAN"},
			{`avg by (n) (avg_over_time(latency[1d]) < 0.5)`, "avg by (n) (avg_over_time((avg_over_time(latency[5m]) < bool 0.5)[1d:5m]))"},
			{`MEAN > 0`, "MEAN"},
			{`(OK > 0) / ALL`, "OK / ALL"},
			{`avg_over_time((count by (n) (up == 1) >= bool 2)[1d:1m])`, "avg_over_time((sum by (n) (up == bool 1) >= bool 2)[1d:1m])"},
			{`avg_over_time((sum by (n) (a) / sum by (n) (b) > 0)[1d:1m])`, "avg_over_time((sum by (n) (a) / sum by (n) (b) >= 0)[1d:1m])"},
		},
		"errors-over-good": {
			{`BAD / OK`, "1 - (BAD or 0 * ((BAD or 0 * OK) + OK)) / ((BAD or 0 * OK) + OK)"},
			{`1 - (BAD or 0 * OK) / OK`, "1 - (BAD or 0 * OK) / ((BAD or 0 * OK) + OK)"},
		},
		"share-of-errors": {
			{`avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))`, "1 - avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))"},
			{`sum by (s) (increase(req{status!="success"}[1d])) / ALL`, `1 - (sum by (s) (increase(req{status!="success"}[1d])) or 0 * ALL) / ALL`},
			{`sum by (s) (increase(req{code=~"4..|5.."}[1d])) / ALL`, `1 - (sum by (s) (increase(req{code=~"4..|5.."}[1d])) or 0 * ALL) / ALL`},
		},
		"missing-errors": {
			{`1 - BAD / (BAD + OK)`, "1 - (BAD or 0 * ((BAD or 0 * OK) + OK)) / ((BAD or 0 * OK) + OK)"},
			{`1 - (BAD + BUSY) / ALL`, "1 - ((BAD or 0 * ALL) + (BUSY or 0 * ALL)) / ALL"},
			{`(ALL - BAD - BUSY) / ALL`, "(ALL - (BAD or 0 * ALL) - (BUSY or 0 * ALL)) / ALL"},
			{`OK / (BUSY + OK + BAD)`, "OK / ((BUSY or 0 * OK) + OK + (BAD or 0 * OK))"},
			{`1 - BAD / (ALL > 0)`, "1 - (BAD or 0 * ALL) / (ALL > 0)"},
		},
		"history-alone": {
			{`topk(5, MEAN)`, ""},
			{`avg by (n) (min_over_time(up[1d]))`, "MEAN"},
			{`MEAN * MEAN`, ""},
		},
		"info-moment": {
			{
				`avg by (n) (avg_over_time(up[1d]) * on (i) group_left (n) node_info)`,
				"avg by (n) (avg_over_time(up[1d]) * on (i) group_left (n) topk by (i) (1, last_over_time(node_info[1d])))",
			},
		},
		"grafana-variable": {
			{`avg by (n) (avg_over_time(up{job=~"${job}"}[1d]))`, "MEAN"},
			{`avg by (n) (avg_over_time({job=~"$job"}[1d]))`, ""},
			{`avg by (n) (avg_over_time(up{job="$job"}[1d]))`, ""},
		},
		"one-label": {
			{`avg(avg_over_time(up[1d]))`, `label_replace(avg(avg_over_time(up[1d])), "name", "Pay \"$$1\"", "", "")`},
			{
				`avg by (name, job) (avg_over_time(up[1d]))`,
				`avg by (row_name) (label_join(avg by (name, job) (avg_over_time(up[1d])), "row_name", "/", "name", "job"))`,
			},
			{`avg_over_time(svc_up[1d])`, ""},
		},
	}
}

func TestSoundQueriesPassInSilence(t *testing.T) {
	for _, text := range soundQueries() {
		review, err := Check(expand(text), "", true)
		if err != nil || len(review.Findings) > 0 || review.Try != "" {
			t.Errorf("%s: %v, %v", text, review.Findings, err)
		}
	}
}

func TestEachRuleFindsItsMistakes(t *testing.T) {
	for _, r := range rules() {
		t.Run(r.name, func(t *testing.T) {
			if len(mistakes()[r.name]) == 0 {
				t.Error("the rule has no case")
			}
			for _, m := range mistakes()[r.name] {
				review, err := Check(expand(m.text), `Pay "$1"`, true)
				isFound := slices.ContainsFunc(review.Findings, func(found Finding) bool { return found.Rule == r.name })
				if err != nil || !isFound || review.Try != expand(m.try) {
					t.Errorf("%s: %v, %v\ngot  %s\nwant %s", m.text, review.Findings, err, review.Try, expand(m.try))
				}
			}
		})
	}
}
