package desk

import (
	"html/template"
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/ui"
)

// frame is what every page of the desk has.
type frame struct {
	ui.Frame
	PageURL                       string // of the status page, with a slash at its end; empty if that is not known
	HasDeliveries, HasSubscribers bool
}

func (d *Desk) frame(subject string) frame {
	f := frame{
		Frame: ui.Frame{
			Title:   d.Title + ": desk",
			Subject: subject,
			State:   d.Page.Overview().State().String(),
			Brand:   d.brand,
		},
		HasDeliveries:  d.Notifier != nil,
		HasSubscribers: d.hasMail(),
	}
	if subject != "" {
		f.Home = "./"
	}
	if d.URL != "" {
		f.PageURL = strings.TrimSuffix(d.URL, "/") + "/"
	}
	return f
}

func (d *Desk) writePage(w http.ResponseWriter, code int, page *template.Template, data any) {
	err := ui.WritePage(w, code, d.policy, page, data)
	if err != nil {
		d.Logger.Error("desk", "result", "failure", "error", err)
	}
}
