// Package healthapi is the service: it refreshes the snapshot in the
// background and serves it. README.md, beside this file, is the wire contract.
package healthapi

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
)

// Run serves until ctx ends, then finishes the open requests and returns nil.
// It fails only if it cannot listen: a store that is down is answered with 503.
func Run(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	return run(ctx, cfg, log, time.Now)
}

// run takes the wall clock from which the history and the status page have their days.
func run(ctx context.Context, cfg config.Config, log *slog.Logger, now func() time.Time) error {
	for _, warning := range cfg.Warnings {
		log.Warn("settings warning", "warning", warning)
	}
	public, err := listen("LISTEN", cfg.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = public.Close() }()

	var (
		published atomic.Pointer[answer]
		ready     readiness
		metrics   = newMetrics(cfg)
		refresher = newRefresher(cfg, log)
	)
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stopLoops := context.WithCancel(ctx)
	defer stopLoops()

	if cfg.AdminListen != "" {
		listener, err := listen("ADMIN_LISTEN", cfg.AdminListen)
		if err != nil {
			return err
		}
		refresher.decidesReadiness = ready.isOpen
		adminRoutes := newAdminRoutes(ctx.Done(), &ready, metrics.handler())
		if cfg.Nodes != nil {
			nodes := newNodeLoop(cfg, log)
			nodes.addRoutes(adminRoutes, cfg.Nodes.TokenFile)
			metrics.registry.MustRegister(newNodeMetrics(&nodes.published))
			loops.Go(func() { nodes.run(ctx) })
		}
		// It outlasts the public listener, so that a replica that is draining is not taken for dead.
		defer serveAdmin(listener, adminRoutes, log)()
	}

	routes := newRoutes(cfg.Origins, &published)
	routes.responses = metrics.responses
	observers := []func(outcome){metrics.observe, func(o outcome) { ready.observe(o.err) }}
	if cfg.Page != nil {
		status, err := newStatusLoop(cfg, now, &ready, metrics, log)
		if err != nil {
			return err
		}
		routes.page, observers = &status.published, slices.Insert(observers, 0, status.observe)
		loops.Go(func() { status.run(ctx) })
	}
	history := historyLoop{
		refresh:   refresher.refresh,
		interval:  cfg.Refresh,
		now:       now,
		published: &published,
		observe: func(o outcome) {
			for _, observe := range observers {
				observe(o)
			}
		},
		log: log,
	}
	log.Info("listening", "address", public.Addr().String())
	loops.Go(func() { history.run(ctx) })
	return serve(ctx, public, routes, log)
}

func listen(variable, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to a free port on an address of this host", err, variable)
	}
	return listener, nil
}
