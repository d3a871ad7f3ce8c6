package cli

import (
	"bytes"
	"cmp"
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

// printedGroup is a group of init's file.
type printedGroup struct {
	Header        string
	AffectsStatus *bool `yaml:"affectsStatus"`
}

func expectInitToFindEverySource(t *testing.T, storeURL string) {
	t.Helper()
	ran, file := initWith(t, storeURL)
	e2e.ExpectText(t, ran.Stderr,
		`Probes, 6 rows: "alone", "both", "hangs", "unseen", "unseen-too", "www"`, `Pyrra SLOs, 5 rows: "cart", "grouped", "month", "quarter", "week"`,
		`Ingresses, 3 rows`, `Istio services, 3 rows: "shop/cart", "shop/grpc", "shop/podless"`, `Deployments, 2 rows: "other/cart", "shop/cart"`,
		`Deployments has no row for these, as the query gives them no value: "shop/parked"`,
		`Istio services has no row for these, as the query gives them no value: "shop/pay.example"`,
		`Pyrra SLOs has no row for these, as the query gives them no value: "gone"`,
		`Sloth SLOs has the default target for these, as the store has no objective for them: "cart/requests"`,
		"Left out some series of kube_node_status_condition: they need the label exported_node or node.", "cluster-health-api check")
	var printed []printedGroup
	e2e.Must(t, yaml.Unmarshal([]byte(ran.Stdout), &printed))
	var headers []string
	for _, group := range printed {
		if group.AffectsStatus != nil && !*group.AffectsStatus {
			group.Header += " (background)"
		}
		headers = append(headers, group.Header)
	}
	e2e.ExpectEqual(t, headers, []string{
		"Probes", "Gatus endpoints", "Sloth SLOs", "Pyrra SLOs", "Ingresses", "Traefik services", "Requests", "Istio services", "Linkerd services", "Envoy upstreams",
		"Fast requests (background)", "Deployments (background)", "Jobs (background)", "Nodes (background)", "Kubernetes API (background)",
	})
	expectNoWarning(t, storeURL, file)
}

// rowsOf returns the rows of a page by their group and name, as in "Probes: www".
func rowsOf(page e2e.Service) map[string]e2e.APIRow {
	rows := map[string]e2e.APIRow{}
	for _, group := range page.Status().Groups {
		for _, row := range group.Rows {
			rows[group.Header+": "+row.Name] = row
		}
	}
	return rows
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
			s.gauge("response_total deployment=not-linkerd direction=inbound", 1, 1), s.counter("shop_requests_total job=a", 1, 1),
			s.counter("http_requests_total job=https://probe:pw@api.example code=200", 1, 1),
		})...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stderr, "Found 4 groups", `"\x1b[2J", "https://shop.example/"`, `"east/shop/cart", "west/shop/cart"`, `"other/cart", "shop/cart"`, `"cart@docker"`,
		`No recipe reads these counters, but "Requests" in docs/recipes.md may fit them: "shop_requests_total"`+"\n")
	e2e.ExpectNoSecret(t, ran.Stderr+ran.Stdout, ":pw", "abc")
	expectNoWarning(t, store.URL, file)
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	for header, name := range map[string]string{"Probes": "https://shop.example/", "Deployments": "east/shop/cart", "Ingresses": "shop/cart", "Traefik services": "cart@docker"} {
		s.expectToBeTold(t, page, header, name, 2)
	}

	ran, _ = initWith(t, store.URL, "MAX_SERIES=1")
	e2e.ExpectText(t, ran.Stderr, `Left out the recipe "Blackbox probes": `, "MAX_SERIES", "Found 1 group")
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

func TestInitTellsASiteFromItsProberInEachSetup(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	var data []testbed.Series
	for _, labels := range []string{"instance=alloy-0 job=integrations/blackbox/%s", "job=sites instance=host target=%s.example", "job=web instance=https://www.%s.test/healthz"} {
		labels += " region=eu"
		data = slices.Concat(data, s.hanging(fmt.Sprintf(labels, "hangs")),
			[]testbed.Series{s.gauge("probe_success "+fmt.Sprintf(labels, "dead"), 1, 0), s.gauge("probe_success "+fmt.Sprintf(labels, "well"), 1, 1)})
	}
	store := e2e.StoreWith(t, data...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stderr, "Probes, 9 rows")
	expectNoWarning(t, store.URL, file)
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	rows := rowsOf(page)
	for form, title := range map[string]string{"integrations/blackbox/%s": "well", "%s.example": "", "https://www.%s.test/healthz": "well.test"} {
		s.expectToBeTold(t, page, "Probes", fmt.Sprintf(form, "dead"), 2)
		s.expectToBeTold(t, page, "Probes", fmt.Sprintf(form, "hangs"), 2)
		well := rows["Probes: "+fmt.Sprintf(form, "well")]
		e2e.ExpectEqual(t, []string{well.Status, well.Title}, []string{"operational", cmp.Or(title, well.Name)})
	}

	_, example, _ := strings.Cut(ran.Stdout, "# - header")
	file = "GROUPS_FILE=" + e2e.TempFile(t, "- header"+strings.ReplaceAll(example, "\n# ", "\n"))
	page = e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	s.expectToBeTold(t, page, "Probes by region", "eu/integrations/blackbox/hangs", 2)
}

func TestInitGivesADeadSiteNoRowAsAJobThatIsUp(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	data := []testbed.Series{s.gauge("up job=api instance=api:80", 1, 1)}
	for _, labels := range []string{"job=shop instance=prober:9115", "job=blog instance=prober:9115", "job=websites instance=https://docs.test"} {
		data = append(data, s.gauge("probe_success "+labels, 1, 0), s.gauge("up "+labels, 1, 1))
	}
	store := e2e.StoreWith(t, data...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stderr, `Probes, 3 rows: "blog", "https://docs.test", "shop"`, `Jobs, 1 row: "api"`, `the prober answered: "blog", "shop", "websites"`)
	expectNoWarning(t, store.URL, file)
}

func TestInitWritesEachSLOsObjective(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	var data []testbed.Series
	for name, slo := range map[string]struct{ objective, errors float64 }{"loose": {0.95, 0.01}, "strict": {0.9999000000000001, 0.0005}} {
		sloth := " sloth_service=shop sloth_slo=" + name
		data = append(data,
			s.gauge("slo:objective:ratio"+sloth, slo.objective, slo.objective), s.gauge("slo:sli_error:ratio_rate5m"+sloth, slo.errors, slo.errors),
			s.gauge("pyrra_objective slo="+name, slo.objective, slo.objective), s.gauge("http_requests:burnrate5m slo="+name, slo.errors, slo.errors))
	}
	store := e2e.StoreWith(t, data...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stdout, "- name: \"shop/strict\"\n      target: 0.9999\n")
	expectNoWarning(t, store.URL, file)
	rows := rowsOf(e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays))
	for _, prefix := range []string{"Sloth SLOs: shop/", "Pyrra SLOs: "} {
		e2e.ExpectEqual(t, []string{rows[prefix+"loose"].Status, rows[prefix+"strict"].Status}, []string{"operational", "degraded"})
	}
}

func TestInitFindsPlainCountersAndHistogramsAlone(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	isBeforeUpgrade := func(minute int) bool { return minute < s.yesterday()+720 }
	const bucket = "http_request_duration_seconds_bucket job=upgraded le="
	store := e2e.StoreWith(t, slices.Concat(
		s.requests("http_requests_total job=fastapi", "status=2xx", "status=5xx"), s.requests("http_server_requests_seconds_count job=pods app=spring", "status=200", "status=500"),
		[]testbed.Series{
			s.counter("http_requests_total job=words status=error", 1, 1), s.counter(bucket+"+Inf", 60, 60),
			s.only(s.counter(bucket+"1", 60, 60), isBeforeUpgrade), s.only(s.counter(bucket+"1.0", 60, 60), func(minute int) bool { return !isBeforeUpgrade(minute) }),
		})...)
	ran, file := initWith(t, store.URL)
	e2e.ExpectText(t, ran.Stderr, `Requests, 2 rows: "fastapi", "spring"`, `Left out some series of http_requests_total, in the jobs "words": they need`, "an HTTP status in code or")
	expectNoWarning(t, store.URL, file)
	page := e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays)
	s.expectToBeTold(t, page, "Requests", "fastapi", 1)
	s.expectToBeTold(t, page, "Requests", "spring", 1)
	fast := rowsOf(page)["Fast requests: upgraded"]
	if yesterday, _ := fast.Values[1].(float64); yesterday < 1-1.01/1440 { // No store can tell the growth up to a series' first sample.
		t.Errorf("got %+v", fast)
	}
}

func TestInitHoldsAServiceToItsOwnTargets(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	// The service has set that label itself, so up lacks it.
	const requests = "http_requests_total code=200 service=own-name job=shop endpoint=web "
	store := e2e.StoreWith(t,
		s.whileUp(s.counter(requests+"namespace=prod instance=1", 60, 0)), s.gauge("up job=shop endpoint=web namespace=prod instance=1", 1, 0),
		s.counter(requests+"namespace=test instance=2", 60, 60), s.gauge("up job=shop endpoint=web namespace=test instance=2", 1, 1),
		s.gauge("up job=shop endpoint=sidecar namespace=prod instance=3", 1, 1))
	_, file := initWith(t, store.URL)
	expectNoWarning(t, store.URL, file)
	s.expectToBeTold(t, e2e.StartService(t, store.URL, file, e2e.WithPage, twoDays), "Requests", "prod/shop", 1)
}

func TestInitGoesOnAfterARecipeThatTheStoreRefuses(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	front := e2e.StartProxy(t, e2e.StoreWith(t, s.gauge("up job=api", 1, 0), s.gauge("pyrra_requests:rate5m slo=cart", 4, 4)))
	refusing := func(part string, status int) e2e.Fault {
		return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if strings.Contains(r.URL.RawQuery+string(body), url.QueryEscape(part)) {
				store = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
			}
			store.ServeHTTP(w, r)
		}
	}
	front.Inject(refusing("__name__=~", http.StatusNotImplemented))
	ran, file := initWith(t, front.URL)
	e2e.ExpectText(t, ran.Stderr, `Left out the recipe "Pyrra": the store answered HTTP 501`, "Pyrra SLOs, 1 row", "Jobs, 1 row")
	expectNoWarning(t, front.URL, file)

	front.Inject(refusing("[1d:", http.StatusUnprocessableEntity))
	ran, _ = initWith(t, front.URL)
	e2e.ExpectText(t, ran.Stdout, "count_over_time(up{")
	e2e.ExpectText(t, verdicts(t, front.URL, e2e.Groups("Jobs", recipesInTheDocs(t)["Scrape targets"]))["Jobs"].try, "count_over_time(up{")
}

func TestInitAndCheckFindAStepThatFitsTheStoresMemory(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay().Add(-60 * e2e.Day)
	var data []testbed.Series
	for job := range 100 {
		for day := range 91 {
			data = append(data, e2e.Hourly("up", map[string]string{"job": fmt.Sprint("job", job), "pod": fmt.Sprint(day)}, start, []int{day}))
		}
	}
	store := e2e.StartStore(t, "-memory.allowedBytes=1GB")
	e2e.Must(t, store.Load(e2e.Patiently(t), data...))
	settings := []string{"HISTORY_DAYS=90", "STATUS_PAGE=false"}
	said := verdicts(t, store.URL, append(settings, e2e.Groups("Jobs", recipesInTheDocs(t)["Scrape targets"]))...)["Jobs"]
	e2e.ExpectText(t, said.messages, "HTTP 422", "not enough memory", "[too-costly]")
	_, file := initWith(t, store.URL, settings...)
	for _, groups := range []string{file, e2e.Groups("Jobs", said.try)} {
		report := e2e.Run(t, append(settings, "METRICS_URL="+store.URL, groups), e2e.ServiceProgram, "check")
		e2e.ExpectLines(t, report, 0, `group "Jobs" (#1): 100 rows, data on 90 of 90 days`, "/health would be served: 100 rows, 0 warnings.")
	}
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
