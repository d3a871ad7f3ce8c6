package query

import (
	"strings"
	"testing"
)

func TestSoundQueriesPassInSilence(t *testing.T) {
	for _, text := range []string{
		`avg by (node) (avg_over_time(up{job="node-exporter"}[1d]))`,
		`AVG(AVG_OVER_TIME(up[24h])) BY (node)`,
		`avg by (node) (avg_over_time(up))`, // the window defaults to the step
		`avg by (node) (avg_over_time(up[1i]))`,
		`sum by (x) (sum_over_time(m[1d])) / sum by (x) (count_over_time(m[1d]))`,
		`sum by (node) (sum_over_time(up[1d])) / 1440`,
		`1 - sum by (s) (rate(errors[1d])) / sum by (s) (rate(requests[1d]))`,
		`avg by (node) (avg_over_time((up default 0)[1d:5m]))`,
		`avg_over_time(max by (node) (up)[1d:5m])`,
		`avg by (s) (avg_over_time((rate(ok[5m]) > bool 0)[1d:5m]))`,
		`avg_over_time(max by (node) (up)[1d:1h])`,
		`avg by (node) (avg_over_time(min_over_time(up[6h])[1d:6h]))`,
		`avg without (job, instance) (avg_over_time(up[1d]))`,
		`avg by (node) (avg_over_time(up[1d]) * on (instance) group_left (node) node_info)`,
		`avg by (node) (avg_over_time(up[1d])) and on (node) kube_node_info`,
		`topk(5, avg by (node) (avg_over_time(up[1d])))`,
		`label_set(avg(avg_over_time(up[1d])), "name", "all")`,
		`histogram_share(0.5, sum by (le, s) (increase(latency_bucket[1d])))`,
		`WITH (daily(m) = avg by (node) (avg_over_time(m[1d]))) daily(up)`,
		`avg by (n) (label_replace(avg_over_time(up{a=~"x$"}[1d]), "n", "$1 ${1} [$__interval]", "node", "(.*)")) # costs $5`,
	} {
		if warnings, err := Check(text); err != nil || len(warnings) > 0 {
			t.Errorf("%s: %q, %v", text, warnings, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	const ignored = " of each day, so most of each day is ignored"
	for text, want := range map[string]string{
		`avg by (node) (up)`:                                     "isolated moments" + ignored,
		`avg by (node) (avg_over_time(up[1h]))`:                  "1h0m0s" + ignored,
		`avg by (node) (last_over_time(up[1d]))`:                 "isolated moments" + ignored,
		`avg by (node) (avg_over_time(up[1d:]))`:                 "isolated moments" + ignored,
		`sum by (s) (rate(ok[1d])) / sum by (s) (rate(all[5m]))`: "5m0s" + ignored,
		`avg by (node) (avg_over_time(up[1d:6h]))`:               "isolated moments" + ignored,
		`avg by (s) (avg_over_time(rate(ok[5m])[1d:2h]))`:        "1h0m0s" + ignored,
		`avg_over_time(avg by (node) (up)[1d])`:                  "avg_over_time((expression)[1d:5m])",
		`avg by (node) (avg_over_time(up{job="$job"}[1d]))`:      "a label filter holds $job,",
		`avg by (node) (avg_over_time(up{job=~"a|${job}"}[1d]))`: "a label filter holds ${job},",
		`avg(avg_over_time(up[1d]))`:                             "no label",
		`avg by (node) (avg_over_time(up[1d])) or vector(0)`:     "no label",
		`100 * avg by (node, job) (avg_over_time(up[1d]))`:       "keeps 2 labels (job, node)",
		`avg_over_time(svc_up[1d])`:                              "keeps __name__",
	} {
		warnings, err := Check(text)
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: %q, %v; want one warning with %q", text, warnings, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`avg by (node) (up`:                     "syntax error",
		`avg_over_days(up[1d])`:                 "avg_over_days",
		`histogram_count(m)`:                    "set QUERY_SYNTAX_CHECK=false",
		`up{a=~"("}`:                            "syntax error",
		`# only a comment`:                      "syntax error",
		strings.Repeat("(", MaxBytes):           "syntax error",
		`avg_over_time(up[$__interval])`:        "Grafana variable, $__interval,",
		`rate(up[ $__rate_interval ])`:          "Grafana variable, $__rate_interval,",
		`avg_over_time(up[${__range}])`:         "Grafana variable, ${__range},",
		`avg_over_time(up{a="\""}[1d:$step])`:   "Grafana variable, $step,",
		`avg_over_time(up[99999999999y])`:       "over 100 years",
		`avg_over_time(up[1d] offset -999999y)`: "over 100 years",
	} {
		if _, err := Check(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: error = %v, want one with %q", text, err, want)
		}
	}
}
