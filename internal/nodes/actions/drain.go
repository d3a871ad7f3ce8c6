package actions

import (
	"context"
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
)

const (
	roundInterval = 2 * time.Second
	// maxArrivals is how often new pods may turn up on the node before a job gives up. One that tolerates the cordon could be evicted for ever.
	maxArrivals = 3
)

// Progress is how far a drain or a terminate has come.
type Progress struct {
	Action    Action    `json:"action"`
	Outcome   Outcome   `json:"outcome"`
	StartedAt time.Time `json:"startedAt"`
	Total     int       `json:"total"`     // pods to move
	Remaining int       `json:"remaining"` // of those, how many are still on the node
	Message   string    `json:"message"`   // what it waits for, or how it ended
}

// start cordons the node, and prepares the job that empties it. A terminate takes the place of a drain.
func (s *Service) start(ctx context.Context, t *target, req Request) (Result, error) {
	if err := t.setCordon(ctx, true); err != nil {
		return Result{}, err
	}
	if s.memory.recall(t.Key).runningAction(t) == req.Action {
		return Result{Outcome: Started, Message: fmt.Sprintf("a %s is under way already", req.Action)}, nil
	}
	if _, err := s.stop(ctx, t.Key, stoppedError("a "+req.Action+" took its place")); err != nil {
		return Result{}, err
	}
	pods, err := t.podsToMove(ctx)
	if err != nil {
		return Result{}, newError(Broken, "cluster_error", "the node is cordoned, but its pods cannot be listed: %s", explain(err))
	}
	result := done("cordoned, and the node has no pod to move")
	if len(pods) > 0 {
		result = Result{Outcome: Started, Message: "cordoned, with " + format.Count(len(pods), "pod") + " to move"}
	}
	progress := Progress{
		Action:    req.Action,
		Outcome:   result.Outcome,
		StartedAt: now(),
		Total:     len(pods),
		Remaining: len(pods),
		Message:   result.Message,
	}
	if result.Outcome == Started {
		result.job = newJob(s.jobsCtx, req, t, progress, pods)
	}
	s.memory.update(t, func(m *nodeMemory) {
		drained := m.incident.carryOver(t) // t is from before the cordon, so this ends an earlier drain that was uncordoned.
		drained.isDrain = true
		m.job = result.job
		m.progress = &progress
		m.incident = drained.with(pods, t.ListedAt)
	})
	return result, nil
}

// run moves pods, round after round, until none is left or the job is stopped. A cluster that fails for a while only holds it up.
//
// The rounds stand in for drain.Helper.DeleteOrEvictPods. That deletes pods if discovery shows no eviction, gives up at
// the first failed request, and goes on with a blocked pod by its name, even once a StatefulSet has made that anew on another node.
func (s *Service) run(j *job) {
	defer j.stop(nil)
	progress := &j.progress
	for progress.Outcome == Started {
		err := s.round(j)
		switch {
		case err == nil && progress.Remaining == 0:
			progress.Outcome = Done
			progress.Message = format.Count(progress.Total, "pod") + " left the node, which stays cordoned"
		case j.ctx.Err() != nil:
			progress.Outcome = Cancelled
			progress.Message = fmt.Sprintf("the %s was stopped, since %s; pods that were told to end still do", j.req.Action, context.Cause(j.ctx))
		case err != nil && explain(err).Kind != Broken:
			progress.Outcome = Failed
			progress.Message = fmt.Sprintf("the %s has failed: %s", j.req.Action, explain(err))
		case err != nil:
			progress.Message = "trying again, since " + explain(err).Message
		}
		s.memory.update(j.target, func(m *nodeMemory) {
			m.progress = new(*progress)
			if progress.Outcome != Started {
				m.job = nil
			}
		})
		if progress.Outcome == Started {
			select {
			case <-j.ctx.Done():
			case <-time.After(roundInterval):
			}
		}
	}
	s.record(j.req, j.target, Result{Outcome: progress.Outcome, Message: progress.Message})
	close(j.ended)
}

// round reads the node and its pods anew, and asks each pod that has not yet agreed to leave.
func (s *Service) round(j *job) error {
	progress := &j.progress
	ctx, cancel := context.WithTimeout(j.ctx, requestTimeout)
	defer cancel()
	t, err := s.read(ctx, j.target.Key, j.target.object.UID)
	if err != nil {
		return err
	}
	j.target.client = t.client // for the last Event, by when the first credentials may have expired
	if !t.Unschedulable {
		return newError(Refused, "uncordoned", "someone has uncordoned the node; run it again if that was a mistake")
	}
	pods, err := t.podsToMove(ctx)
	if err != nil {
		return err
	}
	s.memory.noteAffected(t, pods)
	arrived := j.see(pods)
	progress.Total = len(j.seen)
	progress.Remaining = len(pods)
	if arrived != nil {
		j.arrivals++
		if j.arrivals > maxArrivals {
			return newError(Refused, "pods_return", "pods keep coming to the node in spite of the cordon, such as %s; take away their toleration or nodeName", some(arrived))
		}
	}
	if err := guardPods(j.req, pods); err != nil {
		return err
	}
	held, err := t.remove(ctx, pods, j.req.Action)
	switch {
	case held != nil:
		progress.Message = "waiting for " + some(held)
	case t.isMute() && !t.Fenced:
		progress.Message = "waiting for " + format.Count(len(pods), "pod") + " to end, which the node cannot confirm; if its machine is off, fence it"
	default:
		progress.Message = "waiting for " + format.Count(len(pods), "pod") + " to end: " + somePods(pods)
	}
	return err
}
