package advice

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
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

func TestSoundQueriesPassInSilence(t *testing.T) {
	for _, text := range soundQueries() {
		if report, err := Check(Query{Text: expand(text), NeedsShortening: true}); err != nil || len(report.Warnings) > 0 || report.Try != "" {
			t.Errorf("%s: %+v, %v", text, report, err)
		}
	}
}

// mistake is a query, a part of its first warning, and the query on offer.
type mistake struct{ text, warning, try string }

func mistakes() []mistake {
	const ignored = " of each day, so most of each day is ignored"
	return []mistake{
		{`avg by (n) (up)`, "isolated moments" + ignored, "MEAN"},
		{`avg by (n) (avg_over_time(up[1h]))`, "1h0m0s" + ignored, "MEAN"},
		{`avg by (n) (last_over_time(up[1d]))`, "isolated moments", "MEAN"},
		{`avg by (n) (avg_over_time(up[30d]))`, "reads 30d for each day", "MEAN"},
		{`avg by (n) (avg_over_time(up[1d:]))`, "isolated moments", "avg by (n) (avg_over_time(up[1d:5m]))"},
		{`avg by (n) (avg_over_time(up[1d:6h]))`, "isolated moments", "avg by (n) (avg_over_time(up[1d:5m]))"},
		{`avg_over_time(max by (n) (up)[1d])`, "isolated moments", "avg_over_time((max by (n) (up))[1d:5m])"},
		{`max by (n) (up)`, "isolated moments", "avg_over_time((max by (n) (up))[1d:5m])"},
		{`sum by (s) (rate(req{code!~"5.."}[1d])) / sum by (s) (rate(req[5m]))`, "5m0s" + ignored, "OK / ALL"},
		{`sum by (s) (rate(req[5m]))`, "write the share of a day that was good", ""},
		{`P99`, "write the share of a day that was good", ""},
		{`P99 > 0.5`, "5m0s", "1 - avg_over_time(((P99 >= 0) > bool 0.5)[1d:5m])"},
		{`max by (n) (up) == 0`, "isolated moments", "1 - avg_over_time((max by (n) (up) == bool 0)[1d:5m])"},
		{`max by (n) (up) < 1`, "isolated moments", "1 - avg_over_time((max by (n) (up) < bool 1)[1d:5m])"},
		{`max by (n) (replicas_available) != 1`, "isolated moments", "1 - avg_over_time((max by (n) (replicas_available) != bool 1)[1d:5m])"},
		{`count by (n) (up == 0) / count by (n) (up)`, "isolated moments", "1 - avg_over_time((sum by (n) (up == bool 0) / count by (n) (up))[1d:5m])"},
		{
			`avg by (db) (avg_over_time(up[1d]) * on (instance) group_left (db) db_up)`, "isolated moments",
			"avg_over_time((avg by (db) (avg_over_time(up[5m]) * on (instance) group_left (db) db_up))[1d:5m])",
		},
		{`sum by (s) (req{code!~"5.."} - req{code!~"5.."} offset 1d) / (sum by (s) (req) - sum by (s) (req offset 1d))`, "earlier value", "OK / ALL"},
		{`sum by (s) (ok_total) / sum by (s) (all_total)`, "counters as they stand", "sum by (s) (increase(ok_total[1d])) / sum by (s) (increase(all_total[1d]))"},
		{
			`sum by (s) (avg_over_time(t_bucket{le="1"}[1d])) / sum by (s) (avg_over_time(t_seconds_count[1d]))`, "counters as they stand",
			`sum by (s) (increase(t_bucket{le="1"}[1d])) / sum by (s) (increase(t_seconds_count[1d]))`,
		},

		{`100 - 100 * BAD / ALL`, "percentage", "1 - (BAD or 0 * ALL) / ALL"},
		{`clamp_max(round(100 * MEAN, 0.01), 100)`, "percentage", "clamp_max(MEAN, 1)"},
		{`1 - (BAD / ALL or on () vector(0))`, "or vector", "1 - (BAD or 0 * ALL) / ALL"},
		{`(OK or vector(0)) / ALL`, "or vector", "(OK or 0 * ALL) / ALL"},
		{`OK / (ALL + 1)`, "total of 0", "OK / (ALL > 0)"},
		{`1 - BAD / (BAD + OK)`, "first error", "1 - (BAD or 0 * ((BAD or 0 * OK) + OK)) / ((BAD or 0 * OK) + OK)"},
		{`1 - (BAD + BUSY) / ALL`, "first error", "1 - ((BAD or 0 * ALL) + (BUSY or 0 * ALL)) / ALL"},
		{`1 - ((BAD or vector(0)) + (BUSY or vector(0))) / ALL`, "or vector", "1 - ((BAD or 0 * ALL) + (BUSY or 0 * ALL)) / ALL"},
		{`(ALL - BAD - BUSY) / ALL`, "first error", "(ALL - (BAD or 0 * ALL) - (BUSY or 0 * ALL)) / ALL"},
		{`OK / (BUSY + OK + BAD)`, "first error", "OK / ((BUSY or 0 * OK) + OK + (BAD or 0 * OK))"},
		{`1 - BAD / (ALL > 0)`, "first error", "1 - (BAD or 0 * ALL) / (ALL > 0)"},
		{`avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))`, "share that failed", "1 - avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))"},
		{`BAD / OK`, "by the good ones", "1 - (BAD or 0 * ((BAD or 0 * OK) + OK)) / ((BAD or 0 * OK) + OK)"},
		{`1 - (BAD or 0 * OK) / OK`, "by the good ones", "1 - (BAD or 0 * OK) / ((BAD or 0 * OK) + OK)"},
		{`sum by (s) (increase(req{status!="success"}[1d])) / ALL`, "share that failed", `1 - (sum by (s) (increase(req{status!="success"}[1d])) or 0 * ALL) / ALL`},
		{`sum by (s) (increase(req{code=~"4..|5.."}[1d])) / ALL`, "share that failed", `1 - (sum by (s) (increase(req{code=~"4..|5.."}[1d])) or 0 * ALL) / ALL`},

		{`avg by (n) (avg_over_time(alive[1d])) < 1`, "drops the values", "avg by (n) (avg_over_time(alive[1d]))"},
		{`avg by (n) (avg_over_time(latency[1d])) < 1`, "drops the values", "avg_over_time((avg by (n) (avg_over_time(latency[5m])) < bool 1)[1d:5m])"},
		{`MEAN < 0.99`, "drops the values", "MEAN"},
		{`avg by (n) (avg_over_time(latency[1d]) < 0.5)`, "drops the values", "avg by (n) (avg_over_time((avg_over_time(latency[5m]) < bool 0.5)[1d:5m]))"},
		{`avg by (n) (avg_over_time((up and on (n) latency < 0.5)[1d:5m]))`, "drops the values", "avg by (n) (avg_over_time((1 * (up and on (n) latency < 0.5) or 0 * up)[1d:5m]))"},
		{`avg by (n) (avg_over_time((up unless up == 0)[1d:5m]))`, "drops the values", "avg by (n) (avg_over_time((1 * (up unless up == 0) or 0 * up)[1d:5m]))"},
		{`MEAN > 0`, "drops the values", "MEAN"},
		{`(OK > 0) / ALL`, "drops the values", "OK / ALL"},
		{`avg_over_time((count by (n) (up == 1) >= bool 2)[1d:1m])`, "drops the values", "avg_over_time((sum by (n) (up == bool 1) >= bool 2)[1d:1m])"},
		{`avg_over_time((max by (n) (a) == 1 and max by (n) (b) < 5)[1d:1m])`, "drops the values", "avg_over_time(((max by (n) (a) == bool 1) * (max by (n) (b) < bool 5))[1d:1m])"},
		{`avg_over_time((sum by (n) (a) / sum by (n) (b) > 0)[1d:1m])`, "drops the values", "avg_over_time((sum by (n) (a) / sum by (n) (b) >= 0)[1d:1m])"},
		{`avg_over_time((group by (s) (up) unless on (s) ALERTS)[1d:1m])`, "drops the values", "avg_over_time((group by (s) (up) unless on (s) ALERTS or 0 * group by (s) (up))[1d:1m])"},
		{`avg_over_time(absent(ALERTS{alertname="X"})[1d:1m])`, "drops the values", `label_replace(avg_over_time((sum(absent(ALERTS{alertname="X"})) or vector(0))[1d:1m]), "name", "Pay \"$$1\"", "", "")`},
		{`1 - avg_over_time((max by (s) (ALERTS) or vector(0))[1d:1m])`, "or vector", ""},
		{`avg_over_time((count by (n) (up) >= bool 2)[1d:1m])`, "ignores their values", "avg_over_time((sum by (n) (up) >= bool 2)[1d:1m])"},
		{`avg_over_time((group by (n) (probe_success))[1d:1m])`, "ignores their values", "avg_over_time((max by (n) (probe_success))[1d:1m])"},
		{
			`avg_over_time((max by (n) (up{job="a"}) unless on (n) up == 0)[1d:1m])`, "drops the values",
			`avg_over_time((max by (n) (up{job="a"}) unless on (n) up == 0 or 0 * max by (n) (up{job="a"}))[1d:1m])`,
		},
		{
			`avg_over_time((max by (n) (up) unless max by (n) (up == 0))[1d:1m])`, "drops the values",
			"avg_over_time((max by (n) (up) unless max by (n) (up == 0) or 0 * max by (n) (up))[1d:1m])",
		},
		{`avg by (n) (up unless up == 0)`, "isolated moments", "avg_over_time((avg by (n) (1 * (up unless up == 0) or 0 * up))[1d:5m])"},
		{`avg by (n) (max_over_time(up[1d]))`, "one sample for the whole day", "MEAN"},
		{`avg by (n) (quantile_over_time(0.5, up[1d]))`, "one sample for the whole day", "MEAN"},
		{`avg by (n) (avg_over_time(up[1d] offset 1d))`, "value of another", "MEAN"},
		{`1 - sum by (s) (count_over_time(ALERTS[1d])) / 1440`, `the recipe "No alert is firing"`, ""},

		{`1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate1d{sloth_window="1d"}[1d]))`, "rule over 5m", "1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))"},
		{`avg by (slo) (avg_over_time(pyrra_availability[1d]))`, "use pyrra_errors:rate5m and pyrra_requests:rate5m", ""},
		{`avg by (verb) (apiserver_request:availability30d)`, "use apiserver_request_total", ""},

		{`avg by (n) (avg_over_time(up{job=~"${job}"}[1d]))`, "a label filter holds ${job},", "MEAN"},
		{`avg by (n) (avg_over_time({job=~"$job"}[1d]))`, "a label filter holds $job,", ""},
		{`avg by (n) (avg_over_time(up{job="$job"}[1d]))`, "a label filter holds $job,", ""},
		{`avg by (name, job) (avg_over_time(up[1d]))`, "keeps 2 labels (name, job)", `avg by (row_name) (label_join(avg by (name, job) (avg_over_time(up[1d])), "row_name", "/", "name", "job"))`},
		{`MEAN or avg(avg_over_time(other[1d]))`, "two sides of an or", ""},
		{`avg_over_time(svc_up[1d])`, "keeps __name__", ""},
		{`avg by (n) (up{url="https://a:hunter2@b"})`, "isolated moments", ""},
	}
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes() {
		for _, isOnPage := range []bool{false, true} {
			report, err := Check(Query{Text: expand(m.text), Header: `Pay "$1"`, NeedsShortening: isOnPage})
			if err != nil || len(report.Warnings) == 0 || !strings.Contains(report.Warnings[0], m.warning) || report.Try != expand(m.try) {
				t.Errorf("%s: %q, %v\ngot  %s\nwant %s, and a warning with %q", m.text, report.Warnings, err, report.Try, expand(m.try), m.warning)
			}
		}
	}
}

func TestAQueryThatIsRightForWholeDaysIsMendedOnlyForThePage(t *testing.T) {
	for text, want := range map[string]string{
		`avg by (n) (min_over_time(up[1d]))`:           "MEAN",
		`avg by (n) (avg_over_time(up[1d] offset 2h))`: "MEAN",
		`OK / ALL <= 1`: "OK / ALL",
		`topk(5, MEAN)`: "MEAN",
		`avg by (n) (avg_over_time(min_over_time(up[6h])[1d:6h]))`: "avg by (n) (avg_over_time(min_over_time(up[5m])[1d:5m]))",
		`1 - max by (s) (slo:sli_error:ratio_rate1d)`:              "1 - max by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))",
		`1 - sum by (n) (increase(down_seconds[1d])) / 86400`:      "1 - avg_over_time((sum by (n) (rate(down_seconds[5m])))[1d:5m])",
		`sum by (n) (sum_over_time(up[1d])) / 288`:                 "avg_over_time((avg by (n) (avg_over_time(up[10m])) or 0 * MEAN)[1d:5m])",
		`avg by (c) (info(avg_over_time(up[1d]), {c=~".+"}))`: `avg by (c) (avg_over_time(up[1d]) * on (instance, job) group_left (c) ` +
			`group by (instance, job, c) (topk by (instance, job) (1, last_over_time(target_info{c=~".+"}[1d]))))`,
		`MEAN * MEAN`: "",
	} {
		off, _ := Check(Query{Text: expand(text)})
		on, _ := Check(Query{Text: expand(text), NeedsShortening: true})
		if off.Warnings != nil || off.Try != "" || len(on.Warnings) != 1 || !strings.Contains(on.Warnings[0], "history alone") || on.Try != expand(want) {
			t.Errorf("%s gives %+v with the page off, and %+v with it on; want %s", text, off, on, expand(want))
		}
	}
}

func TestARefusedQueryMayHaveATry(t *testing.T) {
	for text, want := range map[string]string{
		`sum(rate(req{code!~"5.."}[$__rate_interval])) by (s) / sum(rate(req[${__range}])) by (s)`: "OK / ALL",
		"avg by (n)\u00a0(avg_over_time(up{job=“a”}[1d]))":                                         `avg by (n) (avg_over_time(up{job="a"}[1d]))`,
		`avg by (n) (avg_over_tim(up[1d]))`:                                                        "",
		`avg by ($label) (avg_over_time(up[1d]))`:                                                  "",
	} {
		if report, err := Check(Query{Text: text}); err == nil || report.Try != expand(want) {
			t.Errorf("%s gives %+v, %v; want an error and %s", text, report, err, expand(want))
		}
	}
}

func TestACurrentQueryIsJudgedAgainstItsWindow(t *testing.T) {
	for text, want := range map[string]int{
		"min by (n) (up)": 1, "avg by (n) (avg_over_time(up[1m]))": 1, "min by (n) (min_over_time(up[5m]))": 0, "avg by (n) (avg_over_time(up[1h]))": 1, "sum(avg_over_time(up[5m]))": 1,
	} {
		if got, err := CheckCurrent(text, 5*time.Minute); len(got.Warnings) != want || err != nil {
			t.Errorf("%s gives %q, %v", text, got.Warnings, err)
		}
	}
}

// FuzzCheck holds that a query on offer draws no warning itself, and that no query makes a rule or a remedy panic.
func FuzzCheck(f *testing.F) {
	for _, text := range soundQueries() {
		f.Add(expand(text))
	}
	for _, m := range mistakes() {
		f.Add(expand(m.text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 500 {
			return
		}
		q := Query{Text: text, Header: "A", NeedsShortening: true}
		report, err := Check(q)
		if err == nil {
			d := NewDraft(q)
			drafts := []Draft{
				d.WithZeroDividend(), d.WithoutIdleTime(), d.ByTotals(), d.EveryMinute(), d.WithInfoAsGauge(), d.WithoutStrays(), d.WithoutDefault(),
				d.WithoutNaN(), d.UpWhen("A > bool 0"), d.Averaged(), d.BySamples(), d.CappedByTime(), d.WithLongerInfo(),
				d.WithoutZeroDivisor(), d.OfItsSamples(), d.WithStepOfAtLeast(time.Hour), d.Where("up", "a", "b"),
			}
			if slices.ContainsFunc(drafts, func(d Draft) bool { return d.Text() == "" || d.Weighting() > OfRequests }) {
				t.Errorf("%q has a broken remedy", text)
			}
		}
		if report.Try == "" {
			return
		}
		if again, err := Check(Query{Text: report.Try, NeedsShortening: true}); err != nil || len(again.Warnings) > 0 || len(report.Try) > query.MaxBytes {
			t.Errorf("%q is offered %q, which gives %q, %v", text, report.Try, again.Warnings, err)
		}
	})
}
