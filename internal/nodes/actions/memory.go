package actions

import (
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// memory holds what the cluster does not keep, for the nodes that someone has looked at or acted on in the last day.
// No guard of a node's data depends on it, so a console that restarts loses only what it shows.
type memory struct {
	mu    sync.Mutex
	nodes map[nodes.Key]nodeMemory
}

// nodeMemory is what is remembered of one node. What it points to is replaced, and never changed.
type nodeMemory struct {
	uid             types.UID
	created, usedAt time.Time
	last            *Result
	job             *job      // nil unless a drain or a terminate is under way
	progress        *Progress // of that job, or of the last one
	incident        incident
}

// incident is one time that a node was down or drained.
type incident struct {
	isDrain  bool            // until the node is uncordoned
	down     nodes.Condition // Ready, while the node is down
	affected map[types.UID]affectedPod
}

func (i incident) isOpen() bool { return i.isDrain || i.down != nodes.Condition{} }

func (m *memory) recall(key nodes.Key) nodeMemory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.nodes[key]
}

// affectedIn returns the affected pods of all nodes of a cluster.
func (m *memory) affectedIn(cluster string) map[types.UID]affectedPod {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := map[types.UID]affectedPod{}
	for key, n := range m.nodes {
		if key.Cluster == cluster {
			maps.Copy(all, n.incident.affected)
		}
	}
	return all
}

// update changes the memory of a node, and returns it. A new node of the same name starts afresh.
func (m *memory) update(t *target, change func(*nodeMemory)) nodeMemory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.nodes == nil {
		m.nodes = map[nodes.Key]nodeMemory{}
	}
	maps.DeleteFunc(m.nodes, func(_ nodes.Key, n nodeMemory) bool {
		return n.job == nil && time.Since(n.usedAt) > nodes.Lookback
	})
	n := m.nodes[t.Key]
	switch {
	case n.uid == t.object.UID:
	case t.Created.Before(n.created):
		return nodeMemory{} // This is the old node, whose drain has only now ended.
	default:
		n = nodeMemory{uid: t.object.UID, created: t.Created}
	}
	n.usedAt = time.Now()
	change(&n)
	m.nodes[t.Key] = n
	return n
}

func (m nodeMemory) runningAction(t *target) Action {
	if m.job == nil || m.uid != t.object.UID {
		return ""
	}
	return m.job.req.Action
}

// noteAffected adds the pods of a node that is down or drained to its incident, since they will vanish as they move.
func (m *memory) noteAffected(t *target, pods []corev1.Pod) nodeMemory {
	return m.update(t, func(n *nodeMemory) { n.incident = n.incident.carryOver(t).with(pods, t.ListedAt) })
}

// carryOver returns a copy of the incident for the node as it is now. The copy has no pods if that incident is over.
func (i incident) carryOver(t *target) incident {
	next := incident{isDrain: i.isDrain && t.Unschedulable, affected: map[types.UID]affectedPod{}}
	if t.isDown() || t.isMute() {
		next.down = nodes.Condition{Status: t.Ready.String(), Since: t.Ready.Since}
	}
	// The same status with a new time means that the node was up in between. From False to Unknown, it has only got worse.
	hasBeenUp := i.down.Status == next.down.Status && !i.down.Since.Equal(next.down.Since)
	if next.isDrain || next.isOpen() && !hasBeenUp {
		maps.Copy(next.affected, i.affected)
	}
	return next
}

// with adds pods to a copy from carryOver, if that is open.
func (i incident) with(pods []corev1.Pod, now time.Time) incident {
	for _, pod := range pods {
		if i.isOpen() && !isFinished(pod) {
			i.affected[pod.UID] = newAffectedPod(pod, now)
		}
	}
	return i
}
