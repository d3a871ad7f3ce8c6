package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

const (
	pageSize     = "500"
	maxPageBytes = 64 << 20 // ten times a page of realistic nodes
	maxRestarts  = 3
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
	}
	return fmt.Sprintf("the API server answered HTTP %d %s; %s", int(status), http.StatusText(int(status)), remedy)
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
	for next, restarts := "", 0; ; {
		var p page[Item]
		err := api.get(ctx, path, next, &p)
		switch {
		case errors.Is(err, statusError(http.StatusGone)) && restarts < maxRestarts: // the token for the next page has expired
			clear(found)
			next, restarts = "", restarts+1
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
		if next = p.Metadata.Continue; next == "" {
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
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.base.JoinPath(path).String()+"?"+query.Encode(), nil)
	if err != nil {
		return transportError(err)
	}
	req.Header.Set("Accept", "application/json")
	resp, err := a.http.Do(req)
	if err != nil {
		return transportError(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return statusError(resp.StatusCode)
	}
	// Decode as a stream, so that images and managed fields, which are most of a node, are never held in memory.
	if json.UnmarshalRead(io.LimitReader(resp.Body, maxPageBytes), into) != nil {
		return errors.New("the answer is cut off, too large, or not a Kubernetes list; check the server's address, and any proxy in front of it")
	}
	return nil
}
