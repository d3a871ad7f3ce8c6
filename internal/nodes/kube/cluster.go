// Package kube lists the nodes of a Kubernetes cluster, and their Leases. It only reads.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// Cluster reads the nodes of one cluster.
type Cluster struct {
	name, context string
	labels        Labels
	timeout       time.Duration

	reading   *semaphore.Weighted // held while a read runs; it guards notBefore
	notBefore time.Time           // the end of the last Retry-After
}

// NewCluster returns a Cluster that does not connect until List is called.
func NewCluster(name, context string, labels Labels, timeout time.Duration) *Cluster {
	return &Cluster{
		name:    name,
		context: context,
		labels:  labels,
		timeout: timeout,
		reading: semaphore.NewWeighted(1),
	}
}

// misconfiguredError marks a failure that will last until someone changes a setting.
type misconfiguredError struct{ error }

// List reads the nodes and their Leases, and always returns within the timeout. A failure is reported
// in the state of the listing. Each call loads the credentials anew, so that they can rotate.
func (c *Cluster) List(ctx context.Context) nodes.Listing {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	// Read in the background, because a login plugin cannot be cancelled. One that hangs is not started a second time.
	done := make(chan nodes.Listing, 1)
	if c.reading.Acquire(ctx, 1) == nil {
		go func() {
			defer c.reading.Release(1)
			done <- c.listing(c.read(ctx))
		}()
	}
	select {
	case listing := <-done:
		if listing.State == nodes.OK || ctx.Err() == nil {
			return listing
		}
	case <-ctx.Done():
	}
	return c.listing(nil, nil, fmt.Errorf("no whole answer within %s; check the API server, the way to it, and any login plugin", c.timeout))
}

func (c *Cluster) listing(found map[string]nodes.Facts, warnings []string, err error) nodes.Listing {
	source := nodes.Source{
		Kind:     nodes.KindKubernetes,
		Name:     c.name,
		Cluster:  c.name,
		State:    nodes.OK,
		Warnings: warnings,
	}
	if err == nil {
		return nodes.Listing{Source: source, Nodes: found}
	}
	source.State = nodes.Unreachable
	source.Reason = err.Error()
	isDenied := errors.Is(err, statusError(http.StatusUnauthorized)) || errors.Is(err, statusError(http.StatusForbidden))
	if isDenied || errors.As(err, new(misconfiguredError)) {
		source.State = nodes.Misconfigured
	}
	return nodes.Listing{Source: source}
}

func (c *Cluster) read(ctx context.Context) (found map[string]nodes.Facts, warnings []string, err error) {
	// The caller's recover does not cover this goroutine. Unlike panics.Catch, this leaves out the stack, since the view shows the error.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug, which is worth reporting: %v", cause)
		}
	}()
	connection, err := Connect(c.context, "cluster-health-api")
	if err != nil {
		return nil, nil, misconfiguredError{err}
	}
	defer utilnet.CloseIdleConnectionsFor(connection.HTTP.Transport)
	api := api{Connection: connection, notBefore: &c.notBefore}

	found, err = list(ctx, api, "/api/v1/nodes", "Node", func(n node) (string, nodes.Facts) { return n.Metadata.Name, n.facts(c.labels) })
	if err != nil {
		return nil, nil, err
	}
	if len(found) == 0 {
		return nil, nil, misconfiguredError{errors.New("the cluster lists no nodes at all; check that the context is the right one")}
	}

	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
	heartbeats, err := list(ctx, api, leases, "Lease", func(l lease) (string, time.Time) {
		return l.Metadata.Name, l.Spec.RenewTime
	})
	status, _ := errors.AsType[statusError](err)
	if status == http.StatusForbidden || status == http.StatusNotFound {
		return found, []string{"Leases cannot be listed, so a node is lost only some time after Ready becomes Unknown; " +
			"for heartbeats, let the account list leases in kube-node-lease"}, nil
	}
	// Any other error fails the whole read, because without its Lease a lost node could seem to recover.
	for name, facts := range found {
		facts.Heartbeat = heartbeats[name]
		found[name] = facts
	}
	return found, nil, err
}
