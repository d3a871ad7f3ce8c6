// Package promapi is a client for the range queries of the Prometheus HTTP
// API, as VictoriaMetrics and other stores serve it.
//
// Its errors name a cause and a remedy, and never hold the store's credentials.
package promapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Range is the points at which a query is evaluated, in Unix seconds, both ends included.
type Range struct {
	Start, End, Step int64
}

// Series is one series of a reply, in the order in which the store wrote it.
type Series struct {
	Labels []Label
	Points []Point
}

// Label is one label of a series. Both strings are valid UTF-8.
type Label struct {
	Name, Value string
}

// Point is a value at a time in Unix seconds.
type Point struct {
	Time, Value float64
}

// Client queries one store. It is safe for concurrent use.
type Client struct {
	endpoint string
	timeout  time.Duration
	http     *http.Client
	redactor redactor
}

// New returns a client for the store at base. The timeout covers one query,
// from connecting to the last byte of the reply.
func New(base *url.URL, timeout time.Duration) *Client {
	return &Client{
		endpoint: base.JoinPath("api/v1/query_range").String(),
		timeout:  timeout,
		redactor: newRedactor(base.User),
		http: &http.Client{
			// A redirect is usually a login page, and following it would turn the POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// QueryRange calls visit for each series as it arrives, and returns the store's warnings.
// The slices of a Series are reused after visit returns. An error from visit ends the query.
// A reply can turn out bad after its last series, so on error discard all that was visited.
func (c *Client) QueryRange(ctx context.Context, query string, r Range, visit func(Series) error) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	warnings, err := c.queryRange(ctx, query, r, visit)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("the store gave no whole reply before the timeout of %s; "+
			"check its load, make the query cheaper, or raise QUERY_TIMEOUT_SECS", c.timeout)
	}
	return warnings, err
}

func (c *Client) queryRange(ctx context.Context, query string, r Range, visit func(Series) error) ([]string, error) {
	form := url.Values{
		"query": {query},
		"start": {strconv.FormatInt(r.Start, 10)},
		"end":   {strconv.FormatInt(r.End, 10)},
		"step":  {strconv.FormatInt(r.Step, 10)},
		// VictoriaMetrics and Thanos each have a word for "fail rather than leave data out".
		"deny_partial_response": {"1"},
		"partial_response":      {"false"},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, c.unreachable(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "cluster-health-api")
	// Not sent. It lets net/http repeat the POST when the store has just closed an idle connection.
	req.Header["Idempotency-Key"] = nil

	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, c.refused(resp)
	}
	return decodeReply(resp.Body, c.redactor, visit)
}
