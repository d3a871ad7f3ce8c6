package page

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func titledNodes() string {
	return e2e.Objects(map[string]any{"header": "Nodes", "query": e2e.NodeQuery, "rows": []map[string]any{{"name": "a", "title": "API"}}})
}

func TestTheDeskNeedsItsOwnTokenAndIsNotOnThePublicPort(t *testing.T) {
	t.Parallel()
	const adminToken = "a-token-that-only-reads"
	adminFile := e2e.TempFile(t, adminToken)
	env := append(e2e.WithDesk(t, testbed.Database(t)), titledNodes(), "ADMIN_TOKEN_FILE="+adminFile)
	s := e2e.StartService(t, e2e.UnusedStore, env...)
	for _, path := range []string{"/admin/", "/admin/notices", "/admin/form?kind=incident"} {
		e2e.ExpectEqual(t, s.Get(path, "Authorization", "Bearer "+e2e.DeskToken).Status, http.StatusNotFound)
		e2e.ExpectEqual(t, s.Admin(path).Status, http.StatusUnauthorized)
		e2e.ExpectEqual(t, s.OnAdmin().Get(path, "Authorization", "Bearer "+adminToken).Status, http.StatusUnauthorized)
		e2e.ExpectEqual(t, s.Desk(http.MethodGet, strings.TrimPrefix(path, "/admin/"), "").Status, http.StatusOK)
	}
	e2e.ExpectNoSecret(t, s.Stdout(), e2e.DeskToken)
	e2e.ExpectEqual(t, e2e.StartService(t, e2e.UnusedStore, append(env, "DESK_TOKEN_FILE=")...).Admin("/admin/").Status, http.StatusNotFound)

	for setting, cause := range map[string]string{
		"DESK_TOKEN_FILE=" + e2e.TempFile(t, "fifteen-letters"): "under 16 characters",
		"DESK_TOKEN_FILE=" + adminFile:                          "which only reads",
		"DATABASE=":                                             "also needs DATABASE",
		"ADMIN_LISTEN=":                                         "also needs ADMIN_LISTEN",
	} {
		got := e2e.Run(t, e2e.Settings(e2e.UnusedStore, append(env, setting)...), e2e.ServiceProgram)
		e2e.ExpectExit(t, got, 2, cause)
		e2e.ExpectNoSecret(t, got.Stderr, adminToken, "fifteen-letters")
	}
}

func TestKeptIncidentFromATerminalShowsOnEveryReplicaAndInTheReport(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := keptFleet(t, l)
	env := append(e2e.WithDesk(t, testbed.Database(t)), titledNodes())
	s := e2e.StartService(t, store.URL, env...)
	other := e2e.StartService(t, e2e.UnusedStore, env...)
	s.AwaitWholePage()
	e2e.ExpectText(t, string(s.Desk(http.MethodGet, "", "").Body), "Post an incident<span class=\"unseen\"> about API", "about b")

	const text = "Update: we are, sadly, still down"
	id := strings.TrimSpace(s.Notice("open", "--title", "Errors \x1b[2J", "--affects", "API", "--impact", "critical", "--text", text).Stdout)
	other.AwaitText("/", "Major outage in progress", text)
	e2e.ExpectNoSecret(t, string(s.Desk(http.MethodGet, "", "").Body), "about API")
	e2e.ExpectExit(t, s.Notice("update", id, "--status", "fixed"), 2, `status: "fixed" is not known`)
	e2e.ExpectExit(t, s.Notice("open", "--title", "T", "--affects", "Web"), 2, `"Web"`)
	e2e.ExpectExit(t, s.Notice("open", "--titel", "T"), 2, "not defined: -titel")
	e2e.ExpectExit(t, s.Notice("resolve", "other"), 2, "no such notice")
	e2e.ExpectEqual(t, other.Notice("update", "--status", "monitoring", id).Code, 0)
	e2e.ExpectEqual(t, s.Notice("resolve", id).Stdout, id+"\n")
	e2e.ExpectText(t, other.Notice("list").Stdout, id+"  resolved", `Errors \u001b[2J`)

	from := l.At(l.Today - 600)
	body := fmt.Sprintf(`{"id": "prober", "title": "False alarm", "affects": [{"name": "b"}], "disregard": {"start": %q, "end": %q}}`, e2e.Stamp(from), e2e.Stamp(l.At(l.Today-590)))
	e2e.ExpectEqual(t, s.Desk(http.MethodPost, "notices", body).Status, http.StatusCreated)
	report := e2e.RunReport(t, append(env, "METRICS_URL="+store.URL), "--month", from.Format("2006-01"))
	e2e.ExpectText(t, report.Stdout, "for b: False alarm (notice prober)")
}

func TestKeptPostsSurviveAKill(t *testing.T) {
	t.Parallel()
	env := append(e2e.WithDesk(t, testbed.Database(t)), titledNodes())
	var titles []string
	for i := range 10 {
		started, err := testbed.StartService(e2e.Patiently(t), e2e.PlainProgram, e2e.Settings(e2e.UnusedStore, env...))
		e2e.Must(t, err)
		titles = append(titles, fmt.Sprint("Incident ", i))
		got := e2e.Service{Service: started, T: t}.Desk(http.MethodPost, "notices", `{"title": "`+titles[i]+`", "updates": [{"status": "identified"}]}`)
		_ = started.Stop(os.Kill)
		e2e.ExpectEqual(t, got.Status, http.StatusCreated)
	}
	e2e.StartService(t, e2e.UnusedStore, env...).AwaitText("/history", titles...)
}

func TestAnImportFromStatuspageKeepsItsLinks(t *testing.T) {
	t.Parallel()
	export := e2e.TempFile(t, "\ufeff"+`[{"id": "0123", "name": "No: 1.10", "status": "resolved", "impact": "minor", "components": [{"id": "c", "name": "API"}, {"id": "d", "name": "Billing"}],
		"incident_updates": [{"id": "u", "status": "resolved", "body": "  a: b #1\r\n\t- c \u001b", "created_at": "2021-03-01T02:00:00.120-08:00"}]}]`)
	imported := e2e.Run(t, []string{titledNodes()}, e2e.ServiceProgram, "import", "statuspage", export)
	e2e.ExpectEqual(t, imported.Code, 0)
	e2e.ExpectText(t, imported.Stderr, `the component "Billing"`, "Imported 1 notice")
	s := e2e.StartService(t, e2e.UnusedStore, titledNodes(), e2e.WithPage, "NOTICES_FILE="+e2e.TempFile(t, imported.Stdout))
	s.AwaitText("/incidents/0123", "No: 1.10", "API (Nodes)", "a: b #1<br>", "2021-03-01T10:00:00Z")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "import", "statuspage", export, e2e.TempFile(t, "<html>")), 2, "not Statuspage's JSON")
}

func TestSlipsInTheFileAreInTheLogInCheckAndOnTheDesk(t *testing.T) {
	t.Parallel()
	store := keptFleet(t, e2e.NewTimeline())
	hours := func(n time.Duration) string { return e2e.Stamp(e2e.Now().Add(n * time.Hour)) }
	file := e2e.TempFile(t, `
- {id: ahead, title: A, updates: [{at: `+hours(1)+`, status: investigating}]}
- {id: before, title: B, updates: [{at: `+hours(-1)+`, status: investigating}, {at: `+hours(-2)+`, status: resolved}]}
- {id: nothing, title: C, affects: [{group: Nodes, name: API}, {group: Nodes, name: Web}], updates: [{at: `+hours(-1)+`, status: resolved}]}`)
	env := append(e2e.WithDesk(t, testbed.Database(t)), titledNodes(), "NOTICES_FILE="+file)
	s := e2e.StartService(t, store.URL, env...)
	warnings := []string{"first update is in the future", "comes before the first update", "matches no row"}
	for _, warning := range warnings {
		s.AwaitLog(warning)
	}
	e2e.ExpectEqual(t, strings.Count(s.Stdout(), "notices warning"), len(warnings))
	e2e.ExpectText(t, string(s.Desk(http.MethodGet, "", "").Body), warnings...)
	e2e.ExpectText(t, e2e.Run(t, e2e.Settings(store.URL, env...), e2e.ServiceProgram, "check").Stdout, warnings...)
}
