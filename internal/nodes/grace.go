package nodes

import "time"

// grace is the time that a node gets to be heard from, after its source was down or after it has joined.
// A node gets it once for each silence, so a source that flaps cannot hide a dead node.
// It runs only while the source is up, so a source that crashes again does not use it up.
type grace struct {
	given time.Time // zero if the node has none
	used  time.Duration
}

// advance takes a poll in which the source is up. heard is the node's last sign of life, and isBack means that the source was down at the last poll.
func (g *grace) advance(heard time.Time, isBack bool, lastPoll, now time.Time) {
	if heard.After(g.given) {
		*g = grace{}
	}
	switch {
	case isBack && g.given.IsZero():
		g.given = now
	case !isBack && !g.given.IsZero():
		g.used += now.Sub(lastPoll)
	}
}

func (g grace) lasts(length time.Duration) bool { return !g.given.IsZero() && g.used < length }

// reconnectTime is how soon a kubelet that runs is heard from, once it can reach its API server again.
const reconnectTime = time.Minute

// timeToRenew returns the length of a node's grace after its API server comes back.
// There is no need to wait long for one that Kubernetes has given up on too.
func (r Rules) timeToRenew(ready Condition) time.Duration {
	if ready.IsUnknown() {
		return min(r.LostAfter, reconnectTime)
	}
	return r.LostAfter
}

// isHeard reports whether a node has reached its API server just now.
func (r Rules) isHeard(f Facts, now time.Time) bool {
	hasFreshLease := now.Sub(f.Heartbeat) < min(reconnectTime, r.LostAfter/2)
	return !f.Ready.IsUnknown() && (hasFreshLease || f.Heartbeat.IsZero())
}

// hasBeenReachable reports whether a listing shows by itself that kubelets have had time to reach their API server:
// one of them has been Ready all along, and is still heard from.
func (r Rules) hasBeenReachable(cluster Listing, now time.Time) bool {
	for _, facts := range cluster.Nodes {
		if r.isHeard(facts, now) && facts.Ready.IsTrue() && now.Sub(facts.Ready.Since) >= reconnectTime {
			return true
		}
	}
	return false
}

// isLongGivenUp reports whether the API server was up to record a node's silence, longer ago than the node needs to answer.
// An old Lease shows no such thing, since every Lease grows old in an outage.
func (f Facts) isLongGivenUp(now time.Time) bool {
	return f.Ready.IsUnknown() && now.Sub(f.Ready.Since) >= reconnectTime
}

// OutageCouldExplain reports whether a node that runs could have come to a state only because its source was down.
func (n Node) OutageCouldExplain(state State) bool {
	hasFallenSilent := state == Offline && n.Ready.IsUnknown()
	isUnheard := state == Lost || hasFallenSilent
	return isUnheard && state != n.LastKnown
}

// awaitFirstReport keeps a node that has just joined, or has come back to life, from being silent at once.
// Call it when the node's state has changed, or is known for the first time.
func (t *Tracker) awaitFirstReport(r *record, event Event, isTransition bool) {
	hasReported := r.ReportsRead && !r.Stale
	if !r.Listed || !r.IsAlive() || hasReported {
		return
	}
	age := event.At.Sub(r.Created)
	wasAbsent := event.From == "" || event.From == Departed || event.From == Lost
	switch {
	case isTransition && wasAbsent:
		r.reportGrace = grace{given: event.At}
	case event.From == "" && r.Report.At.IsZero() && age < t.rules.StaleAfter:
		r.reportGrace = grace{given: event.At, used: age}
	default:
		return
	}
	r.ReportsRead = false
	r.ReportsReadAt = time.Time{}
	r.Report.Pods = 0
	r.Stale = false
}
