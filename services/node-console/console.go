// Package nodeconsole wires the node console together: the node view, a page for each node, the actions, and the login before them.
package nodeconsole

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/nodes/actions"
	"github.com/cluster-health/cluster-health/internal/nodes/console"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/web"
	"github.com/cluster-health/cluster-health/services/internal/wiring"
)

// shutdownGrace is how long open requests get to finish, and then drains to record that they were stopped.
const shutdownGrace = 10 * time.Second

// Run serves until ctx ends. It tells the operator where the console is, and any token that it has made up, on terminal and never in the log.
func Run(ctx context.Context, cfg config.Console, log *slog.Logger, terminal io.Writer) error {
	for _, warning := range cfg.Warnings {
		log.Warn("settings warning", "warning", warning.String())
	}
	poll := cfg.PollOptions(promapi.NewConnector(cfg.Store))
	registry := prometheus.NewRegistry()
	nodeView := view.New(view.Options{Poll: poll, NodeLink: console.Link, Logger: log, Registerer: registry})

	contexts := map[string]string{}
	for _, cluster := range poll.Clusters {
		contexts[cluster.Name] = cluster.Context
	}
	nodeActions := actions.New(actions.Options{
		Contexts: contexts,
		Enabled:  cfg.Actions,
		Labels:   poll.Labels,
		Rules:    poll.Rules,
		View:     nodeView.View,
		Logger:   log,
	})
	defer withGrace(nodeActions.Close)

	page, err := console.New(console.Options{
		Actions:   nodeActions,
		ReadOnly:  !cfg.Actions,
		Columns:   poll.Labels.Columns,
		PoolLabel: poll.Labels.Pool,
		Logger:    log,
	})
	if err != nil {
		return err
	}
	listener, err := wiring.Listen("ADMIN_LISTEN", cfg.AdminListen)
	if err != nil {
		return err
	}
	token := wiring.TokenFile(cfg.Config)
	if cfg.AdminTokenFile == "" {
		madeUp := rand.Text()
		token = func() (string, error) { return madeUp, nil }
		fmt.Fprintf(terminal, "Open http://%s/nodes, and log in with any user name and this token: %s\n", listener.Addr(), madeUp)
	}

	server := wiring.NewServer(routes(nodeView, page, registry, token, log), log)
	defer withGrace(func(ctx context.Context) { _ = server.Shutdown(ctx) })
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	go nodeView.Run(ctx)
	log.Info("listening", "address", listener.Addr().String(), "actions", cfg.Actions)
	select {
	case err := <-failed:
		return fmt.Errorf("cannot accept connections: %w", err)
	case <-ctx.Done():
		log.Info("shutting down")
		return nil
	}
}

// routes puts everything but the probes behind the login, so that a new route cannot be left open by mistake.
func routes(nodeView *view.Service, page *console.Service, registry *prometheus.Registry, token web.TokenFunc, log *slog.Logger) http.Handler {
	private := http.NewServeMux()
	nodeView.AddRoutes(private, wiring.NoLogin)
	page.AddRoutes(private)
	private.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	all := http.NewServeMux()
	all.Handle("/", wiring.Login(token, log)(private))
	for _, probe := range []string{"GET /livez", "GET /readyz"} {
		all.HandleFunc(probe, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	}
	return all
}

func withGrace(stop func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	stop(ctx)
}
