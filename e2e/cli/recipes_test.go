package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// sources returns the story in the metrics of every recipe, each beside series that the recipe must leave out.
func (s story) sources() []testbed.Series {
	const (
		ready       = "kube_node_status_condition node=n1 condition=Ready status="
		deployments = "kube_deployment_status_replicas_available "
		istio       = "istio_requests_total destination_service_name=cart destination_service_namespace=shop reporter="
		linkerd     = "response_total namespace=shop deployment=cart direction="
	)
	return slices.Concat(
		s.pods("up job=pods service=api"), s.host("web-1.example.com:9100", "web-1"), s.pods(ready+"true"), s.latencies("http_request_duration_seconds_bucket service=api"),
		s.requests("apiserver_request_total job=apiserver", "code=404", "code=500"),
		s.requests("nginx_ingress_controller_requests namespace=shop ingress=cart", "status=200", "status=502"),
		s.requests(istio+"source", "response_code=200", "response_code=503"),
		[]testbed.Series{
			s.counter(istio+"destination response_code=200", 60, 0),
			s.counter(istio+"destination response_code=500", 0, 30), s.counter(istio+"destination response_code=0", 0, 30),
		},
		s.requests("traefik_router_requests_total service=cart@docker", "code=200", "code=503"),
		s.requests("traefik_service_requests_total service=cart@docker", "code=200", "code=503"),
		s.requests("envoy_cluster_upstream_rq_xx envoy_cluster_name=cart", "envoy_response_code_class=2", "envoy_response_code_class=5"),
		s.requests(linkerd+"inbound target_port=8080", "classification=success", "classification=failure"),
		s.requests("http_requests_total service=api", "code=200", "code=503"),
		[]testbed.Series{
			s.gauge("probe_success instance=www prober=a", 1, 0), s.gauge("probe_success instance=www prober=b", 1, 1), s.gauge("probe_success instance=www prober=c", 0, 0),
			s.gauge("probe_success instance=both job=blackbox-http", 1, 0), s.gauge("probe_success instance=both job=blackbox-icmp", 1, 1),
			s.gauge(ready+"false", 0, 1),
			s.gauge(deployments+"namespace=shop deployment=cart", 3, 0), s.gauge("kube_deployment_spec_replicas namespace=shop deployment=cart", 4, 4),
			s.gauge(deployments+"namespace=other deployment=cart", 1, 1),
			s.gauge(deployments+"namespace=shop deployment=parked", 0, 0), s.gauge("kube_deployment_spec_replicas namespace=shop deployment=parked", 0, 0),
			s.counter(linkerd+"inbound target_port=4191 classification=success", 60, 60), s.counter(linkerd+"outbound classification=success", 60, 60),
			s.counter(linkerd+"inbound target_port=8080 route_name=probe classification=success", 60, 60),
			s.gauge("slo:sli_error:ratio_rate5m sloth_service=cart sloth_slo=requests", 0, 1),
			s.gauge("pyrra_requests:rate5m slo=cart", 4, 4), s.gauge("pyrra_errors:rate5m slo=cart", 0, 4),
			s.only(s.gauge("http_requests:burnrate5m slo=cart", 0, 1), func(minute int) bool { return minute >= s.yesterday()+600 }),
			s.gauge("http_requests:increase4w slo=cart code=200", 1e6, 1e6),
			s.counter("pyrra_requests_total slo=cart", 60, 60), s.counter("pyrra_errors_total slo=cart", 0, 60),
			s.only(s.gauge("ALERTS service=api alertstate=firing severity=critical", 1, 1), s.isDown), s.gauge("ALERTS service=api alertstate=pending severity=critical", 1, 1),
			s.whileUp(s.gauge("heartbeat host=h1", 7, 7)),
			s.gauge("up job=node-exporter instance=192.0.2.7:9100", 1, 0), s.gauge("up job=node-exporter instance=[2001:db8::1]:9100", 1, 0),

			// Each of these lacks the label that names the rows.
			s.gauge("up", 1, 1), s.gauge("probe_success", 1, 1), s.gauge("heartbeat", 1, 1), s.gauge("kube_node_status_condition condition=Ready status=true", 1, 1),
			s.gauge(deployments+"namespace=shop", 1, 1), s.counter("http_requests_total code=200", 1, 1), s.counter("nginx_ingress_controller_requests status=404", 1, 1),
		})
}

// recipeRow is the rows of a recipe that tell the story, and by how many minutes the recipe may blur an edge.
type recipeRow struct {
	names string
	blur  int
}

func recipeRows() map[string]recipeRow {
	return map[string]recipeRow{
		"Scrape targets": {"pods node-exporter", 1}, "Blackbox probes": {"www both", 2}, "Kubernetes nodes": {"n1", 0}, "Kubernetes Deployments": {"shop/cart", 2},
		"The Kubernetes API server": {"apiserver", 1}, "ingress-nginx": {"shop/cart", 1}, "Istio": {"shop/cart", 1}, "Istio, with no callers in the mesh": {"shop/cart", 1},
		"Traefik": {"cart@docker", 1}, "Traefik, with no metrics for routers": {"cart@docker", 1}, "Envoy": {"cart", 1}, "Linkerd": {"shop/cart", 1},
		"Sloth": {"cart/requests", 2}, "Pyrra": {"cart", 0}, "Pyrra, with no generic rules": {"cart", 2}, "Pyrra's older generic rules": {"cart", 1},
		"Hosts": {"web-1.example.com:9100", 0}, "Hosts, without domain and port": {"web-1 192.0.2.7 [2001:db8::1]", 0}, "Hosts, by a name from an info metric": {"web-1", 0},
		"Requests": {"api", 1}, "Fast requests": {"api", 1}, "Time within a latency limit": {"api", 6},
		// Without a marker that a series has ended, Prometheus keeps its last sample for five minutes.
		"Any replica is up": {"api", 6}, "No alert is firing": {"api", 6},
		"Labels that change during a day": {"api", 0}, "Missing samples as downtime": {"h1", 3},
	}
}

// expectEveryRecipeToBeRight runs each recipe exactly as the docs show it.
func expectEveryRecipeToBeRight(t *testing.T, _ string, load func([]testbed.Series) string) {
	s := story{e2e.NewTimeline()}
	storeURL := load(s.sources())
	var pairs []string
	for _, match := range regexp.MustCompile("(?s)### ([^\n]*).*?```promql\n(.*?)```").FindAllStringSubmatch(string(e2e.ReadFile(t, "../../docs/recipes.md")), -1) {
		pairs = append(pairs, match[1], match[2])
	}
	e2e.ExpectEqual(t, len(pairs)/2, len(recipeRows()))
	for header, v := range verdicts(t, storeURL, e2e.Groups(pairs...)) {
		if v != (verdict{}) {
			t.Errorf("%s draws: %s", header, v)
		}
	}
	expectInitToFindEverySource(t, storeURL)
	page := e2e.StartService(t, storeURL, e2e.Groups(pairs...), e2e.WithPage, twoDays)
	for header, want := range recipeRows() {
		for name := range strings.FieldsSeq(want.names) {
			s.expectToBeTold(t, page, header, name, want.blur)
		}
	}
	for _, g := range e2e.Decode(t, page.AwaitHealth().Body).Groups {
		if g.Header == "Kubernetes Deployments" {
			e2e.ExpectEqual(t, slices.Sorted(slices.Values(g.Names)), []string{"other/cart", "shop/cart"})
		}
	}
}

func TestEveryRecipe(t *testing.T) {
	t.Parallel()
	expectEveryRecipeToBeRight(t, "VictoriaMetrics", func(series []testbed.Series) string { return e2e.StoreWith(t, series...).URL })
}
