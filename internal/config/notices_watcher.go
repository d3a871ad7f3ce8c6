package config

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const (
	// noticesInterval is how often the notices file is read. Reading it whole sees every kind of change,
	// where a watch on its path would miss a swap of symlinks, or a write from another host.
	noticesInterval = 500 * time.Millisecond
	// firstReadPatience is how long after the start the page waits for its notices.
	firstReadPatience = 2 * time.Second
	maxLoggedFaults   = 10
)

// NoticesWatcher gives the page the last good form of each notice. It does not depend on the store.
type NoticesWatcher struct {
	path   string
	isKept bool
	apply  func(notices.List)
	log    *slog.Logger
	faults prometheus.Gauge
	list   notices.List // what the page has

	firstRead    context.Context // ends with the first read, or when that takes too long
	endFirstRead context.CancelFunc
}

// NewNoticesWatcher returns a watcher that calls apply with each new list of notices.
func NewNoticesWatcher(cfg Config, apply func(notices.List), log *slog.Logger, registry prometheus.Registerer) *NoticesWatcher {
	w := &NoticesWatcher{
		path:   cfg.NoticesFile,
		isKept: cfg.Database.IsSet(),
		apply:  apply,
		log:    log,
	}
	w.faults = promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "cluster_health_notices_file_faults",
		Help: "Faults in NOTICES_FILE. The page keeps the last good form of a notice that has one.",
	})
	apply(notices.List{IsIncomplete: true}) // in case the first read hangs
	w.firstRead, w.endFirstRead = context.WithTimeout(context.Background(), firstReadPatience)
	return w
}

// AwaitFirstRead returns once the page has its notices, or when reading them takes too long.
func (w *NoticesWatcher) AwaitFirstRead() { <-w.firstRead.Done() }

// Run loads the file, and then each change to it, until ctx ends.
func (w *NoticesWatcher) Run(ctx context.Context) {
	file := readNoticesFile(w.path)
	changedAt := time.Now()
	edition := w.parse(file)
	isParsed := true
	isTaken := w.offer(edition, 0)
	w.endFirstRead()
	ticks := time.Tick(noticesInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// A change counts once two reads agree, since one read may catch a write halfway.
		current := readNoticesFile(w.path)
		if !current.equal(file) {
			file = current
			changedAt = time.Now()
			isParsed = false
			continue
		}
		if !isParsed {
			isParsed = true
			edition = w.parse(file)
			isTaken = w.offer(edition, time.Since(changedAt))
			if !isTaken {
				w.log.Info("notices", "result", "waiting", "reason", "the edit takes something away, so it must stand for "+notices.RemovalDelay.String())
			}
		} else if !isTaken {
			isTaken = w.offer(edition, time.Since(changedAt))
		}
	}
}

// parse returns a file's content, and tells the log and the metrics of its faults. The page logs the warnings, with its own.
func (w *NoticesWatcher) parse(file noticesFile) (edition notices.Edition) {
	// A bug in a parser is a fault like any other, and must not take /health with it.
	bug := panics.Catch(func() error {
		edition = file.parse(clock.Now(), w.isKept)
		return nil
	})
	if bug != nil {
		edition = file.unreadable(bug)
	}
	faults := edition.Faults
	w.faults.Set(float64(len(faults)))
	if faults != nil {
		w.log.Error("notices", "result", "failure", "faults", len(faults), "error", errors.Join(faults[:min(len(faults), maxLoggedFaults)]...))
	}
	return edition
}

// offer gives the page an edition that has stood for some time, unless it must stand longer.
func (w *NoticesWatcher) offer(edition notices.Edition, stood time.Duration) (isTaken bool) {
	w.list, isTaken = w.list.After(edition, stood)
	if isTaken {
		w.apply(w.list)
		w.log.Info("notices", "result", "loaded", "notices", len(w.list.Notices), "incomplete", w.list.IsIncomplete)
	}
	return isTaken
}
