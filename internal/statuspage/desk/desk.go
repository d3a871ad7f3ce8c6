// Package desk serves /admin/, where notices are posted: as pages with forms that need no script, and as JSON.
// Both make a notices.Draft, which change.go checks and saves. Two more pages show the subscribers and the deliveries.
// It leaves the login to its caller.
package desk

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/html"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/notify"
	"github.com/cluster-health/cluster-health/internal/ui"
	"github.com/cluster-health/cluster-health/internal/web"
)

// Path is where the desk is served. All of it lies below, so that a proxy can pass on this alone.
const Path = "/admin/"

const (
	maxBodyBytes = 1 << 20
	// readPatience is how long a reader waits for what other replicas have posted, and writePatience an author for the database.
	readPatience  = 2 * time.Second
	writePatience = 20 * time.Second
)

//go:embed templates
var files embed.FS

// Options configures a Desk.
type Options struct {
	Page     *statuspage.Service // which must have a database
	Title    string              // of the page
	URL      string              // its public address, or empty
	Notifier *notify.Notifier    // nil if there are neither webhooks nor mail
	Now      func() time.Time
	Logger   *slog.Logger
}

// Desk serves the routes.
type Desk struct {
	Options
	home, form, subscribers, deliveries *template.Template
	brand                               ui.Brand
	policy                              string
}

// New returns the handler for Path.
func New(opts Options) (http.Handler, error) {
	style, _ := files.ReadFile("templates/desk.css") // It is embedded.
	d := &Desk{Options: opts, brand: ui.Brand{CSS: string(style)}}
	d.policy = ui.SecurityPolicy(d.brand, nil)
	funcs := template.FuncMap{
		"count":      format.Count,
		"duration":   format.ExactDuration,
		"markdown":   html.Markdown,
		"number":     format.Number,
		"capitalize": format.Capitalize,
	}
	var errs []error
	parse := func(name string) *template.Template {
		page, err := ui.ParsePage(locale.English(), funcs, files, "templates/parts.html", "templates/"+name)
		errs = append(errs, err)
		return page
	}
	d.home = parse("home.html")
	d.form = parse("form.html")
	d.subscribers = parse("subscribers.html")
	d.deliveries = parse("deliveries.html")

	mux := http.NewServeMux()
	mux.HandleFunc("GET /admin/{$}", d.serveHome)
	mux.HandleFunc("GET /admin/form", d.serveForm)
	mux.HandleFunc("POST /admin/form", d.serveForm)
	mux.HandleFunc("GET /admin/notices", d.serveList)
	mux.HandleFunc("POST /admin/notices", d.serveCreate)
	mux.HandleFunc("GET /admin/notices/{id}", d.serveOne)
	mux.HandleFunc("PUT /admin/notices/{id}", d.serveReplace)
	mux.HandleFunc("DELETE /admin/notices/{id}", d.serveDelete)
	mux.HandleFunc("POST /admin/notices/{id}/updates", d.serveUpdate)
	if d.Notifier != nil {
		mux.HandleFunc("GET /admin/deliveries", d.serveDeliveries)
		mux.HandleFunc("POST /admin/deliveries", d.serveDeliveries)
	}
	if d.hasMail() {
		mux.HandleFunc("GET /admin/subscribers", d.serveSubscribers)
		mux.HandleFunc("POST /admin/subscribers", d.serveSubscribers)
	}
	onRefusal := func(w http.ResponseWriter) {
		d.Logger.Warn("desk", "result", "refused", "reason", "the request came from another site")
		web.JSONError(w, http.StatusForbidden, "the request came from another site; use the desk's own page, and let any proxy pass the Host header on")
	}
	return web.SameSite(http.MaxBytesHandler(mux, maxBodyBytes), onRefusal), errors.Join(errs...)
}

func (d *Desk) hasMail() bool { return d.Notifier != nil && d.Notifier.HasMail() }

// latest returns the notices with all that other replicas have posted. isCurrent is false if the database could not say.
func (d *Desk) latest(ctx context.Context) (_ notices.List, isCurrent bool) {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	err := d.Page.CatchUp(ctx)
	return d.Page.Notices(), err == nil
}

// withDB reports whether a task has succeeded, and logs why not.
func (d *Desk) withDB(ctx context.Context, task func(context.Context, *database.DB) error) bool {
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	db, err := d.Page.DB()
	if err == nil {
		err = task(ctx, db)
	}
	if err != nil {
		d.Logger.Error("desk", "result", "failure", "error", err)
	}
	return err == nil
}

func find(list notices.List, id string) *notices.Notice {
	for i := range list.Notices {
		if list.Notices[i].ID == id {
			return &list.Notices[i]
		}
	}
	return nil
}

func faultsOf(list notices.List) (texts []string) {
	faults, _ := list.Findings()
	for _, fault := range faults {
		texts = append(texts, fault.Error())
	}
	return texts
}
