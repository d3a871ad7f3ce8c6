// Package logqueue writes a log in the background, so that nothing has to wait for the log's reader.
// When that reader stops, lines are dropped and counted.
package logqueue

import (
	"context"
	"log/slog"
	"time"
)

const (
	// capacity holds a burst, such as a line for each node of a large cluster.
	capacity = 8192
	// flushTimeout is how long Close waits for the lines in the queue.
	flushTimeout = time.Second
)

// Handler is a slog.Handler that never blocks. It passes the records on to another, in order.
type Handler struct {
	next   slog.Handler
	queue  chan func() // nil ends the writer
	done   chan struct{}
	onDrop func()
}

// New returns a Handler that writes to next. It calls onDrop for each line that finds the queue full, or that
// next fails to write. The caller must Close it.
func New(next slog.Handler, onDrop func()) Handler {
	h := Handler{next: next, queue: make(chan func(), capacity), done: make(chan struct{}), onDrop: onDrop}
	go func() {
		defer close(h.done)
		for write := <-h.queue; write != nil; write = <-h.queue {
			write()
		}
	}()
	return h
}

// Close waits a moment for the queued lines to be written. Later lines are lost.
func (h Handler) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	select {
	case h.queue <- nil:
	case <-ctx.Done():
	}
	select {
	case <-h.done:
	case <-ctx.Done():
	}
}

// Handle queues a record, or drops it.
func (h Handler) Handle(ctx context.Context, record slog.Record) error {
	record = record.Clone()
	write := func() {
		if h.next.Handle(ctx, record) != nil {
			h.onDrop()
		}
	}
	select {
	case h.queue <- write:
	default:
		h.onDrop()
	}
	return nil
}

// Enabled reports whether the next handler takes records of a level.
func (h Handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

// WithAttrs returns a Handler that shares the queue, and adds the attributes.
func (h Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.next = h.next.WithAttrs(attrs)
	return h
}

// WithGroup returns a Handler that shares the queue, and opens the group.
func (h Handler) WithGroup(name string) slog.Handler {
	h.next = h.next.WithGroup(name)
	return h
}
