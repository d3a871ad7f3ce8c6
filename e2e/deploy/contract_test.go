package deploy

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

// TestTheContract pins what other programs rely on. A line may be added to the file. Changing one takes an upgrade step in the changelog.
func TestTheContract(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	now := time.Now()
	store := e2e.StoreWith(t, l.Series("up node=a job=j", l.Today-1440, e2e.UpExcept(l.Now-30, l.Now+10)), e2e.Reported("node=a", now, 1), e2e.Reported("node=lost", now.Add(-time.Hour), 1))
	env := append(e2e.WithDesk(t, filepath.Join(t.TempDir(), "status.db")),
		e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithReports, "NODE_POLL_SECS=1",
		"NOTICES_FILE="+e2e.TempFile(t, e2e.EveryKindOfNotice(e2e.Now())), "PAGE_LOGO_FILE="+e2e.TempFile(t, e2e.Logo),
	)
	hook := e2e.StartWebhook(t)
	env = slices.Concat(env, e2e.WithMail(e2e.UnusedMailServer), []string{"WEBHOOKS_FILE=" + e2e.TempFile(t, hook.Entry)})
	s := e2e.StartService(t, store.URL, env...)
	s.Status()
	s.AwaitNodes("a=ready")
	e2e.Must(t, store.Import(e2e.Patiently(t), e2e.Reported("node=new", now, 1)))
	s.AwaitNodes("new=ready")

	got := e2e.SettingsInHelp(t, e2e.ServiceProgram)
	addFields := func(place string, text []byte) {
		var value any
		e2e.Must(t, json.Unmarshal(text, &value))
		got = append(got, e2e.FieldPaths("field "+place+" ", value)...)
	}
	period := fmt.Sprintf(`{"start": %q, "end": %q}`, e2e.Stamp(l.At(l.Today-60)), e2e.Stamp(l.At(l.Today-50)))
	corrected := `{"id": "n", "title": "N", "downtime": ` + period + `, "disregard": ` + strings.ReplaceAll(period, "T23:", "T22:") + `, "updates": [{"status": "resolved"}]}`
	for _, c := range [][3]string{
		{"POST", "notices", corrected}, {"POST", "notices", "{}"}, {"POST", "notices/n/updates", `{"status": "postmortem", "text": "T"}`},
		{"PUT", "notices/n", corrected}, {"GET", "notices/n"}, {"GET", "notices"}, {"GET", ""},
		{"GET", "subscribers"}, {"GET", "deliveries"},
		{"POST", "notices", strings.Replace(corrected, `"n"`, `"gone"`, 1)}, {"DELETE", "notices/gone"},
	} {
		reply := s.Desk(c[0], c[1], c[2])
		route := fmt.Sprint(c[0], " /admin/", c[1], " ", reply.Status)
		got = append(got, "route ADMIN_LISTEN "+route)
		if c[1] == "notices" {
			addFields(route, reply.Body)
		}
	}
	s.Notice("open", "--title", "T", "--affects", "a", "--status", "monitoring")
	sent := hook.Await("incident.monitoring")
	addFields("webhook", sent[len(sent)-1].Body)
	token := "?token=" + strings.Repeat("A", 26)
	got = append(got, fmt.Sprint("route LISTEN POST /unsubscribe?token= ", e2e.Request(t, "POST", s.URL+"/unsubscribe"+token).Status))
	for port, side := range map[string]struct {
		e2e.Service
		paths []string
	}{
		"LISTEN":       {s, slices.Concat(e2e.PublicPaths(), e2e.RequestedPaths("a"), []string{"/health", "/logo", "/embed", "/robots.txt", "/report", "/incidents/open", "/subscribe", "/confirm" + token, "/unsubscribe" + token})},
		"ADMIN_LISTEN": {s.OnAdmin(), []string{"/livez", "/readyz", "/metrics", "/report", "/report.csv", "/nodes", "/node/status", "/node/events"}},
	} {
		for _, path := range side.paths {
			reply := side.Get(path)
			path = regexp.MustCompile(`=[^&]*`).ReplaceAllString(path, "=")
			mediaType, _, _ := strings.Cut(reply.Header.Get("Content-Type"), ";")
			got = append(got, fmt.Sprint("route ", port, " ", path, " ", reply.Status, " ", mediaType))
			if mediaType == "application/json" {
				addFields(path, reply.Body)
			}
		}
	}
	addFields("/api/report", s.Get("/api/report?month="+l.At(l.Today-1).Format("2006-01")).Body) // Last month may have no rows.
	values := regexp.MustCompile(`="(\\.|[^"\\])*"| \S+$`)
	for line := range strings.SplitSeq(string(s.Admin("/metrics").Body), "\n") {
		if kind, ok := strings.CutPrefix(line, "# TYPE cluster_health_"); ok {
			got = append(got, "metric cluster_health_"+kind)
		} else if strings.HasPrefix(line, "cluster_health_") && strings.Contains(line, "{") {
			got = append(got, "labels "+values.ReplaceAllString(line, ""))
		}
	}
	for _, c := range [][3]string{
		{"version", "", "always"}, {"--help", "", "always"}, {"other", "", "an unknown command"},
		{"", "REFRESH_SECS=0", "bad settings"}, {"", "LISTEN=" + s.AdminAddress(), "a port in use"},
		{"init", "METRICS_URL=" + e2e.SharedStore().URL, "nothing found"}, {"init", "", "groups found"}, {"init", "METRICS_URL=", "bad settings"},
		{"check", "", "served"}, {"check", "METRICS_URL=" + e2e.UnusedStore, "not served"}, {"check --offline", "REFRESH_SECS=0", "bad settings"},
		{"check --offline", "METRICS_URL=" + e2e.UnusedStore, "good settings"},
		{"check", "NOTICES_FILE=absent", "bad notices"}, {"check --offline", "NOTICES_FILE=absent", "bad notices"},
		{"report --month MONTH", "", "a report"}, {"report --month MONTH --html", "", "a report"}, {"report --month 2020-01 --csv", "", "no data"},
		{"report --month MONTH --row absent", "", "no match"}, {"report --json", "METRICS_URL=" + e2e.UnusedStore + " DATABASE=", "no report"}, {"report --month 13", "", "no month"},
		{"forget --row a", "", "no --yes"}, {"forget --row a --yes", "", "removed"}, {"forget --row absent --yes", "", "no match"}, {"forget", "", "nothing named"},
		{"notice list", "ADMIN_URL=http://" + s.AdminAddress(), "a list"}, {"notice list", "ADMIN_URL=" + e2e.UnusedStore, "no desk"}, {"notice list", "", "bad settings"},
		{"notice open", "ADMIN_URL=http://" + s.AdminAddress(), "bad input"}, {"import statuspage absent", "", "no file"},
		{"subscribers export", "", "a list"}, {"subscribers import absent", "", "no file"},
		{"backup -", "", "a copy"}, {"backup -", "DATABASE=absent", "no database"}, {"backup", "", "no file"},
		{"show URL", "", "a snapshot"}, {"show --json URL", "", "a snapshot"}, {"show " + e2e.UnusedStore, "", "no snapshot"}, {"show", "", "no URL"},
		{"nodes", "NODE_WATCHES=none", "fine"}, {"nodes", "NODE_LOST_AFTER_SECS=86400", "a warning"}, {"nodes --json", "", "critical"},
		{"nodes", "METRICS_URL=" + e2e.UnusedStore, "unreachable"}, {"nodes", "NODE_POLL_SECS=0", "bad settings"},
	} {
		ran := e2e.Run(t, e2e.Settings(store.URL, slices.Concat(env, strings.Fields(c[1]))...), e2e.ServiceProgram, strings.Fields(strings.NewReplacer("URL", s.URL, "MONTH", l.At(l.Today-1).Format("2006-01")).Replace(c[0]))...)
		got = append(got, fmt.Sprintf("exit [%s] %d for %s", c[0], ran.Code, c[2]))
		if c[0] == "nodes --json" {
			addFields("nodes --json", []byte(ran.Stdout))
		}
	}

	got = append(got, "signal SIGHUP reloads with result "+s.Reload().Result)
	e2e.ExpectContract(t, "", got)
}
