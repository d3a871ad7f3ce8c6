package view

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

func TestTheNodeLoopKeepsItsPaceAndOutlivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := Options{Poll: PollOptions{Interval: time.Minute}, Logger: slog.New(slog.DiscardHandler), Registerer: prometheus.NewRegistry()}
		polls := 0
		s := newService(opts, func(ctx context.Context) (nodes.View, []nodes.Event) {
			select {
			case <-time.After(40 * time.Second):
			case <-ctx.Done():
			}
			polls++
			if polls == 2 {
				panic("bug")
			}
			return nodes.View{}, nil
		})
		mux := http.NewServeMux()
		s.AddRoutes(mux, func(h http.Handler) http.Handler { return h })
		go s.Run(t.Context())
		for minute, want := range []int{503, 200, 503, 200} {
			w := httptest.NewRecorder()
			mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/node/status", nil))
			if w.Code != want {
				t.Errorf("after %d minutes: %d, want %d", minute, w.Code, want)
			}
			time.Sleep(time.Minute)
			synctest.Wait()
		}
	})
}
