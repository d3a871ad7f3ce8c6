package status

import (
	"cmp"
	"maps"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Targets is the targets of a group's rows. It never changes, so copies can share it.
type Targets struct {
	Group float64
	Rows  map[string]float64 // of those that have their own
}

// Targets returns those of the rows, given their group's.
func (d Display) Targets(ofGroup float64) Targets {
	targets := Targets{Group: ofGroup, Rows: map[string]float64{}}
	for _, row := range d.Rows {
		if row.Target != 0 {
			targets.Rows[row.Name] = row.Target
		}
	}
	return targets
}

// For returns a row's own target, or else that of its group.
func (t Targets) For(name string) float64 { return cmp.Or(t.Rows[name], t.Group) }

func (t Targets) isZero() bool { return t.Group == 0 }

func (t Targets) equal(other Targets) bool {
	return t.Group == other.Group && maps.Equal(t.Rows, other.Rows)
}

// targetsAt returns the targets that hold for a day. A month that is over keeps those by which its last day was judged.
func (r *Record) targetsAt(start int64, now time.Time) Targets {
	month := timeline.MonthOf(start)
	if now.Unix() < month.To {
		return r.targets
	}
	for at := month.To - snapshot.DaySecs; at >= month.From; at -= snapshot.DaySecs {
		d := r.days[at]
		if d != nil && !d.targets.isZero() {
			return d.targets
		}
	}
	return r.targets
}

// TargetsAt returns the targets that hold at a time.
func (g Group) TargetsAt(at int64) Targets { return g.view.targetsAt(at) }

// TargetAt returns the row's target at a time.
func (r Row) TargetAt(at int64) float64 { return r.view.targetsAt(at).For(r.Name) }

func (v *view) targetsAt(at int64) Targets {
	day := int((at - v.first) / snapshot.DaySecs)
	return v.targets[min(max(day, 0), len(v.targets)-1)]
}
