# The one source of docs/recipes.md and of what the init command prints. After a change, run: go generate ./internal/query/recipes
#
# title    its heading in the docs
# about    plain text for the docs, and for the comment in init's file
# labels   those that the query groups by. Several are joined into one name.
# header   the group's header in init's file. Of the recipes with one header, init takes the first that it finds data for.
# selector what init looks for
# good     in place of a query: the filter for the requests of the selector that went well
# apart    a further label that init names the rows by, if it has several values

- title: Scrape targets
  header: Jobs
  about: The share of each job's targets that answered. Each five minutes count alike, however many pods a job has then.
  labels: [job]
  apart: cluster
  selector: up{job!=""}
  query: |
    avg_over_time((avg by (job) (avg_over_time(up{job!=""}[5m])))[1d:5m])

- title: Blackbox probes
  header: Probes
  about: >-
    The share of the day on which at least half of a target's probers reached it, so one bad prober of three is no outage.
    Where the names of the jobs show several protocols for one target, each must work. Do not use up here, which only says that the exporter answered.
  labels: [instance]
  apart: module
  selector: probe_success{instance!=""}
  query: |
    avg_over_time((min by (instance) (
      avg by (instance, protocol) (label_replace(probe_success{instance!=""}, "protocol", "$1", "job", ".*(icmp|tcp|dns|http).*")) >= bool 0.5
    ))[1d:2m])

- title: Kubernetes nodes
  header: Nodes
  about: >-
    The share of the day on which each node was Ready, from kube-state-metrics.
    It is weighed by samples, since the series change whenever the kube-state-metrics pod does.
  labels: [node]
  apart: cluster
  selector: kube_node_status_condition{condition="Ready", status="true", node!=""}
  query: |
    sum by (node) (sum_over_time(kube_node_status_condition{condition="Ready", status="true", node!=""}[1d]))
    / sum by (node) (count_over_time(kube_node_status_condition{condition="Ready", status="true", node!=""}[1d]))

- title: Kubernetes Deployments
  header: Deployments
  about: >-
    The share of the day on which any replica of a Deployment was available, from kube-state-metrics.
    The time in which it was scaled to zero is neither up nor down.
  labels: [namespace, deployment]
  apart: cluster
  selector: kube_deployment_status_replicas_available{deployment!=""}
  query: |
    avg_over_time((
      max by (namespace, deployment) (kube_deployment_status_replicas_available{deployment!=""}) > bool 0
      unless max by (namespace, deployment) (kube_deployment_spec_replicas{deployment!=""}) == 0
    )[1d:2m])

- title: The Kubernetes API server
  header: Kubernetes API
  about: The share of requests that were not a 5xx. While no API server runs, there is no data.
  labels: [job]
  apart: cluster
  selector: apiserver_request_total{job!=""}
  good: code!~"5.."

- title: ingress-nginx
  header: Ingresses
  about: The share of each Ingress's requests that were not a 5xx.
  labels: [namespace, ingress]
  apart: cluster
  selector: nginx_ingress_controller_requests{ingress!=""}
  good: status!~"5.."

- title: Istio
  header: Istio services
  about: >-
    The share of requests to each service that got a response other than a 5xx, as its callers saw them. They also see a service that has no pod.
    The code 0 means that a caller gave up. A gRPC error with HTTP status 200 counts as good.
    A service with no caller in the mesh has no row; for those, use reporter="destination".
  labels: [destination_service_namespace, destination_service_name]
  apart: cluster
  selector: istio_requests_total{reporter=~"source|waypoint", destination_service_name!="", destination_service_namespace!="unknown"}
  good: response_code!~"5..|0"

- title: Istio, with no callers in the mesh
  header: Istio services
  about: The share of requests to each service that got a response other than a 5xx, as its own pods saw them. While it has no pod, there is no data.
  labels: [destination_service_namespace, destination_service_name]
  apart: cluster
  selector: istio_requests_total{reporter="destination", destination_service_name!="", destination_service_namespace!="unknown"}
  good: response_code!~"5..|0"

- title: Traefik
  header: Traefik services
  about: The share of requests to each service that were not a 5xx. It needs Traefik's option addRoutersLabels.
  labels: [service]
  apart: cluster
  selector: traefik_router_requests_total{service!=""}
  good: code!~"5.."

- title: Traefik, with no metrics for routers
  header: Traefik services
  about: >-
    The share of requests to each service that were not a 5xx. Traefik 3 may leave out the 503s of a service that has no server,
    which then has no data. Turn on its option addRoutersLabels to count them.
  labels: [service]
  apart: cluster
  selector: traefik_service_requests_total{service!=""}
  good: code!~"5.."

- title: Envoy
  header: Envoy upstreams
  about: The share of requests to each upstream cluster that were not a 5xx. Those that found no healthy host count as failed.
  labels: [envoy_cluster_name]
  apart: cluster
  selector: envoy_cluster_upstream_rq_xx{envoy_cluster_name!=""}
  good: envoy_response_code_class!="5"

- title: Linkerd
  header: Linkerd workloads
  about: The share of each Deployment's responses that Linkerd classed as a success, without probes. While it has no pod, there is no data.
  labels: [namespace, deployment]
  apart: cluster
  selector: response_total{direction="inbound", deployment!="", classification!="", target_port!="4191", route_name!="probe"}
  good: classification="success"

- title: Sloth
  header: Sloth SLOs
  about: >-
    The share of good events of each SLO, weighed by time as Sloth does.
    The >= 0 drops the NaN that Prometheus records while there are no events.
  labels: [sloth_service, sloth_slo]
  apart: cluster
  selector: slo:sli_error:ratio_rate5m{sloth_service!=""}
  query: |
    1 - avg_over_time((max by (sloth_service, sloth_slo) (slo:sli_error:ratio_rate5m{sloth_service!=""} >= 0))[1d:2m])

- title: Pyrra
  header: Pyrra SLOs
  about: The share of good requests of each SLO. It needs Pyrra's option --generic-rules, and does not fit an SLO on a boolean gauge.
  labels: [slo]
  apart: cluster
  selector: pyrra_requests:rate5m{slo!=""}
  query: |
    1 - (
      sum by (slo) (sum_over_time(pyrra_errors:rate5m{slo!=""}[1d]))
      or 0 * sum by (slo) (sum_over_time(pyrra_requests:rate5m{slo!=""}[1d]))
    )
    / sum by (slo) (sum_over_time(pyrra_requests:rate5m{slo!=""}[1d]))

- title: Pyrra, with no generic rules
  header: Pyrra SLOs
  about: >-
    The share of good requests of each SLO, weighed by time, from its shortest burn rate. Where an SLO has groups, the worst counts.
    That rule has no series before the first error, so the rule for the SLO's whole window lists the rows.
  labels: [slo]
  apart: cluster
  selector: '{__name__=~".+:(burnrate[1-5]m|increase[0-9]+[dw])", slo!=""}'
  query: |
    1 - avg_over_time((
      max by (slo) ({__name__=~".+:burnrate[1-5]m", slo!=""} >= 0)
      or 0 * max by (slo) ({__name__=~".+:increase[0-9]+[dw]", slo!=""})
    )[1d:2m])

- title: Pyrra's older generic rules
  header: Pyrra SLOs
  about: >-
    The share of good requests of each SLO. These rules add up counters, so a day on which one of those restarts is only roughly right.
  labels: [slo]
  apart: cluster
  selector: pyrra_requests_total{slo!=""}
  query: |
    1 - (
      sum by (slo) (increase(pyrra_errors_total{slo!=""}[1d]))
      or 0 * sum by (slo) (increase(pyrra_requests_total{slo!=""}[1d]))
    )
    / sum by (slo) (increase(pyrra_requests_total{slo!=""}[1d]))

- title: Hosts
  about: The share of scrapes that each host answered.
  query: |
    avg by (instance) (avg_over_time(up{job="node-exporter", instance!=""}[1d]))

- title: Hosts, without domain and port
  about: Row names are public. Hosts whose short names agree become one row, and an IP address stays as it is.
  query: |
    avg by (host) (label_replace(
      avg_over_time(up{job="node-exporter", instance!=""}[1d]),
      "host", "$1", "instance", "(\\[.*\\]|[0-9.]+|[^.:]+)(?:[.:].*)?"
    ))

- title: Hosts, by a name from an info metric
  about: >-
    A host that is down has no info series, so last_over_time looks back for it. The topk keeps one series for each host,
    since an upgrade of the kernel makes a second.
  query: |
    avg by (nodename) (
      avg_over_time(up{job="node-exporter"}[1d])
      * on (instance) group_left (nodename)
      group by (instance, nodename) (topk by (instance) (1, last_over_time(node_uname_info{nodename!=""}[7d])))
    )

- title: Requests
  about: >-
    The share of requests that were not a 5xx. A day without requests is nil.
    The part after "or" makes a day 0 on which every request failed, when the first sum may have no series.
  labels: [service]
  selector: http_requests_total{service!=""}
  good: code!~"5.."

- title: Fast requests
  about: The share of requests that took at most half a second. The histogram must have a bucket that ends there.
  query: |
    sum by (service) (increase(http_request_duration_seconds_bucket{le="0.5", service!=""}[1d]))
    / sum by (service) (increase(http_request_duration_seconds_bucket{le="+Inf", service!=""}[1d]))

- title: Time within a latency limit
  about: >-
    The share of the day on which the 99th percentile was below half a second.
    The >= 0 leaves out the time with no requests, which Prometheus would count as too slow.
  query: |
    avg_over_time((
      (histogram_quantile(0.99, sum by (le, service) (rate(http_request_duration_seconds_bucket{service!=""}[5m]))) >= 0)
      < bool 0.5
    )[1d:2m])

- title: Any replica is up
  about: The share of the day on which at least one of a service's pods answered.
  query: |
    avg_over_time((max by (service) (up{job="pods", service!=""}))[1d:2m])

- title: Labels that change during a day
  about: >-
    The share of a service's scrapes that were answered. An average of averages would weigh a pod that lived for an hour like one that
    lived for 23: if the first was down and the second up, it would give 0.5, and this gives 23/24.
  query: |
    sum by (service) (sum_over_time(up{job="pods", service!=""}[1d]))
    / sum by (service) (count_over_time(up{job="pods", service!=""}[1d]))

- title: No alert is firing
  about: >-
    The share of the day on which a service had no critical alert. ALERTS has a series only while an alert fires,
    so a metric that is always there must list the services.
  query: |
    1 - avg_over_time((
      max by (service) (ALERTS{alertstate="firing", severity="critical", service!=""})
      or 0 * max by (service) (up{service!=""})
    )[1d:2m])

- title: Missing samples as downtime
  about: >-
    In the other recipes, time without samples is neither up nor down. This is for a source that pushes once a minute,
    and falls silent when it fails. A host is down from two minutes after its last sample, for a day; after that it has no data.
    It is also down whenever the store was.
  query: |
    avg_over_time((
      max by (host) (present_over_time(heartbeat{host!=""}[2m]))
      or 0 * max by (host) (present_over_time(heartbeat{host!=""}[1d]))
    )[1d:2m])
