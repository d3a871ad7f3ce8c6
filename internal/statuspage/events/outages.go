package events

import (
	"cmp"
	"html"

	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// The statuses of an outage's events.
const (
	began = "began"
	ended = "ended"
)

// ofOutage returns the start of an announcement, and its end once that is certain.
func ofOutage(l locale.Locale, outage status.Outage, now int64) (all []Event) {
	if outage.IsEarly {
		return nil
	}
	members := cmp.Or(outage.Mass, &status.MassFailure{})
	describe := func(id ids.ID, stage string, at int64, as status.Outage) Event {
		return Event{
			Message: Message{
				ID:      id,
				Thread:  outage.ID(),
				Kind:    Outage,
				Status:  stage,
				Impact:  outage.Impact().String(),
				At:      at,
				During:  outage.Period,
				Title:   as.Heading(l),
				Text:    as.Text(l),
				HTML:    paragraph(as.Text(l)),
				Path:    "#outages",
				Affects: outage.Targets(),
			},
			IsOver: !outage.Open,
		}
	}
	if outage.HasLastingID() {
		start := describe(outage.ID(), began, outage.From, outage.AsBegun())
		start.During.To = timeline.Forever
		start.Includes = members.Starts
		start.Unless = outage.EndID()
		if !outage.BeganEarlier { // or it may come again, under the id of its true start
			start.NewsUntil = outage.CountsFrom + newsSecs
		}
		all = append(all, start)
	}
	if outage.OverAt != 0 && outage.OverAt <= now {
		end := describe(outage.EndID(), ended, outage.SilentUntil, outage)
		end.Includes = members.Ends
		end.NewsUntil = outage.OverAt + newsSecs
		all = append(all, end)
	}
	return all
}

func paragraph(text string) string { return "<p>" + html.EscapeString(text) + "</p>" }
