package actions

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/util/podutils"
)

// budgets is the disruption budgets of a cluster.
type budgets []policyv1.PodDisruptionBudget

func (t *target) budgets(ctx context.Context) (budgets, error) {
	list, err := t.client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	return list.Items, err
}

// check tells whether the API server would refuse to evict a pod now, and what its budget allows. The note is empty if none applies.
// A dry run of the eviction would tell the same, but takes the right to evict, and some webhooks act on it.
func (all budgets) check(pod corev1.Pod) (isBlocked bool, note string) {
	if isEnding(pod) || pod.Status.Phase == corev1.PodPending {
		return false, ""
	}
	var budget policyv1.PodDisruptionBudget
	var names []string
	for _, b := range all {
		if b.Namespace != pod.Namespace {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) {
			budget = b
			names = append(names, b.Name)
		}
	}
	status := budget.Status
	policy := budget.Spec.UnhealthyPodEvictionPolicy
	alwaysAllows := policy != nil && *policy == policyv1.AlwaysAllow
	isMet := status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	sparesUnready := alwaysAllows || isMet
	switch {
	case len(names) > 1:
		return true, fmt.Sprintf("it is under several disruption budgets (%s), and Kubernetes evicts no such pod; keep only one", strings.Join(names, ", "))
	case names == nil, !podutils.IsPodReady(&pod) && sparesUnready:
		return false, ""
	case status.ObservedGeneration < budget.Generation:
		return true, fmt.Sprintf("the disruption budget %s has not been worked out yet", budget.Name)
	case status.DisruptionsAllowed <= 0:
		return true, fmt.Sprintf("the disruption budget %s has no room: it needs %d healthy, and has %d", budget.Name, status.DesiredHealthy, status.CurrentHealthy)
	}
	return false, fmt.Sprintf("the disruption budget %s lets %d go at a time", budget.Name, status.DisruptionsAllowed)
}
