# The one source of docs/recipes.md and of what the init command prints. After a change, run: go generate ./internal/query/recipes
#
# title       its heading in the docs
# about       plain text for the docs, and for the comment in init's file
# query       a Go template, which is given a Form
# metrics     the names that its metric goes by. The docs show the first.
# filters     for each selector of that metric
# labels      those that name a row. Each is a list to choose from, best first. Several are joined into one name.
# outcomes    the labels that may hold an HTTP status
# good        the filter for the requests that went well
# prober      the label that tells a probe's prober
# example     the rows that the docs list for a selfReported recipe
# selfReported  the service counts for itself, so its series end when it dies, and "up" must tell of that time
#
# These are for init, which writes the groups in this order. The recipes of one header make one group, and each adds the rows that it still lacks.
# header      the group's header
# background  the group is not what customers use
# target      the group's target, if the default does not fit
# objective   a selector for each row's own target
# apart       further labels to name the rows by, where they have several values

- title: Blackbox probes
  header: Probes
  about: >-
    The share of the day on which at least half of a site's probers reached it, so one bad prober of three is no outage.
    Where the names of the jobs show several protocols for one site, each must work.
    The part after "or on" is for a probe that outlasts its scrape, and so has no result.
    That fails, for up to a day, if its prober has a result for another site, or if it is its prober's only probe and any other has one.
  metrics: [probe_success]
  labels: [[instance]]
  prober: job
  apart: [module]
  query: &probes |
    avg_over_time((min by ({{.By}}) (
      avg by ({{.By}}, protocol) (label_replace(
        {{.Selector}}
        or on ({{.Scrape}}) 0 * (
          {{.Timeouts}}
        ),
        "protocol", "$1", "job", ".*(icmp|tcp|dns|http).*"
      )) >= bool 0.5
    ))[1d:{{.Step}}])

- title: Gatus
  header: Gatus endpoints
  about: The share of the day on which the latest check of each endpoint had passed.
  metrics: [gatus_results_endpoint_success]
  labels: [[name]]
  apart: [group]
  query: |
    avg_over_time((avg by ({{.By}}) ({{.Selector}}))[1d:{{.Step}}])

- title: Gatus, from its counter
  header: Gatus endpoints
  about: >-
    The share of each endpoint's checks that passed, weighed by time.
    The part after "and" leaves out the time with no check, and keeps each result for five minutes.
  metrics: [gatus_results_total]
  labels: [[name]]
  apart: [group]
  query: |
    avg_over_time((
      (
        sum by ({{.By}}) (increase({{.Selector `success="true"`}}[{{.Window}}]))
        or 0 * sum by ({{.By}}) (increase({{.Selector}}[{{.Window}}]))
      )
      / sum by ({{.By}}) (increase({{.Selector}}[{{.Window}}]))
      and sum by ({{.By}}) (increase({{.Selector}}[{{.Window}}])) > 0
    )[1d:{{.Window}}])

- title: Sloth
  header: Sloth SLOs
  about: >-
    The share of good events of each SLO, weighed by time as Sloth does.
    The >= 0 drops the NaN that Prometheus records while there are no events.
    Sloth records nothing while the SLO's own queries have no series, so that time has no data.
  metrics: [slo:sli_error:ratio_rate5m]
  labels: [[sloth_service], [sloth_slo]]
  objective: slo:objective:ratio
  apart: [cluster]
  query: |
    1 - avg_over_time((max by ({{.By}}) ({{.Selector}} >= 0))[1d:{{.Step}}])

- title: Pyrra
  header: Pyrra SLOs
  about: >-
    The share of good events of each SLO, weighed by time, from its shortest burn rate: 5m for four weeks, 6m for 31 days, 15m for twelve weeks.
    Where an SLO has groups, the worst counts.
    A burn rate has no series before the first error, so the rule for the whole window lists the rows, unless Pyrra says that the metric is gone.
  metrics: [".+:(burnrate|increase)[0-9].*"]
  labels: [[slo]]
  objective: pyrra_objective
  apart: [cluster]
  query: |
    1 - avg_over_time((
      max by ({{.By}}) ({{.Of ".+:burnrate[1-5]m"}} >= 0)
      or max by ({{.By}}) ({{.Of ".+:burnrate([6-9]|[12][0-9])m"}} >= 0)
      or 0 * (
        max by ({{.By}}) ({{.Of ".+:increase([0-9]{1,2}d|1?[0-9]w)"}})
        unless on ({{.By}}) ALERTS{alertname="SLOMetricAbsent"}
      )
    )[1d:{{.Step}}])

- title: Pyrra's generic rules
  header: Pyrra SLOs
  about: >-
    The share of good requests of each SLO, for a store that takes no pattern for a metric's name.
    It needs Pyrra's option --generic-rules, has no row for an SLO with grouping, and does not fit one on a boolean gauge.
  metrics: [pyrra_requests:rate5m]
  labels: [[slo]]
  objective: pyrra_objective
  apart: [cluster]
  query: |
    1 - (
      sum by ({{.By}}) (sum_over_time({{.Of "pyrra_errors:rate5m"}}[1d]))
      or 0 * sum by ({{.By}}) (sum_over_time({{.Selector}}[1d]))
    )
    / sum by ({{.By}}) (sum_over_time({{.Selector}}[1d]))

- title: Pyrra's older generic rules
  header: Pyrra SLOs
  about: >-
    The share of good requests of each SLO. These rules add up counters, so a day on which one of those restarts is only roughly right.
  metrics: [pyrra_requests_total]
  labels: [[slo]]
  objective: pyrra_objective
  apart: [cluster]
  query: |
    1 - (
      sum by ({{.By}}) (increase({{.Of "pyrra_errors_total"}}[1d]))
      or 0 * sum by ({{.By}}) (increase({{.Selector}}[1d]))
    )
    / sum by ({{.By}}) (increase({{.Selector}}[1d]))

- title: ingress-nginx
  header: Ingresses
  about: >-
    The share of each Ingress's requests that were not a 5xx, weighed by time.
    A request that its client gave up has the status 499, and is left out. But if three or more a minute do so, and none is answered, the service hangs and is down.
  metrics: [nginx_ingress_controller_requests]
  filters: [ingress!="-"]
  labels: [[exported_namespace, namespace], [exported_ingress, ingress]]
  outcomes: [status]
  good: status!~"5..|499"
  apart: [cluster]
  query: &proxy |
    avg_over_time((
      (
        sum by ({{.By}}) (rate({{.Selector .Good}}[{{.Window}}]))
        or 0 * sum by ({{.By}}) (rate({{.Selector}}[{{.Window}}]))
      )
      / (
        sum by ({{.By}}) (rate({{.Selector (print .Outcome `!="499"`)}}[{{.Window}}])) > 0
        or sum by ({{.By}}) (rate({{.Selector}}[{{.Window}}])) > 0.04
      ) >= 0
    )[1d:{{.Window}}])

- title: Traefik
  header: Traefik services
  about: >-
    The share of requests to each service that were not a 5xx, nor a gRPC status for a fault of the server, weighed by time.
    The code 499 counts as it does for ingress-nginx.
    It needs Traefik's option addRoutersLabels, and in Kubernetes allowEmptyServices, without which a service with no server has no data.
  metrics: [traefik_router_requests_total]
  labels: [[exported_service, service]]
  outcomes: [code]
  good: &traefik code!~"5..|499|2|4|1[2-5]"
  apart: [cluster]
  query: *proxy

- title: Traefik, with no metrics for routers
  header: Traefik services
  about: >-
    The share of requests to each service that were not a 5xx, nor a gRPC status for a fault of the server, weighed by time.
    Traefik 3 may leave out the 503s of a service that has no server, which then has no data. Turn on its option addRoutersLabels to count them.
  metrics: [traefik_service_requests_total]
  labels: [[exported_service, service]]
  outcomes: [code]
  good: *traefik
  apart: [cluster]
  query: *proxy

- title: Requests
  header: Requests
  about: >-
    The share of requests that were not a 5xx, as each service counts them.
    The part after "or 0" makes a day 0 on which every request failed.
    A dead service counts nothing, so the share is at most that of the time in which a scrape reached it. List each service in the filter on up.
  metrics:
    - http_requests_total
    - http_requests_received_total
    - http_server_requests_seconds_count
    - http_server_request_duration_seconds_count
    - http_request_duration_seconds_count
  labels: &service [[service, app, app_kubernetes_io_name, service_name, job]]
  outcomes: [code, status, status_code, http_response_status_code]
  selfReported: true
  example: [api, shop]
  apart: [cluster, namespace]
  query: &requests |
    (
      sum by ({{.By}}) (increase({{.Selector .Good}}[1d]))
      or 0 * sum by ({{.By}}) (increase({{.Selector}}[1d]))
    )
    / sum by ({{.By}}) (increase({{.Selector}}[1d]))

- title: Istio
  header: Istio services
  about: >-
    The share of requests to each service that got a response other than a 5xx or a gRPC status for a fault of the server, as its callers saw them.
    They also see a service that has no pod. An older Istio calls its namespace "unknown" then, so that is taken from its address.
    The code 0 means that a caller gave up. Services outside the cluster are left out.
  metrics: [istio_requests_total]
  filters:
    - reporter=~"source|waypoint"
    - destination_service_name!~"PassthroughCluster|BlackHoleCluster|unknown"
  labels: &istio [[destination_service_namespace], [destination_service_name]]
  good: &istioGood response_code!~"5..|0", grpc_response_status!~"2|4|1[2-5]"
  apart: [cluster]
  query: |
    {{$own := `destination_service=~"|.+[.]svc[.].+"` -}}
    {{define "namespace"}}"destination_service_namespace", "$1", "destination_service", "[^.]+[.]([^.]+)[.]svc[.].+"{{end -}}
    (
      sum by ({{.By}}) (label_replace(
        increase({{.Selector $own .Good}}[1d]),
        {{template "namespace"}}
      ))
      or 0 * sum by ({{.By}}) (label_replace(
        increase({{.Selector $own}}[1d]),
        {{template "namespace"}}
      ))
    )
    / sum by ({{.By}}) (label_replace(
      increase({{.Selector $own}}[1d]),
      {{template "namespace"}}
    ))

- title: Istio, with no callers in the mesh
  header: Istio services
  about: The same share, as a service's own pods saw it. While it has no pod, there is no data.
  metrics: [istio_requests_total]
  filters: [reporter="destination", destination_service_namespace!="unknown"]
  labels: *istio
  good: *istioGood
  apart: [cluster]
  query: *requests

- title: Linkerd
  header: Linkerd services
  about: The share of HTTP requests to each service that got a response other than a 5xx, as its callers saw them. They also see a service that has no pod.
  metrics: [outbound_http_route_request_statuses_total]
  filters: [parent_kind="Service"]
  labels: [[parent_namespace], [parent_name]]
  good: error="", http_status!~"5.."
  apart: [cluster]
  query: *requests

- title: Linkerd, with no callers in the mesh
  header: Linkerd services
  about: The share of each Deployment's responses that Linkerd classed as a success, without probes. While it has no pod that is ready, there is no data.
  metrics: [response_total]
  filters: [direction="inbound", classification!="", target_port!="4191", route_name!="probe"]
  labels: [[namespace], [deployment]]
  good: classification="success"
  apart: [cluster]
  query: *requests

- title: Envoy
  header: Envoy upstreams
  about: >-
    The share of requests to each upstream cluster that were not a 5xx. Those that found no healthy host, or timed out, count as failed.
    This metric has no gRPC status, and no request that its client gave up.
  metrics: [envoy_cluster_upstream_rq_xx]
  labels: [[envoy_cluster_name]]
  good: envoy_response_code_class!="5"
  apart: [cluster]
  query: *requests

- title: Fast requests
  header: Fast requests
  background: true
  target: 0.95
  about: >-
    The share of requests that took at most the seconds in "le", which must be a bucket of the histogram. Set that and the target to what you promise.
    Match a whole number in both its spellings, as in le=~"1([.]0)?", since Prometheus 3 stores 1 as 1.0.
    A dead service counts as it does in the recipe for requests.
  metrics:
    - http_request_duration_seconds_bucket
    - http_server_requests_seconds_bucket
    - http_server_request_duration_seconds_bucket
  labels: *service
  selfReported: true
  example: [api, shop]
  apart: [cluster, namespace]
  query: |
    sum by ({{.By}}) (increase({{.Selector .Bucket}}[1d]))
    / sum by ({{.By}}) (increase({{.Selector `le="+Inf"`}}[1d]))

- title: Kubernetes Deployments
  header: Deployments
  background: true
  about: >-
    The share of the day on which any replica of a Deployment was available, from kube-state-metrics.
    The time in which it was scaled to zero is neither up nor down.
  metrics: [kube_deployment_status_replicas_available]
  labels: [[exported_namespace, namespace], [exported_deployment, deployment]]
  apart: [cluster]
  query: |
    avg_over_time((
      max by ({{.By}}) ({{.Selector}}) > bool 0
      unless max by ({{.By}}) ({{.Of "kube_deployment_spec_replicas"}}) == 0
    )[1d:{{.Step}}])

- title: Scrape targets
  header: Jobs
  background: true
  about: >-
    The share of each job's targets that answered. Each few minutes count alike, however many pods a job has then.
    The filter on job must leave out the jobs of probes, since their up only says that the prober answered.
  metrics: [up]
  filters: &jobs ['job!~"(integrations/blackbox|probe)/.+"']
  labels: [[job]]
  apart: [cluster]
  query: |
    avg_over_time((avg by ({{.By}}) (avg_over_time({{.Selector}}[{{.Window}}])))[1d:{{.Window}}])

- title: Scrape targets, by their samples
  header: Jobs
  background: true
  about: >-
    The share of each job's scrapes that were answered. It needs no subquery, so it costs the store far less.
    An average of averages would weigh a pod that lived for an hour like one that lived for 23.
  metrics: [up]
  filters: *jobs
  labels: [[job]]
  apart: [cluster]
  query: &samples |
    sum by ({{.By}}) (sum_over_time({{.Selector}}[1d]))
    / sum by ({{.By}}) (count_over_time({{.Selector}}[1d]))

- title: Kubernetes nodes
  header: Nodes
  background: true
  about: >-
    The share of the day on which each node was Ready, from kube-state-metrics.
    It is weighed by samples, since the series change whenever the kube-state-metrics pod does.
  metrics: [kube_node_status_condition]
  filters: [condition="Ready", status="true"]
  labels: [[exported_node, node]]
  apart: [cluster]
  query: *samples

- title: The Kubernetes API server
  header: Kubernetes API
  background: true
  about: The share of requests that were not a 5xx, and at most that of the time in which a scrape reached an API server.
  metrics: [apiserver_request_total]
  labels: [[job]]
  good: code!~"5.."
  selfReported: true
  example: [apiserver]
  apart: [cluster]
  query: *requests

- title: Blackbox probes, with the site in job
  about: Grafana Alloy has its own host in instance, and names each site in job.
  metrics: [probe_success]
  labels: [[job]]
  prober: instance
  query: *probes

- title: Blackbox probes, with the site in target
  about: This is for a setup that keeps the prober in instance.
  metrics: [probe_success]
  labels: [[target]]
  prober: instance
  query: *probes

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
    since an upgrade of the kernel makes a second. On Azure, the seven days need a HISTORY_DAYS of 25 or less.
  query: |
    avg by (nodename) (
      avg_over_time(up{job="node-exporter"}[1d])
      * on (instance) group_left (nodename)
      group by (instance, nodename) (topk by (instance) (1, last_over_time(node_uname_info{nodename!=""}[7d])))
    )

- title: Time within a latency limit
  about: >-
    The share of the day on which the 99th percentile was below half a second.
    The >= 0 leaves out the time with no requests, which Prometheus would count as too slow. A dead service counts as it does in the recipe for requests.
  metrics: [http_request_duration_seconds_bucket]
  labels: [[service]]
  selfReported: true
  example: [api, shop]
  query: |
    avg_over_time((
      (histogram_quantile(0.99, sum by (le, {{.By}}) (rate({{.Selector}}[5m]))) >= 0)
      < bool 0.5
    )[1d:2m])

- title: Any replica is up
  about: The share of the day on which at least one of a service's pods answered.
  query: |
    avg_over_time((max by (service) (up{job="pods", service!=""}))[1d:2m])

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
