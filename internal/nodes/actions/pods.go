package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	"k8s.io/kubectl/pkg/drain"

	"github.com/cluster-health/cluster-health/internal/nodes/kube"
)

// OnDrain is what a drain would do with a pod.
type OnDrain string

// What a drain can do with a pod, in the order in which the pods are listed.
const (
	Refuse  OnDrain = "refuse"
	Blocked OnDrain = "blocked"
	Evict   OnDrain = "evict"
	Skip    OnDrain = "skip"
)

// Pod is a pod on a node.
type Pod struct {
	Namespace   string          `json:"namespace"`
	Name        string          `json:"name"`
	UID         string          `json:"uid"`
	Owner       *string         `json:"owner"` // its controller, such as ReplicaSet/web-5d9c
	Phase       corev1.PodPhase `json:"phase"`
	Terminating bool            `json:"terminating"`
	GPUs        int64           `json:"gpus"`
	OnDrain     OnDrain         `json:"onDrain"`
	Reason      string          `json:"reason"`
}

// podsToMove returns the node's pods that a drain would not skip.
func (t *target) podsToMove(ctx context.Context) ([]corev1.Pod, error) {
	// This is kubectl's drain with force, so that it lists the pods that it would refuse too. refusal tells those apart.
	helper := drain.Helper{
		Ctx:                 ctx,
		Client:              t.client,
		Force:               true,
		DeleteEmptyDirData:  true,
		IgnoreAllDaemonSets: true,
	}
	list, errs := helper.GetPodsForDeletion(t.Name)
	if list == nil {
		return nil, errors.Join(errs...)
	}
	// Any other error is about a DaemonSet that cannot be read. Its pod is skipped, as it would be if that exists.
	// So is the pod of a DaemonSet from another API group, as OpenKruise has, which kubectl does not know.
	return slices.DeleteFunc(list.Pods(), func(pod corev1.Pod) bool {
		return isOfDaemonSet(pod) && !isFinished(pod) && metav1.GetControllerOf(&pod).APIVersion != "apps/v1"
	}), nil
}

// skippedPods returns the node's other pods, given those to move.
func (t *target) skippedPods(ctx context.Context, toMove []corev1.Pod) ([]corev1.Pod, error) {
	all, err := t.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, withField("spec.nodeName", t.Name))
	return slices.DeleteFunc(all.Items, func(pod corev1.Pod) bool {
		isThis := func(other corev1.Pod) bool { return other.UID == pod.UID }
		return skipReason(pod) == "" || slices.ContainsFunc(toMove, isThis)
	}), err
}

func skipReason(pod corev1.Pod) string {
	if _, isMirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; isMirror {
		return "it is a static pod, which the kubelet runs by itself"
	}
	if isOfDaemonSet(pod) {
		return "its DaemonSet would put it back"
	}
	return ""
}

// refusal returns why a drain without force must not evict a pod to move, or "" if it may.
func refusal(pod corev1.Pod) string {
	scratch := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
	switch {
	case isEnding(pod):
		return "" // It is too late to save anything.
	case metav1.GetControllerOf(&pod) == nil:
		return "no controller would replace it"
	case isOfDaemonSet(pod):
		return "its DaemonSet is gone, so no controller would replace it"
	case scratch >= 0:
		return "it has local data, in the emptyDir " + pod.Spec.Volumes[scratch].Name
	}
	return ""
}

// dataNote tells of data that a pod's replacement will lack, but for which kubectl refuses no drain.
func dataNote(pod corev1.Pod) string {
	for _, v := range pod.Spec.Volumes {
		if v.HostPath != nil {
			return "what it has in " + v.HostPath.Path + " stays on this machine"
		}
		if v.Ephemeral != nil {
			return "its ephemeral volume " + v.Name + " is deleted with it"
		}
	}
	return ""
}

// describePods says what a drain would do with each pod. The pods that would stop it come first.
func describePods(toMove, skipped []corev1.Pod, budgets budgets, volumes volumes) []Pod {
	all := []Pod{}
	for _, pod := range skipped {
		all = append(all, newPod(pod, Skip, skipReason(pod)))
	}
	for _, pod := range toMove {
		isBlocked, budgetNote := budgets.check(pod)
		refused := refusal(pod)
		switch {
		case refused != "" && isBlocked:
			all = append(all, newPod(pod, Refuse, refused+"; and "+budgetNote))
		case refused != "":
			all = append(all, newPod(pod, Refuse, refused))
		case isBlocked:
			all = append(all, newPod(pod, Blocked, budgetNote))
		case pod.DeletionTimestamp != nil:
			all = append(all, newPod(pod, Evict, "it has been told to end"))
		case isFinished(pod):
			all = append(all, newPod(pod, Evict, "it has finished"))
		default:
			pinned := volumes.whyPinned(pod.Namespace, claims(pod))
			note := cmp.Or(pinned, dataNote(pod), budgetNote, "its controller will replace it")
			all = append(all, newPod(pod, Evict, note))
		}
	}
	order := []OnDrain{Refuse, Blocked, Evict, Skip}
	slices.SortFunc(all, func(a, b Pod) int {
		return cmp.Or(
			slices.Index(order, a.OnDrain)-slices.Index(order, b.OnDrain),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return all
}

func newPod(pod corev1.Pod, onDrain OnDrain, reason string) Pod {
	described := Pod{
		Namespace:   pod.Namespace,
		Name:        pod.Name,
		UID:         string(pod.UID),
		Phase:       pod.Status.Phase,
		Terminating: pod.DeletionTimestamp != nil,
		OnDrain:     onDrain,
		Reason:      reason,
	}
	if owner := metav1.GetControllerOf(&pod); owner != nil {
		described.Owner = new(owner.Kind + "/" + owner.Name)
	}
	for name, amount := range resource.PodRequests(&pod, resource.PodResourcesOptions{}) {
		if kube.IsGPUResource(string(name)) {
			described.GPUs += amount.Value()
		}
	}
	return described
}

func path(pod corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func isFinished(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isEnding(pod corev1.Pod) bool { return isFinished(pod) || pod.DeletionTimestamp != nil }

func isOfDaemonSet(pod corev1.Pod) bool {
	owner := metav1.GetControllerOf(&pod)
	return owner != nil && owner.Kind == "DaemonSet"
}
