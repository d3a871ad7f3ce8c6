package lint

import (
	"fmt"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/query"
)

func TestAFindingNamesItsRule(t *testing.T) {
	review, _ := Check(expand("100 * MEAN"), "", false)
	const want = "[the query gives a percentage, and a day's value must be a share from 0 to 1 [percentage]]"
	got := fmt.Sprint(review.Findings)
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAQueryThatIsRightForWholeDaysDrawsNothingWithoutThePage(t *testing.T) {
	for _, m := range append(mistakes()["history-alone"], mistake{text: "1 - max by (s) (slo:sli_error:ratio_rate1d)"}) {
		review, _ := Check(expand(m.text), "", false)
		if review.Findings != nil || review.Try != "" {
			t.Errorf("%s gives %v and %q", m.text, review.Findings, review.Try)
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
		if report, err := Check(text, "", false); err == nil || report.Try != expand(want) {
			t.Errorf("%s gives %+v, %v; want an error and %s", text, report, err, expand(want))
		}
	}
}

func TestACurrentQueryIsJudgedAgainstItsWindow(t *testing.T) {
	for text, want := range map[string]int{
		"min by (n) (up)": 1, "avg by (n) (avg_over_time(up[1m]))": 1, "min by (n) (min_over_time(up[5m]))": 0, "avg by (n) (avg_over_time(up[1h]))": 1, "sum(avg_over_time(up[5m]))": 1,
	} {
		if got, err := CheckCurrent(text, 5*time.Minute); len(got.Findings) != want || err != nil {
			t.Errorf("%s gives %q, %v", text, got.Findings, err)
		}
	}
}

// FuzzCheck holds that a query on offer draws no finding itself, and that no query makes a rule panic.
func FuzzCheck(f *testing.F) {
	for _, text := range soundQueries() {
		f.Add(expand(text))
	}
	for _, cases := range mistakes() {
		for _, m := range cases {
			f.Add(expand(m.text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 500 {
			return
		}
		review, _ := Check(text, "A", true)
		if review.Try == "" {
			return
		}
		again, err := Check(review.Try, "A", true)
		if err != nil || len(again.Findings) > 0 || len(review.Try) > query.MaxBytes {
			t.Errorf("%q is offered %q, which gives %v, %v", text, review.Try, again.Findings, err)
		}
	})
}
