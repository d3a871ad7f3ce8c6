package page

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func typesOf(all []e2e.WebhookEvent) (types []string) {
	for _, event := range all {
		types = append(types, event.Type)
	}
	return types
}

// clockAhead returns the setting for a service that runs some minutes later than the test.
func clockAhead(minutes time.Duration) string {
	return "TEST_CLOCK_SHIFT=" + time.Until(e2e.Now().Add(minutes*time.Minute)).String()
}

func TestKeptWebhookHearsOfAnOutageOnceAcrossRestartsAndOfNothingThatWasThere(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t,
		e2e.Minutely("up node=a", l.Start, l.Today-1440, l.Now+100, e2e.UpExcept(l.Now+20, l.Now+40)),
		e2e.Minutely("up node=earlier", l.Start, l.Today-1440, l.Now+100, e2e.UpExcept(l.Now-120, l.Now-60)))
	hook := e2e.StartWebhook(t)
	file := e2e.TempFile(t, hook.Entry)
	env := append(e2e.WithDesk(t, testbed.Database(t)), titledNodes(), "WEBHOOKS_FILE="+file, "NOTICES_FILE="+e2e.TempFile(t, e2e.EveryKindOfNotice(e2e.Now().Add(-30*24*time.Hour))))
	first := e2e.StartService(t, store.URL, env...)
	first.AwaitWholePage()
	id := strings.TrimSpace(first.Notice("open", "--title", "Errors", "--affects", "API").Stdout)
	e2e.ExpectEqual(t, first.Notice("update", id, "--status", "identified", "--quiet").Code, 0)
	e2e.ExpectEqual(t, typesOf(hook.Await("incident.investigating")), []string{"incident.investigating"})
	e2e.Must(t, first.Stop(syscall.SIGTERM))

	during := e2e.StartService(t, store.URL, append(env, clockAhead(30))...)
	hook.Await("outage.began")
	e2e.Must(t, during.Stop(syscall.SIGTERM))
	blind := e2e.StartService(t, e2e.UnusedStore, append(env, clockAhead(50))...)
	awaitMetric(blind, `cluster_health_row_outage_open{group="Nodes",name="a"} 1`)
	awaitMetric(blind, `cluster_health_row_state{group="Nodes",name="a",state="down"} 0`)
	e2e.Must(t, blind.Stop(syscall.SIGTERM))

	after := e2e.StartService(t, store.URL, append(env, clockAhead(60))...)
	hook.Await("outage.ended")
	awaitMetric(after, `cluster_health_row_outage_open{group="Nodes",name="a"} 0`)
	joiner := e2e.StartWebhook(t)
	e2e.ReplaceFile(t, file, hook.Entry+joiner.Entry)
	e2e.ExpectEqual(t, after.Reload().Result, "success")
	e2e.ReplaceFile(t, file, hook.Entry+"- private-path")
	e2e.ExpectText(t, after.Reload().Error, "WEBHOOKS_FILE, line 2")
	e2e.ExpectEqual(t, after.Notice("resolve", id).Code, 0)
	got := hook.Await("incident.resolved")
	e2e.ExpectEqual(t, typesOf(got), []string{"incident.investigating", "outage.began", "outage.ended", "incident.resolved"})
	e2e.ExpectEqual(t, []string{got[1].Data.Thread, got[2].Data.Title}, []string{got[2].Data.Thread, "API (Nodes): 20 min of downtime"})
	e2e.ExpectEqual(t, typesOf(joiner.Await("incident.resolved")), []string{"incident.resolved"})
	e2e.ExpectNoSecret(t, after.Stdout()+string(after.Admin("/metrics").Body)+string(after.Desk(http.MethodGet, "deliveries", "").Body), "private-path", e2e.WebhookSecret)
}

func TestKeptWebhookHearsTheEndOfAnOutageThatANoticeLeavesOut(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := e2e.StoreWith(t, e2e.Minutely("up node=a", l.Start, l.Today-1440, l.Now+100, e2e.UpExcept(l.Now-20, l.Now+100)))
	period := fmt.Sprintf("{start: %s, end: %s}", l.At(l.Now-30).Format(time.RFC3339), l.At(l.Now+100).Format(time.RFC3339))
	for _, key := range []string{"disregard", "maintenance"} {
		hook := e2e.StartWebhook(t)
		file := e2e.TempFile(t, "")
		s := e2e.StartService(t, store.URL, append(e2e.WithDesk(t, testbed.Database(t)), titledNodes(), "WEBHOOKS_FILE="+e2e.TempFile(t, hook.Entry), "NOTICES_FILE="+file)...)
		s.AwaitWholePage()
		s.Notice("open", "--title", "So that the outbox has seen the outage")
		hook.Await("incident.investigating")
		e2e.ReplaceFile(t, file, "- {id: n, title: Nothing was wrong, quiet: true, affects: [{group: Nodes}], "+key+": "+period+"}")
		got := hook.Await("outage.ended")
		e2e.ExpectEqual(t, typesOf(got), []string{"incident.investigating", "outage.ended"})
		e2e.ExpectText(t, string(got[1].Body), "API (Nodes): outage", "Nothing was wrong")
	}
}

func TestKeptSubscribersMoveInFromStatuspageAndOutAgain(t *testing.T) {
	t.Parallel()
	env := []string{"DATABASE=" + testbed.Database(t), titledNodes()}
	run := func(args ...string) e2e.Outcome {
		return e2e.Run(t, env, e2e.ServiceProgram, append([]string{"subscribers"}, args...)...)
	}
	list := e2e.TempFile(t, "\ufeff"+`[
		{"id": "1", "mode": "email", "email": "All@example.com", "components": null, "quarantined_at": null},
		{"id": "2", "mode": "email", "email": "api@example.com", "components": ["c"]},
		{"id": "3", "mode": "email", "email": "billing@example.com", "components": ["c", "d"]}]
		[{"id": "4", "mode": "email", "email": "bounced@example.com", "quarantined_at": "2026-03-01T02:00:00.120Z"},
		{"id": "5", "mode": "sms", "email": null}, {"id": "6", "mode": "webhook", "email": "hook@example.com"}, {"id": "7", "mode": "email", "email": "broken@"}]`)
	got := run("import", list)
	e2e.ExpectText(t, got.Stdout, "Imported 3 subscribers", "1 quarantined, 2 of other kinds than mail, 0 repeated and 1 unreadable")
	e2e.ExpectText(t, got.Stderr, "components of 2 subscribers", "subscriber 7 of the JSON")
	got = run("import", list, e2e.TempFile(t, `{"components": [{"id": "c", "name": "API", "status": "operational"}, {"id": "d", "name": "Billing"}]}`))
	e2e.ExpectText(t, got.Stdout+got.Stderr, "Imported 0 subscribers, beside 3", `the component "Billing", of 1 subscriber`)
	e2e.ExpectNoSecret(t, got.Stdout+got.Stderr, "billing@", "bounced@", "broken@")

	exported := run("export").Stdout
	e2e.ExpectText(t, exported, "email,rows,since\nall@example.com,,", `api@example.com,"[{""group"":""Nodes"",""name"":""a""}]",`, "billing@example.com,,")
	env[0] = "DATABASE=" + testbed.Database(t)
	e2e.ExpectExit(t, run("import", e2e.TempFile(t, "name\nAnn\n")), 2, "it has no address")
	e2e.ExpectExit(t, run("export"), 1, "DATABASE")
	e2e.ExpectText(t, run("import", e2e.TempFile(t, exported)).Stdout, "No service has used", "Imported 3")
	e2e.ExpectText(t, run("export").Stdout, `api@example.com,"[{""group"":""Nodes"",""name"":""a""}]",`)
}

func TestNoticesFromStatuspageAreNotSentAgain(t *testing.T) {
	t.Parallel()
	hook := e2e.StartWebhook(t)
	file := e2e.TempFile(t, "")
	s := e2e.StartService(t, e2e.UnusedStore, append(e2e.WithDesk(t, testbed.Database(t)), titledNodes(), "WEBHOOKS_FILE="+e2e.TempFile(t, hook.Entry), "NOTICES_FILE="+file)...)
	id := strings.TrimSpace(s.Notice("open", "--title", "Ours").Stdout)
	hours := func(n time.Duration) string { return e2e.Stamp(e2e.Now().Add(n * time.Hour)) }
	export := fmt.Sprintf(`[{"id": "i", "name": "Theirs", "status": "identified", "incident_updates": [{"id": "u", "status": "identified", "created_at": %q}]},
		{"id": "m", "name": "Coming", "status": "scheduled", "scheduled_for": %q, "scheduled_until": %q, "incident_updates": [{"id": "v", "status": "scheduled", "created_at": %[1]q}]}]`,
		hours(-1), hours(48), hours(49))
	e2e.ReplaceFile(t, file, e2e.Run(t, nil, e2e.ServiceProgram, "import", "statuspage", e2e.TempFile(t, export)).Stdout)
	s.AwaitText("/", "Theirs", "Coming")
	s.Notice("resolve", id)
	e2e.ExpectEqual(t, typesOf(hook.Await("incident.resolved")), []string{"incident.investigating", "incident.resolved"})
}
