// Package kube lists the nodes of a Kubernetes cluster, and their Leases. It only reads.
package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for a kubeconfig with that auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cluster-health/cluster-health/internal/nodes"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// InCluster is the context that stands for the pod's own service account.
const InCluster = "in-cluster"

// Cluster reads the nodes of one cluster.
type Cluster struct {
	name, context string
	labels        []string
	timeout       time.Duration
	reading       *semaphore.Weighted // held while a read runs
}

// NewCluster returns a Cluster that keeps only the given labels of each node. It does not connect until List is called.
func NewCluster(name, context string, labels []string, timeout time.Duration) *Cluster {
	return &Cluster{name: name, context: context, labels: labels, timeout: timeout, reading: semaphore.NewWeighted(1)}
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
	source := nodes.Source{Kind: nodes.KindKubernetes, Name: c.name, State: nodes.OK, Warnings: warnings}
	if err == nil {
		return nodes.Listing{Source: source, Nodes: found}
	}
	source.State, source.Reason = nodes.Unreachable, err.Error()
	if errors.As(err, new(misconfiguredError)) || errors.Is(err, statusError(http.StatusUnauthorized)) || errors.Is(err, statusError(http.StatusForbidden)) {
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
	api, err := connect(c.context)
	if err != nil {
		return nil, nil, misconfiguredError{err}
	}
	defer utilnet.CloseIdleConnectionsFor(api.http.Transport)

	found, err = list(ctx, api, "/api/v1/nodes", "Node", func(n node) (string, nodes.Facts) { return n.Metadata.Name, n.facts(c.labels) })
	if err != nil {
		return nil, nil, err
	}
	if len(found) == 0 {
		return nil, nil, misconfiguredError{errors.New("the cluster lists no nodes at all; check that the context is the right one")}
	}

	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
	heartbeats, err := list(ctx, api, leases, "Lease", func(l lease) (string, time.Time) { return l.Metadata.Name, l.Spec.RenewTime })
	if status, _ := errors.AsType[statusError](err); status == http.StatusForbidden || status == http.StatusNotFound {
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

type api struct {
	base *url.URL
	http *http.Client
}

func connect(contextName string) (api, error) {
	config, err := loadConfig(contextName)
	if err != nil {
		return api{}, err
	}
	config.UserAgent = "cluster-health-api"
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	// Send an id-token that cannot be refreshed as a plain token. client-go would keep the first one for good.
	if provider := config.AuthProvider; provider != nil && provider.Name == "oidc" && provider.Config["refresh-token"] == "" {
		config.AuthProvider, config.BearerToken = nil, provider.Config["id-token"]
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	transport, transportErr := rest.TransportFor(config)
	if err = errors.Join(err, transportErr); err != nil {
		return api{}, badContextError(contextName, err)
	}
	// Follow no redirect, which would take the credentials along.
	return api{base, &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}, nil
}

func loadConfig(contextName string) (*rest.Config, error) {
	if contextName == InCluster {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, errors.New("this is not a pod with a service account token; mount one, or name a kubeconfig context in NODE_CLUSTERS")
		}
		return config, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // Migrating would write files.
	kubeconfig, err := rules.Load()
	switch {
	case err != nil: // The error is not repeated, since it may quote the file.
		return nil, errors.New("the kubeconfig cannot be read or parsed; check KUBECONFIG, and try: kubectl config view")
	case kubeconfig.Contexts[contextName] == nil:
		return nil, fmt.Errorf("the kubeconfig has no context %s; check NODE_CLUSTERS and KUBECONFIG, and see: kubectl config get-contexts", safetext.Quote(contextName))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, contextName, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, badContextError(contextName, err)
	}
	return config, nil
}

func badContextError(contextName string, err error) error {
	cause := safetext.Excerpt(err.Error())
	if strings.ContainsAny(cause, "@/") {
		cause = "a file or URL that it names is bad" // Its name may be a secret that was put in the wrong place.
	}
	return fmt.Errorf("the context %s cannot be used (%s); correct it in the kubeconfig", safetext.Quote(contextName), cause)
}

func transportError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // The wrapper repeats the URL.
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return misconfiguredError{fmt.Errorf("%s; check the server and its certificate authority in the kubeconfig", safetext.Excerpt(err.Error()))}
	}
	if text := err.Error(); strings.HasPrefix(text, "getting credentials") || strings.Contains(text, "invalid header field") {
		return fmt.Errorf("cannot log in: %s; check the user's token or login plugin in the kubeconfig", safetext.Excerpt(text))
	}
	return fmt.Errorf("cannot reach the API server: %s; check that it runs, and the way to it", safetext.Excerpt(err.Error()))
}
