package atlassian

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const (
	public = `{"page": {"id": "p"}, "incidents": [{"id": "inc1", "name": "API errors", "status": "resolved", "impact": "major",
		"created_at": "2026-03-01T02:00:00.120-08:00", "updated_at": "2026-03-01T03:00:00.000-08:00", "resolved_at": "2026-03-01T03:00:00.000-08:00", "scheduled_for": null,
		"components": [{"id": "c1", "name": "api", "group_id": "g2"}], "incident_updates": [
		{"id": "u2", "status": "resolved", "body": "Fixed: yes<br />Sorry", "created_at": "2026-03-01T03:00:00.000-08:00", "display_at": null, "affected_components": null},
		{"id": "u1", "status": "investigating", "body": null, "created_at": "2026-03-01T02:10:00.000-08:00", "display_at": "2026-03-01T02:00:00.000-08:00",
			"affected_components": [{"code": "c1", "name": "Asia - api"}, {"code": "c9", "name": "Europe - Website"}, {"code": "c8", "name": "Billing"}]}]}]}`
	summary = `{"status": {"indicator": "none"}, "incidents": [], "components": [{"id": "g2", "name": "Asia", "status": "operational", "group": true, "components": ["c1"]}],
		"scheduled_maintenances": [{"id": "m1", "name": "Upgrade", "status": "completed", "impact": "maintenance", "scheduled_for": "2026-04-01T01:00:00Z",
		"scheduled_until": "2026-04-01T02:00:00Z", "components": [{"id": "c8", "name": "Billing"}], "incident_updates": [
		{"id": "u4", "status": "completed", "created_at": "2026-04-01T01:30:00Z"}, {"id": "u3", "status": "scheduled", "created_at": "2026-03-02T00:00:00Z"}]}]}`
	account = `[{"id": "inc1", "name": "An older copy", "status": "investigating", "updated_at": "2026-03-01T10:00:00Z", "incident_updates": []},
		{"id": "inc2", "name": "Slow", "status": "resolved", "impact": null, "created_at": "2026-02-01T00:00:00Z", "resolved_at": "2026-02-01T01:00:00Z", "postmortem_body": "Why",
			"incident_updates": [{"id": "u5", "status": "monitoring", "created_at": "2026-02-01T00:00:00Z"}]}]
		[{"id": "inc3", "name": "Leak", "status": "resolved", "created_at": "2026-01-01T00:00:00Z", "postmortem_body": "A draft", "postmortem_published_at": null, "incident_updates": null}]`
)

func TestImport(t *testing.T) {
	var export Export
	for _, file := range []string{public, summary, account} {
		err := export.Add([]byte(file))
		if err != nil {
			t.Fatal(err)
		}
	}
	drafts, warnings := export.Drafts(notices.Directory{
		{Header: "eu", Title: "Europe", Listed: []notices.Row{{Name: "eu-api", Title: "API"}, {Name: "www", Title: "Website"}}},
		{Header: "Asia", Listed: []notices.Row{{Name: "asia-api", Title: "API"}}},
	})
	var got strings.Builder
	for _, draft := range drafts {
		notice, faults := draft.Check(time.Time{})
		fmt.Fprint(&got, notice.ID, " ", notice.Title, " ", notice.ImpactName(), " ", notice.Affects, faults)
		for _, update := range draft.Updates {
			fmt.Fprintf(&got, " %s %s %q", update.At[5:16], update.Status, update.Text)
		}
		fmt.Fprintln(&got)
	}
	const want = `m1 Upgrade maintenance [{Billing }] [] 03-02T00:00 scheduled "" 04-01T01:30 completed ""
inc1 API errors major [{Asia asia-api} {Billing } {eu www}] [] 03-01T10:00 investigating "" 03-01T11:00 resolved "Fixed: yes\nSorry"
inc2 Slow none [] [] 02-01T00:00 monitoring "" 02-01T01:00 resolved "" 02-01T01:00 postmortem "Why"
inc3 Leak none [] [] 01-01T00:00 resolved ""
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
	if len(warnings) != 2 || !strings.Contains(warnings[0], "never published") || !strings.Contains(warnings[1], `"Billing", in 2 notices`) {
		t.Errorf("%q", warnings)
	}
}

func TestAnImportedIncidentKeepsItsTrueTimes(t *testing.T) {
	var export Export
	err := export.Add([]byte(`[
		{"id": "a", "name": "Backfilled", "status": "resolved", "impact": null, "impact_override": "critical", "started_at": "2026-03-03T08:00:00Z",
			"incident_updates": [{"status": "resolved", "created_at": "2026-03-09T00:00:00Z", "display_at": "2026-03-03T10:00:00Z"}]},
		{"id": "b", "name": "Edited", "status": "postmortem", "created_at": "2026-03-02T08:00:00Z", "incident_updates": [
			{"status": "postmortem", "created_at": "2026-03-06T00:00:00Z"},
			{"status": "resolved", "created_at": "2026-03-02T09:00:00Z", "display_at": "2026-03-02T07:00:00Z"},
			{"status": "investigating", "created_at": "2026-03-02T08:00:00Z"}]},
		{"id": "c", "name": "All", "status": "completed", "scheduled_for": "2026-03-01T00:00:00Z", "scheduled_until": "2026-03-01T01:00:00Z", "resolved_at": "2026-03-01T01:00:00Z"}]`))
	drafts, warnings := export.Drafts(nil)
	var got string
	for _, draft := range drafts {
		notice, _ := draft.Check(time.Time{})
		post := notices.BoardAt([]notices.Notice{notice}, 0, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Unix()).Posts[0]
		got += fmt.Sprint(post.ImpactName(), " ", post.Current().Secs(), ", ")
	}
	if err != nil || got != "critical 7200, none 0, maintenance 3600, " || !strings.Contains(fmt.Sprint(warnings), "every row") {
		t.Error(err, got, warnings)
	}
}

func TestWhatIsNoExportIsRefused(t *testing.T) {
	for _, file := range []string{"", "<html>", `{"error": "Could not authenticate"}`, `[{"email": "a@example.com"}]`, "null", public[:300], `{"incidents": [{"id": "a", "name": "b", "created_at": "today"}]}`} {
		err := new(Export).Add([]byte(file))
		if err == nil {
			t.Errorf("%q is taken", file)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, file := range []string{public, summary, account} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		var export Export
		_ = export.Add([]byte(file))
		drafts, _ := export.Drafts(nil)
		for _, draft := range drafts {
			if draft.ID == "" || draft.Title == "" || draft.Updates == nil {
				t.Errorf("%q gives %+v", file, draft)
			}
		}
	})
}
