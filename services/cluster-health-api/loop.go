package healthapi

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
)

const (
	firstRetry = time.Second
	// Timers miss a wall clock that is set, or that runs on during a suspend, so the date is polled.
	datePoll = time.Second
)

// historyLoop keeps published equal to the result of the latest refresh: an answer, or nil.
type historyLoop struct {
	refresh   func(ctx context.Context, now time.Time) (history.Snapshot, error)
	interval  time.Duration
	now       func() time.Time
	published *atomic.Pointer[answer]
	observe   func(outcome) // called once the outcome is published, on the loop's goroutine
	log       *slog.Logger
}

// outcome is how a refresh ended. With an error, only took is set besides.
type outcome struct {
	snapshot history.Snapshot
	bytes    int
	took     time.Duration
	err      error
}

func (l historyLoop) run(ctx context.Context) {
	for retry := firstRetry; ctx.Err() == nil; {
		now := l.now()
		if l.round(ctx, now) {
			l.pause(ctx, l.interval, now)
			retry = firstRetry
		} else {
			l.pause(ctx, retry, now)
			retry = min(2*retry, l.interval)
		}
	}
}

// round refreshes once, publishes the outcome, and reports whether it is an answer.
func (l historyLoop) round(ctx context.Context, now time.Time) bool {
	began := time.Now()
	var next *answer
	snapshot, err := l.refresh(ctx, now)
	if err == nil {
		next, err = newAnswer(snapshot, l.published.Load())
	}
	if ctx.Err() != nil {
		return false // Shutdown says nothing about the store, and open requests still want the last answer.
	}
	l.published.Store(next)

	took := time.Since(began)
	duration := slog.Int64("duration_ms", took.Milliseconds())
	if err != nil {
		l.observe(outcome{took: took, err: err})
		l.log.Error("refresh", "result", "failure", duration, "error", err)
		return false
	}
	l.observe(outcome{snapshot: snapshot, bytes: len(next.plain), took: took})
	l.log.Info("refresh", "result", "success", duration, "start", snapshot.Start, "rows", snapshot.RowCount(), "bytes", len(next.plain))
	return true
}

// pause waits for length, but only while it is still the UTC day of refreshed.
func (l historyLoop) pause(ctx context.Context, length time.Duration, refreshed time.Time) {
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	day := history.Midnight(refreshed)
	for now := l.now(); history.Midnight(now).Equal(day); now = l.now() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(datePoll, day.Add(history.Day).Sub(now))):
		}
	}
}
