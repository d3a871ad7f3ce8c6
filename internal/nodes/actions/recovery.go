package actions

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"
)

// Recovery is what has become of the pods of a node that is down or drained.
type Recovery struct {
	Affected int           `json:"affected"`
	Ready    int           `json:"ready"`
	Queued   int           `json:"queued"`
	Stranded int           `json:"stranded"`
	Pods     []PodRecovery `json:"pods"`
}

// RecoveryState is what has become of one pod.
type RecoveryState string

// The states of an affected pod, in the order in which the pods are listed.
const (
	Stranded  RecoveryState = "stranded"  // it cannot move until someone acts
	Unmanaged RecoveryState = "unmanaged" // nothing will replace it
	Queued    RecoveryState = "queued"    // its replacement is not ready
	Waiting   RecoveryState = "waiting"   // it has no replacement yet
	Ready     RecoveryState = "ready"     // its replacement is
)

// PodRecovery is an affected pod, and its replacement.
type PodRecovery struct {
	Namespace   string        `json:"namespace"`
	Name        string        `json:"name"`
	State       RecoveryState `json:"state"`
	Replacement *string       `json:"replacement"`
	Reason      string        `json:"reason"`
}

// recovery finds the replacements of the node's affected pods. ofCluster is those of all nodes, and toMove those that the node has now.
func (t *target) recovery(ctx context.Context, affected, ofCluster map[types.UID]affectedPod, toMove []corev1.Pod, volumes volumes) (*Recovery, error) {
	// A pod that stays has no replacement, and a search for each on a full node would be a hundred requests.
	stays := func(pod affectedPod) bool { return pod.staysAmong(toMove) }
	leaving := slices.DeleteFunc(withRivals(affected, ofCluster), stays)
	replacements, err := t.findReplacements(ctx, leaving)
	if err != nil {
		return nil, err
	}
	recovery := &Recovery{Affected: len(affected), Pods: []PodRecovery{}}
	counts := map[RecoveryState]int{}
	for _, pod := range affected {
		isHere := slices.ContainsFunc(toMove, func(p corev1.Pod) bool { return p.UID == pod.uid })
		found := PodRecovery{Namespace: pod.namespace, Name: pod.name}
		replacement := replacements[pod.uid]
		if replacement != nil {
			found.Replacement = &replacement.Name
		}
		pinned := volumes.whyPinned(pod.namespace, pod.claims)
		switch {
		case replacement != nil && (podutils.IsPodReady(replacement) || replacement.Status.Phase == corev1.PodSucceeded):
			found.State = Ready
			found.Reason = "on " + replacement.Spec.NodeName
		case pinned != "":
			found.State = Stranded
			found.Reason = pinned
		case pod.workload.kind == "StatefulSet" && isHere && t.isMute():
			found.State = Stranded
			found.Reason = "its StatefulSet makes no new pod until this one is gone; " + t.howToRelease()
		case pod.workload == workload{}:
			found.State = Unmanaged
			found.Reason = "no controller will replace it"
		case replacement != nil:
			found.State = Queued
			found.Reason = whyNotReady(replacement)
		case isHere:
			found.State = Waiting
			found.Reason = "it is still on the node"
		default:
			found.State = Waiting
			found.Reason = "its controller has made no replacement"
		}
		recovery.Pods = append(recovery.Pods, found)
		counts[found.State]++
	}
	recovery.Ready = counts[Ready]
	recovery.Queued = counts[Queued]
	recovery.Stranded = counts[Stranded]
	order := []RecoveryState{Stranded, Unmanaged, Queued, Waiting, Ready}
	slices.SortFunc(recovery.Pods, func(a, b PodRecovery) int {
		return cmp.Or(
			slices.Index(order, a.State)-slices.Index(order, b.State),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return recovery, nil
}

// howToRelease is the remedy for a pod whose node cannot confirm that it has ended.
func (t *target) howToRelease() string {
	if t.isFullyFenced() {
		return "if that takes over a minute, it tolerates the fence or has a finalizer: drain the node"
	}
	return "if the machine is off, fence the node"
}

// whyNotReady gives the scheduler's reason for a pod that has no node, and the kubelet's for one that has.
func whyNotReady(pod *corev1.Pod) string {
	if pod.Spec.NodeName == "" {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Message != "" {
				return c.Message
			}
		}
		return "the scheduler has not placed it yet"
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason + " on " + pod.Spec.NodeName
		}
	}
	return "not ready yet on " + pod.Spec.NodeName
}
