// Package healthapi wires the service together: the core in internal/health, and the optional
// status page and node view. It owns the two listeners, readiness, and the check command.
//
// README.md, beside this file, is the wire contract.
package healthapi

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodeview"
)

// Run serves until ctx ends, then finishes the open requests and returns nil.
// It fails only if it cannot listen. While the store is down, it keeps running and answers 503.
func Run(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	return run(ctx, cfg, log, time.Now)
}

// PollNodes polls once, and returns the node view as a service that has just started would have it.
func PollNodes(ctx context.Context, cfg config.Config) nodes.View {
	return nodeview.Poll(ctx, pollOptions(cfg))
}

// run is Run with a wall clock that tests can set.
func run(ctx context.Context, cfg config.Config, log *slog.Logger, now func() time.Time) error {
	for _, warning := range cfg.Warnings {
		log.Warn("settings warning", "warning", warning)
	}
	app, err := newApp(cfg, log, now)
	if err != nil {
		return err
	}

	var loops sync.WaitGroup
	defer loops.Wait()
	loopCtx, stopLoops := context.WithCancel(ctx)
	defer stopLoops()

	public, err := listen("LISTEN", cfg.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = public.Close() }()
	if cfg.AdminListen != "" {
		admin, err := listen("ADMIN_LISTEN", cfg.AdminListen)
		if err != nil {
			return err
		}
		// The admin port stays up while the public one drains, so that the replica is not taken for dead.
		stopAdmin := serveAdmin(admin, app.adminRoutes(ctx.Done()), log)
		defer stopAdmin()
	}
	log.Info("listening", "address", public.Addr().String())

	loops.Go(func() { app.core.Run(loopCtx) })
	if app.page != nil {
		loops.Go(func() { app.page.Run(loopCtx) })
	}
	if app.nodeView != nil {
		loops.Go(func() { app.nodeView.Run(loopCtx) })
	}
	return serve(ctx, public, app.publicRoutes(), log)
}

func listen(variable, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to a free port on an address of this host", err, variable)
	}
	return listener, nil
}
