package actions

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// job is a drain or a terminate that is under way.
type job struct {
	req    Request
	target *target // as it was at the start
	ctx    context.Context
	stop   context.CancelCauseFunc
	ended  chan struct{} // closed once it evicts no more

	// Only its own goroutine uses these.
	progress Progress
	seen     map[types.UID]bool // the pods that it has had to move
	arrivals int                // the rounds that found a new one
}

func newJob(ctx context.Context, req Request, t *target, progress Progress, pods []corev1.Pod) *job {
	j := &job{req: req, target: t, ended: make(chan struct{}), progress: progress, seen: map[types.UID]bool{}}
	j.ctx, j.stop = context.WithCancelCause(ctx)
	j.see(pods)
	return j
}

// see returns those of the pods that are new to the job.
func (j *job) see(pods []corev1.Pod) (arrived []string) {
	for _, pod := range pods {
		if !j.seen[pod.UID] {
			j.seen[pod.UID] = true
			arrived = append(arrived, path(pod))
		}
	}
	return arrived
}

// stoppedError is why a job was stopped.
type stoppedError string

func (e stoppedError) Error() string { return string(e) }

// cancel needs no answer from the cluster, so a drain can be stopped while that is down.
func (s *Service) cancel(ctx context.Context, key nodes.Key, req Request) (Result, *Error) {
	stopped, err := s.stop(ctx, key, "it was cancelled")
	if err != nil {
		return s.recordError(req, nil, explain(err))
	}
	if stopped != nil {
		return s.record(req, stopped.target, done("the %s is stopped, and the node stays cordoned", stopped.req.Action)), nil
	}
	if _, err := s.read(ctx, key, ""); err != nil && explain(err).Kind == NotFound {
		return s.recordError(req, nil, explain(err)) // After a typing error, 200 would hide that a drain goes on.
	}
	return s.record(req, nil, done("this console runs no drain on the node")), nil
}

// stop stops a node's job, and returns it once it has ended. It returns nil if there is none.
func (s *Service) stop(ctx context.Context, key nodes.Key, why stoppedError) (*job, error) {
	j := s.memory.recall(key).job
	if j == nil {
		return nil, nil
	}
	j.stop(why)
	select {
	case <-j.ended:
		return j, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
