package notify

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/statuspage/database"
)

// How a try can end.
const (
	resultSuccess     = "success"
	resultFailure     = "failure"
	resultUnreachable = "unreachable"
	resultGivenUp     = "given_up"
)

// metrics go by the kind of channel, since a label must hold neither a URL nor an address.
type metrics struct {
	results         *prometheus.CounterVec
	waiting, oldest *prometheus.GaugeVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	return metrics{
		results: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "cluster_health_deliveries_total",
			Help: "Tries of this replica to send a webhook or a mail, by how they ended.",
		}, []string{"channel", "result"}),
		waiting: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "cluster_health_deliveries_waiting",
			Help: "Deliveries of all replicas that have neither arrived nor been given up.",
		}, []string{"channel"}),
		oldest: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "cluster_health_deliveries_longest_wait_seconds",
			Help: "How long the oldest of those has waited, or 0.",
		}, []string{"channel"}),
	}
}

// add gives a kind of channel its counters, so that an alert sees the first failure as an increase.
func (m metrics) add(kind string) {
	for _, result := range []string{resultSuccess, resultFailure, resultUnreachable, resultGivenUp} {
		m.results.WithLabelValues(kind, result)
	}
}

func (m metrics) count(channel Channel, result string, count int) {
	m.results.WithLabelValues(channel.Kind, result).Add(float64(count))
}

func (n *Notifier) measure(ctx context.Context, db *database.DB) error {
	backlogs, err := db.Backlogs(ctx)
	if err != nil {
		return err
	}
	for _, kind := range []string{webhookKind, database.Mail, database.Confirmations} {
		var waiting int
		var longest int64
		for _, channel := range n.Channels() {
			backlog := backlogs[channel.Key]
			if channel.Kind == kind && backlog.Waiting > 0 {
				waiting += backlog.Waiting
				longest = max(longest, n.opts.Now().Unix()-backlog.Oldest)
			}
		}
		n.metrics.waiting.WithLabelValues(kind).Set(float64(waiting))
		n.metrics.oldest.WithLabelValues(kind).Set(float64(longest))
	}
	return nil
}
