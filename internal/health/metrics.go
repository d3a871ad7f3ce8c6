package health

import (
	"errors"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
)

// metrics counts the refreshes and describes the snapshot. Dashboards and alerts rely on these names.
type metrics struct {
	successes     prometheus.Counter
	failures      prometheus.Counter
	retries       prometheus.Counter
	groupFailures *prometheus.CounterVec
	duration      prometheus.Histogram
	available     prometheus.Gauge
	lastSuccess   prometheus.Gauge
	snapshotBytes prometheus.Gauge
	rows          *prometheus.GaugeVec
	lastDayRows   *prometheus.GaugeVec
}

func newMetrics(opts Options) *metrics {
	factory := promauto.With(opts.Registerer)
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	groupGauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"group", "position"})
	}

	gauge("cluster_health_refresh_interval_seconds", "The setting REFRESH_SECS.").Set(opts.Interval.Seconds())
	refreshes := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "cluster_health_refreshes_total",
		Help: "Refreshes, by result.",
	}, []string{"result"})
	m := &metrics{
		successes: refreshes.WithLabelValues("success"),
		failures:  refreshes.WithLabelValues("failure"),
		retries: factory.NewCounter(prometheus.CounterOpts{
			Name: "cluster_health_query_retries_total",
			Help: "Times that a refresh sent a query again, because the store had turned it away.",
		}),
		groupFailures: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "cluster_health_group_failures_total",
			Help: "Refreshes that a group failed; the first failure ends a refresh.",
		}, []string{"group", "position"}),
		duration: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "cluster_health_refresh_duration_seconds",
			Help:    "Time that a refresh took, whatever its result.",
			Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120},
		}),
		available:     gauge("cluster_health_available", "1 while /health serves a snapshot, 0 while it answers 503."),
		lastSuccess:   gauge("cluster_health_last_success_timestamp_seconds", "When the last successful refresh ended; 0 before the first."),
		snapshotBytes: gauge("cluster_health_snapshot_bytes", "Size of the last successful snapshot, before gzip."),
		rows:          groupGauge("cluster_health_group_rows", "Rows of a group in the last successful snapshot."),
		lastDayRows:   groupGauge("cluster_health_group_last_day_rows", "Those of its rows that have data on the last completed day."),
	}
	m.changeGroups(nil, opts.Groups)
	return m
}

// changeGroups ends the series of the groups that are gone, and begins those of the new ones.
func (m *metrics) changeGroups(before, after []Group) {
	for _, old := range before {
		if !slices.ContainsFunc(after, func(g Group) bool { return g.GroupID == old.GroupID }) {
			labels := groupLabels(old.GroupID)
			m.groupFailures.Delete(labels)
			m.rows.Delete(labels)
			m.lastDayRows.Delete(labels)
		}
	}
	for _, group := range after {
		m.groupFailures.With(groupLabels(group.GroupID)) // Start it at 0, or rate() would miss the first failure.
	}
}

// observe counts a refresh. After a failed one, the sizes of the last good snapshot stay as they are.
func (m *metrics) observe(refresh Refresh) {
	m.duration.Observe(refresh.Took.Seconds())
	if refresh.Err != nil {
		if failure, ok := errors.AsType[*GroupError](refresh.Err); ok {
			m.groupFailures.With(groupLabels(failure.Group.GroupID)).Inc()
		}
		m.available.Set(0)
		m.failures.Inc()
		return
	}

	for _, group := range refresh.Snapshot.Groups {
		lastDayRows := 0
		if counts := group.RowsByDay(); len(counts) > 0 {
			lastDayRows = counts[len(counts)-1]
		}
		labels := groupLabels(snapshot.GroupID{Header: group.Header, Position: group.Position})
		m.rows.With(labels).Set(float64(len(group.Rows)))
		m.lastDayRows.With(labels).Set(float64(lastDayRows))
	}
	m.snapshotBytes.Set(float64(refresh.Size))
	m.lastSuccess.SetToCurrentTime()
	m.available.Set(1)
	m.successes.Inc()
}

func groupLabels(group snapshot.GroupID) prometheus.Labels {
	return prometheus.Labels{"group": group.Header, "position": strconv.Itoa(group.Position)}
}
