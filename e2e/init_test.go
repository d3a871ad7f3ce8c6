package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// initWith runs the init command with only the setting that it needs, and returns the setting for the file that it has printed.
func initWith(t *testing.T, storeURL string, more ...string) (ran outcome, groupsFile string) {
	t.Helper()
	ran = run(t, append(more, "METRICS_URL="+storeURL), serviceProgram, "init")
	return ran, "GROUPS_FILE=" + tempFile(t, ran.stdout)
}

func expectNoWarning(t *testing.T, storeURL, groupsFile string) {
	t.Helper()
	if report := run(t, []string{"METRICS_URL=" + storeURL, groupsFile, withPage, twoDays}, serviceProgram, "check"); report.code != 0 || strings.Contains(report.stdout, "warning:") {
		t.Errorf("check gives %+v", report)
	}
}

// expectInitToFindEverySource holds init to the docs, whose queries expectEveryRecipeToBeRight runs.
func expectInitToFindEverySource(t *testing.T, storeURL string) {
	t.Helper()
	ran, file := initWith(t, storeURL)
	expectText(t, ran.stderr, "Found 12 groups", `Deployments, 3 rows: "other/cart", "shop/cart", "shop/parked"`, `Probes, 2 rows: "both", "www"`, "cluster-health-api check")
	var printed []struct{ Header, Query string }
	must(t, yaml.Unmarshal([]byte(ran.stdout), &printed))
	for _, group := range printed {
		if !slices.Contains(codeBlocks(t, "recipes.md", "promql"), group.Query) {
			t.Errorf("%s is no recipe:\n%s", group.Header, group.Query)
		}
	}
	expectEqual(t, []int{ran.code, len(printed)}, []int{0, 12})
	expectNoWarning(t, storeURL, file)
}

func TestInitFitsTheRecipesToTheData(t *testing.T) {
	t.Parallel()
	s := story{newTimeline()}
	const nginx, deployments = "nginx_ingress_controller_requests namespace=ingress-nginx ingress=cart exported_namespace=", "kube_deployment_status_replicas_available namespace=shop deployment=cart cluster="
	store := storeWith(t, slices.Concat(
		s.requests(nginx+"shop", "status=200", "status=503"), s.requests("traefik_service_requests_total service=traefik exported_service=cart@docker", "code=200", "code=503"),
		[]testbed.Series{
			s.counter(nginx+"other status=200", 1, 1), s.gauge(deployments+"east", 2, 0), s.gauge(deployments+"west", 2, 2),
			s.gauge("probe_success instance=https://probe:pw@shop.example/?token=abc", 1, 0), s.gauge("probe_success instance=\x1b[2J", 1, 1),
			s.gauge("response_total deployment=not-linkerd direction=inbound", 1, 1), s.gauge("unknown_metric job=a", 1, 1),
		})...)
	front := startProxy(t, store)
	var asked []string
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body))
		if asked, r.Body = append(asked, form.Get("query")), io.NopCloser(bytes.NewReader(body)); form.Get("start") != form.Get("end") {
			t.Errorf("init asks for more than one moment: %s", form)
		}
		store.ServeHTTP(w, r)
	})
	ran, file := initWith(t, front.URL)
	expectText(t, ran.stderr, "Found 4 groups", `"\x1b[2J", "https://shop.example/"`, `"east/shop/cart", "west/shop/cart"`, `"other/cart", "shop/cart"`, `"cart@docker"`)
	expectNoSecret(t, ran.stderr+ran.stdout, ":pw", "abc")
	if len(asked) > 32 {
		t.Errorf("init has sent %d queries", len(asked))
	}
	expectNoWarning(t, store.URL, file)
	page := startService(t, store.URL, file, withPage, twoDays)
	for header, name := range map[string]string{"Probes": "https://shop.example/", "Deployments": "east/shop/cart", "Ingresses": "shop/cart", "Traefik services": "cart@docker"} {
		s.expectToBeTold(t, page, header, name, 2)
	}

	ran, _ = initWith(t, store.URL, "MAX_SERIES=1")
	expectText(t, ran.stderr, "Left out Blackbox probes: ", "MAX_SERIES", "Found 1 group")
}

func TestInitTakesAJobThatScalesAndLabelsThatOnlySomeSeriesHave(t *testing.T) {
	t.Parallel()
	s := story{newTimeline()}
	const nginx = "nginx_ingress_controller_requests ingress=cart namespace="
	data := append(s.requests(nginx+"ingress-nginx exported_namespace=shop", "status=200", "status=503"),
		s.counter(nginx+"ingress-nginx exported_namespace=other status=200", 1, 1), s.counter(nginx+"third status=200", 1, 1), s.gauge("up job=api pod=first", 1, 0))
	for i := range 9 { // These are started for each outage, and fail too.
		data = append(data, s.only(s.gauge(fmt.Sprint("up job=api pod=", i), 0, 0), s.isDown))
	}
	store := storeWith(t, data...)
	ran, file := initWith(t, store.URL)
	expectText(t, ran.stderr, `"other/cart", "shop/cart", "third/cart"`)
	expectNoWarning(t, store.URL, file)
	page := startService(t, store.URL, file, withPage, twoDays)
	s.expectToBeTold(t, page, "Jobs", "api", 5) // The recipe judges five minutes at a time, by every pod that it has seen in them.
	s.expectToBeTold(t, page, "Ingresses", "shop/cart", 1)
}

func TestInitPrintsNoFileWithoutData(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(answering(http.StatusUnauthorized, ""))
	for storeURL, want := range map[string]string{sharedStore().URL: "found none of the metrics", unusedStore: "cannot reach the store", front.URL: "credentials"} {
		ran, _ := initWith(t, storeURL)
		expectExit(t, ran, 1, want)
		expectEqual(t, ran.stdout, "")
	}
	expectExit(t, run(t, nil, serviceProgram, "init"), 2, "METRICS_URL: not set")
	expectExit(t, run(t, nil, serviceProgram, "init", "groups.yaml"), 2, "init takes no arguments")
}
