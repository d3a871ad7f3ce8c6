// Package promapi is a client for the range queries of the Prometheus HTTP
// API, as VictoriaMetrics and other stores serve it.
//
// Its errors name a cause and a remedy, and never hold the store's credentials.
package promapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// ParallelQueries is how many queries a caller should run at once.
// It leaves most of a small store's query slots to the store's other users.
const ParallelQueries = 4

// Client sends one batch of range queries to a store. It is safe for concurrent use.
type Client struct {
	endpoint *url.URL
	timeout  time.Duration
	headers  http.Header
	params   url.Values
	http     *http.Client
	retrier  retrier
	redactor redactor
	// certRequestVersion is the TLS version under which the store asked for a client certificate, or 0 if it has not.
	certRequestVersion *atomic.Uint32
	clockOffset        atomic.Int64 // a time.Duration
}

// Close ends the client's connections. Call it after the last query has returned.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
}

// Retries returns how often a query has been sent again.
func (c *Client) Retries() int { return int(c.retrier.retries.Load()) }

// Request is a range query, and what to do with its result.
type Request struct {
	Query string
	Range series.Range

	// Visit is called for each series as it arrives, and ends the query if it fails.
	// The slices of a series are reused, so it must not keep them.
	Visit func(series.Series) error
	// Discard drops all that Visit has been given, before the query is sent again.
	// It is optional. Without it, a reply that breaks off after its first series is a failure.
	Discard func()
}

// form returns the parameters that describe the request.
func (r Request) form() url.Values {
	return url.Values{
		"query": {r.Query},
		"start": {strconv.FormatInt(r.Range.Start, 10)},
		"end":   {strconv.FormatInt(r.Range.End, 10)},
		"step":  {strconv.FormatInt(r.Range.Step, 10)},
		// Ask VictoriaMetrics and Thanos to fail, and not to leave data out. Other stores ignore both.
		"deny_partial_response": {"1"},
		"partial_response":      {"false"},
		// VictoriaMetrics' cache would hide samples that arrive late. For Thanos, send sets a header.
		"nocache": {"1"},
	}
}

// IsOwnParam reports whether the client sets a parameter itself, so that Access.Params may not.
func IsOwnParam(name string) bool {
	return Request{}.form().Has(name)
}

// QueryRange runs a query, and returns the store's warnings. If the store turns the query away, it is sent again a few times.
// A reply can turn out bad after its last series, so on an error the caller must discard all that it has visited.
func (c *Client) QueryRange(ctx context.Context, r Request) (warnings []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	err = c.retrier.do(ctx, func() (err error) {
		hasVisited := false
		warnings, err = c.send(ctx, r.form(), func(s series.Series) error {
			hasVisited = true
			return r.Visit(s)
		})
		if brokenOff, ok := errors.AsType[turnedAwayError](err); ok && hasVisited {
			if r.Discard == nil {
				return brokenOff.unavailableError
			}
			r.Discard()
		}
		return err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, unavailableError{fmt.Errorf("the store gave no whole reply before the timeout of %s; "+
			"check its load, make the query cheaper, or raise QUERY_TIMEOUT_SECS", c.timeout)}
	}
	return warnings, err
}

// send is one try of a query.
func (c *Client) send(ctx context.Context, form url.Values, visit func(series.Series) error) ([]string, error) {
	maps.Copy(form, c.params)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, c.transportError(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Cache-Control", "no-store")
	body, err := c.do(req)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return decodeReply(body, c.redactor, visit)
}

// do sends a request with the store's credentials, and returns the body of a successful reply, which the caller must close.
func (c *Client) do(req *http.Request) (io.ReadCloser, error) {
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "cluster-health-api")
	maps.Copy(req.Header, c.headers)
	req.Host = cmp.Or(c.headers.Get("Host"), req.Host) // net/http ignores Host in req.Header
	// This lets net/http repeat the POST if the store has just closed an idle connection. A nil header is not sent.
	req.Header["Idempotency-Key"] = nil

	sent := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.transportError(err)
	}
	c.clockOffset.Store(int64(clockOffset(resp.Header, sent, time.Now())))
	if resp.StatusCode == http.StatusOK && resp.ContentLength != 0 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, c.statusError(resp)
	}
	return nil, malformed("it is empty") // The reply is complete, so this is not a lost connection.
}
