package actions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	// parallelRequests bounds what one drain asks of the API server at once.
	parallelRequests = 8
	// evictionTimeout outlasts an admission webhook's default of 10 s. client-go would follow Retry-After for minutes.
	evictionTimeout = 15 * time.Second
)

// remove evicts each pod that is not yet ending, or for Terminate deletes it. It returns the pods that are held for now,
// each with the cause, and an error if one is refused for good.
func (t *target) remove(ctx context.Context, pods []corev1.Pod, action Action) (held []string, err error) {
	answers := make([]error, len(pods))
	var all errgroup.Group
	all.SetLimit(parallelRequests)
	for i, pod := range pods {
		if pod.DeletionTimestamp == nil {
			all.Go(func() error {
				answers[i] = t.removeOne(ctx, pod, action)
				return nil
			})
		}
	}
	_ = all.Wait() // One pod's error must not stop the others.
	for i, answer := range answers {
		switch {
		case answer == nil, apierrors.IsNotFound(answer):
		case apierrors.IsConflict(answer): // The name is another pod's by now. If not, the next round asks again.
		case isFinal(answer):
			err = cmp.Or(err, error(newError(Denied, "forbidden", "the pod %s cannot be removed: %s", path(pods[i]), explain(answer))))
		default:
			held = append(held, fmt.Sprintf("%s (%s)", path(pods[i]), whyHeld(answer)))
		}
	}
	return held, err
}

// removeOne names the pod's UID. A request that is told to wait is sent again, and by then a StatefulSet
// may have started a pod of that name on another node.
func (t *target) removeOne(ctx context.Context, pod corev1.Pod, action Action) error {
	ctx, cancel := context.WithTimeout(ctx, evictionTimeout)
	defer cancel()
	pods := t.client.CoreV1().Pods(pod.Namespace)
	onlyThisPod := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	if action == Terminate {
		return pods.Delete(ctx, pod.Name, *onlyThisPod)
	}
	return pods.EvictV1(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: onlyThisPod,
	})
}

// isFinal reports whether an eviction was refused by RBAC or a policy, so that another try is of no use.
func isFinal(err error) bool {
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return false // The namespace's own deletion will remove the pod.
	}
	return apierrors.IsForbidden(err) ||
		apierrors.IsBadRequest(err) ||
		apierrors.IsInvalid(err) ||
		apierrors.IsMethodNotSupported(err)
}

func whyHeld(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return safetext.Excerpt(cause.Message)
	}
	return explain(err).Message
}
