package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const noticesYAML = `# Ours
- id: api-errors
  title: Störung der API
  impact: MAJOR
  affects: [{group: Nodes, name: api}, {group: Nodes}]
  updates:
    - {at: 2026-12-06T09:15:00Z, status: Investigating, text: We are looking into it.}
    - at: 2026-12-06 11:05
      timezone: Europe/Berlin
      status: resolved
      text: |
        Fixed.
        *Sorry.*
- id: 7
  title: Upgrade
  text: # none yet
  maintenance: {start: 2027-01-03 02:00, end: 2027-01-03 04:00, timezone: Europe/Berlin, repeat: weekly}
  updates: [{at: 2027-01-03 03:00, status: monitoring}]
`

const noticesJSON = `[
	{"id": "api-errors", "title": "St\u00f6rung der API", "impact": "major", "affects": [{"group": "Nodes", "name": "api"}, {"group": "Nodes"}], "updates": [
		{"at": "2026-12-06T09:15:00Z", "status": "investigating", "text": "We are looking into it."},
		{"at": "2026-12-06T11:05:00+01:00", "status": "RESOLVED", "text": "Fixed.\n*Sorry.*"}]},
	{"id": "7", "title": "Upgrade", "text": null, "timezone": "Europe\/Berlin", "maintenance": {"start": "2027-01-03 02:00", "end": "2027-01-03 04:00", "repeat": "weekly"},
		"updates": [{"at": "2027-01-03 03:00", "status": "monitoring"}]}]`

func parseNotices(t *testing.T, content string) ([]notices.Notice, []string, error) {
	return parseNoticesFor(mustLoad(t), content)
}

func parseNoticesFor(cfg Config, content string) ([]notices.Notice, []string, error) {
	now := time.Date(2026, 12, 8, 0, 0, 0, 0, time.UTC)
	edition := noticesFile{data: []byte(content)}.parse(now, false)
	warnings := edition.Warnings
	for _, notice := range edition.Notices() {
		warnings = append(warnings, cfg.Directory().Warnings(notice, 0, now.Unix())...)
	}
	return edition.Notices(), warnings, errors.Join(edition.Faults...)
}

func TestNoticesAsPeopleSaveThem(t *testing.T) {
	const want = `api-errors "Störung der API" major [{Nodes api} {Nodes }] 2026-12-06T09:15:00Z investigating "<p>We are looking into it.</p>" ` +
		`2026-12-06T10:05:00Z resolved "<p>Fixed.<br>\n<em>Sorry.</em></p>" 7 "Upgrade" maintenance [] 2027-01-03T02:00:00Z monitoring "" 2027-01-03T01:00:00Z 2027-01-10T01:00:00Z `
	crlf := strings.ReplaceAll(noticesYAML, "\n", "\r\n")
	for _, content := range []string{noticesYAML, noticesJSON, "\ufeff" + crlf, inUTF16(binary.LittleEndian, "\ufeff"+crlf), "---\n" + noticesYAML + "---\n"} {
		list, warnings, err := parseNotices(t, content)
		var got strings.Builder
		for _, n := range list {
			fmt.Fprintf(&got, "%s %q %s %v ", n.ID, n.Title, n.ImpactName(), n.Affects)
			for _, u := range n.Updates {
				fmt.Fprintf(&got, "%s %s %q ", format.RFC3339(u.At), u.Status, u.Text.HTML)
			}
			for _, period := range n.NextPeriods(0, 2) {
				got.WriteString(format.RFC3339(period.From) + " ")
			}
		}
		if got.String() != want || warnings != nil || err != nil {
			t.Errorf("%q gives\n%s\n%q, %v", content, &got, warnings, err)
		}
	}
	for _, content := range []string{"", "[]", " \r\n", "\ufeff", "# none\n", "null", "---\n"} {
		if list, warnings, err := parseNotices(t, content); list != nil || warnings != nil || err != nil {
			t.Errorf("%q gives %v, %q, %v", content, list, warnings, err)
		}
	}
}

func TestBadNotices(t *testing.T) {
	for _, c := range [][3]string{
		{"2026-12-06T09:15:00Z", "2026-12-06 09:15", `line 7, notice "api-errors": at: "2026-12-06 09:15" has no offset or zone; add an offset, as in 2026-12-06T09:15:00Z or 2026-12-06T09:15:00+01:00, or a key such as timezone: Europe/Berlin`},
		{"end: 2027-01-03 04:00", "end: 2027-01-03 01:00", `line 17, notice "7": end: "2027-01-03 01:00" is not after the start`},
		{"end: 2027-01-03 04:00", "end: 2027-03-28 04:00", `line 17, notice "7": repeat: "weekly" begins again before`},
		{"weekly", "weekly, except: [2027-01-10, 2027-01-11]", `line 17, notice "7": except: "2027-01-11" is not a day on which a period starts`},
		{"repeat: weekly", "except: [2027-01-03]", "does not repeat"}, {"weekly", "weekly, except: 2027-01-10", "except: not a list"},
		{"status: Investigating, ", "", `line 7, notice "api-errors": status: it is missing`},
		{"id: 7", "id: api-errors", `line 14, notice "api-errors": id: "api-errors" is used on line 2 too`},
		{"id: 7", "id:", `line 14, notice "": id: it is missing or has no value`},
		{"status: resolved", "status: fixed", `line 10, notice "api-errors": status: "fixed" is not known; write one of investigating, identified, monitoring, resolved, postmortem`},
		{"status: resolved", "status: completed", "is not known"},
		{"MAJOR", "high", `line 4, notice "api-errors": impact: "high" is not known; write one of none, minor, major, critical`},
		{"Berlin, repeat", "Berln, repeat", `line 17, notice "7": timezone: "Europe/Berln" is not a zone`},
		{"Europe/Berlin, repeat", "Local, repeat", "is not a zone"},
		{"into it.", "into it, and will be back", `line 7, notice "api-errors": "and will be back" is read as a key, since a comma`},
		{"{group: Nodes}]", "Nodes]", `line 5, notice "api-errors": not an object; write one as {key: value, …}, with keys from "group", "name"`},
		{"{group: Nodes}]", "{name: db}]", `group: it is missing`},
		{"name: api", "name: ''", `the key "name" is empty`},
		{"  text: # none yet\n", "  affects: {group: Nodes}\n", `line 16, notice "7": affects: not a list`},
		{"  impact: MAJOR", "  <<: {maintenance: {start: 2027-01-03T02:00:00Z, end: 2027-01-03T04:00:00Z}}", `line 4, notice "api-errors": unknown key "<<"`},
		{"  impact: MAJOR", "  resolved: true", `line 4, notice "api-errors": unknown key "resolved"`},
		{"Fixed.", strings.Repeat("long ", 7000), "over the limit of 32 KiB"},
		{"  impact", "\timpact", "NOTICES_FILE: bad YAML (line 4"},
		{noticesYAML, "- {id: a, title: A, updates: []}", `line 1, notice "a": updates: an incident needs one`},
		{noticesYAML, "notices: []", "NOTICES_FILE, line 1: not a list"},
		{noticesYAML, "&a [*a]", "aliases repeat"},
	} {
		list, _, err := parseNotices(t, strings.Replace(noticesYAML, c[0], c[1], 1))
		wantFaults(t, err, c[2])
		want := 1 // the other notice
		if c[0] == noticesYAML || strings.Contains(c[2], "bad YAML") {
			want = 0
		}
		if len(list) != want {
			t.Errorf("%q leaves %d notices, want %d", c[1], len(list), want)
		}
	}
}

func TestWarningsAboutNotices(t *testing.T) {
	for _, c := range [][3]string{
		{"status: resolved", "status: monitoring", `line 2, notice "api-errors": it is open, and has had no update for 1 d 13 h`},
		{"updates: [{at: 2027-01-03 03:00,", "updates: [{end: 2027-01-10 03:00, at: 2027-01-03 03:00,", "after the next does"},
		{"11:05", "10:05", `resolved at 6 Dec 2026, 09:05 UTC comes before the first update`},
		{"{group: Nodes}", "{group: nodes}", `no group has the header "nodes"`},
		{"  text: # none yet\n", "  impact: major\n", `line 14, notice "7": maintenance never raises the headline`},
		{"text: # none yet", "affects: # none yet", `line 16, notice "7": affects lists nothing`},
		{"# none yet", "See ticket #4512 for more", `line 16, notice "7": YAML takes "#4512 for more" for a comment`},
		{"ö", "\xf6", `line 3, notice "api-errors": the text has a byte that is not UTF-8`},
	} {
		list, warnings, err := parseNotices(t, strings.Replace(noticesYAML, c[0], c[1], 1))
		if len(list) != 2 || len(warnings) == 0 || !strings.Contains(warnings[0], c[2]) {
			t.Errorf("%q gives %q, %v", c[1], warnings, err)
		}
	}
	for group, want := range map[string]string{
		`"query": "min by (node) (min_over_time(up[1d]))"`:                       "shows history alone",
		`"query": "` + soundQuery + `", "rows": [{"name": "api", "hide": true}]`: `the row "api" is hidden`,
	} {
		_, warnings, _ := parseNoticesFor(mustLoad(t, `GROUPS=[{"header": "Nodes", `+group+`}]`), noticesYAML)
		if len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s gives %q", group, warnings)
		}
	}
}

func FuzzNotices(f *testing.F) {
	f.Add(noticesYAML)
	f.Add(noticesJSON)
	f.Fuzz(func(t *testing.T, content string) {
		edition := noticesFile{data: []byte(content)}.parse(time.Unix(1799000000, 0), false)
		for _, notice := range edition.Notices() {
			if notice.ID == "" || notice.Title == "" || notice.Schedule == nil && notice.Updates == nil && notice.Disregard.To == 0 {
				t.Errorf("%q gives %+v", content, notice)
			}
		}
	})
}
