// Package healthapi wires the service together: the core in internal/health, and the optional
// status page and node view. It owns the two listeners, the routes, and the order of a reload.
//
// README.md, beside this file, is the wire contract.
package healthapi

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/process/logqueue"
	"github.com/cluster-health/cluster-health/services/internal/wiring"
)

// Serve serves until ctx ends, then finishes the open requests and returns nil.
// It fails, and logs why, only if it cannot listen. While the store is down, it keeps running and answers 503.
// It never waits for the log, and drops lines if that falls far behind.
func Serve(ctx context.Context, cfg config.Config, reload Reload, log *slog.Logger) error {
	registry := newRegistry()
	queue := logqueue.New(log.Handler(), newDroppedLinesCounter(registry).Inc)
	defer queue.Close()
	log = slog.New(queue)

	err := run(ctx, cfg, reload, log, registry, clock.Now)
	if err != nil {
		log.Error("cannot serve", "error", err)
	}
	return err
}

// run is Serve with a log and a wall clock that tests can control.
func run(ctx context.Context, cfg config.Config, reload Reload, log *slog.Logger, registry *prometheus.Registry, now func() time.Time) error {
	logWarnings(log, cfg.Warnings)
	app, err := newApp(cfg, log, registry, now)
	if err != nil {
		return err
	}
	reloader := newReloader(reload, app, cfg.Groups, log)

	publicLimit, adminLimit := connectionLimits()
	public, err := listen("LISTEN", cfg.Listen, publicLimit)
	if err != nil {
		return err
	}
	defer func() { _ = public.Close() }()
	if cfg.AdminListen != "" {
		admin, err := listen("ADMIN_LISTEN", cfg.AdminListen, adminLimit)
		if err != nil {
			return err
		}
		// The admin port stays up while the public one drains, so that the replica is not taken for dead.
		stopAdmin := serveAdmin(admin, app.adminRoutes(ctx.Done()), log)
		defer stopAdmin()
	}
	log.Info("listening", "address", public.Addr().String())

	loopCtx, stopLoops := context.WithCancel(ctx)
	defer app.awaitSaved()
	defer stopLoops()
	app.start(loopCtx)
	go reloader.run(loopCtx)
	return servePublic(ctx, public, app.publicRoutes(), log)
}

func logWarnings(log *slog.Logger, warnings []config.Warning) {
	for _, warning := range warnings {
		log.Warn("settings warning", "warning", warning.String())
	}
}

func listen(variable, address string, limit int) (*limitedListener, error) {
	listener, err := wiring.Listen(variable, address)
	if err != nil {
		return nil, err
	}
	return limitListener(listener, limit), nil
}
