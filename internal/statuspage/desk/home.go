package desk

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/ui"
)

// maxInView is how many past notices, and how many warnings, are in view. The others are in a fold.
const maxInView = 5

// frame is what every page of the desk has.
type frame struct {
	ui.Frame
	PageURL                       string // of the status page, with a slash at its end; empty if that is not known
	HasDeliveries, HasSubscribers bool
}

func (d *Desk) frame(subject string) frame {
	f := frame{Frame: ui.Frame{Title: d.Title + ": desk", Subject: subject, State: d.Page.Overview().State().String(), Brand: d.brand}}
	f.HasDeliveries = d.Notifier != nil
	f.HasSubscribers = d.hasMail()
	if subject != "" {
		f.Home = "./"
	}
	if d.URL != "" {
		f.PageURL = strings.TrimSuffix(d.URL, "/") + "/"
	}
	return f
}

// homePage is what home.html shows.
type homePage struct {
	frame
	Overview               *status.Overview
	Done                   string    // what the last form has done
	Saved                  *standing // the notice to which it did that
	IsCurrent              bool
	Failing                int // deliveries
	Faults, Warnings       []string
	MoreWarnings           []string
	Current, Past, Earlier []standing
	Uncovered              []suggestion
	MoreUncovered          int
	LacksOutages           bool
}

func (d *Desk) serveHome(w http.ResponseWriter, r *http.Request) {
	list, isCurrent := d.latest(r.Context())
	overview := d.Page.Overview()
	page := homePage{
		frame:        d.frame(""),
		Overview:     overview,
		Done:         map[string]string{"saved": "Saved", "deleted": "Deleted"}[r.FormValue("done")],
		IsCurrent:    isCurrent,
		Failing:      d.failing(r.Context()),
		Faults:       faultsOf(list),
		Warnings:     d.Page.Warnings(list),
		LacksOutages: !overview.HasData() || overview.Outages.Incomplete,
	}
	inView := min(len(page.Warnings), maxInView)
	page.MoreWarnings = page.Warnings[inView:]
	page.Warnings = page.Warnings[:inView]
	named := d.Page.Directory(notices.Names(list.Notices)).Apply(list)
	for _, s := range standings(named.Notices, d.Now().Unix()) {
		s.Subjects = overview.Subjects(s.Affects)
		switch {
		case !s.IsOver():
			page.Current = append(page.Current, s)
		case len(page.Past) < maxInView:
			page.Past = append(page.Past, s)
		default:
			page.Earlier = append(page.Earlier, s)
		}
		if s.ID == r.FormValue("id") {
			page.Saved = &s
		}
	}
	page.Uncovered = uncovered(overview)
	page.MoreUncovered = max(len(page.Uncovered)-maxSuggestions, 0)
	page.Uncovered = page.Uncovered[:len(page.Uncovered)-page.MoreUncovered]
	d.writePage(w, http.StatusOK, d.home, page)
}

func (d *Desk) writePage(w http.ResponseWriter, code int, page *template.Template, data any) {
	err := ui.WritePage(w, code, d.policy, page, data)
	if err != nil {
		d.Logger.Error("desk", "result", "failure", "error", err)
	}
}
