package actions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// clockSlack allows for creation times in whole seconds, and for the cluster's clock being a little behind ours.
const clockSlack = 2 * time.Second

// affectedPod is what is kept of a pod, to find its replacement once it has gone. Kubernetes does not link the two.
type affectedPod struct {
	uid             types.UID
	namespace, name string
	node            string
	created         time.Time
	workload        workload
	selector        string // narrows the search for its replacement; may be empty
	claims          []string
	leftAfter       time.Time // a pod that is older is a sibling, and no replacement
}

// workload is a pod's controller, or its Deployment, since a rollout may change the ReplicaSet. It is zero if there is none.
type workload struct{ namespace, kind, name string }

func workloadOf(pod corev1.Pod) workload {
	owner := metav1.GetControllerOf(&pod)
	if owner == nil || isOfDaemonSet(pod) {
		return workload{}
	}
	revision := "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	return workload{pod.Namespace, owner.Kind, strings.TrimSuffix(owner.Name, revision)}
}

func newAffectedPod(pod corev1.Pod, now time.Time) affectedPod {
	affected := affectedPod{
		uid:       pod.UID,
		namespace: pod.Namespace,
		name:      pod.Name,
		node:      pod.Spec.NodeName,
		created:   pod.CreationTimestamp.Time,
		workload:  workloadOf(pod),
		claims:    claims(pod),
		leftAfter: now,
	}
	if pod.DeletionTimestamp != nil && pod.DeletionGracePeriodSeconds != nil {
		affected.leftAfter = pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
	}
	for _, label := range []string{"app.kubernetes.io/name", "app", "k8s-app"} {
		if value := pod.Labels[label]; value != "" {
			affected.selector = cmp.Or(affected.selector, label+"="+value)
		}
	}
	return affected
}

// withRivals returns the affected pods that have a workload, with those of other nodes that have the same.
// The last to leave comes first. That order is the same from every node, so all pages agree on who has which replacement.
func withRivals(affected, ofCluster map[types.UID]affectedPod) []affectedPod {
	workloads := map[workload]bool{}
	for _, pod := range affected {
		workloads[pod.workload] = pod.workload != workload{}
	}
	all := slices.Collect(maps.Values(ofCluster))
	all = slices.DeleteFunc(all, func(pod affectedPod) bool { return !workloads[pod.workload] })
	slices.SortFunc(all, func(a, b affectedPod) int {
		return cmp.Or(
			b.leftAfter.Compare(a.leftAfter),
			b.created.Compare(a.created),
			cmp.Compare(a.name, b.name),
			cmp.Compare(a.uid, b.uid),
		)
	})
	return all
}

// findReplacements pairs each pod that has left, or is leaving, with the newest pod of its workload that was made since.
func (t *target) findReplacements(ctx context.Context, affected []affectedPod) (map[types.UID]*corev1.Pod, error) {
	type search struct{ namespace, selector string }
	listed := map[search][]corev1.Pod{}
	found := map[types.UID]*corev1.Pod{}
	taken := map[types.UID]bool{}
	var left []affectedPod
	for _, pod := range affected {
		where := search{pod.namespace, pod.selector}
		if _, isListed := listed[where]; !isListed {
			list, err := t.client.CoreV1().Pods(pod.namespace).List(ctx, metav1.ListOptions{LabelSelector: pod.selector})
			if err != nil {
				return nil, err
			}
			newestFirst := func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) }
			slices.SortStableFunc(list.Items, newestFirst)
			listed[where] = list.Items
		}
		candidates := listed[where]
		if pod.staysAmong(candidates) {
			continue
		}
		isFreeReplacement := func(p corev1.Pod) bool { return !taken[p.UID] && pod.isReplacedBy(p) }
		wasFreeReplacement := func(p affectedPod) bool { return !taken[p.uid] && pod.wasReplacedBy(p) }
		if i := slices.IndexFunc(candidates, isFreeReplacement); i >= 0 {
			found[pod.uid] = &candidates[i]
			taken[candidates[i].UID] = true
		} else if i := slices.IndexFunc(left, wasFreeReplacement); i >= 0 {
			// Its replacement has had to move too, as when nodes are drained in turn.
			found[pod.uid] = found[left[i].uid]
			taken[left[i].uid] = true
		}
		left = append(left, pod)
	}
	return found, nil
}

func (a affectedPod) staysAmong(pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.UID == a.uid && !isEnding(pod) })
}

func (a affectedPod) isReplacedBy(pod corev1.Pod) bool {
	isGone := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed
	return !isGone && a.isFollowedBy(newAffectedPod(pod, time.Time{}), a.leftAfter.Add(-clockSlack))
}

// wasReplacedBy allows only for times in whole seconds, since another pod that has left is most often a sibling.
func (a affectedPod) wasReplacedBy(other affectedPod) bool {
	return other.created.After(a.created) && a.isFollowedBy(other, a.leftAfter.Add(-time.Second))
}

// isFollowedBy reports whether a pod on another node stands for this one. In a StatefulSet its name tells, and elsewhere its age.
func (a affectedPod) isFollowedBy(other affectedPod, madeAfter time.Time) bool {
	if other.workload != a.workload || other.node == a.node {
		return false
	}
	if a.workload.kind == "StatefulSet" {
		return other.name == a.name
	}
	return other.created.After(madeAfter)
}
