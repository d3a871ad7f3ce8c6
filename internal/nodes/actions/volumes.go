package actions

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// volumes is the PersistentVolumes whose data is on one machine.
type volumes []corev1.PersistentVolume

func (t *target) localVolumes(ctx context.Context) (volumes, error) {
	list, err := t.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	return slices.DeleteFunc(list.Items, func(v corev1.PersistentVolume) bool { return !isLocalTo(t.object, v) }), err
}

// isLocalTo tells a volume on a node's own disk from one that is only tied to its zone, or has copies on other nodes.
// CSI drivers for local disks each have their own label, but all give it the node's name.
func isLocalTo(node *corev1.Node, v corev1.PersistentVolume) bool {
	if v.Spec.NodeAffinity == nil || v.Spec.NodeAffinity.Required == nil {
		return false
	}
	affinity := v.Spec.NodeAffinity.Required
	if matches, _ := nodeaffinity.NewLazyErrorNodeSelector(affinity).Match(node); !matches {
		return false
	}
	namesNode := func(r corev1.NodeSelectorRequirement) bool {
		allowsOne := r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1
		return allowsOne && (r.Values[0] == node.Name || r.Key == corev1.LabelHostname)
	}
	terms := affinity.NodeSelectorTerms
	return v.Spec.Local != nil || v.Spec.HostPath != nil ||
		len(terms) == 1 && slices.ContainsFunc(slices.Concat(terms[0].MatchExpressions, terms[0].MatchFields), namesNode)
}

func (all volumes) names() (names []string) {
	for _, v := range all {
		names = append(names, v.Name)
	}
	return names
}

// whyPinned returns why a pod with the given claims cannot start on another node, or "" if it can.
func (all volumes) whyPinned(namespace string, claims []string) string {
	for _, v := range all {
		claim := v.Spec.ClaimRef
		isClaimed := claim != nil && v.Status.Phase != corev1.VolumeReleased
		if isClaimed && claim.Namespace == namespace && slices.Contains(claims, claim.Name) {
			return "its volume " + v.Name + " is on this machine, so it cannot start on another"
		}
	}
	return ""
}

func claims(pod corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
