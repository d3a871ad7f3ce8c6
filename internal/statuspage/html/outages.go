package html

import (
	"slices"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	maxOutages     = 100
	maxOpenOutages = 10
)

// outagesView is the outages that a page has room for.
type outagesView struct {
	folded[outageView]
	All     status.Outages // those in the JSON
	HasMore bool
}

type outageView struct {
	status.Outage
	Class, Link string
	Notices     []notices.Post
}

// newOutagesView shows at most maxOutages. The open ones come first, however long ago they began.
func newOutagesView(overview *status.Overview, all status.Outages) outagesView {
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
		views = append(views, outageView{
			Outage:  outage,
			Class:   outageClass(outage),
			Link:    dayLink(overview.Grid, outage.Group, outage.Name, outage.From),
			Notices: firstFew(overview.NoticesOn(outage)),
		})
	}
	return outagesView{
		folded:  fold(views, maxOpenOutages),
		All:     all,
		HasMore: all.Cut || len(views) < len(all.List),
	}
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
