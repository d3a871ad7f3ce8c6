package cli

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// sources returns the story in the metrics of every recipe, each beside series that the recipe must leave out.
// Each has the labels of a real setup, and the forms that its series take when the service is dead.
func (s story) sources() []testbed.Series {
	return slices.Concat(s.probes(), s.slos(), s.proxies(), s.meshes(), s.services(), s.infrastructure(), []testbed.Series{
		// Each of these lacks the label that names the rows.
		s.gauge("up", 1, 1), s.gauge("probe_success", 1, 1), s.gauge("heartbeat", 1, 1), s.gauge("kube_node_status_condition condition=Ready status=true", 1, 1),
		s.gauge("kube_deployment_status_replicas_available namespace=shop", 1, 1),
		s.counter("http_requests_total code=200", 1, 1), s.counter("nginx_ingress_controller_requests status=404", 1, 1),
	})
}

// hanging is a probe that outlasts its scrape while the service is down.
func (s story) hanging(labels string) []testbed.Series {
	return []testbed.Series{s.whileUp(s.gauge("probe_success "+labels, 1, 1)), s.gauge("up "+labels, 1, 0)}
}

func delayed(all []testbed.Series, by time.Duration) []testbed.Series {
	for _, series := range all {
		for i := range series.Timestamps {
			series.Timestamps[i] += by.Milliseconds()
		}
	}
	return all
}

func (s story) probes() []testbed.Series {
	const gatus = "key=core_shop group=core name=shop type=HTTP"
	return slices.Concat(
		s.hanging("job=blackbox-http instance=hangs"),
		s.hanging("job=probe/monitoring/alone instance=alone"),
		// Their prober dies, and comes back, between their scrapes.
		s.hanging("job=blackbox-dead instance=unseen"), delayed(s.hanging("job=blackbox-dead instance=unseen-too"), 45*time.Second),
		s.requests("gatus_results_total "+gatus, "success=true", "success=false"),
		[]testbed.Series{
			s.gauge("probe_success instance=www prober=a", 1, 0), s.gauge("probe_success instance=www prober=b", 1, 1), s.gauge("probe_success instance=www prober=c", 0, 0),
			s.gauge("probe_success instance=both job=blackbox-http", 1, 0), s.gauge("probe_success instance=both job=blackbox-icmp", 1, 1),
			s.gauge("probe_success instance=hangs job=blackbox-icmp", 1, 1),
			s.gauge("gatus_results_endpoint_success "+gatus, 1, 0),
		})
}

func (s story) slos() []testbed.Series {
	// A burn rate begins with the first error. The longer ones must not count.
	burnRates := func(labels, window, shortest, next string) []testbed.Series {
		return []testbed.Series{
			s.only(s.gauge("http_requests:burnrate"+shortest+" "+labels, 0, 1), func(minute int) bool { return minute >= s.yesterday()+600 }),
			s.only(s.gauge("http_requests:burnrate"+next+" "+labels, 0.5, 0.5), func(minute int) bool { return minute >= s.yesterday()+600 }),
			s.gauge("http_requests:increase"+window+" code=200 "+labels, 1e6, 1e6),
		}
	}
	return slices.Concat(
		burnRates("slo=cart", "4w", "5m", "30m"), burnRates("slo=week", "1w", "1m", "8m"), burnRates("slo=month", "31d", "6m", "33m"),
		burnRates("slo=quarter", "12w", "15m", "1h30m"), burnRates("slo=grouped handler=pay", "4w", "5m", "30m"),
		[]testbed.Series{
			s.gauge("http_requests:burnrate5m slo=grouped handler=list", 0, 0),
			s.gauge("http_requests:increase4w slo=gone code=200", 1e6, 1e6), s.gauge("ALERTS alertname=SLOMetricAbsent alertstate=firing slo=gone", 1, 1),
			s.gauge("slo:sli_error:ratio_rate5m sloth_id=cart-requests sloth_service=cart sloth_slo=requests sloth_window=5m", 0, 1),
			s.gauge("pyrra_requests:rate5m slo=cart", 4, 4), s.gauge("pyrra_errors:rate5m slo=cart", 0, 4),
			s.counter("pyrra_requests_total slo=cart", 60, 60), s.counter("pyrra_errors_total slo=cart", 0, 60),
		})
}

func (s story) proxies() (all []testbed.Series) {
	const nginx = "nginx_ingress_controller_requests namespace=shop ingress="
	for _, metric := range []string{"traefik_router_requests_total", "traefik_service_requests_total"} {
		all = slices.Concat(all,
			s.requests(metric+" service=cart@docker protocol=http", "code=200", "code=503"),
			s.requests(metric+" service=hangs@docker protocol=http", "code=200", "code=499"),
			s.requests(metric+" service=grpc@docker protocol=grpc", "code=0", "code=2"),
			s.requests(metric+" service=grpc14@docker protocol=grpc", "code=5", "code=14"))
	}
	return slices.Concat(all,
		s.requests(nginx+"cart", "status=200", "status=503"),
		s.requests("envoy_cluster_upstream_rq_xx envoy_cluster_name=cart", "envoy_response_code_class=2", "envoy_response_code_class=5"),
		[]testbed.Series{
			// Some clients give up at any time, and all do while the service hangs.
			s.counter(nginx+"hangs status=200", 60, 0), s.counter(nginx+"hangs status=499", 2, 60),
			// The only request of each minute is given up, which says nothing about the service.
			s.counter(nginx+"unseen status=200", 1, 0), s.counter(nginx+"unseen status=499", 0, 1),
			s.counter(nginx+"- status=404", 1, 1),
		})
}

func (s story) meshes() (all []testbed.Series) {
	istio := func(reporter, namespace, name string) string {
		return fmt.Sprintf("istio_requests_total reporter=%s destination_service_namespace=%s destination_service_name=%s destination_service=%[3]s.shop.svc.cluster.local",
			reporter, namespace, name)
	}
	const linkerd = "response_total namespace=shop deployment=cart direction="
	for _, reporter := range []string{"source", "destination"} {
		all = append(all, s.requests(istio(reporter, "shop", "grpc")+" response_code=200", "grpc_response_status=0", "grpc_response_status=14")...)
	}
	return slices.Concat(all,
		s.requests(istio("source", "shop", "cart"), "response_code=200", "response_code=503"),
		s.requests("outbound_http_route_request_statuses_total parent_kind=Service parent_namespace=shop parent_name=cart", "http_status=200", "error=FAIL_FAST"),
		s.requests(linkerd+"inbound target_port=8080", "classification=success", "classification=failure"),
		[]testbed.Series{
			s.counter(istio("source", "shop", "podless")+" response_code=200", 60, 0), s.counter(istio("source", "unknown", "podless")+" response_code=503", 0, 60),
			s.counter("istio_requests_total reporter=source destination_service_namespace=shop destination_service_name=pay.example destination_service=pay.example", 1, 1),
			s.counter(istio("source", "unknown", "PassthroughCluster")+" response_code=200", 1, 1),
			s.counter(istio("destination", "shop", "cart")+" response_code=200", 60, 0),
			s.counter(istio("destination", "shop", "cart")+" response_code=500", 0, 30), s.counter(istio("destination", "shop", "cart")+" response_code=0", 0, 30),
			s.counter(linkerd+"inbound target_port=4191 classification=success", 60, 60), s.counter(linkerd+"outbound classification=success", 60, 60),
			s.counter(linkerd+"inbound target_port=8080 route_name=probe classification=success", 60, 60),
		})
}

// services is those that count for themselves. The api dies, and the shop lives to count its failures.
func (s story) services() (all []testbed.Series) {
	for _, series := range s.latencies("http_request_duration_seconds_bucket service=api") {
		all = append(all, s.whileUp(series))
	}
	return slices.Concat(all,
		s.pods("up job=pods service=api"), s.latencies("http_request_duration_seconds_bucket service=shop"),
		s.requests("http_requests_total service=shop", "code=200", "code=503"),
		[]testbed.Series{
			s.whileUp(s.counter("http_requests_total service=api code=200", 60, 0)), s.gauge("up job=shop service=shop", 1, 1),
			s.whileUp(s.counter("apiserver_request_total job=apiserver code=0", 60, 0)), s.gauge("up job=apiserver", 1, 0),
		})
}

func (s story) infrastructure() []testbed.Series {
	const (
		ready       = "kube_node_status_condition node=n1 condition=Ready status="
		deployments = "kube_deployment_status_replicas_available "
	)
	return slices.Concat(s.host("web-1.example.com:9100", "web-1"), s.pods(ready+"true"), []testbed.Series{
		s.gauge(ready+"false", 0, 1),
		s.gauge(deployments+"namespace=shop deployment=cart", 3, 0), s.gauge("kube_deployment_spec_replicas namespace=shop deployment=cart", 4, 4),
		s.gauge(deployments+"namespace=other deployment=cart", 1, 1),
		s.gauge(deployments+"namespace=shop deployment=parked", 0, 0), s.gauge("kube_deployment_spec_replicas namespace=shop deployment=parked", 0, 0),
		s.only(s.gauge("ALERTS service=api alertstate=firing severity=critical", 1, 1), s.isDown), s.gauge("ALERTS service=api alertstate=pending severity=critical", 1, 1),
		s.whileUp(s.gauge("heartbeat host=h1", 7, 7)),
		s.gauge("up job=node-exporter instance=192.0.2.7:9100", 1, 0), s.gauge("up job=node-exporter instance=[2001:db8::1]:9100", 1, 0),
	})
}

// recipeRow is the rows of a recipe that tell the story, and by how many minutes the recipe may blur an edge.
type recipeRow struct {
	names string
	blur  int
}

// stale is the blur of a series that ends. With no marker for that, Prometheus keeps its last sample for five minutes.
const stale = 6

func recipeRows() map[string]recipeRow {
	const traefik = "cart@docker hangs@docker grpc@docker grpc14@docker"
	return map[string]recipeRow{
		"Blackbox probes": {"www both hangs alone", stale}, "Gatus": {"shop", 2}, "Gatus, from its counter": {"shop", 5},
		"Sloth": {"cart/requests", 2}, "Pyrra": {"cart week month quarter grouped", 2}, "Pyrra's generic rules": {"cart", 0}, "Pyrra's older generic rules": {"cart", 1},
		"ingress-nginx": {"shop/cart shop/hangs", 1}, "Traefik": {traefik, 1}, "Traefik, with no metrics for routers": {traefik, 1}, "Envoy": {"cart", 1},
		"Istio": {"shop/cart shop/grpc shop/podless", 1}, "Istio, with no callers in the mesh": {"shop/cart shop/grpc", 1},
		"Linkerd": {"shop/cart", 1}, "Linkerd, with no callers in the mesh": {"shop/cart", 1},
		"Requests": {"api shop", 1}, "Fast requests": {"api shop", 1}, "Time within a latency limit": {"api shop", 6},
		"Scrape targets": {"pods node-exporter", 1}, "Scrape targets, by their samples": {"pods", 0},
		"Kubernetes nodes": {"n1", 0}, "Kubernetes Deployments": {"shop/cart", 2}, "The Kubernetes API server": {"apiserver", 1},
		"Hosts": {"web-1.example.com:9100", 0}, "Hosts, without domain and port": {"web-1 192.0.2.7 [2001:db8::1]", 0}, "Hosts, by a name from an info metric": {"web-1", 0},
		"Any replica is up": {"api", stale}, "No alert is firing": {"api", stale}, "Missing samples as downtime": {"h1", 3},
	}
}

// recipesInTheDocs returns each recipe's query by its title, exactly as the docs show it.
func recipesInTheDocs(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, match := range regexp.MustCompile("(?s)### ([^\n]*).*?```promql\n(.*?)```").FindAllStringSubmatch(string(e2e.ReadFile(t, "../../docs/recipes.md")), -1) {
		all[match[1]] = match[2]
	}
	return all
}

func expectEveryRecipeToBeRight(t *testing.T, _ string, load func([]testbed.Series) string) {
	s := story{e2e.NewTimeline()}
	recipes := recipesInTheDocs(t)
	// These setups need stores of their own, where instance is no site.
	for site, labels := range map[string]string{"job": "instance=alloy-0 job=integrations/blackbox/", "target": "job=blackbox instance=prober:9115 target="} {
		title := "Blackbox probes, with the site in " + site
		data := append(s.hanging(labels+"hangs"), s.gauge("probe_success "+labels+"dead", 1, 0), s.gauge("probe_success "+labels+"well", 1, 1))
		page := e2e.StartService(t, load(data), e2e.Groups(title, recipes[title]), e2e.WithPage, twoDays, oneRefresh)
		_, prefix, _ := strings.Cut(labels, site+"=")
		s.expectToBeTold(t, page, title, prefix+"hangs", stale)
		s.expectToBeTold(t, page, title, prefix+"dead", 2)
		delete(recipes, title)
	}
	e2e.ExpectEqual(t, slices.Sorted(maps.Keys(recipes)), slices.Sorted(maps.Keys(recipeRows())))

	storeURL := load(s.sources())
	var pairs []string
	for title, query := range recipes {
		pairs = append(pairs, title, query)
	}
	for header, v := range verdicts(t, storeURL, e2e.Groups(pairs...)) {
		if strings.HasSuffix(header, "generic rules") { // Only one SLO has them here.
			e2e.ExpectText(t, v.messages, "[unread-slo]")
		} else if v != (verdict{}) {
			t.Errorf("%s draws: %s", header, v)
		}
	}
	expectInitToFindEverySource(t, storeURL)
	page := e2e.StartService(t, storeURL, e2e.Groups(pairs...), e2e.WithPage, twoDays, oneRefresh)
	for header, want := range recipeRows() {
		for name := range strings.FieldsSeq(want.names) {
			s.expectToBeTold(t, page, header, name, want.blur)
		}
	}
	for _, outage := range outagesOf(page) {
		if strings.Contains(outage.Name, "unseen") {
			t.Errorf("a row of which nothing bad is known has %+v", outage)
		}
	}
}

func TestEveryRecipe(t *testing.T) {
	t.Parallel()
	expectEveryRecipeToBeRight(t, "VictoriaMetrics", func(series []testbed.Series) string { return e2e.StoreWith(t, series...).URL })
}
