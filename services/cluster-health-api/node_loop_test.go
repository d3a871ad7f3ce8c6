package healthapi

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/nodes"
)

func TestTheNodeLoopKeepsItsPaceAndOutlivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, polls := newNodeLoop(config.Config{Nodes: &config.Nodes{Poll: time.Minute}}, slog.New(slog.DiscardHandler)), 0
		l.poll = func(ctx context.Context) (nodes.View, []nodes.Event) {
			select {
			case <-time.After(40 * time.Second):
			case <-ctx.Done():
			}
			if polls++; polls == 2 {
				panic("bug")
			}
			return nodes.View{}, nil
		}
		mux := http.NewServeMux()
		l.addRoutes(mux, "")
		go l.run(t.Context())
		for minute, want := range []int{503, 200, 503, 200} {
			if got := call(mux, http.MethodGet, "/node/status").Code; got != want {
				t.Errorf("after %d minutes: %d, want %d", minute, got, want)
			}
			pass(time.Minute)
		}
	})
}
