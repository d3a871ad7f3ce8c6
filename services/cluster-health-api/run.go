// Package healthapi is the service: it refreshes the snapshot in the
// background and serves it. README.md, beside this file, is the wire contract.
package healthapi

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
)

// Run serves until ctx ends, then finishes the open requests and returns nil.
// It fails only if it cannot listen: a store that is down is answered with 503.
func Run(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	for _, warning := range cfg.Warnings {
		log.Warn("settings warning", "warning", warning)
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("%w; set LISTEN to a free port on an address of this host", err)
	}
	log.Info("listening", "address", listener.Addr().String())

	var published atomic.Pointer[answer]
	history := historyLoop{
		refresh:   newRefresher(cfg, log).refresh,
		interval:  cfg.Refresh,
		now:       time.Now,
		published: &published,
		log:       log,
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stopLoops := context.WithCancel(ctx)
	defer stopLoops()
	loops.Go(func() { history.run(ctx) })

	return serve(ctx, listener, newRoutes(cfg.Origins, &published), log)
}
