package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// Detail is one node as its cluster has it now. It is the body of /node/detail.
type Detail struct {
	Cluster      string      `json:"cluster"`
	Name         string      `json:"node"`
	UID          string      `json:"uid"`
	State        nodes.State `json:"state"`
	Schedulable  bool        `json:"schedulable"`
	Fenced       bool        `json:"fenced"`
	Pods         []Pod       `json:"pods"`         // nil if the account may not list them
	LocalVolumes []string    `json:"localVolumes"` // the same
	Recovery     *Recovery   `json:"recovery"`     // nil unless the node is down or drained
	Progress     *Progress   `json:"progress"`     // of the latest drain or terminate
	LastAction   *Result     `json:"lastAction"`
	Actions      []Action    `json:"actions"` // those that the account may do, and that suit the node
	Warnings     []string    `json:"warnings"`

	Node nodes.Node `json:"-"`
	// Obstacles has what a guard would now say against an action, for as long as its cause lasts.
	Obstacles map[Action]*Error `json:"-"`
	IsDeleted bool              `json:"-"` // the console has seen the node, and it is gone
}

// Detail reads a node and its pods. It changes nothing in the cluster.
// After an error it still has what the console remembers: a delete, or a drain that can be stopped.
func (s *Service) Detail(ctx context.Context, cluster, node string) (Detail, *Error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	key, err := s.key(cluster, node)
	if err != nil {
		return Detail{}, explain(err)
	}
	detail, err := s.detail(ctx, key)
	if err != nil {
		memory := s.memory.recall(key)
		return Detail{
			Cluster:    key.Cluster,
			Name:       key.Name,
			Progress:   memory.progress,
			LastAction: memory.last,
			IsDeleted:  explain(err).Kind == NotFound && s.hasSeen(key),
		}, explain(err)
	}
	return detail, nil
}

func (s *Service) detail(ctx context.Context, key nodes.Key) (Detail, error) {
	t, err := s.read(ctx, key, "")
	if err != nil {
		return Detail{}, err
	}
	found, err := s.survey(ctx, t)
	if err != nil {
		return Detail{}, err
	}
	memory := s.memory.noteAffected(t, found.toMove)
	d := Detail{
		Cluster:     key.Cluster,
		Name:        key.Name,
		UID:         string(t.object.UID),
		State:       t.State,
		Schedulable: !t.Unschedulable,
		Fenced:      t.Fenced,
		Progress:    memory.progress,
		LastAction:  memory.last,
		Actions:     s.offers(t, found.denied),
		Warnings:    []string{},
		Node:        t.Node,
		Obstacles:   s.obstacles(t, found),
	}
	warnIf := func(holds bool, warning string) {
		if holds {
			d.Warnings = append(d.Warnings, warning)
		}
	}
	warnIf(found.podsHidden, "the node's pods are unknown; let the account list pods in all namespaces")
	warnIf(found.budgetsHidden, "a pod marked evict may be blocked; let the account list poddisruptionbudgets")
	warnIf(found.volumesHidden, "the node's local volumes are unknown; let the account list persistentvolumes")
	warnIf(found.denied != nil, "some actions are not offered, since the account may not "+strings.Join(found.denied, " or "))
	warnIf(t.object.DeletionTimestamp != nil, "the node is being deleted, and waits for its finalizers: "+some(t.object.Finalizers))
	warnIf(t.Fenced && t.Ready.IsTrue(), "the node runs again, but takes no pods until it is unfenced")
	if wait := d.Obstacles[Fence]; wait != nil && wait.Code == justStarted {
		d.Warnings = append(d.Warnings, wait.Message)
	}
	if !found.volumesHidden {
		d.LocalVolumes = append([]string{}, found.volumes.names()...)
	}
	if found.podsHidden {
		return d, nil
	}
	d.Pods = describePods(found.toMove, found.skipped, found.budgets, found.volumes)
	if memory.incident.isOpen() {
		ofCluster := s.memory.affectedIn(t.Cluster)
		d.Recovery, err = t.recovery(ctx, memory.incident.affected, ofCluster, found.toMove, found.volumes)
	}
	return d, err
}

// surroundings is what a cluster has on a node. A part is hidden if the account may not list it.
type surroundings struct {
	toMove, skipped                          []corev1.Pod
	budgets                                  budgets
	volumes                                  volumes
	denied                                   []string
	podsHidden, budgetsHidden, volumesHidden bool
}

// survey asks for the parts side by side, since the API server may be far from the operator's laptop.
func (s *Service) survey(ctx context.Context, t *target) (found surroundings, err error) {
	all, ctx := errgroup.WithContext(ctx)
	optional := func(isHidden *bool, read func() error) {
		all.Go(func() error {
			err := read()
			*isHidden = apierrors.IsForbidden(err)
			if *isHidden {
				return nil
			}
			return err
		})
	}
	optional(&found.podsHidden, func() (err error) {
		found.toMove, err = t.podsToMove(ctx)
		if err == nil {
			found.skipped, err = t.skippedPods(ctx, found.toMove)
		}
		return err
	})
	optional(&found.budgetsHidden, func() (err error) {
		found.budgets, err = t.budgets(ctx)
		return err
	})
	optional(&found.volumesHidden, func() (err error) {
		found.volumes, err = t.localVolumes(ctx)
		return err
	})
	if s.opts.Enabled {
		all.Go(func() (err error) {
			found.denied, err = t.deniedRights(ctx, Actions()...)
			return err
		})
	}
	err = all.Wait()
	return found, err
}

// offers returns the actions that the account may do, that the node's state allows, and that would change something.
func (s *Service) offers(t *target, denied []string) []Action {
	return slices.DeleteFunc(Actions(), func(action Action) bool {
		isDenied := slices.ContainsFunc(action.rights(), func(right string) bool { return slices.Contains(denied, right) })
		if !s.opts.Enabled || isDenied {
			return true
		}
		return s.isDone(t, Request{Action: action}) || s.guardState(t, action) != nil
	})
}

// obstacles runs the guards on what has been read already.
func (s *Service) obstacles(t *target, found surroundings) map[Action]*Error {
	if !s.opts.Enabled {
		return nil
	}
	ofPods := map[Action]error{
		Drain:  guardPods(Request{Action: Drain}, found.toMove),
		Delete: guardDelete(t, found.toMove, found.volumes),
	}
	all := map[Action]*Error{}
	for _, action := range Actions() {
		if err := cmp.Or(s.guardState(t, action), ofPods[action]); err != nil {
			all[action] = explain(err)
		}
	}
	return all
}
