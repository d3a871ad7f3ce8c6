package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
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
		{5 * time.Minute, 0.999, 24 * time.Hour, ""},
		{90 * time.Minute, 1, 168 * time.Hour, "min by (node) (min_over_time(up))"},
		{24 * time.Hour, 0.5, 90 * time.Minute, "min by (node) (min_over_time(up))"},
		{5 * time.Minute, 0.999, 24 * time.Hour, ""},
	}
	var groupsOnPage []PageGroup
	for _, group := range got.Groups {
		groupsOnPage = append(groupsOnPage, group.Page)
		if group.IsShortenable() != (group.Position <= 2) {
			t.Errorf("%s: IsShortenable is %v", group.Label(), group.IsShortenable())
		}
	}
	if diff := cmp.Diff(want, groupsOnPage) + cmp.Diff(&Page{Title: "Status", Refresh: time.Minute}, got.Page); diff != "" {
		t.Error(diff)
	}
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], `group "D" (#4): the status page shows history alone`) {
		t.Errorf("warnings: %q", got.Warnings)
	}

	unparsed := mustLoad(t, "STATUS_PAGE=true", "QUERY_SYNTAX_CHECK=false")
	if group := unparsed.Groups[0]; group.IsShortenable() || !strings.Contains(unparsed.Warnings[0], "not parsed") {
		t.Errorf("unparsed: %+v, %q", group, unparsed.Warnings)
	}
}

func TestBadPageKeys(t *testing.T) {
	for key, want := range map[string]string{
		`"window": "7m"`: `the window: "7m" is not a length that divides a day`, `"window": 300`: "the window", `"window": "0s"`: "the window",
		`"window": "-5m"`: "the window", `"window": "1.5s"`: "the window", `"window": "48h"`: "the window", `"window": null`: "the window",
		`"target": 99.9`: `the target: "99.9" is not a number above 0 and up to 1; write 0.999`, `"target": 0`: "the target",
		`"target": "NaN"`: "the target", `"target": "99.9%"`: "the target", `"target": [1]`: "the target",
		`"retireAfter": 24`: `retireAfter: "24" is not a length of a minute or more`, `"retireAfter": "-1d"`: "retireAfter",
		`"retireAfter": "1.5d"`: "retireAfter", `"retireAfter": "30s"`: "retireAfter", `"retireAfter": null`: "retireAfter",
		`"current": " "`: "the current query is empty", `"current": 1`: "the current query is not text",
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
