package healthapi

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/nodes/view"
	"github.com/cluster-health/cluster-health/internal/process/gc"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/statuspage"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/statuspage/desk"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
	"github.com/cluster-health/cluster-health/internal/web"
	"github.com/cluster-health/cluster-health/services/internal/wiring"
)

// app is the parts of the service, built but not yet running. The products know nothing of each other.
type app struct {
	core       *health.Service
	refreshLog *refreshLog
	page       *statuspage.Service             // nil if the status page is off
	notices    *config.NoticesWatcher          // nil if that is off, or has no notices file
	notifier   *notify.Notifier                // nil if there are neither webhooks nor mail
	desk       http.Handler                    // with its login; nil if it is off
	nodeView   *view.Service                   // nil if the node view is off
	adminLogin func(http.Handler) http.Handler // of the reports and the node view
	registry   *prometheus.Registry
	responses  responseCounter
}

// newApp builds each part once, and gives it only the settings that it uses.
func newApp(cfg config.Config, log *slog.Logger, registry *prometheus.Registry, now func() time.Time) (*app, error) {
	store := promapi.NewConnector(cfg.Store)
	extrasStore := store.Secondary() // A refused query of an extra must not hold up /health.
	a := &app{
		refreshLog: newRefreshLog(log, store.Secondary(), cfg.Days, now),
		registry:   registry,
		responses:  newResponseCounter(registry),
	}

	a.core = health.New(health.Options{
		Store:               store,
		Groups:              cfg.CoreGroups(),
		Days:                cfg.Days,
		MaxSeries:           cfg.MaxSeries,
		Interval:            cfg.Refresh,
		Origins:             cfg.Origins,
		TryAllGroupsAtStart: cfg.AdminListen != "", // only the admin port has a readiness probe
		Log:                 a.refreshLog.write,
		Now:                 now,
		Registerer:          registry,
	})

	if cfg.Page != nil {
		page, err := statuspage.New(statuspage.Options{
			Options: collect.Options{
				Store:           extrasStore,
				Days:            cfg.Page.Days,
				HistoryDays:     cfg.Days,
				MaxSeries:       cfg.MaxSeries,
				Interval:        cfg.Page.Refresh,
				HistoryInterval: cfg.Refresh,
				OnName:          a.refreshLog.names.Check,
				Now:             now,
				Logger:          log,
			},
			Title:        cfg.Page.Title,
			URL:          cfg.Page.URL,
			Brand:        cfg.Page.Brand,
			Locale:       cfg.Page.Locale,
			HidesReports: cfg.Page.HidesReports,
			Groups:       cfg.PageGroups(),
			Origins:      cfg.Origins,
			Database:     cfg.Database,
			HasDesk:      cfg.Desk != nil,
			HasMail:      cfg.Notify != nil && cfg.Notify.Mail != nil,
			Registerer:   registry,
		})
		if err != nil {
			return nil, err
		}
		a.page = page
	}

	if cfg.Page != nil && cfg.NoticesFile != "" {
		a.notices = config.NewNoticesWatcher(cfg, a.page.SetNotices, log, registry)
	}

	if cfg.Notify != nil {
		notifier, err := notify.New(notify.Options{
			Site:       html.Site{Locale: cfg.Page.Locale, Title: cfg.Page.Title, URL: cfg.Page.URL},
			Webhooks:   cfg.Notify.Webhooks,
			Mail:       cfg.Notify.Mail,
			DB:         a.page.DB,
			Events:     a.page.Events,
			CatchUp:    a.page.CatchUp,
			Now:        now,
			Logger:     log,
			Registerer: registry,
		})
		if err != nil {
			return nil, err
		}
		a.notifier = notifier
	}

	if cfg.Desk != nil {
		routes, err := desk.New(desk.Options{
			Page:     a.page,
			Notifier: a.notifier,
			Title:    cfg.Page.Title,
			URL:      cfg.Page.URL,
			Now:      now,
			Logger:   log,
		})
		if err != nil {
			return nil, err
		}
		a.desk = web.RequireToken("desk", cfg.Desk.Token, func(err error) { log.Error("desk", "error", err) }, routes)
	}

	if cfg.Nodes != nil && cfg.AdminListen != "" {
		a.nodeView = view.New(view.Options{Poll: cfg.PollOptions(extrasStore), Logger: log, Registerer: registry})
	}

	a.adminLogin = wiring.NoLogin
	if cfg.AdminTokenFile != "" {
		a.adminLogin = wiring.Login(wiring.TokenFile(cfg), log)
	}
	return a, nil
}

// start runs each part's loop in the background, until ctx ends.
func (a *app) start(ctx context.Context) {
	go gc.Tune(ctx)
	go a.core.Run(ctx)
	if a.notices != nil {
		go a.notices.Run(ctx)
	}
	pageCtx := ctx
	if a.notifier != nil { // It needs the page's database until it has noted what it has sent.
		var stopPage context.CancelFunc
		pageCtx, stopPage = context.WithCancel(context.WithoutCancel(ctx))
		go func() {
			defer stopPage()
			a.notifier.Run(ctx)
		}()
	}
	if a.page != nil {
		go func() {
			a.awaitNotices()
			a.page.Run(pageCtx)
		}()
	}
	if a.nodeView != nil {
		go a.nodeView.Run(ctx)
	}
}

// awaitSaved lets the last deliveries arrive and the page save its last news, once the context of start has ended.
// Nothing else is waited for, since a loop that hangs would keep the process alive.
func (a *app) awaitSaved() {
	if a.notifier != nil {
		a.notifier.AwaitStop()
	}
	if a.page != nil {
		a.page.AwaitSaved()
	}
}

// awaitNotices keeps a replica that has just started from making or showing a page without its notices.
func (a *app) awaitNotices() {
	if a.notices != nil {
		a.notices.AwaitFirstRead()
	}
}
