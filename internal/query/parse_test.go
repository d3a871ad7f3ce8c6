package query

import (
	"strings"
	"testing"
)

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`avg by (node) (up`:                     "syntax error",
		`avg_over_days(up[1d])`:                 "avg_over_days",
		`histogram_counts(m)`:                   "set QUERY_SYNTAX_CHECK=false",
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
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: error = %v, want one with %q", text, err, want)
		}
	}
}
