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

	"github.com/cluster-health/cluster-health/internal/series"
)

// ParallelQueries is how many queries a caller should run at once.
// It leaves most of a small store's query slots to the store's other users.
const ParallelQueries = 4

// Store describes how to reach a metrics store.
type Store struct {
	URL     *url.URL // the base URL. It may hold a password, so never print it.
	Access  Access
	Timeout time.Duration // limits one query, from connecting to the last byte of the reply
}

// Client sends range queries to one store. It is safe for concurrent use.
type Client struct {
	endpoint *url.URL
	timeout  time.Duration
	headers  http.Header
	http     *http.Client
	redactor redactor
	// certRequestVersion is the TLS version under which the store asked for a client certificate, or 0 if it has not.
	certRequestVersion *atomic.Uint32
}

// NewClient reads the store's token and certificate files, and returns a client that the caller must Close.
//
// Make a new client for each batch of queries, so that the files can rotate. Clients share no
// connections, so a connection never outlives the certificate that it was made with.
func (s Store) NewClient() (*Client, error) {
	creds, err := s.Access.read()
	if err != nil {
		return nil, err
	}
	certRequestVersion := new(atomic.Uint32)
	transport := &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		ForceAttemptHTTP2:      true,
		IdleConnTimeout:        90 * time.Second, // ends a connection that was not idle yet when Close was called
		TLSClientConfig: &tls.Config{
			RootCAs: creds.roots,
			GetClientCertificate: func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
				certRequestVersion.Store(uint32(request.Version))
				return &creds.certificate, nil
			},
		},
	}
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: s.URL}) // the transport asks again, and reports any error
	return &Client{
		endpoint: s.URL.JoinPath("api/v1/query_range"),
		timeout:  s.Timeout,
		headers:  creds.headers,
		http: &http.Client{
			Transport: transport,
			// A redirect is usually a login page, and following it would turn the POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		redactor:           newRedactor(creds.headers, s.URL, proxy),
		certRequestVersion: certRequestVersion,
	}, nil
}

// Close ends the client's connections. Call it after the last query has returned.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
}

// QueryRange runs a query, calls visit for each series as it arrives, and returns the store's warnings.
// An error from visit ends the query. The slices of a series are reused, so visit must not keep them.
// A reply can turn out bad after its last series, so on an error the caller must discard all that it has visited.
func (c *Client) QueryRange(ctx context.Context, query string, r series.Range, visit func(series.Series) error) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	warnings, err := c.queryRange(ctx, query, r, visit)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, unavailableError{fmt.Errorf("the store gave no whole reply before the timeout of %s; "+
			"check its load, make the query cheaper, or raise QUERY_TIMEOUT_SECS", c.timeout)}
	}
	return warnings, err
}

func (c *Client) queryRange(ctx context.Context, query string, r series.Range, visit func(series.Series) error) ([]string, error) {
	form := url.Values{
		"query": {query},
		"start": {strconv.FormatInt(r.Start, 10)},
		"end":   {strconv.FormatInt(r.End, 10)},
		"step":  {strconv.FormatInt(r.Step, 10)},
		// Ask VictoriaMetrics and Thanos to fail, and not to leave data out. Other stores ignore both.
		"deny_partial_response": {"1"},
		"partial_response":      {"false"},
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, c.transportError(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "cluster-health-api")
	maps.Copy(req.Header, c.headers)
	req.Host = cmp.Or(c.headers.Get("Host"), req.Host) // net/http ignores Host in req.Header
	// This lets net/http repeat the POST if the store has just closed an idle connection. A nil header is not sent.
	req.Header["Idempotency-Key"] = nil

	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.transportError(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, c.statusError(resp)
	}
	if resp.ContentLength == 0 {
		return nil, malformed("it is empty") // The reply is complete, so this is not a lost connection.
	}
	return decodeReply(resp.Body, c.redactor, visit)
}
