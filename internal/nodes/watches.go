package nodes

import (
	"cmp"
	"slices"
)

// Watch is a kind of trouble that raises an alert.
type Watch string

// The watches.
const (
	WatchNotReady       Watch = "not-ready"
	WatchLost           Watch = "lost"
	WatchMemoryPressure Watch = "memory-pressure"
	WatchDiskPressure   Watch = "disk-pressure"
	WatchPIDPressure    Watch = "pid-pressure"
	WatchSilent         Watch = "silent"
	WatchCordoned       Watch = "cordoned"
	WatchMissing        Watch = "missing"
)

// Watches returns every watch.
func Watches() []Watch {
	return []Watch{WatchNotReady, WatchLost, WatchMemoryPressure, WatchDiskPressure, WatchPIDPressure, WatchSilent, WatchCordoned, WatchMissing}
}

// IsCritical reports whether the watch is critical. The others are warnings.
func (w Watch) IsCritical() bool { return w == WatchNotReady || w == WatchLost || w == WatchMissing }

// Severity returns "critical" or "warning".
func (w Watch) Severity() string {
	if w.IsCritical() {
		return "critical"
	}
	return "warning"
}

// Firing is a watch that fires for a node. An empty Key means that every node has fallen silent at once.
type Firing struct {
	Key
	Watch Watch
}

// firing returns the watches that fire. A watch that this poll cannot judge stays as it was before,
// so that a failed source resolves no alert.
func (r Rules) firing(nodes []Node, before []Firing, p pollResult) []Firing {
	byKey := make(map[Key]Node, len(nodes))
	var all, silent []Firing
	unknown := 0
	anyFresh := false
	for _, n := range nodes {
		byKey[n.Key] = n
		isFresh := !n.Stale && !n.Report.At.IsZero()
		if n.State == Unknown {
			unknown++
			anyFresh = anyFresh || isFresh
			continue
		}
		isLost := n.State == Lost && slices.Contains(r.Watches, WatchLost)
		for watch, holds := range map[Watch]bool{
			WatchLost:           isLost,
			WatchNotReady:       n.Listed && !n.Ready.IsTrue() && !isLost,
			WatchCordoned:       n.Listed && n.Unschedulable,
			WatchMemoryPressure: n.MemoryPressure.IsTrue(),
			WatchDiskPressure:   n.DiskPressure.IsTrue(),
			WatchPIDPressure:    n.PIDPressure.IsTrue(),
		} {
			if holds {
				all = append(all, Firing{n.Key, watch})
			}
		}
		anyFresh = anyFresh || n.IsAlive() && isFresh
		if n.IsSilent() {
			silent = append(silent, Firing{n.Key, WatchSilent})
		}
	}
	wasAllSilent := slices.Contains(before, Firing{Watch: WatchSilent})
	mayStillBe := wasAllSilent && unknown > 0
	if !anyFresh && (len(silent) > 1 || mayStillBe) {
		silent = []Firing{{Watch: WatchSilent}}
	}
	all = slices.Concat(all, silent, r.missing(nodes, before, p))

	for _, f := range before {
		if f.Watch != WatchMissing && byKey[f.Key].State == Unknown {
			all = append(all, f)
		}
	}
	all = slices.DeleteFunc(all, func(f Firing) bool { return !slices.Contains(r.Watches, f.Watch) })
	slices.SortFunc(all, func(a, b Firing) int { return cmp.Or(a.Compare(b.Key), cmp.Compare(a.Watch, b.Watch)) })
	return slices.Compact(all)
}

// missing returns a watch for each expected node that is not listed.
func (r Rules) missing(nodes []Node, before []Firing, p pollResult) (all []Firing) {
	present := map[Key]bool{}
	wasMissing := map[Key]bool{}
	for _, n := range nodes {
		if p.sources.canJudge(n.Cluster) && n.State != Departed {
			present[n.Key] = true
			present[Key{Name: n.Name}] = true
		}
	}
	for _, f := range before {
		wasMissing[f.Key] = wasMissing[f.Key] || f.Watch == WatchMissing
	}
	for _, key := range r.Expected {
		if key.Cluster == "" && len(p.clusters) == 1 {
			key.Cluster = p.clusters[0].Name
		}
		isKnown := p.sources.canJudge(key.Cluster) || wasMissing[key]
		if !present[key] && isKnown {
			all = append(all, Firing{key, WatchMissing})
		}
	}
	return all
}
