# Rules for vmalert or Prometheus. Each gives one alert, however many replicas run.
groups:
  - name: cluster-health
    rules:
      - alert: ClusterHealthUnavailable
        expr: min by (namespace, job) (cluster_health_available) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A replica of cluster-health answers /health with 503
          description: The last refresh line of its log names the group, the cause and the remedy.

      - alert: ClusterHealthAbsent
        expr: absent(cluster_health_available)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of cluster-health is being scraped
          description: Check that its pods run, and that the scraper reaches ADMIN_LISTEN.

      # A refresh that fails is the first rule's business. This one is for a refresh that does not end.
      - alert: ClusterHealthRefreshOverdue
        expr: |
          max by (namespace, job) (
            time() - cluster_health_last_success_timestamp_seconds > cluster_health_refresh_interval_seconds + 600
            and cluster_health_available == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A replica of cluster-health serves a snapshot whose refresh is overdue
          description: Its last success was {{ $value | humanizeDuration }} ago. Run cluster-health-api check to find slow groups.

      # Rows outlive their last sample by HISTORY_DAYS, so it is the last day that tells.
      - alert: ClusterHealthGroupWentEmpty
        expr: |
          max by (namespace, job, group, position) (cluster_health_group_last_day_rows) == 0
          and on (namespace, job, group) max_over_time(cluster_health_group_rows[7d]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The group {{ $labels.group }} has no data for the last completed day
          description: It had rows before. Check that its metric is still collected, under the same name and labels.

      # The hold is short, since whoever made the edit may believe that customers have been told.
      - alert: ClusterHealthNoticesRejected
        expr: max by (namespace, job) (cluster_health_notices_file_faults) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The status page does not show the latest edit of its notices
          description: It keeps the last good form of each, and gives no all-clear while one has none. The log, or cluster-health-api check --offline, names the line.

      # It goes by the time, since a disk that hangs gives no failure.
      - alert: ClusterHealthDatabaseFailing
        expr: max by (namespace, job) (time() - cluster_health_database_last_success_timestamp_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A replica of cluster-health cannot read or write its database
          description: The page goes on from memory, and catches up afterwards. A restart before that loses what the store no longer has. The log names the cause.

      - alert: ClusterHealthReloadFailed
        expr: min by (namespace, job) (cluster_health_last_reload_successful) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A replica of cluster-health runs older groups than its files have
          description: The last reload line of its log names the cause. Mend that before a restart, which would not keep the old groups.

  # These have nothing to say unless the status page is on.
  - name: cluster-health-page
    rules:
      # The metric stays 1 while a row is silent or the store is down. The second part is for a replica that restarts then, and knows nothing.
      - alert: ClusterHealthOutage
        expr: |
          (
            max by (namespace, job, group, name) (cluster_health_row_outage_open)
            or max by (namespace, job, group, name) (last_over_time(cluster_health_row_outage_open[1h]))
          ) == 1
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.name }} ({{ $labels.group }}) is in an outage'
          description: The status page has it. It ends when the row is on target again, and not when its data stops.

      # Requests to confirm are left out, since any visitor can give an address that takes no mail.
      - alert: ClusterHealthDeliveriesWaiting
        expr: max by (namespace, job, channel) (cluster_health_deliveries_longest_wait_seconds{channel!="confirmation"}) > 900
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.channel }} has waited for {{ $value | humanizeDuration }}
          description: It is tried for a day. The desk's page Deliveries has the cause, and so have the lines of the log with the message delivery.

      - alert: ClusterHealthDeliveriesFailing
        expr: |
          sum by (namespace, job, channel) (increase(cluster_health_deliveries_total{result="unreachable"}[5m])) > 0
          or sum by (namespace, job, channel) (increase(cluster_health_deliveries_total{result="given_up", channel!="confirmation"}[1h])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The mail server takes no mail, or a {{ $labels.channel }} has been given up
          description: The desk's page Deliveries has the cause, and so have the lines of the log with the message delivery.

  # These have nothing to say unless the node view is on.
  - name: cluster-health-nodes
    rules:
      # cluster and node may be the scraper's own, so they are taken from their twins.
      # The hold lets a node that is joining become ready. The severity is the watch's.
      # When lost replaces not-ready, the second part keeps that alert on until the hold of lost is over.
      - alert: ClusterHealthNodeWatch
        expr: |
          max by (cluster, node, watch, severity) (
            label_replace(
              label_replace(
                cluster_health_node_watch
                or (
                  cluster_health_node_watch{watch="not-ready"} offset 3m
                  and on (watched_cluster, watched_node) cluster_health_node_watch{watch="lost"}
                ),
                "cluster", "$1", "watched_cluster", "(.*)"
              ),
              "node", "$1", "watched_node", "(.*)"
            )
          )
        for: 2m
        annotations:
          summary: '{{ if $labels.node }}Node {{ $labels.node }}{{ else }}Every node{{ end }}: {{ $labels.watch }}'
          description: Open /nodes on the admin port of cluster-health. Its docs/nodes.md says what to do.

      # Not by state, or an alert would end when one kind of failure follows the other.
      - alert: ClusterHealthNodeSourceFailed
        expr: min by (kind, source) (cluster_health_node_source{state="ok"}) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The node view cannot read {{ $labels.source }}
          description: What it would tell is unknown. Its alerts stay as they were, unless the replicas restart. /nodes on the admin port has the reason.
