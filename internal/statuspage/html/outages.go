package html

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	maxOutages         = 100
	maxOpenOutages     = 10
	maxNoticesOfOutage = 3
)

// outagesView is the outages that a page has room for.
type outagesView struct {
	folded[outageView]
	IsIncomplete bool
	HasMore      bool
}

type outageView struct {
	status.Outage
	Class, Link string
	Remark      string
	Notices     []notices.Post
}

// newOutagesView shows at most maxOutages. The open ones come first, however long ago they began.
func (r Renderer) newOutagesView(overview *status.Overview, all status.Outages) outagesView {
	var open, ended []status.Outage
	for _, outage := range all.Limit(maxOutages).List {
		if outage.Open {
			open = append(open, outage)
		} else {
			ended = append(ended, outage)
		}
	}
	var views []outageView
	for _, outage := range slices.Concat(open[:min(len(open), maxOutages-len(ended))], ended) {
		view := r.newOutageView(outage)
		view.Link = dayLink(overview.Grid, outage.Group, outage.Name, outage.From)
		posts := overview.NoticesOn(outage)
		view.Notices = posts[:min(len(posts), maxNoticesOfOutage)]
		views = append(views, view)
	}
	return outagesView{
		folded:       fold(views, maxOpenOutages),
		IsIncomplete: all.Incomplete,
		HasMore:      all.Cut || len(views) < len(all.List),
	}
}

func (r Renderer) newOutageView(outage status.Outage) outageView {
	return outageView{Outage: outage, Class: outageClass(outage), Remark: remarkOn(r.Locale, outage, outage.Downtime)}
}

// remarkOn says what an outage's start and some downtime beside it do not. That is nothing if it was wholly down, and then recovered.
func remarkOn(l locale.Locale, outage status.Outage, downtime float64) string {
	length := outage.About(l, l.Duration(outage.Secs()))
	isAllDowntime := float64(outage.Secs())-downtime < 60
	switch {
	case outage.FellSilent:
		return l.Say("end unknown: the data stopped")
	case outage.Open && isAllDowntime:
		return l.Say("ongoing")
	case outage.Open:
		return l.Say("ongoing for %s", length)
	case isAllDowntime:
		return ""
	}
	return l.Say("lasted %s", length)
}

func outageClass(outage status.Outage) string {
	switch {
	case !outage.Open:
		return "past"
	case outage.IsPlanned() && outage.IsExcused:
		return status.Maintenance.String()
	}
	return outage.State.String()
}
