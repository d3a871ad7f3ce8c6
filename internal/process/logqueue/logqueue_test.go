package logqueue

import (
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestCloseWritesEveryLineInOrder(t *testing.T) {
	var out strings.Builder
	queue := New(slog.NewTextHandler(&out, nil), func() { t.Error("a line was dropped") })
	log := slog.New(queue)
	log.Debug("below the level")
	log.With("a", 1).WithGroup("g").Info("first", "b", 2)
	log.Warn("second")
	queue.Close()
	lines := strings.Split(out.String(), "\n")
	if len(lines) != 3 || !strings.HasSuffix(lines[0], "msg=first a=1 g.b=2") || !strings.HasSuffix(lines[1], "msg=second") {
		t.Errorf("got:\n%s", out.String())
	}
}

func TestNothingWaitsForAReaderThatHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, pipe := io.Pipe()
		var dropped atomic.Int64
		queue := New(slog.NewTextHandler(pipe, nil), func() { dropped.Add(1) })
		log := slog.New(queue)
		log.Info("blocks the writer")
		synctest.Wait()
		for range capacity + 7 {
			log.Info("more")
		}
		queue.Close()
		if got := dropped.Load(); got != 7 {
			t.Errorf("%d lines were dropped, want 7", got)
		}

		_ = reader.Close()
		queue.Close()
		if got, want := dropped.Load(), int64(1+capacity+7); got != want {
			t.Errorf("after the reader has gone, %d lines were dropped, want all %d", got, want)
		}
	})
}
