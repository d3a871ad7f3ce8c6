package nodes

import (
	"cmp"
	"time"
)

// judgeListed returns the state of a node that Kubernetes lists, and when the facts say that it began, if they do.
func (r Rules) judgeListed(n Node, now time.Time) (State, time.Time) {
	heartbeat := n.Heartbeat
	if heartbeat.IsZero() && n.Ready.Status == "Unknown" {
		// Not the conditions' own heartbeat, which moves only every few minutes on a healthy node.
		heartbeat = n.Ready.Since
	}
	pressure := cmp.Or(holding(n.MemoryPressure), holding(n.DiskPressure), holding(n.PIDPressure))
	switch {
	case !heartbeat.IsZero() && now.Sub(heartbeat) >= r.LostAfter:
		return Lost, heartbeat.Add(r.LostAfter)
	case !n.Ready.IsTrue():
		return Offline, n.Ready.Since
	case n.Unschedulable:
		return Cordoned, time.Time{}
	case pressure != nil:
		return Busy, pressure.Since
	case n.Capacity.Pods != nil && *n.Capacity.Pods > 0 && !n.Stale && n.Report.Pods >= *n.Capacity.Pods:
		return Busy, time.Time{}
	}
	return Ready, n.Ready.Since
}

func holding(c Condition) *Condition {
	if c.IsTrue() {
		return &c
	}
	return nil
}

// judgeReported is for reports alone. Its clock is the fleet's newest report, so that a dead scraper loses no node.
func (r Rules) judgeReported(n Node, newest time.Time) (State, time.Time) {
	if newest.Sub(n.Report.At) >= r.LostAfter {
		return Lost, n.Report.At.Add(r.LostAfter)
	}
	return Ready, time.Time{}
}
