package cli

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestAReportOnWhatAContractCovers(t *testing.T) {
	t.Parallel()
	m := newLastMonth()
	// In Tokyo, the first outage is on the 11th, and the second is half on the 12th and half on the 13th.
	store := e2e.StoreWith(t,
		m.series("api", during(9*1440+16*60, 9*1440+16*60+10, 0, during(11*1440+14*60+30, 11*1440+15*60+30, 0, e2e.Constant(1)))),
		m.series("web", e2e.Constant(1)),
	)
	other := fmt.Sprintf("- {id: w, title: Work, affects: [{group: Other}], maintenance: {start: %s, end: %s}}", e2e.Stamp(m.at(0)), e2e.Stamp(m.at(20*1440)))
	env := []string{"METRICS_URL=" + store.URL, "NOTICES_FILE=" + e2e.TempFile(t, other), e2e.Objects(
		map[string]any{"header": "Services", "title": "Products", "query": e2e.NodeQuery, "rows": []any{map[string]any{"name": "api", "title": "<API>"}}},
		map[string]any{"header": "Other", "query": e2e.NodeQuery},
	)}
	day := func(n int) string { return m.start.AddDate(0, 0, n-1).Format(time.DateOnly) }
	run := func(more ...string) e2e.Outcome {
		return e2e.RunReport(t, env, append([]string{"--from", day(11), "--to", day(12), "--group", "products"}, more...)...)
	}
	for want, args := range map[string][]string{
		"api 0.999 3600 false 172800; web 0.999 0 true 172800; ": nil,
		"api 0.999 2400 false 172800; ":                          {"--row", "<api>", "--timezone", "Asia/Tokyo"},
		"api 0.985 2400 true 172800; web 0.985 0 true 172800; ":  {"--row", "api", "--row", "web", "--timezone", "Asia/Tokyo", "--target", "98.5"},
		"web 0.999 0 true 172800; ":                              {"--row", "web", "--target", "99.9%"},
	} {
		got := ""
		for _, row := range e2e.ReadReport(t, run(append(args, "--json")...)).Rows {
			got += fmt.Sprint(row.Name, " ", row.Target, " ", *row.DowntimeSecs, " ", *row.Met, " ", row.ObservedSecs, "; ")
		}
		e2e.ExpectEqual(t, got, want)
	}

	// A group with history alone cannot say on which side of Tokyo's midnight the 12th had its downtime.
	daily := []string{"METRICS_URL=" + store.URL, e2e.Groups("Daily", "sum by (node) (sum_over_time(up[1d])) / 1440")}
	rows := e2e.ReadReport(t, e2e.RunReport(t, daily, "--from", day(12), "--to", day(12), "--timezone", "Asia/Tokyo", "--json")).Rows
	e2e.ExpectEqual(t, []any{rows[0].Met == nil, rows[0].UnknownSecs, *rows[1].Met}, []any{true, 15 * 3600, true})

	env = append(env, "PAGE_TITLE=A&B", "PAGE_LANGUAGE=de", "PAGE_REPORTS=false", "PAGE_LOGO_FILE="+e2e.TempFile(t, e2e.Logo))
	file := run("--timezone", "Asia/Tokyo", "--html").Stdout
	e2e.ExpectText(t, file, `<html lang="de">`, "A&amp;B", "&lt;API&gt;", "(Asia/Tokyo)", "01:00 JST</time> – ", "Ziel verfehlt", "40\u00a0Min.", "Teil eines längeren Ausfalls", "Unterschrift", `src="data:image/svg`)
	e2e.ExpectEqual(t, regexp.MustCompile(`<script|<form|(href|src)="[^d]`).FindAllString(file, -1), nil)
	e2e.ExpectText(t, run("--timezone", "Asia/Tokyo").Stdout, "(Asia/Tokyo)\n", "1 met the target, 1 missed it")

	e2e.ExpectExit(t, run("--row", "apo"), 2, `--row "apo" matches nothing`)
	e2e.ExpectExit(t, run("--group", "Others"), 2, `--group "Others" matches nothing`)
	e2e.ExpectExit(t, run("--group", "Other", "--row", "<API>"), 2, `--group "Other" matches nothing`)
	for _, format := range []string{"--csv", "--html"} {
		got := e2e.RunReport(t, env, "--quarter", "2020-Q1", "--row", "web", format)
		e2e.ExpectExit(t, got, 1, "there is no data for 1 Jan 2020 – 31 Mar 2020")
		e2e.ExpectEqual(t, got.Stdout, "")
	}
}
