//go:build system

package page

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"k8s.io/client-go/util/cert"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemAVisitorSubscribesGetsAnIncidentAndLeaves(t *testing.T) {
	t.Parallel()
	mailpit := e2e.StartMailpit(t)
	hook := e2e.StartWebhook(t)
	env := slices.Concat(e2e.WithDesk(t, testbed.Database(t)), e2e.WithMail("smtp://"+mailpit.Address), []string{titledNodes(), "WEBHOOKS_FILE=" + e2e.TempFile(t, hook.Entry)})
	s := e2e.StartService(t, keptFleet(t, e2e.NewTimeline()).URL, env...)
	s.AwaitWholePage()
	proxy := e2e.StartNginx(t, s.URL)
	linkIn := func(text, path string) string {
		return proxy + regexp.MustCompile(e2e.PageOrigin + "/(" + path + `\?token=\w+)`).FindStringSubmatch(text)[1]
	}

	b := e2e.StartBrowser(t)
	b.Do(chromedp.Navigate(proxy))
	b.ExpectAccessible()
	b.Click("nav .action")
	b.AwaitPage("/status/subscribe")
	b.Click("summary")
	b.ExpectAccessible()
	b.Click("[value$='name=a']")
	e2e.Evaluate[string](b, `document.querySelector("#email").value = "Ann@example.com"`)
	b.Click(".signup button")
	request := mailpit.Read(mailpit.Await(1)[0])
	e2e.ExpectText(t, request.Text, "only about: API (Nodes)")
	b.Do(chromedp.Navigate(linkIn(request.HTML, "confirm")))
	b.ExpectAccessible()
	e2e.ExpectText(t, string(s.Desk(http.MethodGet, "subscribers", "").Body), "0 confirmed")
	b.Click(".signup button")
	e2e.Eventually(t, "the subscriber", func() bool {
		return strings.Contains(string(s.Desk(http.MethodGet, "subscribers", "").Body), "ann@example.com")
	})

	s.Notice("open", "--title", "Not hers", "--affects", "b")
	id := strings.TrimSpace(s.Notice("open", "--title", "Störung <b>", "--affects", "API", "--text", "We are **on** it.\n.\n<script>").Stdout)
	s.Notice("resolve", id, "--text", "Fixed.")
	all := mailpit.Await(3)
	opened := mailpit.Read(all[1])
	resolved := mailpit.Read(all[0])
	e2e.ExpectEqual(t, fmt.Sprint(len(all), opened.To, opened.Bcc, opened.Subject, " ", resolved.Subject), "3 [{ann@example.com}] [][Status] Störung <b> [Status] Störung <b>")
	e2e.ExpectText(t, opened.Text, "Investigating: Störung <b>", "We are **on** it.\r\n.\r\n<script>", e2e.PageOrigin+"/incidents/"+id)
	e2e.ExpectText(t, opened.HTML, "Störung &lt;b&gt;", "<strong>on</strong>", "&lt;script&gt;")
	e2e.ExpectEqual(t, []string{resolved.Header.Get("In-Reply-To"), resolved.Header.Get("List-Unsubscribe-Post")}, []string{"<" + opened.MessageID + ">", "List-Unsubscribe=One-Click"})

	desk := "http://user:" + e2e.DeskToken + "@" + s.AdminAddress() + "/admin/"
	for _, path := range []string{"form?kind=incident", "subscribers", "deliveries"} {
		b.Do(chromedp.Navigate(desk + path))
		b.ExpectAccessible()
	}
	b.Click("button[name=test]")
	hook.Await("test.sent")

	e2e.ExpectEqual(t, e2e.Request(t, http.MethodPost, linkIn(resolved.Header.Get("List-Unsubscribe"), "unsubscribe")).Status, http.StatusOK)
	e2e.ExpectEqual(t, e2e.Run(t, env, e2e.ServiceProgram, "subscribers", "export").Stdout, "email,rows,since\n")
	e2e.ExpectNoSecret(t, s.Stdout()+string(s.Admin("/metrics").Body), "ann@")
	e2e.ExpectNoSecret(t, string(e2e.ReadFile(t, strings.TrimPrefix(env[2], "DATABASE="))), "ann@")
}

func TestSystemMailGoesOverTLSWithALogin(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.2", nil, nil)
	e2e.Must(t, err)
	certFile := e2e.TempFile(t, string(certificate))
	secured := []string{
		"--smtp-tls-cert=" + certFile, "--smtp-tls-key=" + e2e.TempFile(t, string(key)),
		"--smtp-auth-file=" + e2e.TempFile(t, "me:pass/word"),
	}
	starting := e2e.StartMailpit(t, append(secured, "--smtp-require-starttls")...).Address
	implicit := e2e.StartMailpit(t, append(secured, "--smtp-require-tls")...).Address
	for _, c := range [][3]string{
		{"smtp://me:pass%2Fword@" + starting, "", "the test was accepted"},
		{"smtp://me:other-word@" + starting, "", "refuses the login, with the code 535"},
		{"smtps://me:pass%2Fword@" + implicit, certFile, "the test was accepted"},
		{"smtps://me:pass%2Fword@" + implicit, "", "certificate is not trusted"},
		{"smtps://me:pass%2Fword@" + starting, certFile, "whether it needs smtp:// or smtps://"},
	} {
		s := e2e.StartService(t, e2e.UnusedStore, slices.Concat(e2e.WithDesk(t, testbed.Database(t)), e2e.WithMail(c[0]), []string{titledNodes(), "SSL_CERT_FILE=" + c[1]})...)
		reply := string(s.DeskForm("deliveries", "test=mail&email=me@example.com").Body)
		_, main, _ := strings.Cut(reply, "<main>")
		e2e.ExpectText(t, main, c[2])
		e2e.ExpectNoSecret(t, main+s.Stdout(), "pass/word", "pass%2Fword", "other-word")
	}
}

func TestSystemReplicasThatAreKilledWhileTheySendLoseNoMailAndRepeatFew(t *testing.T) {
	t.Parallel()
	const subscribers, updates, kills, connections = 300, 3, 3, 8
	server, err := testbed.StartPostgres(e2e.Patiently(t))
	e2e.Must(t, err)
	t.Cleanup(server.Remove)
	e2e.ImportSubscribers(t, server.URL, subscribers)
	mailpit := e2e.StartMailpit(t)
	hook := e2e.StartWebhook(t)
	env := slices.Concat(e2e.WithDesk(t, server.URL), e2e.WithMail("smtp://"+mailpit.Address), []string{titledNodes(), "WEBHOOKS_FILE=" + e2e.TempFile(t, hook.Entry)})
	start := func() e2e.Service {
		return e2e.StartWrapped(t, e2e.Settings(e2e.UnusedStore, env...), e2e.PlainProgram)
	}
	replicas := []e2e.Service{start(), start()}
	replicas[1].Desk(http.MethodGet, "notices", "")
	replicas[0].Desk(http.MethodPost, "notices", `{"title": "Errors", "updates": [{"status": "investigating"}, {"status": "monitoring"}, {"status": "resolved"}]}`)

	for i := range kills + 1 {
		sent := mailpit.Count()
		e2e.Eventually(t, "more mail", func() bool { return mailpit.Count() > sent+20 })
		signal := os.Kill
		if i == kills { // which must repeat nothing
			signal = syscall.SIGTERM
		}
		_ = replicas[i%2].Stop(signal)
		replicas[i%2] = start()
	}
	if mailpit.Count() >= subscribers*updates {
		t.Fatal("all was sent before the last kill")
	}
	awaitMetric(replicas[0], `cluster_health_deliveries_waiting{channel="mail"} 0`)

	all := mailpit.Await(subscribers * updates)
	got := map[string][]string{} // by address
	for _, mail := range slices.Backward(all) {
		got[mail.To[0].Address] = append(got[mail.To[0].Address], strings.Fields(mail.Snippet)[0]+" "+mail.MessageID)
	}
	for address, mails := range got {
		statuses := regexp.MustCompile(` \S+@example.com`).ReplaceAllString(strings.Join(slices.Compact(mails), ", "), "")
		if statuses != "Investigating, Monitoring, Resolved" {
			t.Errorf("%s got %s", address, mails)
		}
	}
	repeated := len(all) - subscribers*updates
	t.Logf("%d kills have repeated %d of %d mails", kills, repeated, subscribers*updates)
	if len(got) != subscribers || repeated > kills*connections {
		t.Errorf("%d addresses got mail, and %d mails were repeated", len(got), repeated)
	}
	e2e.ExpectEqual(t, slices.Compact(typesOf(hook.Await("incident.resolved"))), []string{"incident.investigating", "incident.monitoring", "incident.resolved"})
}
