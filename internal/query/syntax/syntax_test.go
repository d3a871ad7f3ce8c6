package syntax

import (
	"strings"
	"testing"

	"github.com/VictoriaMetrics/metricsql"
)

func wellWritten() []string {
	return []string{
		`avg by (node) (avg_over_time(up{job="a", node!=""}[1d]))`,
		`1 - (sum by (s) (increase(bad[1d])) or 0 * sum by (s) (increase(all[1d]))) / (sum by (s) (increase(all[1d])) > 0)`,
		`avg_over_time((sum by (instance) (probe_success) >= bool 2)[1d:1m])`,
		`a * on (instance) group_left (nodename) b * ignoring (x) group_right () (c + d)`,
		`a - (b - c) - d / (e * f) + (g ^ h) ^ i`,
		`(-2) ^ a`,
		`sum by ("host.name") ({__name__="a.b", "odd label"=~"x\\.y\n"})`,
		`sum by (host.name) (a{odd\-label="x"})`,
		`a + {__name__="on"} + {__name__="sum"}`,
		`{__name__="up", __name__!="a.b"}`,
		`a{x="1" or y="2"} default 0`,
		`histogram_count(sum by (s) (increase(h[1d]))) / histogram_sum(h)`,
		`info(rate(a[5m] offset 1h), {version=~".+"})`,
		`limit_ratio by (x) (0.5, a) + range()`,
		`any(a, b) + node:info + label_set(a, "x", "info(")`,
	}
}

func TestAWellWrittenQueryPrintsAsItIs(t *testing.T) {
	for _, text := range wellWritten() {
		if expr, err := Parse(text); err != nil || Print(expr) != text {
			t.Errorf("%s: %v\nprints as %s", text, err, Print(expr))
		}
	}
}

func TestErrorsShowTheOperatorsOwnText(t *testing.T) {
	for text, want := range map[string]string{
		"histogram_cuont(a)":                `"histogram_cuont"`,
		"histogram_count(incraese(a[1d]))":  `"incraese"`,
		"sum(a b) + histogram_count(c, d)":  "+ histogram_count(c, d)",
		"a b + limit_ratio by (x) (0.5, c)": "limit_ratio by (x) (0.5, c)",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %s", text, err, want)
		}
	}
}

// FuzzPrint holds that printing keeps a query's meaning, as the library sees it.
func FuzzPrint(f *testing.F) {
	for _, text := range wellWritten() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer func() { _ = recover() }() // The library panics on some input.
		before, err := metricsql.Parse(text)
		if err != nil || len(text) > 300 {
			return
		}
		if again, err := metricsql.Parse(libraryText(before)); err != nil || libraryText(again) != libraryText(before) {
			return // The library cannot print it either.
		}
		expr, _ := Parse(text)
		if after, err := metricsql.Parse(Print(expr)); err != nil || !strings.EqualFold(libraryText(after), libraryText(before)) {
			t.Errorf("%q prints as %q: %v", text, Print(expr), err)
		}
	})
}
