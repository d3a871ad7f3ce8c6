package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// queryCase is a query as people write it. If it draws a warning, the query on offer must tell the story in its place.
type queryCase struct {
	query        string
	warning, try string // parts of those, or "" for a query that is right
	name         string // of the row, if not "api"
	blur         int    // minutes, if more than 1
	only         string // a part of the name of the only stores that have its functions
}

func queryCases() []queryCase {
	const (
		ok, bad, all = `sum by (s) (increase(req{code!~"5.."}[1d]))`, `sum by (s) (increase(req{code=~"5.."}[1d]))`, `sum by (s) (increase(req[1d]))`
		ratio        = ok + " / " + all
		p99          = `histogram_quantile(0.99, sum by (le, s) (rate(seconds_bucket[5m])))`
		alerts       = `max by (s) (ALERTS{alertstate="firing"})`
	)
	with := strings.ReplaceAll
	return []queryCase{
		{query: ratio},
		{query: with(ratio, "increase", "rate"), warning: "divides a rate", try: ratio},
		{query: with(ratio, "increase", "irate"), warning: "isolated moments", try: ratio},
		{query: with(with(ratio, "increase", "rate"), "1d", "5m"), warning: "only 5m", try: ratio},
		{query: "1 - " + bad + " / " + all, warning: "first error", try: "or 0 * " + all},
		{query: "(" + all + " - " + bad + ") / " + all, warning: "first error", try: "or 0 * " + all},
		{query: ok + " / (" + ok + " + " + bad + ")", warning: "first error", try: "or 0 * " + ok},
		{query: bad + " / " + all, warning: "share that failed", try: "1 - ("},
		{query: ratio + " or vector(1)", warning: "or vector", try: ratio},
		{query: "1 - (" + bad + " or on () vector(0)) / " + all, warning: "or vector", try: "or 0 * " + all},
		{query: ok + " / clamp_min(" + all + ", 1)", warning: "total of 0", try: "(" + all + " > 0)"},
		{query: ratio + " * 100", warning: "percentage", try: ratio},
		{query: with(ratio, "(s)", "(namespace, s)"), warning: "2 labels", try: "label_join", name: "shop/api"},
		{query: with(ratio, " by (s) ", ""), warning: "no label", try: "label_replace", name: "HEADER"},
		{query: `avg by (s) (increase(req{code!~"5.."}[1d]) / increase(req[1d]))`, warning: "single series", try: ratio},
		{query: `avg_over_time((sum by (s) (rate(req{code!~"5.."}[5m])) / sum by (s) (rate(req[5m])))[1d:5m])`, blur: 2},
		{query: "1 - (" + bad + " + " + with(bad, `=~"5.."`, `="429"`) + ") / " + all, warning: "first error", try: "or 0 * " + all},
		{query: bad + " / " + ok, warning: "by the good ones", try: "1 - ("},
		{query: `sum by (s) (increase(rpc_total{grpc_code!="OK"}[1d])) / sum by (s) (increase(rpc_total[1d]))`, warning: "share that failed", try: "1 - ("},
		{query: `sum by (s) (rpc_total{grpc_code="OK"}) / sum by (s) (rpc_total)`, warning: "counters as they stand", try: "increase(rpc_total[1d])"},

		{query: `count by (s) (db_up == 0) / count by (s) (db_up)`, warning: "isolated moments", try: "1 - ", blur: 5},
		{query: `avg by (s) (avg_over_time(ping[1d]) < 0.5)`, warning: "drops the values", try: "< bool 0.5", blur: 5},
		{query: `avg by (s) (avg_over_time((reached and on (s) ping < 0.5)[1d:1m]))`, warning: "series-filter", try: "or 0 * reached", blur: 5},
		{query: `avg by (db) (avg_over_time(reached[1d]) * on (s) group_left (db) db_up)`, warning: "isolated moments", try: "db_up", blur: 5},
		{query: `avg_over_time((alive == 1)[1d:5m])`, warning: "drops the values", try: "== bool 1", blur: 5},
		{query: `count by (s) (alive == 1) / count by (s) (alive)`, warning: "drops the values", try: "== bool 1", blur: 5},
		{query: `avg_over_time(probe{s="api", prober="a"}[1h])`, warning: "only 1h", try: "[1d]"},
		{query: `avg_over_time((sum by (s) (probe) >= bool 2)[1d:1m])`},
		{query: `avg_over_time(max by (s) (churn)[1d:1m])`, blur: 5},
		{query: "avg_over_time((" + p99 + " < bool 0.5)[1d:5m])", blur: 6},
		{query: p99 + " < 0.5", warning: "only 5m", try: "< bool 0.5", blur: 6},
		{query: "1 - avg_over_time((" + alerts + " or 0 * max by (s) (alive))[1d:1m])", blur: 5},
		{query: "1 - avg_over_time((" + alerts + " default 0)[1d:1m])", only: "VictoriaMetrics"},
		{query: `avg_over_time((max by (s) (present_over_time(beat[1m])) default 0)[1d:1m])`, only: "VictoriaMetrics"},
		{query: `sum by (s) (count_over_time(beat[1d])) / 1440`, warning: "history alone", try: "present_over_time", blur: 5},
		{query: `histogram_share(0.5, sum by (le, s) (increase(seconds_bucket[1d])))`, only: "VictoriaMetrics"},
		{query: `histogram_fraction(0, 0.5, sum by (le, s) (increase(seconds_bucket[1d])))`, only: "Prometheus 3"},
		{query: `avg by (s) (share_le_over_time(ping[1d], 0.5))`, only: "VictoriaMetrics"},
		{query: `sum by (s) (avg_over_time(replicas[1d])) / sum by (s) (avg_over_time(wanted[1d]))`},
		{
			query:   `avg by (nodename) (avg_over_time(up[1d]) * on (instance) group_left (nodename) node_uname_info)`,
			warning: "info metric", try: "last_over_time(node_uname_info[1d])",
		},
		{query: `1 - avg by (s) (avg_over_time(slo:sli_error:ratio_rate5m[1d]))`},
		{query: `1 - max by (s) (slo:sli_error:ratio_rate1d)`, warning: "history alone", try: "avg_over_time(slo:sli_error:ratio_rate5m[1d])"},

		// Only the data shows what is wrong with these.
		{query: `avg by (s) (avg_over_time(churn[1d]))`, warning: "day-differs", try: "[1d:5m]"},
		{query: `avg by (s) (churn)`, warning: "isolated moments", try: "[1d:5m]"},
		{query: `avg by (s) (avg_over_time(slower[1d]))`, warning: "scrape interval", try: "[1d:5m]", blur: 5},
		{query: `avg by (s) (avg_over_time(state[1d]))`, warning: "not-a-share", try: "== bool 1", blur: 5},
		{query: `avg by (s) (avg_over_time(replicas[1d]))`, warning: "not-a-share", try: "> bool 0", blur: 5},
		{query: `avg by (s) (avg_over_time(answer[1d]))`, warning: "not-a-share", try: "< bool 400", blur: 5},
		{query: `avg_over_time((max by (s) (ready))[1d:1m])`, warning: "for each status", try: `status="true"`},
		{query: `avg_over_time((sum by (s) (ready{status="true"}) / sum by (s) (ready))[1d:1m])`},
		{query: `avg by (s) (ready)`, warning: "isolated moments", try: `status="true"`},
		{query: `sum by (s) (sum_over_time(alive[1d])) / 2880`, warning: "fixed-divisor", try: "avg_over_time(alive[2m])", blur: 2},
		{query: `avg by (s) (avg_over_time(have[1d]) / avg_over_time(want[1d]))`, warning: "[nan]", try: ">= 0", only: "Prometheus"},
		{query: `avg_over_time(db[1d])`, warning: "keeps __name__", try: "label_join", name: "pg/api"},
		{query: `avg by (s) (avg_over_time(broken[1d]))`, warning: "below 50%", try: "1 - avg"},
		{query: `avg by (db) (avg_over_time(reached[1d]) * on (s) group_left (db) db_serving)`, warning: "info metric", try: "> bool 0", blur: 5},
		{query: `avg by (db) (avg_over_time(reached[1d]) * on (s) group_left (db) last_over_time(db_serving[1d]))`, warning: "0 at times", try: "> bool 0", blur: 5},
		{
			query:   `sum by (s) (avg_over_time(s:req:rate5m{code="200"}[1d])) / sum by (s) (avg_over_time(s:req:rate5m[1d]))`,
			warning: "ratio-of-averages", try: "sum_over_time", blur: 5,
		},
		{query: `avg by (s) (avg_over_time(percent[1d]))`, warning: "not-a-share", try: "/ 100"},
		{query: `sum by (s) (avg_over_time(twin[1d]))`, warning: "not-a-share", try: "avg by (s)"},
		{query: `avg by (s) (avg_over_time(stray[1d]))`, warning: "no label", try: `s!=""`},
		{query: `sum without (code) (avg_over_time(twin[1d]))`, warning: "2 labels", try: "avg by (replica)", name: "1"},
	}
}

func (s story) queryData() []testbed.Series {
	state := s.gauge("state s=api", 1, 0)
	for i, ms := range state.Timestamps {
		if minute := int(time.UnixMilli(ms).Sub(s.Start)/time.Minute) - s.yesterday(); 640 <= minute && minute < 660 {
			state.Values[i] = 3 // With 40 minutes of 0, the day reads 100%.
		}
	}
	return slices.Concat(
		s.requests("req s=api namespace=shop", "code=200", "code=503"), s.latencies("seconds_bucket s=api"), s.host("10.0.0.1:9100", "api"), s.pods("churn s=api"),
		s.requests("rpc_total s=api", "grpc_code=OK", "grpc_code=Internal"),
		[]testbed.Series{
			s.gauge("reached s=api", 1, 1), s.gauge("db_up s=api db=api", 1, 0), s.gauge("db_serving s=api db=api", 1, 0), s.gauge("answer s=api", 200, 503),
			s.gauge("ready s=api status=true", 1, 0), s.gauge("ready s=api status=false", 0, 1),
			s.gauge("have s=api ns=a", 3, 0), s.gauge("want s=api ns=a", 3, 3), s.gauge("have s=api ns=b", 0, 0), s.gauge("want s=api ns=b", 0, 0),
			s.gauge("db job=pg service=api", 1, 0), s.gauge("db job=pg service=other", 1, 1), s.Series("db job=new service=api", s.Today+1, e2e.Constant(0)),
			s.gauge("broken s=api", 0, 1), s.gauge("s:req:rate5m s=api code=200", 4, 0), s.only(s.gauge("s:req:rate5m s=api code=503", 4, 4), s.isDown),
			s.gauge("alive s=api", 1, 0), s.whileUp(s.gauge("beat s=api", 7, 7)), s.gauge("ping s=api", 0.1, 2), state,
			s.gauge("probe s=api prober=a", 1, 0), s.gauge("probe s=api prober=b", 1, 1), s.gauge("probe s=api prober=c", 0, 0),
			s.only(s.gauge("ALERTS s=api alertstate=firing", 1, 1), s.isDown),
			s.gauge("replicas s=api", 3, 0), s.gauge("wanted s=api", 3, 3), s.gauge("percent s=api", 100, 0),
			s.gauge("twin s=api replica=1", 1, 0), s.gauge("twin s=api replica=2", 1, 0), s.gauge("stray s=api", 1, 0), s.gauge("stray", 1, 1),
			s.only(s.gauge("slower s=api", 1, 0), func(minute int) bool { return !s.isDown(minute) || minute%5 == 2 }),
			s.gauge("slo:sli_error:ratio_rate5m s=api", 0, 1), s.gauge("slo:sli_error:ratio_rate1d s=api", 0, 0),
		})
}

// expectEveryQueryToEndRight follows the advice of check for each case, as an operator would.
func expectEveryQueryToEndRight(t *testing.T, storeName string, load func([]testbed.Series) string) {
	s := story{e2e.NewTimeline()}
	storeURL := load(s.queryData())
	cases := slices.DeleteFunc(queryCases(), func(c queryCase) bool { return !strings.Contains(storeName, c.only) })
	var written, final []string
	for i, c := range cases {
		written = append(written, fmt.Sprint("case ", i), c.query)
	}
	said := verdicts(t, storeURL, e2e.Groups(written...))
	for i, c := range cases {
		v := said[written[2*i]]
		if !strings.Contains(v.messages, c.warning) || !strings.Contains(v.try, c.try) || c.warning == "" && v != (verdict{}) || strings.Contains(v.messages, "retention") {
			t.Errorf("%s\ndraws: %stry: %s\nwant %q and %q", c.query, v.messages, v.try, c.warning, c.try)
		}
		final = append(final, written[2*i], cmp.Or(v.try, c.query))
	}
	for header, v := range verdicts(t, storeURL, e2e.Groups(final...)) {
		if v != (verdict{}) {
			t.Errorf("%s\ndraws: %s", final[slices.Index(final, header)+1], v)
		}
	}
	if t.Failed() {
		return
	}
	page := e2e.StartService(t, storeURL, e2e.Groups(final...), e2e.WithPage, twoDays, oneRefresh)
	for i, c := range cases {
		t.Run(final[2*i], func(t *testing.T) {
			t.Log(final[2*i+1])
			s.expectToBeTold(t, page, final[2*i], strings.ReplaceAll(cmp.Or(c.name, "api"), "HEADER", final[2*i]), max(c.blur, 1))
		})
	}
}

func TestEveryQueryEndsRight(t *testing.T) {
	t.Parallel()
	expectEveryQueryToEndRight(t, "VictoriaMetrics", func(series []testbed.Series) string { return e2e.StoreWith(t, series...).URL })
}
