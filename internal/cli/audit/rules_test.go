package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
)

// mistake is a query that breaks a rule on some data.
type mistake struct {
	query string
	data  data
	says  string // a part of the message
	// mended is yesterday's value of the worst row, from the query on offer. It is noOffer if there must be none.
	mended float64
}

const (
	noOffer    = -1.0
	threeHours = 21.0 / 24 // the share that an outage leaves of yesterday
)

func mean(metric string) string { return "avg by (s) (avg_over_time(" + metric + "[1d]))" }

func ratio(metric, good string) string {
	return fmt.Sprintf("sum by (s) (increase(%s{%s}[1d])) / sum by (s) (increase(%[1]s[1d]))", metric, good)
}

func errorRatio(metric, bad string) string {
	return fmt.Sprintf("1 - (sum by (s) (increase(%s{%s}[1d])) or 0 * sum by (s) (increase(%[1]s[1d]))) / sum by (s) (increase(%[1]s[1d]))", metric, bad)
}

// requests is a counter whose requests have one outcome, but another in the outage.
func requests(labels, good, bad string) data {
	return data{labels + " " + good: counter(outage(60, 0)), labels + " " + bad: counter(outage(0, 60))}
}

// mistakes has the cases of each rule.
func mistakes() map[string][]mistake {
	none := math.NaN()
	const (
		probes = "avg by (instance) (avg_over_time(probe_success[1d]))"
		istio  = "istio_requests_total"
	)
	every := func(minutes int, sample samples) samples {
		return func(minute int) float64 { return during(0, 1, sample(minute), none)((minute + 14400) % minutes) }
	}
	return map[string][]mistake{
		"too-costly":     {{"avg_over_time((max by (s) (up))[1d:15s])", data{"up s=a": outage(1, 0)}, "too many points", threeHours}},
		"several-labels": {{"avg_over_time(up[1d])", data{"up job=db s=a": outage(1, 0), "up job=db s=b": always(1)}, "told apart by s", threeHours}},
		"stray-samples": {
			{mean("up"), data{"up s=a": outage(1, 0), "up": always(0)}, "lack the label s", threeHours},
			{mean("up"), data{"up job=a": always(1)}, "lack the label s", noOffer},
		},
		"equal-names":   {{mean("up") + " or avg by (t) (avg_over_time(up2[1d]))", data{"up s=a": always(1), "up2 t=a": always(0)}, `"a"`, noOffer}},
		"state-series":  {{mean("ready"), data{"ready s=a status=true": outage(1, 0), "ready s=a status=false": outage(0, 1)}, "for each status", threeHours}},
		"gauge-as-info": {{"avg by (db) (avg_over_time(up[1d]) * on (s) group_left (db) serving)", data{"up s=a": always(1), "serving s=a db=a": outage(1, 0)}, "0 at times", threeHours}},
		"not-a-share": {
			{mean("answer"), data{"answer s=a": outage(200, 503)}, "outside 0 to 1", threeHours},
			{mean("percent"), data{"percent s=a": outage(100, 0)}, "such as 100", threeHours},
			{mean("replicas"), data{"replicas s=a": outage(3, 0)}, "such as 3", threeHours},
			{mean("state"), data{"state s=a": func(minute int) float64 { return during(660, 720, 3, outage(1, 0)(minute))(minute) }}, "such as 3", threeHours},
			{"sum by (s) (avg_over_time(up[1d]))", data{"up s=a r=1": outage(1, 0), "up s=a r=2": outage(1, 0)}, "such as 2", threeHours},
			{mean("celsius"), data{"celsius s=a": always(21)}, "such as 21", noOffer},
			{
				"1 - (sum by (s) (increase(retries[1d])) or 0 * sum by (s) (increase(calls[1d]))) / sum by (s) (increase(calls[1d]))",
				data{"calls s=a": counter(always(1)), "retries s=a": counter(outage(0, 2))}, "such as -1", threeHours,
			},
		},
		"low-days": {
			{mean("broken"), data{"broken s=a": outage(0, 1)}, "below 50%", threeHours},
			{mean("delay"), data{"delay s=a": outage(0.2, 0.4)}, "such as a latency", noOffer},
		},
		"prober-up": {
			{`avg by (instance) (avg_over_time(up{job="web"}[1d]))`, data{"probe_success job=web instance=a": outage(1, 0), "up job=web instance=a": always(1)}, "probe_success", threeHours},
			{
				"avg by (job) (avg_over_time(up[1d]))",
				data{"probe_success job=a instance=x": always(0), "up job=a instance=x": always(1), "up job=b instance=y": outage(1, 0)}, "prober answered", threeHours,
			},
		},
		"merged-probes": {
			{probes, data{"probe_success instance=host job=integrations/blackbox/a": outage(1, 0), "probe_success instance=host job=integrations/blackbox/b": always(1)}, "job the site", threeHours},
			{probes, data{"probe_success instance=host target=a": outage(1, 0), "probe_success instance=host target=b": always(1)}, "target the site", threeHours},
		},
		"probe-timeout": {
			{probes, data{"probe_success job=probe/a instance=a": outage(1, none), "up job=probe/a instance=a": outage(1, 0), "probe_success job=probe/b instance=b": always(1)}, "hangs", threeHours},
			{probes, data{"probe_success job=web instance=a": outage(1, none), "up job=web instance=a": outage(1, 0), "probe_success job=web instance=b": always(1)}, "hangs", threeHours},
			{
				"avg_over_time((max by (instance) (probe_success))[1d:1m])",
				data{"probe_success job=web instance=a": outage(1, none), "up job=web instance=a": outage(1, 0), "probe_success job=web instance=b": always(1)}, "hangs", threeHours,
			},
		},
		"grpc-status": {
			{ratio(istio, `response_code!~"5..|0"`), requests(istio+" s=a", "response_code=200 grpc_response_status=0", "response_code=0 grpc_response_status=1"), "gRPC", threeHours},
			{ratio(istio, `response_code!~"5.."`), requests(istio+" s=a response_code=200", "grpc_response_status=0", "grpc_response_status=14"), "grpc_response_status", threeHours},
			{errorRatio(istio, `response_code=~"5.."`), requests(istio+" s=a response_code=200", "grpc_response_status=0", "grpc_response_status=14"), "gRPC", threeHours},
			{ratio("traefik_service_requests_total", `code!~"5.."`), requests("traefik_service_requests_total s=a protocol=grpc", "code=0", "code=2"), "label code", threeHours},
			{ratio("traefik_service_requests_total", `code=~"2.."`), requests("traefik_service_requests_total s=a protocol=grpc", "code=0", "code=14"), "gRPC", threeHours},
		},
		"bucket-spelling": {{
			`sum by (s) (increase(t_bucket{le="1"}[1d])) / sum by (s) (increase(t_count[1d]))`,
			data{"t_bucket s=a le=1": counter(during(720, 9999, none, 60)), "t_bucket s=a le=1.0": counter(during(720, 9999, 60, none)), "t_count s=a": counter(always(60))},
			"1 and 1.0", 1,
		}},
		"unread-slo": {
			{
				`1 - avg_over_time((max by (slo) ({__name__=~".+:burnrate[1-5]m"} >= 0) or 0 * max by (slo) ({__name__=~".+:increase.+"}))[1d:2m])`,
				data{"req:burnrate6m slo=a": outage(0, 1), "req:increase31d slo=a": always(9)}, "over 30 days", threeHours,
			},
			{recipes.Named("Pyrra's generic rules").Query(), data{"pyrra_requests:rate5m slo=a": always(4), "req:burnrate5m slo=b path=pay": outage(0, 1)}, "grouping", threeHours},
		},
		"all-failed": {{ratio("req", `code="200"`), data{"req s=a code=200": counter(during(-10, 1440, none, 1)), "req s=a code=500": counter(always(1))}, "every request failed", 0}},
		"silent-when-dead": {
			{
				`sum by (s) (increase(req{env="prod", code="200"}[1d])) / sum by (s) (increase(req{env="prod"}[1d]))`,
				data{
					"req s=a job=a env=prod instance=1 code=200": counter(outage(60, none)), "up s=a job=a env=prod instance=1": outage(1, 0),
					"req s=a job=a env=test instance=2 code=200": counter(always(60)), "up s=a job=a env=test instance=2": always(1),
				},
				"no scrape reached it", threeHours,
			},
			{ratio("req", `code="200"`), data{"req s=a code=200": counter(outage(60, none)), "up s=a": outage(1, 0)}, "no scrape reached it", threeHours},
		},
		"nan": {{"1 - " + mean("slo:sli_error:ratio_rate5m"), data{"slo:sli_error:ratio_rate5m s=a": outage(0, 1)}, "NaN", threeHours}},
		"default-fill": {
			{"avg_over_time((max by (s) (up) default 0)[1d:2m])", data{"up s=a": during(720, 9999, 1, none)}, "before a row existed", 1},
		},
		"day-without-value": {{
			"avg by (s) (avg_over_time(up[1d]) * on (instance) group_left (s) last_over_time(uname_info[1d]))",
			data{"up instance=a": during(-60, 1440, 0, 1), "uname_info instance=a s=a": during(-60, 1440, none, 1)}, "has no value on", 0,
		}},
		"day-differs": {
			{mean("up"), data{"up s=a pod=1": outage(1, none), "up s=a pod=2": outage(none, 0)}, "reads 50.00% on", threeHours},
			{mean("up"), data{"up s=a": func(minute int) float64 { return during(720, 1440, every(5, always(0))(minute-2), 1)(minute) }}, "reads 83.33% on", 0.5},
			{
				"avg_over_time((max by (s) (up))[1d:5m])", data{"up s=a": func(minute int) float64 { return min(float64((minute+14401)%10), 1) }},
				"but its minutes make it 90.00%", 0.9,
			},
		},

		"empty-days": {{mean("up"), data{"up s=a": during(0, 9999, 1, none)}, "empty on the first 1 of 2 days", noOffer}},
		"sparse-samples": {
			{mean("up"), data{"up s=a": every(15, always(1))}, `has one each 15 min; set "window: 15m"`, noOffer},
			{mean("up"), data{"up s=a": every(10, during(lastMinute-15, 9999, none, 1))}, `set "window: 30m"`, noOffer},
		},
		"late-samples": {{mean("up"), data{"up s=a": during(lastMinute-10, 9999, none, 1)}, `10 min old, so every state is unknown; if samples reach the store that late, set "window: 15m"`, noOffer}},
		"slo-target": {{
			recipes.Named("Sloth").Query(),
			data{"slo:sli_error:ratio_rate5m sloth_service=a sloth_slo=b": always(0.01), "slo:objective:ratio sloth_service=a sloth_slo=b": always(0.95)},
			`rows: [{name: "a/b", target: 0.95}]`, noOffer,
		}},
	}
}

func TestEachRuleFindsItsMistakes(t *testing.T) {
	for _, r := range slices.Concat(queryRules(), groupRules()) {
		if len(mistakes()[r.name]) == 0 {
			t.Errorf("%s has no case", r.name)
		}
		for _, m := range mistakes()[r.name] {
			t.Run(r.name, func(t *testing.T) {
				t.Parallel()
				a := startStore(t).auditor(t, m.data, r.name == "nan")
				findings, try := a.Audit(t.Context(), subject(t, a, m.query))
				if !slices.ContainsFunc(findings, func(found lint.Finding) bool { return found.Rule == r.name && strings.Contains(found.Message, m.says) }) {
					t.Errorf("%s draws %v", m.query, findings)
				}
				got := noOffer
				if try != "" {
					got = 1
					for _, row := range subject(t, a, try).Rows {
						got = min(got, row.Values.At(1))
					}
				}
				if isNear := math.Abs(got-m.mended)*1440 <= 2.01; !isNear {
					t.Errorf("%s draws %v, and is offered %q, which gives %v; want %v", m.query, findings, try, got, m.mended)
				}
			})
		}
	}
}

func TestRightQueriesPassInSilence(t *testing.T) {
	none := math.NaN()
	flaky := func(minute int) float64 { return min(float64(uint32(minute*minute*2654435761)>>16%30), 1) }
	a := startStore(t).auditor(t, data{
		"up s=a":    outage(1, 0),
		"flaky s=a": flaky,
		// The night has few requests, so its outage lowers the day by far less than its length.
		"quiet s=a code=200": counter(outage(600, 0)), "quiet s=a code=500": counter(outage(0, 1)),
		// The prober dies.
		"probe_success job=web instance=a": outage(1, none), "up job=web instance=a": outage(1, 0),
		"probe_success job=web instance=b": outage(1, none), "up job=web instance=b": outage(1, 0),
		"traefik_service_requests_total s=a protocol=websocket code=0": counter(always(1)),
		"istio_requests_total s=a response_code=200":                   counter(always(1)),
		"t_bucket s=a le=1": counter(always(1)), "t_bucket s=a le=+Inf": counter(always(1)),
	}, false)
	for _, text := range []string{
		mean(`up{s!=""}`), mean("flaky"), "avg_over_time((max by (s) (flaky))[1d:5m])", `avg_over_time((max by (s) (up{s!=""}))[1d:1h])`,
		ratio("traefik_service_requests_total", `code!~"5.."`),
		ratio("quiet", `code="200"`), ratio("istio_requests_total", `response_code!~"5.."`), "avg by (instance) (avg_over_time(probe_success[1d]))",
		`sum by (s) (increase(t_bucket{le="1"}[1d])) / sum by (s) (increase(t_bucket{le="+Inf"}[1d]))`,
	} {
		findings, try := a.Audit(t.Context(), subject(t, a, text))
		if findings != nil || try != "" {
			t.Errorf("%s draws %v, and is offered %q", text, findings, try)
		}
	}
}
