package kube

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/nodes"
)

// These are replies that a real API server will not give on demand. The system tests have the rest.

func listFrom(t *testing.T, timeout time.Duration, user string, handler http.HandlerFunc) nodes.Listing {
	return clusterAt(t, timeout, user, handler).List(t.Context())
}

func clusterAt(t *testing.T, timeout time.Duration, user string, handler http.HandlerFunc) *Cluster {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf(`{kind: Config, apiVersion: v1, clusters: [{name: c, cluster: {server: "%s/prefix", insecure-skip-tls-verify: true}}],
		users: [{name: u, user: %s}], contexts: [{name: x, context: {cluster: c, user: u}}]}`, server.URL, user)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
	return NewCluster("c", "x", Labels{}, timeout)
}

const withToken = "{token: hunter2}"

func TestAnExpiredPageTokenStartsTheListAgain(t *testing.T) {
	var asked []string
	got := listFrom(t, time.Minute, withToken, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, strings.TrimPrefix(r.URL.RequestURI(), "/prefix/api/v1/nodes?"))
		switch len(asked) {
		case 1, 3, 4:
			fmt.Fprintf(w, `{"kind": "NodeList", "metadata": {"continue": %q}, "items": [{"metadata": {"name": "n%d"}}]}`, map[int]string{1: "a+", 3: "b"}[len(asked)], len(asked))
		case 2:
			w.WriteHeader(http.StatusGone)
		default:
			_, _ = io.WriteString(w, `{"kind": "LeaseList", "items": null}`)
		}
	})
	if _, isKept := got.Nodes["n1"]; got.State != nodes.OK || len(got.Nodes) != 2 || isKept {
		t.Errorf("got %+v", got)
	}
	if got, want := strings.Join(asked[:4], " "), "limit=500 continue=a%2B&limit=500 limit=500 continue=b&limit=500"; got != want {
		t.Errorf("asked for %s, want %s", got, want)
	}
}

func TestRetryAfterIsHonouredInAPollAndAcrossPolls(t *testing.T) {
	var asked []time.Time
	cluster := clusterAt(t, time.Minute, withToken, func(w http.ResponseWriter, _ *http.Request) {
		asked = append(asked, time.Now())
		switch len(asked) {
		case 2:
			_, _ = io.WriteString(w, `{"kind": "NodeList", "items": [{"metadata": {"name": "n"}}]}`)
		case 3:
			_, _ = io.WriteString(w, `{"kind": "LeaseList"}`)
		default:
			w.Header().Set("Retry-After", map[int]string{1: "1", 4: "300"}[len(asked)])
			http.Error(w, "Too many requests", http.StatusTooManyRequests)
		}
	})
	if got := cluster.List(t.Context()); got.State != nodes.OK || asked[1].Sub(asked[0]) < time.Second {
		t.Errorf("got %+v, from requests at %v", got, asked)
	}
	for _, want := range []string{"HTTP 429", "has asked to be left alone"} {
		if got := cluster.List(t.Context()); got.State != nodes.Unreachable || !strings.Contains(got.Reason, want) || len(asked) != 4 {
			t.Errorf("want %q; got %+v, after %d requests", want, got, len(asked))
		}
	}
}

func TestWhatIsUnreachable(t *testing.T) {
	const oneNode = `{"kind": "NodeList", "items": [{"metadata": {"name": "n"}}]}`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{429, "Too many requests, hunter2", "HTTP 429"},
		{410, "", "HTTP 410"},
		{302, "", "HTTP 302"},
		{200, "<html>hunter2", "not a Kubernetes list"},
		{200, oneNode[:40], "cut off"},
		{200, "{}", "not a NodeList"},
		{200, oneNode, "not a LeaseList"},
	} {
		got := listFrom(t, time.Minute, withToken, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		if got.State != nodes.Unreachable || got.Nodes != nil || !strings.Contains(got.Reason, c.want) || strings.Contains(got.Reason, "hunter2") {
			t.Errorf("%d %s gives %+v", c.status, c.body, got)
		}
	}
}

func TestAServerOrALoginPluginThatHangsTimesOut(t *testing.T) {
	// The plugin ends when its folder is removed.
	plugin := fmt.Sprintf(`{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh,
		args: [-c, 'while [ -d "$0" ]; do sleep 0.1; done', %q]}}`, t.TempDir())
	for _, user := range []string{withToken, plugin} {
		got := listFrom(t, 200*time.Millisecond, user, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		if got.State != nodes.Unreachable || !strings.Contains(got.Reason, "no whole answer within 200ms") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestABadKubeconfigIsExplainedWithoutItsSecrets(t *testing.T) {
	for user, want := range map[string]string{
		"{token: [hunter2]}":                                 "cannot be read or parsed",
		"{tokenFile: hunter2}":                               "a file or URL that it names is bad",
		"{client-certificate: hunter2, client-key: hunter2}": "a file or URL that it names is bad",
		"{token: hunter2, username: hunter2 }":               `the context "x" cannot be used`,
	} {
		got := listFrom(t, time.Minute, user, nil)
		if got.State != nodes.Misconfigured || !strings.Contains(got.Reason, want) || strings.Contains(got.Reason, "hunter2") {
			t.Errorf("%s gives %+v", user, got)
		}
	}
}

func TestLogins(t *testing.T) {
	for _, token := range []string{"first", "rotated"} {
		user := "{auth-provider: {name: oidc, config: {idp-issuer-url: 'https://id.test', client-id: c, id-token: " + token + "}}}"
		got := listFrom(t, time.Minute, user, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+token {
				w.WriteHeader(http.StatusForbidden)
			}
		})
		if !strings.Contains(got.Reason, "HTTP 403") {
			t.Errorf("the %s token gives %+v", token, got)
		}
	}
	got := listFrom(t, time.Minute, "{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: no-such-plugin}}", nil)
	if !strings.Contains(got.Reason, "cannot log in") || !strings.Contains(got.Reason, "no-such-plugin") {
		t.Errorf("got %+v", got)
	}
}
