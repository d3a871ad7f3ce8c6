// Package actions reads a node's pods, and acts on the node: cordon, drain, fence, delete and the like.
// Unlike the node view, it asks the cluster for each request. Only the node console may import it.
//
// Detail tells what a drain would do, and how the pods are recovering. Do checks an action's guard, and carries it out.
package actions

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/kubernetes"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/nodes/kube"
)

// requestTimeout bounds all the requests to a cluster for one detail, one action or one round of a drain.
const requestTimeout = 45 * time.Second

// Options configures a Service.
type Options struct {
	Contexts map[string]string // the kubeconfig context of each cluster, by its name
	Enabled  bool              // false refuses every action
	Labels   kube.Labels
	Rules    nodes.Rules
	View     func() nodes.View // the latest poll, for what the cluster cannot tell, such as a node's reports
	Logger   *slog.Logger
}

// Service reads nodes and acts on them. It is safe for concurrent use.
type Service struct {
	opts      Options
	connect   func(contextName string) (kubernetes.Interface, error) // Tests give one that needs no cluster.
	startedAt time.Time
	acting    map[string]*semaphore.Weighted // by cluster; held from an action's guard until it is done or under way
	memory    memory

	jobsCtx  context.Context
	stopJobs context.CancelCauseFunc
	jobs     sync.WaitGroup
}

// New returns a Service. The caller must Close it.
func New(opts Options) *Service {
	s := &Service{opts: opts, connect: connect, startedAt: time.Now(), acting: map[string]*semaphore.Weighted{}}
	for cluster := range opts.Contexts {
		s.acting[cluster] = semaphore.NewWeighted(1)
	}
	s.jobsCtx, s.stopJobs = context.WithCancelCause(context.Background())
	return s
}

// Close stops the drains that are under way, and waits until that is recorded or ctx ends. Their nodes stay cordoned.
func (s *Service) Close(ctx context.Context) {
	s.stopJobs(stoppedError("the console was shut down"))
	done := make(chan struct{})
	go func() {
		s.jobs.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
