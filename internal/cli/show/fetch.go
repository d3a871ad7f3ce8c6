// Package show prints for the terminal: a snapshot fetched from /health, and the node view.
package show

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

const (
	fetchTimeout = time.Minute
	// maxBodyBytes is the largest snapshot. It fits the default MAX_SERIES with the longest HISTORY_DAYS.
	maxBodyBytes = 512 << 20
)

// ParseURL reads an address as people type it: the scheme and /health may be left out.
// Like Fetch, it never repeats the address, which may hold a password.
func ParseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	isHTTP := err == nil && u.Host != "" && slices.Contains([]string{"http", "https"}, u.Scheme)
	// Refuse an @ that is not part of a login. An unescaped /, ? or # turns the start of a password into the host, which errors repeat.
	hasStrayAt := isHTTP && u.User == nil && strings.Contains(text, "@")
	if !isHTTP || hasStrayAt {
		return nil, errors.New("the address is not an http or https URL; write one such as http://127.0.0.1:8080/health")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/health"
	}
	return u, nil
}

// Fetch gets and decodes the snapshot at address.
func Fetch(ctx context.Context, address *url.URL) (snapshot.Snapshot, error) {
	status, body, err := get(ctx, address)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if err != nil {
		return snapshot.Snapshot{}, fmt.Errorf("cannot fetch the snapshot: %s; check the URL and that the service is running",
			safetext.Excerpt(err.Error()))
	}
	if status != http.StatusOK {
		return snapshot.Snapshot{}, statusError(status, body)
	}
	snap, err := snapshot.Decode(body)
	if err != nil {
		return snapshot.Snapshot{}, fmt.Errorf("the answer is not a snapshot (%w); %s", err, checkURL)
	}
	// Any server may have answered, and no secret may be printed.
	for _, group := range snap.Groups {
		for i, row := range group.Rows {
			group.Rows[i].Name = safetext.MaskSecrets(row.Name)
		}
	}
	return snap, nil
}

const checkURL = "check that the URL is the /health of a cluster-health-api"

func get(ctx context.Context, address *url.URL) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, nil, err
	}
	resp, err := (&http.Client{Timeout: fetchTimeout}).Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes+1))
	if len(body) > maxBodyBytes {
		err = errors.New("the answer is over the limit of 512 MiB")
	}
	return resp.StatusCode, body, err
}

func statusError(status int, body []byte) error {
	text := http.StatusText(status)
	remedy := checkURL
	var own string
	if msgpack.Unmarshal(body, &own) == nil {
		text = own
	}
	if status == http.StatusServiceUnavailable {
		remedy = "the service is starting or its last refresh failed, and its log says why"
	}
	return fmt.Errorf("the server answered HTTP %d (%s); %s", status, safetext.Excerpt(text), remedy)
}
