//go:build system

package bench

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// BenchmarkSystemMail posts one update to 10,000 subscribers, and reads the page and /health until Mailpit has every mail.
func BenchmarkSystemMail(b *testing.B) {
	const subscribers = 10_000
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			database := filepath.Join(b.TempDir(), "status.db")
			if kind == "postgres" {
				server, err := testbed.StartPostgres(b.Context())
				e2e.Must(b, err)
				b.Cleanup(server.Remove)
				database = server.URL
			}
			e2e.ImportSubscribers(b, database, subscribers)
			mailpit := e2e.StartMailpit(b)
			store := e2e.StartStore(b)
			query := queryKinds()[0]
			load(b, store, query, 100)
			env := slices.Concat(e2e.WithDesk(b, database), e2e.WithMail("smtp://"+mailpit.Address), []string{e2e.Groups("Nodes", query.query), "REFRESH_SECS=300"})
			s := e2e.StartService(b, store.URL, env...)
			awaitPast(s)

			began := time.Now()
			e2e.ExpectEqual(b, s.Desk(http.MethodPost, "notices", `{"title": "Errors", "updates": [{"status": "investigating", "text": "We are looking into it."}]}`).Status, http.StatusCreated)
			figures := map[string]float64{"post-s": time.Since(began).Seconds()}
			for mailpit.Count() < subscribers {
				for name, path := range map[string]string{"slowest-page-ms": "/", "slowest-health-ms": "/health"} {
					asked := time.Now()
					e2e.ExpectEqual(b, s.Get(path).Status, http.StatusOK)
					figures[name] = max(figures[name], time.Since(asked).Seconds()*1000)
				}
				time.Sleep(100 * time.Millisecond)
			}
			figures["all-sent-s"] = time.Since(began).Seconds()
			figures["peak-MiB"] = peakMiB(s)
			s.OnAdmin().AwaitText("/metrics", `cluster_health_deliveries_waiting{channel="mail"} 0`)
			figures["mails"] = float64(mailpit.Count())
			report(b, figures)
		})
	}
}
