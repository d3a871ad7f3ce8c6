package promapi

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// Store describes how to reach a metrics store.
type Store struct {
	URL     *url.URL // the base URL. It may hold a password, so never print it.
	Access  Access
	Timeout time.Duration // limits one query with all its tries, from connecting to the last byte of the reply
}

// Connector makes the clients for a store, and keeps what must outlive them. Its copies share that, and are safe for concurrent use.
type Connector struct {
	Store
	pause     *pause
	redactors *redactorCache
}

// NewConnector returns a Connector. It opens no connection.
func NewConnector(store Store) Connector {
	return Connector{Store: store, pause: &pause{}, redactors: &redactorCache{}}
}

// Secondary returns a Connector for less important queries. When the store tells c to wait,
// they wait too. When it tells them to wait, c goes on, since an extra may never hold up /health.
func (c Connector) Secondary() Connector {
	c.pause = &pause{outer: c.pause}
	return c
}

// PausedFor returns how much longer the store must be left alone, as after a Retry-After, or 0.
func (c Connector) PausedFor() time.Duration { return c.pause.left() }

// NewClient reads the store's token and certificate files, and returns a client that the caller must Close.
//
// Make a new client for each batch of queries, so that the files can rotate. Clients share no
// connections, so a connection never outlives the certificate that it was made with.
func (c Connector) NewClient() (*Client, error) {
	creds, err := c.Access.read()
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
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: c.URL}) // the transport asks again, and reports any error
	return &Client{
		endpoint: c.URL.JoinPath("api/v1/query_range"),
		timeout:  c.Timeout,
		headers:  creds.headers,
		params:   c.Access.Params,
		http: &http.Client{
			Transport: transport,
			// A redirect is usually a login page, and following it would turn the POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		retrier:            retrier{pause: c.pause},
		redactor:           c.redactors.get(secretsIn(creds.headers, c.Access.Params, c.URL, proxy)),
		certRequestVersion: certRequestVersion,
	}, nil
}
