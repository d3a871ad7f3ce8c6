package html

import (
	"cmp"

	"github.com/cluster-health/cluster-health/internal/statuspage/sla"
)

// figures is a row of a report in words.
type figures struct {
	sla.Row
	Share          string
	Class, Verdict string
	Downtime       string // empty if it is not known
	Planned        string // empty if there is none
	Budget         string // what is left of it, or empty
}

func (r Renderer) newFigures(row sla.Row, isRunning bool) figures {
	f := figures{Row: row, Share: "–"}
	f.Class, f.Verdict = r.verdict(row.Verdict(isRunning))
	if row.DowntimeSecs != nil {
		f.Downtime = cmp.Or(r.anyTime(*row.DowntimeSecs), r.Say("none"))
		f.Planned = r.anyTime(*row.PlannedSecs)
	}
	if row.Availability == nil {
		return f
	}
	f.Share = r.Figure(row.Percent())
	left := *row.BudgetLeftSecs
	switch {
	case left < 0:
		f.Budget = r.Say("Overspent by %s", r.unbroken(-left))
	case left == 0:
		f.Budget = r.Say("Nothing left")
	default:
		f.Budget = r.Say("%s left", r.unbroken(left))
	}
	return f
}

func (r Renderer) verdict(verdict sla.Verdict) (class, text string) {
	switch verdict {
	case sla.Met:
		return "met", r.Say("Target met")
	case sla.OnTrack:
		return "met", r.Say("On track")
	case sla.Missed:
		return "missed", r.Say("Target missed")
	case sla.Undecided:
		return "unknown", r.Say("Undecided")
	}
	return "unknown", r.Say("No data")
}

// anyTime writes a duration, or nothing for none.
func (r Renderer) anyTime(secs int64) string {
	if secs == 0 {
		return ""
	}
	return r.unbroken(secs)
}
