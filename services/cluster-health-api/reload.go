package healthapi

import (
	"context"
	"log/slog"
	"os"
	"reflect"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

// firstReloadRetry is the wait after a reload has found the store down. It doubles each time, up to REFRESH_SECS.
const firstReloadRetry = time.Second

// Reload says when and how the service reads its files again.
type Reload struct {
	Signals <-chan os.Signal
	Load    func(context.Context) (config.Config, error)
}

// reloader gives the app new groups, a new brand and new webhooks: all of them, or nothing.
type reloader struct {
	Reload
	app        *app
	groups     []config.Group // those that are running
	log        *slog.Logger
	successful prometheus.Gauge
}

func newReloader(reload Reload, app *app, groups []config.Group, log *slog.Logger) *reloader {
	successful := promauto.With(app.registry).NewGauge(prometheus.GaugeOpts{
		Name: "cluster_health_last_reload_successful",
		Help: "0 if the last reload has failed or waits for the store, so that older groups are running; otherwise 1.",
	})
	successful.Set(1)
	return &reloader{Reload: reload, app: app, groups: groups, log: log, successful: successful}
}

// run reloads at each signal, until ctx ends. A store that is down has rejected nothing, so the same groups are tried again.
func (r *reloader) run(ctx context.Context) {
	var (
		next  config.Config
		retry <-chan time.Time // nil unless next waits for the store
		wait  time.Duration
	)
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-retry:
			wait = min(2*wait, next.Refresh)
		case <-r.Signals:
			wait = firstReloadRetry
			next, err = r.load(ctx)
		}
		if err == nil {
			err = panics.Catch(func() error { return r.apply(ctx, next) })
		}

		retry = nil
		switch {
		case ctx.Err() != nil:
		case err == nil:
			r.successful.Set(1)
			r.log.Info("reload", "result", "success", "groups", len(next.Groups))
		case promapi.IsUnavailable(err):
			r.successful.Set(0)
			r.log.Warn("reload", "result", "waiting", "error", err)
			retry = time.After(wait)
		default:
			r.successful.Set(0)
			r.log.Error("reload", "result", "failure", "error", err)
		}
	}
}

// load reads the files again, and logs their warnings.
func (r *reloader) load(ctx context.Context) (next config.Config, err error) {
	err = panics.Catch(func() (err error) {
		next, err = r.Load(ctx)
		return err
	})
	logWarnings(r.log, next.Warnings)
	return next, err
}

// apply changes both /health and the page, or neither. It asks the store only if the groups have changed,
// so that the page can get another logo or style while the store is down.
func (r *reloader) apply(ctx context.Context, next config.Config) (err error) {
	changePage := func() {}
	if r.app.page != nil {
		changePage, err = r.app.page.PrepareReload(ctx, next.PageGroups(), next.Page.Brand)
		if err != nil {
			return err
		}
	}
	if !reflect.DeepEqual(next.Groups, r.groups) {
		if err := r.app.core.Reload(ctx, next.CoreGroups()); err != nil {
			return r.app.refreshLog.explain(ctx, err)
		}
	}
	changePage()
	if r.app.notifier != nil {
		r.app.notifier.SetWebhooks(ctx, next.Notify.Webhooks)
	}
	r.groups = next.Groups
	return nil
}
