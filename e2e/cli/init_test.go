package cli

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

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// initWith runs the init command with only the setting that it needs, and returns the setting for the file that it has printed.
func initWith(t *testing.T, storeURL string, more ...string) (ran e2e.Outcome, groupsFile string) {
	t.Helper()
	ran = e2e.Run(t, append(more, "METRICS_URL="+storeURL), e2e.ServiceProgram, "init")
	return ran, "GROUPS_FILE=" + e2e.TempFile(t, ran.Stdout)
}

func expectNoWarning(t *testing.T, storeURL, groupsFile string) {
	t.Helper()
	if report := e2e.Run(t, []string{"METRICS_URL=" + storeURL, groupsFile, e2e.WithPage, twoDays}, e2e.ServiceProgram, "check"); report.Code != 0 || strings.Contains(report.Stdout, "warning:") {
		t.Errorf("check gives %+v", report)
	}
}

// expectInitToFindEverySource holds init to the docs, whose queries expectEveryRecipeToBeRight runs.
func expectInitToFindEverySource(t *testing.T, storeURL string) {
	t.Helper()
	ran, file := initWith(t, storeURL)
	e2e.ExpectText(t, ran.Stderr, "Found 12 groups", `Deployments, 3 rows: "other/cart", "shop/cart", "shop/parked"`, `Probes, 2 rows: "both", "www"`, "cluster-health-api check")
	var printed []struct{ Header, Query string }
	e2e.Must(t, yaml.Unmarshal([]byte(ran.Stdout), &printed))
	for _, group := range printed {
		if !slices.Contains(e2e.CodeBlocks(t, "recipes.md", "promql"), group.Query) {
			t.Errorf("%s is no recipe:\n%s", group.Header, group.Query)
		}
	}
	e2e.ExpectEqual(t, []int{ran.Code, len(printed)}, []int{0, 12})
	expectNoWarning(t, storeURL, file)
}

func TestInitFitsTheRecipesToTheData(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	const nginx, deployments = "nginx_ingress_controller_requests namespace=ingress-nginx ingress=cart exported_namespace=", "kube_deployment_status_replicas_available namespace=shop deployment=cart cluster="
	store := e2e.StoreWith(t, slices.Concat(
		s.requests(nginx+"shop", "status=200", "status=503"), s.requests("traefik_service_requests_total service=traefik exported_service=cart@docker", "code=200", "code=503"),
		[]testbed.Series{
			s.counter(nginx+"other status=200", 1, 1), s.gauge(deployments+"east", 2, 0), s.gauge(deployments+"west", 2, 2),
			s.gauge("probe_success instance=https://probe:pw@shop.example/?token=abc", 1, 0), s.gauge("probe_success instance=\x1b[2J", 1, 1),
			s.gauge("response_total deployment=not-linkerd direction=inbound", 1, 1), s.gauge("unknown_metric job=a", 1, 1),
		})...)
	front := e2e.StartProxy(t, store)
	var asked []string
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body))
		asked = append(asked, form.Get("query"))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if form.Get("start") != form.Get("end") {
			t.Errorf("init asks for more than one moment: %s", form)
		}
		store.ServeHTTP(w, r)
	})
	ran, file := initWith(t, front.URL)
	e2e.ExpectText(t, ran.Stderr, "Found 4 groups", `"\x1b[2J", "https://shop.example/"`, `"east/shop/cart", "west/shop/cart"`, `"other/cart", "shop/cart"`, `"cart@docker"`)
	e2e.ExpectNoSecret(t, ran.Stderr+ran.Stdout, ":pw", "abc")
	if len(asked) > 32 {
		t.Errorf("init has sent %d queries", len(asked))
	}
	expectNoWarning(t, store.URL, file)
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	for header, name := range map[string]string{"Probes": "https://shop.example/", "Deployments": "east/shop/cart", "Ingresses": "shop/cart", "Traefik services": "cart@docker"} {
		s.expectToBeTold(t, page, header, name, 2)
	}

	ran, _ = initWith(t, store.URL, "MAX_SERIES=1")
	e2e.ExpectText(t, ran.Stderr, "Left out Blackbox probes: ", "MAX_SERIES", "Found 1 group")
}

func TestInitTakesAJobThatScalesAndLabelsThatOnlySomeSeriesHave(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	const nginx = "nginx_ingress_controller_requests ingress=cart namespace="
	data := append(s.requests(nginx+"ingress-nginx exported_namespace=shop", "status=200", "status=503"),
		s.counter(nginx+"ingress-nginx exported_namespace=other status=200", 1, 1), s.counter(nginx+"third status=200", 1, 1), s.gauge("up job=api pod=first", 1, 0))
	for i := range 9 { // These are started for each outage, and fail too.
		data = append(data, s.only(s.gauge(fmt.Sprint("up job=api pod=", i), 0, 0), s.isDown))
	}
	store := e2e.StoreWith(t, data...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stderr, `"other/cart", "shop/cart", "third/cart"`)
	expectNoWarning(t, store.URL, file)
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	s.expectToBeTold(t, page, "Jobs", "api", 5) // The recipe judges five minutes at a time, by every pod that it has seen in them.
	s.expectToBeTold(t, page, "Ingresses", "shop/cart", 1)
}

func TestInitPrintsNoFileWithoutData(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(e2e.Answering(http.StatusUnauthorized, ""))
	for storeURL, want := range map[string]string{e2e.SharedStore().URL: "found none of the metrics", e2e.UnusedStore: "cannot reach the store", front.URL: "credentials"} {
		ran, _ := initWith(t, storeURL)
		e2e.ExpectExit(t, ran, 1, want)
		e2e.ExpectEqual(t, ran.Stdout, "")
	}
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "init"), 2, "METRICS_URL: not set")
	e2e.ExpectExit(t, e2e.Run(t, nil, e2e.ServiceProgram, "init", "groups.yaml"), 2, "init takes no arguments")
}
