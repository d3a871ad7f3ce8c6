// Package promapi is a client for the range queries of the Prometheus HTTP
// API, as VictoriaMetrics and other stores serve it.
//
// Its errors name a cause and a remedy, and never hold the store's credentials.
package promapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Range is the points at which a query is evaluated, in Unix seconds, both ends included.
type Range struct {
	Start, End, Step int64
}

// Holds tells whether the points are all on the range, in order of time, and none twice.
func (r Range) Holds(points []Point) bool {
	earliest := r.Start
	for _, point := range points {
		at := int64(point.Time)
		if float64(at) != point.Time || at < earliest || at > r.End || (at-r.Start)%r.Step != 0 {
			return false
		}
		earliest = at + r.Step
	}
	return true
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
	endpoint            *url.URL
	timeout             time.Duration
	headers             http.Header
	http                *http.Client
	redactor            redactor
	askedForCertificate atomic.Uint32 // the TLS version under which the store did, or 0
}

// New returns a client for a store that needs nothing beyond its URL. See Open.
func New(base *url.URL, timeout time.Duration) *Client {
	return Credentials{}.Open(base, timeout)
}

// Open returns a client for the store at base, which the caller must Close. The timeout covers
// one query, from connecting to the last byte of the reply. Clients share no connection,
// so none outlives the certificate that it was made with.
func (cr Credentials) Open(base *url.URL, timeout time.Duration) *Client {
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: base}) // the transport asks again, and reports an error
	c := &Client{
		endpoint: base.JoinPath("api/v1/query_range"),
		timeout:  timeout,
		headers:  cr.headers,
		redactor: newRedactor(cr.headers, base, proxy),
	}
	c.http = &http.Client{
		// A redirect is usually a login page, and following it would turn the POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			OnProxyConnectResponse: checkTunnel,
			ForceAttemptHTTP2:      true,
			IdleConnTimeout:        90 * time.Second, // for a connection that Close finds still winding down
			TLSClientConfig: &tls.Config{
				RootCAs: cr.roots,
				GetClientCertificate: func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
					c.askedForCertificate.Store(uint32(request.Version))
					return &cr.certificate, nil
				},
			},
		},
	}
	return c
}

// Close ends the client's connections. No query may be running.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
}

// QueryRange calls visit for each series as it arrives, and returns the store's warnings.
// The slices of a Series are reused after visit returns. An error from visit ends the query.
// A reply can turn out bad after its last series, so on error discard all that was visited.
func (c *Client) QueryRange(ctx context.Context, query string, r Range, visit func(Series) error) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	warnings, err := c.queryRange(ctx, query, r, visit)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, unavailable{fmt.Errorf("the store gave no whole reply before the timeout of %s; "+
			"check its load, make the query cheaper, or raise QUERY_TIMEOUT_SECS", c.timeout)}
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
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, c.unreachable(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "cluster-health-api")
	maps.Copy(req.Header, c.headers)
	req.Host = cmp.Or(c.headers.Get("Host"), req.Host) // net/http takes this one from here alone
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
	if resp.ContentLength == 0 {
		return nil, malformed("it is empty") // and whole, so no lost connection
	}
	return decodeReply(resp.Body, c.redactor, visit)
}
