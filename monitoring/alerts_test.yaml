# For promtool test rules: when each rule fires, and when it must not.
rule_files: [alerts.yaml]
tests:
  - name: a short failure is no alert, and a long one on two replicas is one
    interval: 1m
    input_series:
      - {series: 'cluster_health_available{job="j", instance="a"}', values: 1 0 0 0 1 0x20}
      - {series: 'cluster_health_available{job="j", instance="b"}', values: 1 0 0 0 1 0x20}
      - {series: 'cluster_health_last_success_timestamp_seconds{job="j", instance="a"}', values: 0x25}
      - {series: 'cluster_health_refresh_interval_seconds{job="j", instance="a"}', values: 60x25}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples: [{labels: '{alertname="ClusterHealthUnavailable"}', value: 1}]

  - name: no replica is left
    interval: 1m
    input_series:
      - {series: 'cluster_health_available{job="j", instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples: [{labels: '{alertname="ClusterHealthAbsent"}', value: 1}]

  - name: overdue is judged against the interval
    interval: 1m
    input_series:
      - {series: 'cluster_health_available{job="stuck"}', values: 1x30}
      - {series: 'cluster_health_last_success_timestamp_seconds{job="stuck"}', values: 0x30}
      - {series: 'cluster_health_refresh_interval_seconds{job="stuck"}', values: 300x30}
      - {series: 'cluster_health_available{job="hourly"}', values: 1x30}
      - {series: 'cluster_health_last_success_timestamp_seconds{job="hourly"}', values: 0x30}
      - {series: 'cluster_health_refresh_interval_seconds{job="hourly"}', values: 3600x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 15m, exp_samples: []}
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="ClusterHealthRefreshOverdue", job="stuck"}', value: 1}]

  - name: a group goes empty when its metric stops or a new pod's query matches nothing, but not if it never had rows
    interval: 1m
    input_series:
      - {series: 'cluster_health_available', values: 1x30}
      - {series: 'cluster_health_group_rows{group="Stopped", position="1"}', values: 5x30}
      - {series: 'cluster_health_group_last_day_rows{group="Stopped", position="1"}', values: 5 0x29}
      - {series: 'cluster_health_group_rows{group="Edited", position="2", instance="old"}', values: 5 stale}
      - {series: 'cluster_health_group_rows{group="Edited", position="3", instance="new"}', values: _ 0x29}
      - {series: 'cluster_health_group_last_day_rows{group="Edited", position="3", instance="new"}', values: _ 0x29}
      - {series: 'cluster_health_group_rows{group="New", position="4"}', values: 0x30}
      - {series: 'cluster_health_group_last_day_rows{group="New", position="4"}', values: 0x30}
      - {series: 'cluster_health_group_rows{group="Sound", position="5"}', values: 5x30}
      - {series: 'cluster_health_group_last_day_rows{group="Sound", position="5"}', values: 5 1x29}
    promql_expr_test:
      - expr: count by (alertname, group) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ClusterHealthGroupWentEmpty", group="Stopped"}', value: 1}
          - {labels: '{alertname="ClusterHealthGroupWentEmpty", group="Edited"}', value: 1}

  - name: one alert for a node that two replicas see under a scraper's labels, and none for one that joins
    interval: 30s
    input_series:
      - {series: 'cluster_health_node_watch{cluster="ops", node="host-1", instance="1", watched_cluster="eu", watched_node="a", watch="lost", severity="critical"}', values: 1x8}
      - {series: 'cluster_health_node_watch{cluster="ops", node="host-2", instance="2", watched_cluster="eu", watched_node="a", watch="lost", severity="critical"}', values: 1x8}
      - {series: 'cluster_health_node_watch{cluster="ops", node="host-1", instance="1", watch="silent", severity="warning"}', values: 1x8}
      - {series: 'cluster_health_node_watch{cluster="ops", node="host-2", instance="2", watch="silent", severity="warning"}', values: 1x8}
      - {series: 'cluster_health_node_watch{watched_node="joining", watch="not-ready", severity="critical"}', values: _ 1 1 1 1 stale}
      - {series: 'cluster_health_node_source{kind="kubernetes", source="us", state="ok", node="host-1", instance="1"}', values: 0x8}
      - {series: 'cluster_health_node_source{kind="kubernetes", source="us", state="ok", node="host-2", instance="2"}', values: 0x8}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
      - expr: count without (alertstate) (max_over_time(ALERTS{alertstate="firing"}[5m]))
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="ClusterHealthNodeWatch", cluster="eu", node="a", watch="lost", severity="critical"}', value: 1}
          - {labels: '{alertname="ClusterHealthNodeWatch", watch="silent", severity="warning"}', value: 1}
          - {labels: '{alertname="ClusterHealthNodeSourceFailed", kind="kubernetes", source="us", severity="critical"}', value: 1}

  - name: a bad edit of the notices gives one alert, until it is mended
    interval: 1m
    input_series:
      - {series: 'cluster_health_notices_file_faults{job="j", instance="1"}', values: 0 2 2 2 0}
      - {series: 'cluster_health_notices_file_faults{job="j", instance="2"}', values: 0 0 2 2 0}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
      - expr: count by (severity) (ALERTS{alertstate="firing", alertname="ClusterHealthNoticesRejected"})
        eval_time: 3m
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: []}

  - name: a reload that is mended at once is no alert, and one that is left is one
    interval: 1m
    input_series:
      - {series: 'cluster_health_last_reload_successful{job="j", instance="1"}', values: 1 0 0 1 0x7 1}
      - {series: 'cluster_health_last_reload_successful{job="j", instance="2"}', values: 1x12}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing", alertname="ClusterHealthReloadFailed"}', eval_time: 8m, exp_samples: []}
      - expr: count by (severity) (ALERTS{alertstate="firing", alertname="ClusterHealthReloadFailed"})
        eval_time: 10m
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
      - {expr: 'ALERTS{alertstate="firing", alertname="ClusterHealthReloadFailed"}', eval_time: 12m, exp_samples: []}

  - name: a database that one replica cannot reach for ten minutes
    interval: 1m
    input_series:
      - {series: 'cluster_health_database_last_success_timestamp_seconds{job="j", instance="1"}', values: 0 60x12 840+60x2}
      - {series: 'cluster_health_database_last_success_timestamp_seconds{job="j", instance="2"}', values: 0+60x16}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing", alertname="ClusterHealthDatabaseFailing"}', eval_time: 11m, exp_samples: []}
      - expr: count by (severity) (ALERTS{alertstate="firing", alertname="ClusterHealthDatabaseFailing"})
        eval_time: 13m
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
      - {expr: 'ALERTS{alertstate="firing", alertname="ClusterHealthDatabaseFailing"}', eval_time: 15m, exp_samples: []}

  - name: an outage outlasts a restart that knows nothing, and ends with the row's recovery
    interval: 1m
    input_series:
      - {series: 'cluster_health_row_outage_open{job="j", instance="1", group="g", name="a"}', values: 0 1 1 stale}
      - {series: 'cluster_health_row_outage_open{job="j", instance="2", group="g", name="a"}', values: _x30 1 0}
    promql_expr_test:
      - {expr: 'ALERTS{alertname="ClusterHealthOutage"}', eval_time: 0m, exp_samples: []}
      - expr: count by (name) (ALERTS{alertstate="firing", alertname="ClusterHealthOutage"})
        eval_time: 20m
        exp_samples: [{labels: '{name="a"}', value: 1}]
      - {expr: 'ALERTS{alertname="ClusterHealthOutage"}', eval_time: 31m, exp_samples: []}

  - name: deliveries that wait or fail, but for those to an address that a visitor has typed
    interval: 1m
    input_series:
      - {series: 'cluster_health_deliveries_longest_wait_seconds{job="j", channel="webhook"}', values: 0+60x20}
      - {series: 'cluster_health_deliveries_longest_wait_seconds{job="j", channel="confirmation"}', values: 0+60x20}
      - {series: 'cluster_health_deliveries_total{job="a", channel="mail", result="given_up"}', values: 0 1x20}
      - {series: 'cluster_health_deliveries_total{job="b", channel="confirmation", result="given_up"}', values: 0+1x20}
      - {series: 'cluster_health_deliveries_total{job="c", channel="confirmation", result="unreachable"}', values: 0+6x20}
      - {series: 'cluster_health_deliveries_total{job="d", channel="mail", result="unreachable"}', values: 0 8x20}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing", alertname=~"ClusterHealthDeliveries.*"}', eval_time: 10m, exp_samples: []}
      - expr: count by (alertname, job, channel) (ALERTS{alertstate="firing", alertname=~"ClusterHealthDeliveries.*"})
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="ClusterHealthDeliveriesWaiting", job="j", channel="webhook"}', value: 1}
          - {labels: '{alertname="ClusterHealthDeliveriesFailing", job="a", channel="mail"}', value: 1}
          - {labels: '{alertname="ClusterHealthDeliveriesFailing", job="c", channel="confirmation"}', value: 1}

  - name: a node that goes from not ready to lost is never without an alert
    interval: 1m
    input_series:
      - {series: 'cluster_health_node_watch{watched_node="a", watch="not-ready", severity="critical"}', values: _ 1 1 1 1 stale}
      - {series: 'cluster_health_node_watch{watched_node="a", watch="lost", severity="critical"}', values: _ _ _ _ _ 1x5}
    promql_expr_test:
      - expr: count by (watch) (ALERTS{alertstate="firing", node="a"})
        eval_time: 6m
        exp_samples: [{labels: '{watch="not-ready"}', value: 1}]
      - expr: count by (watch) (ALERTS{alertstate="firing", node="a"})
        eval_time: 7m
        exp_samples: [{labels: '{watch="not-ready"}', value: 1}, {labels: '{watch="lost"}', value: 1}]
      - expr: count by (watch) (ALERTS{alertstate="firing", node="a"})
        eval_time: 8m
        exp_samples: [{labels: '{watch="lost"}', value: 1}]
