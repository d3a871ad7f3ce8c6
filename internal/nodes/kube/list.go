package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cluster-health/cluster-health/internal/web/retryafter"
)

const (
	pageSize     = "500"
	maxPageBytes = 64 << 20 // ten times a page of realistic nodes
	maxRestarts  = 3
	maxTries     = 4 // of a request that is answered with Retry-After
)

// statusError is an HTTP status other than 200. The body is left out, since a proxy may repeat the token in it.
type statusError int

func (status statusError) Error() string {
	remedy := "check the API server, and any proxy in front of it"
	switch status {
	case http.StatusUnauthorized:
		remedy = "renew the token or certificate"
	case http.StatusForbidden:
		remedy = "log in as an account that may list nodes"
	case http.StatusTooManyRequests:
		remedy = "check its load, or raise NODE_POLL_SECS"
	}
	return fmt.Sprintf("the API server answered HTTP %d %s; %s", int(status), http.StatusText(int(status)), remedy)
}

// api sends the requests of one read.
type api struct {
	Connection
	notBefore *time.Time // outlives the read, since a Retry-After may be longer than a poll
}

type page[Item any] struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Continue string `json:"continue"`
	} `json:"metadata"`
	Items []Item `json:"items"`
}

// list reads every page, and keeps of each item only what reduce returns.
func list[Item, Value any](ctx context.Context, api api, path, kind string, reduce func(Item) (string, Value)) (map[string]Value, error) {
	found := map[string]Value{}
	next := "" // the token for the next page
	restarts := 0
	for {
		var p page[Item]
		err := api.get(ctx, path, next, &p)
		switch {
		case errors.Is(err, statusError(http.StatusGone)) && restarts < maxRestarts: // the token for the next page has expired
			clear(found)
			next = ""
			restarts++
			continue
		case err != nil:
			return nil, err
		case p.Kind != kind+"List":
			return nil, fmt.Errorf("the answer is not a %sList; check the server's address in the kubeconfig", kind)
		}
		for _, item := range p.Items {
			name, value := reduce(item)
			found[name] = value
		}
		next = p.Metadata.Continue
		if next == "" {
			return found, nil
		}
	}
}

func (a api) get(ctx context.Context, path, next string, into any) error {
	// Send no resourceVersion, because with 0 the server may ignore the limit.
	query := url.Values{"limit": {pageSize}}
	if next != "" {
		query.Set("continue", next)
	}
	for tries := 1; ; tries++ {
		if err := a.awaitTurn(ctx); err != nil {
			return err
		}
		err := a.getOnce(ctx, a.base.JoinPath(path).String()+"?"+query.Encode(), into)
		wait := time.Until(*a.notBefore)
		if wait <= 0 || tries == maxTries || !hasTime(ctx, wait) {
			return err
		}
	}
}

// awaitTurn waits out a Retry-After, or fails at once if that would outlast the read.
func (a api) awaitTurn(ctx context.Context) error {
	wait := time.Until(*a.notBefore)
	if wait > 0 && !hasTime(ctx, wait) {
		return fmt.Errorf("the API server has asked to be left alone for %s more; check its load", wait.Round(time.Second))
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

func hasTime(ctx context.Context, wait time.Duration) bool {
	deadline, _ := ctx.Deadline()
	return wait < time.Until(deadline)
}

func (a api) getOnce(ctx context.Context, address string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return TransportError(err)
	}
	req.Header.Set("Accept", "application/json")
	resp, err := a.HTTP.Do(req)
	if err != nil {
		return TransportError(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		*a.notBefore = time.Now().Add(retryafter.Parse(resp.Header))
		return statusError(resp.StatusCode)
	}
	// Decode as a stream, so that images and managed fields, which are most of a node, are never held in memory.
	if json.UnmarshalRead(io.LimitReader(resp.Body, maxPageBytes), into) != nil {
		return errors.New("the answer is cut off, too large, or not a Kubernetes list; check the server's address, and any proxy in front of it")
	}
	return nil
}
