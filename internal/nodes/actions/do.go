package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
)

// Do carries out an action, or starts one that goes on. Whatever the outcome, it is logged.
func (s *Service) Do(ctx context.Context, req Request) (Result, *Error) {
	// A client that hangs up must not leave an action half done, or unrecorded.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	key, err := s.key(req.Cluster, req.Node)
	req.Cluster = key.Cluster
	if !s.opts.Enabled {
		err = newError(Denied, "actions_off", "actions are off; start the console with NODE_ACTIONS=true")
	} else if err == nil {
		err = req.validate()
	}
	if err != nil {
		return s.recordError(req, nil, explain(err))
	}
	if req.Action == Cancel {
		return s.cancel(ctx, key, req)
	}

	if err := s.acting[key.Cluster].Acquire(ctx, 1); err != nil {
		return s.recordError(req, nil, explain(err))
	}
	defer s.acting[key.Cluster].Release(1)
	var t *target
	var result Result
	var isRepeat bool
	uid := types.UID(req.UID)
	// A conflict means that the node has changed since its guard was checked.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		t, err = s.read(ctx, key, uid)
		if err != nil {
			return err
		}
		uid = t.object.UID
		if err := s.guard(ctx, t, req); err != nil {
			return err
		}
		isRepeat = s.isDone(t, req)
		result, err = s.apply(ctx, t, req)
		return err
	})
	isGone := err != nil && explain(err).Kind == NotFound
	switch {
	case req.Action == Delete && isGone && s.hasSeen(key):
		return s.record(req, nil, done("the node is gone already")), nil
	case err != nil:
		return s.recordError(req, t, explain(err))
	case isRepeat && result.job == nil:
		return s.record(req, nil, result), nil
	}
	result = s.record(req, t, result)
	if result.job != nil {
		s.jobs.Go(func() { s.run(result.job) }) // only now, so that its end is recorded after its start
	}
	return result, nil
}

// isDone reports whether an action would change nothing, since it has been done or is under way.
func (s *Service) isDone(t *target, req Request) bool {
	running := s.memory.recall(t.Key).runningAction(t)
	return map[Action]bool{
		Cancel:    running == "",
		Drain:     running == Drain && t.Unschedulable,
		Terminate: running == Terminate && t.Unschedulable,
		Cordon:    t.Unschedulable,
		Uncordon:  !t.Unschedulable,
		Fence:     t.isFullyFenced(),
		Unfence:   !t.Fenced,
		Pool:      req.Pool != "" && t.object.Labels[s.opts.Labels.Pool] == req.Pool,
	}[req.Action]
}

// hasSeen tells a node that has been deleted from a name with a typing error.
func (s *Service) hasSeen(key nodes.Key) bool {
	polled, _ := s.opts.View().Node(key)
	return !polled.ListedAt.IsZero() || s.memory.recall(key).uid != ""
}

// apply carries out an action whose guard has passed. The result counts only if there is no error.
func (s *Service) apply(ctx context.Context, t *target, req Request) (Result, error) {
	switch req.Action {
	case Cordon:
		return done("cordoned: the node takes no new pods"), t.setCordon(ctx, true)
	case Uncordon:
		return s.uncordon(ctx, t)
	case Drain, Terminate:
		return s.start(ctx, t, req)
	case Fence:
		if pods, err := t.podsToMove(ctx); err == nil {
			s.memory.noteAffected(t, pods) // They are about to vanish.
		}
		return done("fenced: Kubernetes will release the node's pods and volumes"), t.setFence(ctx, true)
	case Unfence:
		return done("unfenced: the out-of-service taint is gone"), t.setFence(ctx, false)
	case Pool:
		return done("moved to the pool %s", req.Pool), t.patch(ctx, nil, members{s.opts.Labels.Pool: req.Pool})
	case Delete:
		return s.delete(ctx, t)
	}
	return Result{}, fmt.Errorf("a bug, which is worth reporting: no code for %s", req.Action)
}

func (t *target) setCordon(ctx context.Context, on bool) error {
	if t.Unschedulable == on {
		return nil
	}
	return t.patch(ctx, members{"unschedulable": on}, nil)
}

// uncordon stops a drain first, which would evict the pods that come back.
func (s *Service) uncordon(ctx context.Context, t *target) (Result, error) {
	if _, err := s.stop(ctx, t.Key, "the node was uncordoned"); err != nil {
		return Result{}, err
	}
	if err := t.setCordon(ctx, false); err != nil {
		return Result{}, err
	}
	s.memory.update(t, func(m *nodeMemory) { m.incident.isDrain = false })
	if t.Fenced {
		return done("uncordoned, but the node takes no pods until it is unfenced too"), nil
	}
	return done("uncordoned: the node takes new pods"), nil
}

func (t *target) setFence(ctx context.Context, on bool) error {
	isDone := !t.Fenced
	if on {
		isDone = t.isFullyFenced()
	}
	if isDone {
		return nil
	}
	isFence := func(taint corev1.Taint) bool { return taint.Key == kube.OutOfService }
	taints := slices.DeleteFunc(slices.Clone(t.object.Spec.Taints), isFence)
	if on {
		taints = append(taints, corev1.Taint{
			Key:       kube.OutOfService,
			Value:     "nodeshutdown",
			Effect:    corev1.TaintEffectNoExecute,
			TimeAdded: new(metav1.Now()),
		})
	}
	return t.patch(ctx, members{"taints": taints}, nil)
}

func (s *Service) delete(ctx context.Context, t *target) (Result, error) {
	unchanged := metav1.Preconditions{UID: &t.object.UID, ResourceVersion: &t.object.ResourceVersion}
	err := t.client.CoreV1().Nodes().Delete(ctx, t.Name, metav1.DeleteOptions{Preconditions: &unchanged})
	if err != nil {
		return Result{}, err
	}
	if len(t.object.Finalizers) > 0 {
		return Result{
			Outcome: Started,
			Message: "the node will go once its finalizers are done: " + strings.Join(t.object.Finalizers, ", "),
		}, nil
	}
	return done("deleted: the node is no longer in the cluster"), nil
}
