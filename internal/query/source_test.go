package query

import (
	"strings"
	"testing"
	"time"
)

func TestCountersTellNoRequestsFromNoSampleAndFallBackToTheirLastTwoSamples(t *testing.T) {
	source := Source{Text: `sum by (n) (rate(ok{path="rate("}[1d])) / sum by (n) (RATE (all[1d])) # [1d]`, LongestInterval: 6 * time.Minute}
	const hasSample = `sum by (n) (count_over_time(ok{path="rate("}[1m])) / sum by (n) (count_over_time(all[1m]))`
	want := `sum by (n) (rate(ok{path="rate("}[1m])) / sum by (n) (RATE(all[1m]))` +
		` or sum by (n) (irate(ok{path="rate("}[12m])) / sum by (n) (irate(all[12m])) and ` + hasSample + ` and on () sum by (none) (vector(NaN))` +
		` or ` + hasSample + ` * 0 - Inf`
	got := source.Readings(time.Minute)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	source.Text = strings.Replace(source.Text, "ok", strings.Repeat("long", 1100), 1)
	got = source.Readings(time.Minute)
	if strings.Contains(got, "irate") {
		t.Errorf("a long query grows to %d bytes", len(got))
	}
}

func TestCountersBesideAGaugeKeepTheirOwnFallbacks(t *testing.T) {
	const ratio = "sum by (n) (increase(ok[1d])) / sum by (n) (increase(all[1d]))"
	alone := Source{Text: ratio, LongestInterval: time.Hour}.Readings(time.Minute)
	got := Source{Text: "min by (n) (" + ratio + " or avg_over_time(up[1d]))", LongestInterval: time.Hour}.Readings(time.Minute)
	want := "min by (n) (" + alone + " or avg_over_time(up[1m]))"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
