//go:build system

package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// BenchmarkSystemAYearKept has the service keep what a real store has of 1,000 rows, repeats those days to fill a year, and restarts it.
func BenchmarkSystemAYearKept(b *testing.B) {
	for _, kind := range []queryKind{queryKinds()[0], requests("ratio", 5)} {
		b.Run(kind.name, func(b *testing.B) {
			store := e2e.StartStore(b)
			load(b, store, kind, 1000)
			proxy := e2e.StartProxy(b, store)
			var pastQueries atomic.Int64
			proxy.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				isHistory := e2e.IsHistory(r) && r.Form.Get("end") == fmt.Sprint(e2e.Now().Truncate(e2e.Day).Unix())
				if e2e.IsPast(r) || e2e.IsHistory(r) && !isHistory {
					pastQueries.Add(1)
				}
				store.ServeHTTP(w, r)
			})
			path := filepath.Join(b.TempDir(), "status.db")
			figures := map[string]float64{}
			start := func(name string, days int) {
				pastQueries.Store(0)
				began := time.Now()
				s := e2e.StartService(b, proxy.URL, e2e.Groups("Nodes", kind.query), e2e.WithPage, "REFRESH_SECS=300", "DATABASE="+path, fmt.Sprint("PAGE_DAYS=", days))
				e2e.Eventually(b, "the bars", func() bool { return bytes.Contains(s.Get("/").Body, []byte(`id="outages"`)) })
				figures[name+"-bars-s"] = time.Since(began).Seconds()
				awaitPast(s)
				figures[name+"-whole-s"] = time.Since(began).Seconds()
				time.Sleep(3 * time.Second)
				figures[name+"-peak-MiB"] = peakMiB(s)
				figures[name+"-past-queries"] = float64(pastQueries.Load())
				e2e.Must(b, s.Stop(os.Interrupt))
			}
			start("first", 30)
			start("30-of-60", 30)
			figures["year-MB"] = repeatDays(b, path, 366)
			repeatDays(b, path, 3*366)
			start("30-of-1098", 30)
			start("366-of-1098", 366)
			report(b, figures)
		})
	}
}

// repeatDays fills the days before those that are kept with copies of them, and returns the size of the file.
func repeatDays(b *testing.B, path string, total int64) (megabytes float64) {
	location, err := database.ParseLocation(path)
	e2e.Must(b, err)
	db, err := database.Open(b.Context(), location)
	e2e.Must(b, err)
	defer db.Close()
	today := e2e.Now().Truncate(e2e.Day).Unix()
	var models []status.Day
	for day, err := range db.Days(b.Context(), "Nodes", today-30*snapshot.DaySecs, 0) {
		e2e.Must(b, err)
		models = append(models, day)
	}
	for ago := int64(31); ago <= total; ago++ {
		state, err := db.State(b.Context())
		e2e.Must(b, err)
		var batch database.Batch
		batch.AddDay("Nodes", moved(models[ago%30], today-ago*snapshot.DaySecs))
		e2e.Must(b, db.Save(b.Context(), state.Revision, &batch))
	}
	info, err := os.Stat(path)
	e2e.Must(b, err)
	return float64(info.Size()) / 1e6
}

func moved(model status.Day, start int64) status.Day {
	shift := start - model.Start
	day := model
	day.Start += shift
	day.Until += shift
	day.ReadTo += shift
	day.Rows = nil
	for _, row := range model.Rows {
		var spans []timeline.Span
		for span := range row.Minutes.Spans(timeline.Always()) {
			span.From += shift
			span.To += shift
			spans = append(spans, span)
		}
		row.Minutes = timeline.Of(spans...)
		day.Rows = append(day.Rows, row)
	}
	return day
}
