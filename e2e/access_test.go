package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// demanding passes a query on only if it has a header, and otherwise repeats all of its headers, as a careless gateway does.
func demanding(name, value string, status int) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get(name) == value {
			store.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintln(w, "denied", r.Header, base64.StdEncoding.EncodeToString([]byte(r.Header.Get(name))))
	}
}

// startTLSProxy starts a proxy that speaks TLS. It demands a client certificate from clientCA, unless that is nil.
func startTLSProxy(t testing.TB, store *testbed.Store, serverCA, clientCA *identity) *proxy {
	t.Helper()
	return startProxyWith(t, store, func(server *httptest.Server) {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{newIdentity(t, "store", serverCA).Certificate}}
		if clientCA != nil {
			server.TLS.ClientAuth, server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
			server.TLS.ClientCAs.AddCert(clientCA.Leaf)
		}
		server.EnableHTTP2 = true
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
	})
}

func TestATokenIsTrimmedRotatedAndNeverPrinted(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(demanding("Authorization", "Bearer first-t0ken", http.StatusUnauthorized))
	file := tempFile(t, "\ufeff first-t0ken\r\n")
	env := []string{groups("Nodes", nodeQuery), "METRICS_TOKEN_FILE=" + file, `METRICS_HEADERS={"X-Api-Key": "an-api-k3y"}`, "LOG_LEVEL=debug", withAdmin}
	s := startService(t, front.URL, env...)
	s.awaitHealth()

	front.inject(demanding("Authorization", "Bearer second-t0ken", http.StatusUnauthorized))
	s.expectFailure("HTTP 401", "denied", "Authorization:[***]", "X-Api-Key:[***]", "METRICS_TOKEN_FILE")
	checked := run(t, settings(front.URL, env...), serviceProgram, "check")
	expectText(t, checked.stdout, "HTTP 401")

	replaceFile(t, file, "second-t0ken")
	s.awaitHealth()
	must(t, os.Remove(file))
	s.expectFailure("METRICS_TOKEN_FILE: the file cannot be read")
	expectNoSecret(t, fmt.Sprint(s.Output(), checked, string(s.admin("/metrics").body)), "t0ken", "Bearer first-t0ken", "an-api-k3y")
}

func TestBytesAfterAReplyAreNotLogged(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") != nodeQuery {
			stalling(w, r, store) // keeps the refresh, and so the other connection, open
			return
		}
		reply := realReply(r, store)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s%s", len(reply), reply, r.Header.Get("Authorization"))
			_ = conn.Close()
		}
	})
	s := startService(t, front.URL, groups("Nodes", nodeQuery, "Slow", nodeQuery+" > 0"), "METRICS_TOKEN_FILE="+tempFile(t, "t0ken"), "QUERY_TIMEOUT_SECS=1")
	s.expectFailure("before the timeout")
	expectNoSecret(t, s.Output(), "t0ken")
}

func TestHeadersReachTheStore(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if got := r.Host + " " + r.Header.Get("X-Scope-OrgID") + " " + r.UserAgent(); got != "mimir.test team-a|team-b ours" {
			t.Errorf("the store got %q", got)
		}
		store.ServeHTTP(w, r)
	})
	startService(t, front.URL, groups("Nodes", nodeQuery),
		`METRICS_HEADERS={"X-Scope-OrgID": "team-a|team-b", "host": "mimir.test", "User-Agent": "ours"}`).awaitHealth()
}

func TestTheCAAndTheClientCertificateRotate(t *testing.T) {
	t.Parallel()
	ca, otherCA := newIdentity(t, "ca", nil), newIdentity(t, "other", nil)
	front := startTLSProxy(t, sharedStore(), ca, ca)
	caFile, pairFile := tempFile(t, otherCA.certPEM), tempFile(t, "")
	present := func(name string, issuer *identity) {
		client := newIdentity(t, name, issuer)
		replaceFile(t, pairFile, client.keyPEM+client.certPEM)
	}
	present("stranger", otherCA)
	s := startService(t, front.URL, groups("Nodes", nodeQuery), withAdmin,
		"METRICS_CA_FILE="+caFile, "METRICS_CERT_FILE="+pairFile, "METRICS_KEY_FILE="+pairFile)
	s.expectFailure("unknown authority", "set METRICS_CA_FILE")

	replaceFile(t, caFile, otherCA.certPEM+ca.certPEM)
	s.expectFailure("it asks for a client certificate")
	s.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	present("first", ca)
	s.awaitHealth()

	// A connection that was kept would go on showing the first certificate.
	front.inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "seen: "+r.TLS.PeerCertificates[0].Subject.CommonName, http.StatusForbidden)
	})
	s.expectFailure("seen: first")
	present("second", ca)
	s.expectFailure("seen: second")
}

// startForwardProxy sends all that comes with a login to the plain or the TLS address of a store, whatever host it names.
func startForwardProxy(t testing.TB, login string, store *testbed.Store, tlsURL string) *proxy {
	t.Helper()
	forward := startProxy(t, store)
	authorize := demanding("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)), http.StatusProxyAuthRequired)
	forward.inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodConnect {
			next = tunnelTo(strings.TrimPrefix(tlsURL, "https://"))
		}
		authorize(w, r, next)
	})
	return forward
}

func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer func() { _ = far.Close() }()
		if near, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer func() { _ = near.Close() }()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(near, far) }()
			_, _ = io.Copy(far, near)
		}
	}
}

func TestTheProxyVariables(t *testing.T) {
	t.Parallel()
	store, ca := sharedStore(), newIdentity(t, "ca", nil)
	forward := startForwardProxy(t, "me:pr0xy-right", store, startTLSProxy(t, store, ca, nil).URL)
	for variable, storeURL := range map[string]string{"HTTP_PROXY": "http://store.test", "https_proxy": "https://store.test"} {
		startWith := func(password string) service {
			return startService(t, storeURL, groups("Nodes", nodeQuery), "METRICS_CA_FILE="+tempFile(t, ca.certPEM), withAdmin,
				variable+"="+strings.Replace(forward.URL, "//", "//me:"+password+"@", 1))
		}
		startWith("pr0xy-right").awaitHealth()
		wrong := startWith("pr0xy-wrong")
		wrong.expectFailure("HTTP 407", "credentials in "+strings.ToUpper(variable))
		wrong.expectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
		expectNoSecret(t, wrong.Output(), "pr0xy", "me:pr0xy-wrong")
	}
}
