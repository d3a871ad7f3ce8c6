package healthapi

import (
	"net/http"
	"runtime"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/process/buildinfo"
)

// newRegistry returns a registry with the metrics of the process. Each product adds its own.
func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name:        "cluster_health_build_info",
		Help:        "Always 1; the labels name the build.",
		ConstLabels: prometheus.Labels{"version": buildinfo.Version(), "goversion": runtime.Version()},
	}).Set(1)
	return registry
}

func newDroppedLinesCounter(registry prometheus.Registerer) prometheus.Counter {
	return promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "cluster_health_log_lines_dropped_total",
		Help: "Log lines that were lost, because stdout was blocked or closed.",
	})
}

// responseCounter counts the public responses, by HTTP status.
// It looks its counters up in advance, which promhttp.InstrumentHandlerCounter would do on every request.
type responseCounter map[int]prometheus.Counter

func newResponseCounter(registry prometheus.Registerer) responseCounter {
	responses := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "cluster_health_http_responses_total",
		Help: "Responses on LISTEN, by status code.",
	}, []string{"code"})
	counter := responseCounter{}
	for _, status := range []int{200, 204, 304, 400, 404, 405, 429, 503} {
		counter[status] = responses.WithLabelValues(strconv.Itoa(status))
	}
	return counter
}

// wrap returns a handler that calls next and counts its response.
func (c responseCounter) wrap(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		recorder := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		next(recorder, r)
		if counter := c[recorder.status]; counter != nil {
			counter.Inc()
		}
	}
}

// statusRecorder remembers the HTTP status that a handler writes.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}
