package healthapi

import (
	"errors"
	"net/http"
	"runtime"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cluster-health/cluster-health/internal/buildinfo"
	"github.com/cluster-health/cluster-health/internal/config"
)

// metrics is what the service tells of itself. Dashboards and alerts rely on these names.
type metrics struct {
	registry                              *prometheus.Registry
	statusRounds                          *prometheus.CounterVec
	responses                             map[int]prometheus.Counter // by status, so that a request looks up no label
	refreshes, groupFailures              *prometheus.CounterVec
	duration                              prometheus.Histogram
	available, lastSuccess, snapshotBytes prometheus.Gauge
	rows, lastDayRows                     *prometheus.GaugeVec
}

func newMetrics(cfg config.Config) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("cluster_health_", registry))
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge("build_info", "Always 1; the labels name the build.", "version", "goversion").WithLabelValues(buildinfo.Version(), runtime.Version()).Set(1)
	gauge("refresh_interval_seconds", "The setting REFRESH_SECS.").WithLabelValues().Set(cfg.Refresh.Seconds())
	m := &metrics{
		registry:      registry,
		available:     gauge("available", "1 while /health serves a snapshot, 0 while it answers 503.").WithLabelValues(),
		lastSuccess:   gauge("last_success_timestamp_seconds", "When the last successful refresh ended; 0 before the first.").WithLabelValues(),
		snapshotBytes: gauge("snapshot_bytes", "Size of the last successful snapshot, before gzip.").WithLabelValues(),
		rows:          gauge("group_rows", "Rows of a group in the last successful snapshot.", "group", "position"),
		lastDayRows:   gauge("group_last_day_rows", "Those of its rows that have data on the last completed day.", "group", "position"),
		groupFailures: counter("group_failures_total", "Refreshes that a group failed; the first failure ends a refresh.", "group", "position"),
		refreshes:     counter("refreshes_total", "Refreshes, by result.", "result"),
		statusRounds:  counter("status_rounds_total", "Rounds of the status page that asked the store; a failure is one with any failed query.", "result"),
		responses:     map[int]prometheus.Counter{},
		duration: add.NewHistogram(prometheus.HistogramOpts{
			Name: "refresh_duration_seconds", Help: "Time that a refresh took, whatever its result.",
			Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120},
		}),
	}

	// Counters start at 0, or rate() would miss their first rise.
	for _, result := range []string{"success", "failure"} {
		m.refreshes.WithLabelValues(result)
		if cfg.Page != nil {
			m.statusRounds.WithLabelValues(result)
		}
	}
	responses := counter("http_responses_total", "Responses on LISTEN, by status code.", "code")
	for _, status := range []int{200, 204, 304, 404, 405, 503} {
		m.responses[status] = responses.WithLabelValues(strconv.Itoa(status))
	}
	for i, group := range cfg.Groups {
		m.groupFailures.With(groupLabels(group.Header, i))
	}
	return m
}

// groupLabels has the position too, since headers may be equal.
func groupLabels(header string, index int) prometheus.Labels {
	return prometheus.Labels{"group": header, "position": strconv.Itoa(index + 1)}
}

// observe leaves the sizes as they were after a failure, which says nothing about them.
func (m *metrics) observe(o outcome) {
	m.duration.Observe(o.took.Seconds())
	if o.err != nil {
		m.available.Set(0)
		m.refreshes.WithLabelValues("failure").Inc()
		if failed, ok := errors.AsType[groupError](o.err); ok {
			m.groupFailures.With(groupLabels(failed.group.Header, failed.index)).Inc()
		}
		return
	}
	for i, group := range o.snapshot.Groups {
		labels, lastDayRows := groupLabels(group.Header, i), 0
		if counts := group.RowsByDay(); len(counts) > 0 {
			lastDayRows = counts[len(counts)-1]
		}
		m.rows.With(labels).Set(float64(len(group.Rows)))
		m.lastDayRows.With(labels).Set(float64(lastDayRows))
	}
	m.snapshotBytes.Set(float64(o.bytes))
	m.lastSuccess.SetToCurrentTime()
	m.available.Set(1)
	m.refreshes.WithLabelValues("success").Inc()
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
