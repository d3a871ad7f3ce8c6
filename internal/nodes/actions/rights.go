package actions

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rights returns what the account needs for the action, beyond the right to list nodes.
// Each is a verb and a resource of the core API, in all namespaces.
func (a Action) rights() []string {
	switch a {
	case Cancel:
		return nil
	case Drain:
		return []string{"patch nodes", "list pods", "create pods/eviction"}
	case Terminate:
		return []string{"patch nodes", "list pods", "delete pods"}
	case Delete:
		return []string{"delete nodes", "list pods", "list persistentvolumes"}
	}
	return []string{"patch nodes"}
}

// deniedRights asks the cluster about the rights that the actions need, and returns those that the account lacks.
func (t *target) deniedRights(ctx context.Context, actions ...Action) (denied []string, err error) {
	var needed []string
	for _, action := range actions {
		needed = append(needed, action.rights()...)
	}
	slices.Sort(needed)
	for _, right := range slices.Compact(needed) {
		var asked authorizationv1.ResourceAttributes
		asked.Verb, asked.Resource, _ = strings.Cut(right, " ")
		asked.Resource, asked.Subresource, _ = strings.Cut(asked.Resource, "/")
		if asked.Resource == "nodes" {
			asked.Name = t.Name
		}
		spec := authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &asked}
		review := &authorizationv1.SelfSubjectAccessReview{Spec: spec}
		review, err = t.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			denied = append(denied, right)
		}
	}
	return denied, nil
}
