package query

import (
	"strings"
	"testing"
	"time"
)

func twoRows() Rows { return Rows{Label: "n", Names: []string{"a.b", `c"`}} }

func oneLineOf(text string) string { return strings.ReplaceAll(text, "\n", "") }

func TestNamesArePushedIntoEachSelector(t *testing.T) {
	for text, want := range map[string]string{
		"avg by (n) (avg_over_time(up[1d]))":                                     "avg by (n) (avg_over_time(up{F}[1m]))",
		`avg by (n) (avg_over_time({__name__="a.b", "odd.label"="}[", } [24h]))`: `avg by (n) (avg_over_time({__name__="a.b", "odd.label"="}[", F}[1m]))`,
		`(-2)^avg by (n) (avg_over_time(up{n!=""}[1d])) # [1d]`:                  `(-2) ^ avg by (n) (avg_over_time(up{n!="", F}[1m]))`,
		"avg without (pod) (avg_over_time(a[1d]) or avg_over_time(b[1d]))":       "avg without (pod) (avg_over_time(a{F}[1m]) or avg_over_time(b{F}[1m]))",
		`avg by (n) (avg_over_time(up{a="1" or b="2"}[1d]))`:                     `avg by (n) (avg_over_time(up{a="1", F or b="2", F}[1m]))`,
	} {
		want = "(" + strings.ReplaceAll(want, "F", `n=~"a\\.b|c\""`) + ")"
		if got := oneLineOf(Source{Text: text}.Readings(time.Minute, twoRows())); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestNamesAreNotPushedWhereThatWouldChangeTheResult(t *testing.T) {
	for _, source := range []Source{
		{Text: `avg by (n) (label_replace(avg_over_time(up[1d]), "n", "$1", "instance", "(.*):.*"))`},
		{Text: "sum by (n) (sum_over_time(up[1d])) / on () group_left sum(count_over_time(up[1d]))"},
		{Text: "avg by (n) (avg_over_time(up[5m]))", IsOwn: true},
	} {
		if got := source.Readings(time.Minute, twoRows()); strings.Contains(got, "=~") || !strings.Contains(got, `"n", "a\\.b|c\"")`) {
			t.Errorf("%s gives %s", source.Text, got)
		}
	}
}

func TestCountersFallBackToTheirLastTwoSamples(t *testing.T) {
	source := Source{Text: `sum by (n) (rate(ok{path="rate("}[1d])) / sum by (n) (RATE (all[1d]))`, LongestInterval: 6 * time.Minute}
	want := `((sum by (n) (rate(ok{path="rate("}[5m])) / sum by (n) (RATE(all[5m])))` +
		` or (sum by (n) (irate(ok{path="rate("}[12m])) / sum by (n) (irate(all[12m])))) < 0.5 >= 0`
	if got := oneLineOf(source.Between(5*time.Minute, Rows{}, 0, 0.5)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	source.Text = strings.Replace(source.Text, "ok", strings.Repeat("long", 1000), 1)
	if got := source.Readings(time.Minute, Rows{}); strings.Contains(got, "irate") {
		t.Errorf("a long query grows to %d bytes", len(got))
	}
}

func TestWhichQueriesCanHideOutagesInAPerfectDay(t *testing.T) {
	const mean, sum = " by (n) (avg_over_time(up[1d]))", "sum by (n) (increase(all[1d]))"
	for text, want := range map[string]bool{
		"avg" + mean: false, "min" + mean: false, "1 - avg" + mean: false, "1 - (" + sum + " or 0 * " + sum + ") / " + sum: false,
		"avg_over_time(max by (n) (up)[1d:1m])": false, "avg_over_time(max by (n) (up)[1d:5m])": true, "avg" + mean + " / avg" + mean: true,
		"max" + mean: true, "1 - min" + mean: true, "median" + mean: true, "clamp_max(avg" + mean + ", 1)": true, "avg" + mean + " or avg" + mean: true,
	} {
		if got := (Source{Text: text, Step: time.Minute}).CanHideOutages(); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
