package desk

import (
	"net/http"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// maxInView is how many past notices, and how many warnings, are in view. The others are in a fold.
const maxInView = 5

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
	suggestions := uncovered(overview)
	page.Uncovered = suggestions[:min(len(suggestions), maxSuggestions)]
	page.MoreUncovered = len(suggestions) - len(page.Uncovered)
	d.writePage(w, http.StatusOK, d.home, page)
}
