package health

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

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// demanding passes a query on only if it has a header, and otherwise repeats all of its headers, as a careless gateway does.
func demanding(name, value string, status int) e2e.Fault {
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
func startTLSProxy(t testing.TB, store *testbed.Store, serverCA, clientCA *e2e.Identity) *e2e.Proxy {
	t.Helper()
	return e2e.StartProxyWith(t, store, func(server *httptest.Server) {
		server.TLS = &tls.Config{Certificates: []tls.Certificate{e2e.NewIdentity(t, "store", serverCA).Certificate}}
		if clientCA != nil {
			server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
			server.TLS.ClientCAs = x509.NewCertPool()
			server.TLS.ClientCAs.AddCert(clientCA.Leaf)
		}
		server.EnableHTTP2 = true
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
	})
}

func TestATokenIsTrimmedRotatedAndNeverPrinted(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(demanding("Authorization", "Bearer first-t0ken", http.StatusUnauthorized))
	file := e2e.TempFile(t, "\ufeff first-t0ken\r\n")
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), "METRICS_TOKEN_FILE=" + file, `METRICS_HEADERS={"X-Api-Key": "an-api-k3y"}`, "LOG_LEVEL=debug", e2e.WithAdmin}
	s := e2e.StartService(t, front.URL, env...)
	s.AwaitHealth()

	front.Inject(demanding("Authorization", "Bearer second-t0ken", http.StatusUnauthorized))
	s.ExpectFailure("HTTP 401", "denied", "Authorization:[***]", "X-Api-Key:[***]", "METRICS_TOKEN_FILE")
	checked := e2e.Run(t, e2e.Settings(front.URL, env...), e2e.ServiceProgram, "check")
	e2e.ExpectText(t, checked.Stdout, "HTTP 401")

	e2e.ReplaceFile(t, file, "second-t0ken")
	s.AwaitHealth()
	e2e.Must(t, os.Remove(file))
	s.ExpectFailure("METRICS_TOKEN_FILE: the file cannot be read")
	e2e.ExpectNoSecret(t, fmt.Sprint(s.Output(), checked, string(s.Admin("/metrics").Body)), "t0ken", "Bearer first-t0ken", "an-api-k3y")
}

func TestBytesAfterAReplyAreNotLogged(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Form.Get("query") != e2e.NodeQuery {
			e2e.Stalling(w, r, store) // keeps the refresh, and so the other connection, open
			return
		}
		reply := e2e.RealReply(r, store)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s%s", len(reply), reply, r.Header.Get("Authorization"))
			_ = conn.Close()
		}
	})
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery, "Slow", e2e.NodeQuery+" > 0"), "METRICS_TOKEN_FILE="+e2e.TempFile(t, "t0ken"), "QUERY_TIMEOUT_SECS=1")
	s.ExpectFailure("before the timeout")
	e2e.ExpectNoSecret(t, s.Output(), "t0ken")
}

func TestHeadersReachTheStore(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if got := r.Host + " " + r.Header.Get("X-Scope-OrgID") + " " + r.UserAgent(); got != "mimir.test team-a|team-b ours" {
			t.Errorf("the store got %q", got)
		}
		store.ServeHTTP(w, r)
	})
	e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery),
		`METRICS_HEADERS={"X-Scope-OrgID": "team-a|team-b", "host": "mimir.test", "User-Agent": "ours"}`).AwaitHealth()
}

func TestTheCAAndTheClientCertificateRotate(t *testing.T) {
	t.Parallel()
	ca := e2e.NewIdentity(t, "ca", nil)
	otherCA := e2e.NewIdentity(t, "other", nil)
	front := startTLSProxy(t, e2e.SharedStore(), ca, ca)
	caFile := e2e.TempFile(t, otherCA.CertPEM)
	pairFile := e2e.TempFile(t, "")
	present := func(name string, issuer *e2e.Identity) {
		client := e2e.NewIdentity(t, name, issuer)
		e2e.ReplaceFile(t, pairFile, client.KeyPEM+client.CertPEM)
	}
	present("stranger", otherCA)
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin,
		"METRICS_CA_FILE="+caFile, "METRICS_CERT_FILE="+pairFile, "METRICS_KEY_FILE="+pairFile)
	s.ExpectFailure("unknown authority", "set METRICS_CA_FILE")

	e2e.ReplaceFile(t, caFile, otherCA.CertPEM+ca.CertPEM)
	s.ExpectFailure("it asks for a client certificate")
	s.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")

	present("first", ca)
	s.AwaitHealth()

	// A connection that was kept would go on showing the first certificate.
	front.Inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "seen: "+r.TLS.PeerCertificates[0].Subject.CommonName, http.StatusForbidden)
	})
	s.ExpectFailure("seen: first")
	present("second", ca)
	s.ExpectFailure("seen: second")
}

// startForwardProxy sends all that comes with a login to the plain or the TLS address of a store, whatever host it names.
func startForwardProxy(t testing.TB, login string, store *testbed.Store, tlsURL string) *e2e.Proxy {
	t.Helper()
	forward := e2e.StartProxy(t, store)
	authorize := demanding("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)), http.StatusProxyAuthRequired)
	forward.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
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
	store := e2e.SharedStore()
	ca := e2e.NewIdentity(t, "ca", nil)
	forward := startForwardProxy(t, "me:pr0xy-right", store, startTLSProxy(t, store, ca, nil).URL)
	for variable, storeURL := range map[string]string{"HTTP_PROXY": "http://store.test", "https_proxy": "https://store.test"} {
		startWith := func(password string) e2e.Service {
			return e2e.StartService(t, storeURL, e2e.Groups("Nodes", e2e.NodeQuery), "METRICS_CA_FILE="+e2e.TempFile(t, ca.CertPEM), e2e.WithAdmin,
				variable+"="+strings.Replace(forward.URL, "//", "//me:"+password+"@", 1))
		}
		startWith("pr0xy-right").AwaitHealth()
		wrong := startWith("pr0xy-wrong")
		wrong.ExpectFailure("HTTP 407", "credentials in "+strings.ToUpper(variable))
		wrong.ExpectProbe("/readyz", http.StatusServiceUnavailable, "rejected")
		e2e.ExpectNoSecret(t, wrong.Output(), "pr0xy", "me:pr0xy-wrong")
	}
}
