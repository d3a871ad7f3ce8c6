package nodes

import (
	"cmp"
	"time"
)

// ListedState returns the state of a node that Kubernetes lists, and when that state began. The time is zero if it is not known.
func (r Rules) ListedState(n Node, now time.Time) (State, time.Time) {
	heartbeat := n.lastHeard()
	hasLease := !heartbeat.IsZero() && !n.isLeaseAhead(now)
	if n.Ready.IsUnknown() && !hasLease {
		// With no Lease to go by, count from when Ready became Unknown. A condition's own
		// heartbeat will not do, as it moves only every few minutes on a healthy node.
		heartbeat = n.Ready.Since
	}
	pressure := cmp.Or(ifTrue(n.MemoryPressure), ifTrue(n.DiskPressure), ifTrue(n.PIDPressure))
	switch {
	case !heartbeat.IsZero() && now.Sub(heartbeat) >= r.LostAfter:
		return Lost, heartbeat.Add(r.LostAfter)
	case !n.Ready.IsTrue():
		return Offline, n.Ready.Since
	case n.Unschedulable, n.Fenced:
		return Cordoned, time.Time{}
	case pressure != nil:
		return Busy, pressure.Since
	case n.isFull():
		return Busy, time.Time{}
	}
	return Ready, n.Ready.Since
}

// lastHeard returns the latest time at which the node is known to have renewed its Lease, or zero if it has none.
func (n Node) lastHeard() time.Time {
	if !n.Heartbeat.IsZero() && n.RenewedAfter.After(n.Heartbeat) {
		return n.RenewedAfter
	}
	return n.Heartbeat
}

// noteLease takes the time of the Lease at a poll. Call it before the node has the poll's other facts.
func (n *Node) noteLease(heartbeat time.Time) {
	switch {
	case n.Heartbeat.IsZero(), heartbeat.Before(n.Heartbeat):
		n.RenewedAfter = time.Time{}
	case heartbeat.After(n.Heartbeat):
		n.RenewedAfter = n.ListedAt
	}
}

// isLeaseAhead reports whether the node wrote its Lease by a clock that runs ahead.
func (n Node) isLeaseAhead(now time.Time) bool {
	const slack = time.Minute // for a Lease that is renewed while a poll runs
	return n.Heartbeat.Equal(n.LeaseAhead) || n.Heartbeat.After(now.Add(slack))
}

func ifTrue(c Condition) *Condition {
	if c.IsTrue() {
		return &c
	}
	return nil
}

// reportedState is ListedState for a view that has reports but no clusters. It measures a node against
// the newest report of its cluster, and not against the clock, so that a dead scraper makes no node look lost.
func (r Rules) reportedState(n Node, newest time.Time) (State, time.Time) {
	if newest.Sub(n.Report.At) >= r.LostAfter {
		return Lost, n.Report.At.Add(r.LostAfter)
	}
	return Ready, time.Time{}
}

// isFull reports whether a node runs as many pods as it can. One with room for one pod, as on Fargate, exists to run that pod.
func (n Node) isFull() bool {
	if n.Capacity.Pods == nil || n.Stale {
		return false
	}
	return *n.Capacity.Pods > 1 && n.Report.Pods >= *n.Capacity.Pods
}
