package status

import (
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// identifyBy has the outage's ids come from some readings.
func (o *Outage) identifyBy(readings timeline.Outage, window int64) {
	o.window = (readings.SeenAt - 1) / window * window
	o.lastBad = readings.To
}

// ID returns the id of an outage, in the feed and among the incidents.
func (o Outage) ID() ids.ID {
	start := format.RFC3339(o.window)
	if o.BeganEarlier {
		start = "" // This is not the true start, and it would change the id every day.
	}
	if o.Mass != nil {
		return ids.Of("outages", o.Group, start)
	}
	return ids.Of("outage", o.Group, o.Name, start)
}

// EndID returns the id of an outage's end. That of one row does not come from its start, which may leave the history first.
func (o Outage) EndID() ids.ID {
	if o.Mass != nil { // Two waves may end together.
		return ids.Of("end of outages", o.ID().URN())
	}
	return ids.Of("end of outage", o.Group, o.Name, format.RFC3339(o.lastBad))
}

// HasLastingID reports whether subscribers can be told of the outage without hearing of it twice. They cannot while its start
// is being fetched. Nor can they if it has ended and its start may be cut off, since they have had it under its true id.
func (o Outage) HasLastingID() bool {
	return !o.isStartComing && (o.Open || !o.BeganEarlier)
}
