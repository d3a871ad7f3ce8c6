package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

func TestPageGroups(t *testing.T) {
	const groups = `GROUPS=[["A", "` + soundQuery + `"],
		{"header": "B", "query": "` + soundQuery + `", "window": "1h30m", "target": 1, "retireAfter": "1w", "current": "min by (node) (min_over_time(up))"},
		{"header": "C", "query": "min by (node) (min_over_time(up[1d]))", "window": "1d", "target": "0.5", "retireAfter": "1.5h", "current": "min by (node) (min_over_time(up))"},
		{"header": "D", "query": "min by (node) (min_over_time(up[1d]))"}]`
	if off := mustLoad(t, groups); off.Page != nil || off.Warnings != nil {
		t.Errorf("with the page off: %+v, %q", off.Page, off.Warnings)
	}
	got := mustLoad(t, groups, "STATUS_PAGE=true")
	want := []PageGroup{
		{5 * time.Minute, 0.999, 24 * time.Hour, "", status.Display{}},
		{90 * time.Minute, 1, 168 * time.Hour, "min by (node) (min_over_time(up))", status.Display{}},
		{24 * time.Hour, 0.5, 90 * time.Minute, "min by (node) (min_over_time(up))", status.Display{}},
		{5 * time.Minute, 0.999, 24 * time.Hour, "", status.Display{}},
	}
	var groupsOnPage []PageGroup
	for _, group := range got.Groups {
		groupsOnPage = append(groupsOnPage, group.Page)
		if group.IsShortenable() != (group.Position <= 2) {
			t.Errorf("%s: IsShortenable is %v", group.Label(), group.IsShortenable())
		}
	}
	if diff := cmp.Diff(want, groupsOnPage) + cmp.Diff(&Page{Title: "Status", Days: 30, Refresh: time.Minute}, got.Page, cmp.Transformer("Language", locale.Locale.Language)); diff != "" {
		t.Error(diff)
	}
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0].Text, `group "D" (#4): the status page shows history alone`) {
		t.Errorf("warnings: %q", got.Warnings)
	}

	unparsed := mustLoad(t, "STATUS_PAGE=true", "QUERY_SYNTAX_CHECK=false")
	if group := unparsed.Groups[0]; group.IsShortenable() || !strings.Contains(unparsed.Warnings[0].Text, "not parsed") {
		t.Errorf("unparsed: %+v, %q", group, unparsed.Warnings)
	}
}

func TestBadPageKeys(t *testing.T) {
	for key, want := range map[string]string{
		`"window": "7m"`: `window: "7m" is not a length that divides a day`, `"window": 300`: "window: ", `"window": "0s"`: "window: ",
		`"window": "-5m"`: "window: ", `"window": "1.5s"`: "window: ", `"window": "48h"`: "window: ", `"window": null`: `"window" is empty`,
		`"target": 99.9`: `target: "99.9" is not a number above 0 and up to 1; write 0.999`, `"target": 0`: "target: ",
		`"target": "NaN"`: "target: ", `"target": "99.9%"`: "target: ", `"target": [1]`: "the target is not text",
		`"retireAfter": 24`: `retireAfter: "24" is not a length of a minute or more`, `"retireAfter": "-1d"`: "retireAfter",
		`"retireAfter": "1.5d"`: "retireAfter", `"retireAfter": "30s"`: "retireAfter", `"retireAfter": null`: "retireAfter",
		`"affectsStatus": "maybe"`: `affectsStatus: "maybe" is not a switch`, `"minOutage": 2`: `minOutage: "2" is not a length`, `"minOutage": "-2m"`: "minOutage",
		`"rows": ["a"]`: "not an object", `"rows": {"name": "a"}`: "rows: not a list", `"rows": [{"title": "A"}]`: `the key "name" is missing`,
		`"rows": [{"name": "a"}, {"name": "a"}]`: "is listed on line 1 too", `"rows": [{"name": "a", "target": 99}]`: "target: ",
		`"rows": [{"name": "a", "hidden": true}]`: `unknown key "hidden"`, `"rows": [{"name": "a", "link": "javascript:x"}]`: "is not an http, https or mailto",
		`"rows": [{"name": "a", "link": "https://u:secret@example.com"}]`: "link: the value has a user name or password",
		`"current": " "`: `the key "current" is empty`, `"current": ["up"]`: "the current is not text",
		`"current": "avg(up"`: `key "current": the query has a syntax error`,
	} {
		_, err := load(`GROUPS=[{"header": "A", "query": "` + soundQuery + `", ` + key + `}]`)
		wantFaults(t, err, want)
	}
}

func TestEqualHeadersAreRefusedOnlyWithThePage(t *testing.T) {
	const groups = `GROUPS=[["A", "up"], ["a", "up"], ["A", "up"]]`
	mustLoad(t, groups)
	_, err := load(groups, "STATUS_PAGE=true")
	wantFaults(t, err, `group "A" (#3): an earlier group has this header`)
}

func TestHowAGroupIsShown(t *testing.T) {
	cfg, err := loadFile(t, "- header: A\n  query: "+soundQuery+`
  description: >
    Ours
  affectsStatus: False
  minOutage: 90s
  rows:
    - {name: "https://a/?b", title: API, description: REST, link: "mailto:a@example.com", target: 0.99}
    - {name: 80, hide: true, title: }
`)
	want := status.Display{Description: "Ours", IsBackground: true, MinOutage: 90 * time.Second, Rows: []status.Listing{
		{Name: "https://a/?b", Title: "API", Description: "REST", Link: "mailto:a@example.com", Target: 0.99}, {Name: "80", Hide: true},
	}}
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, cfg.Groups[0].Page.Display); diff != "" {
		t.Error(diff)
	}
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReportsOnTheAdminPortAreNeitherOpenNorShutByMistake(t *testing.T) {
	for settings, want := range map[string]string{
		"ADMIN_LISTEN=:9090":                               "",
		"ADMIN_LISTEN=127.0.0.1:9090 PAGE_REPORTS=false":   "",
		"ADMIN_LISTEN=:9090 PAGE_REPORTS=false":            "anyone who can reach it sees the reports",
		"ADMIN_LISTEN=:9090 ADMIN_TOKEN_FILE=/absent/file": "lets nobody read the reports",
	} {
		got := mustLoad(t, append(strings.Fields(settings), "STATUS_PAGE=true")...).Warnings
		if (got == nil) != (want == "") || got != nil && !strings.Contains(got[0].Text, want) {
			t.Errorf("%s: %v", settings, got)
		}
	}
}

func TestTheBrand(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	for logo, want := range map[string]string{
		"\x89PNG\r\n\x1a\n": "image/png", svg: web.SVG, "\ufeff<!-- ours -->\r\n" + svg: web.SVG,
		"<?xml version='1.0' encoding='iso-8859-1'?><!DOCTYPE svg [<!ENTITY ns 'x'>]><svg xmlns='&ns;'>\xfc</svg>": web.SVG,
	} {
		cfg := mustLoad(t, "STATUS_PAGE=true", "PAGE_LOGO_FILE="+fileWith(t, logo), "PAGE_CSS_FILE="+fileWith(t, "\ufeffh1 {}"),
			`PAGE_LINKS={"Support": "mailto:a@example.com", "Docs": "https://example.com/#a"}`)
		links := []ui.Link{{Text: "Support", URL: "mailto:a@example.com"}, {Text: "Docs", URL: "https://example.com/#a"}}
		if diff := cmp.Diff(ui.Brand{Logo: []byte(logo), LogoType: want, CSS: "h1 {}", Links: links}, cfg.Page.Brand); diff != "" || cfg.Warnings != nil {
			t.Error(diff, cfg.Warnings)
		}
	}
	for setting, want := range map[string]string{
		"PAGE_LOGO_FILE=" + fileWith(t, "<html>"+svg+"</html>"): "is no image", "PAGE_LOGO_FILE=" + fileWith(t, "<svg/>"): "xmlns", "PAGE_LOGO_FILE=absent": "cannot be read",
		"PAGE_CSS_FILE=" + fileWith(t, strings.Repeat(" ", 70_000)): "64 KiB", "PAGE_URL=status.example.com": "not the address", "PAGE_URL=https://u:p@example.com": "no login",
		"PAGE_LANGUAGE=de-CH": "write one of en, de, fr, es, ja", "PAGE_REPORTS=private": "write true or false",
		`PAGE_LINKS=["https://example.com"]`: "not a JSON object", `PAGE_LINKS={"A": "/docs"}`: `the link "A" is not an http`, `PAGE_LINKS={"": "https://example.com"}`: "no text",
	} {
		_, err := load("STATUS_PAGE=true", setting)
		wantFaults(t, err, want)
	}
	if got := mustLoad(t, "STATUS_PAGE=true", "PAGE_CSS_FILE="+fileWith(t, "@import url(a.css);")).Warnings; len(got) != 1 || !strings.Contains(got[0].Text, `"@import"`) {
		t.Errorf("warnings: %q", got)
	}
}

func TestThePageShowsTheDaysOfTheHistoryUnlessItHasItsOwn(t *testing.T) {
	for setting, want := range map[string]int{"PAGE_DAYS=": 7, "PAGE_DAYS=366": 366, "PAGE_DAYS=1": 1} {
		got := mustLoad(t, "STATUS_PAGE=true", "HISTORY_DAYS=7", setting)
		if got.Page.Days != want || got.Days != 7 {
			t.Errorf("%s: the page has %d days, and the history %d", setting, got.Page.Days, got.Days)
		}
	}
}

func TestOnlyThePageReadsTheDatabase(t *testing.T) {
	got := mustLoad(t, "DATABASE=mysql://of/another/program")
	if got.Database.IsSet() || len(got.Warnings) != 1 {
		t.Errorf("got %v, with the warnings %v", got.Database, got.Warnings)
	}
}

func TestAParameterThatNarrowsTheQueriesCountsAsAPartOfThem(t *testing.T) {
	got := mustLoad(t, `METRICS_PARAMS={"extra_label": "team=a", "dedup": "true"}`).PageGroups()[0].Filter
	if got != "extra_label=team%3Da" {
		t.Error(got)
	}
}

func TestATenantCountsAsAPartOfTheQueriesAndALoginDoesNot(t *testing.T) {
	got := mustLoad(t, `METRICS_HEADERS={"x-scope-orgid": "team-a", "Authorization": "Bearer abcd"}`).PageGroups()[0].Filter
	if got != "X-Scope-OrgID=team-a" {
		t.Error(got)
	}
}
