package promapi

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

func startServer(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func clientFor(t *testing.T, base string) *Client {
	u, err := url.Parse(base)
	if err != nil {
		t.Fatal(err)
	}
	client, err := NewConnector(Store{URL: u, Timeout: time.Minute}).NewClient()
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func ask(t *testing.T, client *Client, query string) error {
	_, err := client.QueryRange(t.Context(), Request{Query: query, Range: series.Range{Start: 86400, End: 172800, Step: 86400}, Visit: func(series.Series) error { return nil }})
	return err
}

func TestRequest(t *testing.T) {
	const query = " a+b & 100% #$1 ${1} \\d\r\n\tü; "
	for base, wantPath := range map[string]string{
		"":                      "/api/v1/query_range",
		"/":                     "/api/v1/query_range",
		"/select/0/prometheus":  "/select/0/prometheus/api/v1/query_range",
		"/select/0/prometheus/": "/select/0/prometheus/api/v1/query_range",
		"/a%2Fb/1:2//":          "/a%2Fb/1:2/api/v1/query_range",
	} {
		server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
			if err := r.ParseForm(); err != nil || r.Method != http.MethodPost || r.RequestURI != wantPath {
				t.Errorf("base %q: got %s %s, %v", base, r.Method, r.RequestURI, err)
			}
			if got := r.Header.Get("Cache-Control"); got != "no-store" {
				t.Errorf("Cache-Control is %q", got)
			}
			want := url.Values{
				"query": {query}, "start": {"86400"}, "end": {"172800"}, "step": {"86400"},
				"deny_partial_response": {"1"}, "partial_response": {"false"}, "nocache": {"1"},
			}
			if diff := cmp.Diff(want, r.Form); diff != "" {
				t.Error(diff)
			}
			_, _ = io.WriteString(w, matrix())
		})
		if err := ask(t, clientFor(t, server.URL+base), query); err != nil {
			t.Error(err)
		}
	}
}

func TestHTTPErrorsNameCauseAndRemedy(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{422, `{"status":"error","error":"too many\npoints"}`, "HTTP 422 Unprocessable Entity: too many points; correct the query"},
		{422, strings.Repeat("context ", 9000) + "the cause", "the cause; correct the query"},
		{400, "unsupported path", "HTTP 400 Bad Request: unsupported path; check the query, and the base path"},
		{401, "", "HTTP 401 Unauthorized; check the credentials"},
		{407, "", "HTTP 407 Proxy Authentication Required; check the credentials in HTTP_PROXY"},
		{404, "\x1b[2J", `HTTP 404 Not Found: \u001b[2J; check that METRICS_URL is the store's base URL`},
		{200, "", "not a range query result: it is empty"},
		{408, "", "HTTP 408 Request Timeout; check the store's health"},
		{429, "", "HTTP 429 Too Many Requests; raise the store's limits"},
		{503, matrix(), "; check the store's health"},
		{206, matrix(), "HTTP 206"},
	} {
		server := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, err := clientFor(t, server.URL).send(t.Context(), url.Values{}, nil)
		wantError(t, err, c.want)
		if want := c.status == 408 || c.status == 429 || c.status == 503; IsUnavailable(err) != want {
			t.Errorf("%d: IsUnavailable is not %v", c.status, want)
		}
	}
}

func TestRedirectIsNamedAndNotFollowed(t *testing.T) {
	for _, status := range []int{301, 302, 303, 307, 308} {
		server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/login" {
				t.Errorf("followed a %d", status)
				return
			}
			http.Redirect(w, r, "/login?token=secret", status)
		})
		wantError(t, ask(t, clientFor(t, server.URL), "up"), "a redirect to "+server.URL+"/login, which is not followed")
	}
}

func TestCredentialsAreSentAndNeverRepeated(t *testing.T) {
	for _, user := range []*url.Userinfo{url.UserPassword("reader", `hunter2 /"é<`), url.User("hunter2token")} {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		for _, status := range []int{200, 400} {
			server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != "Basic "+basic {
					t.Errorf("Authorization = %q", got)
				}
				w.WriteHeader(status)
				echo := fmt.Sprintf("rejected %s %s:%s %q %s", basic, user.Username(), password, password, user)
				fmt.Fprintf(w, `{"status":"error","error":%q}`, echo)
			})
			client := clientFor(t, strings.Replace(server.URL, "//", "//"+user.String()+"@", 1))
			rejected := ask(t, client, "up")
			server.Close()
			unreachable := ask(t, client, "up")

			wantError(t, rejected, "rejected ***")
			wantError(t, unreachable, "cannot reach the store")
			if text := fmt.Sprint(rejected, unreachable); strings.Contains(text, "hunter2") || strings.Contains(text, basic[:12]) {
				t.Errorf("a secret is in: %s", text)
			}
		}
	}
}

func TestAConnectionThatTheStoreDropsWhileIdleIsNoFailure(t *testing.T) {
	var requests atomic.Int32
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, matrix())
	})
	client := clientFor(t, server.URL)
	for range 2 {
		if err := ask(t, client, "up"); err != nil {
			t.Fatal(err)
		}
	}
	if got := requests.Load(); got != 3 {
		t.Errorf("%d requests, want 3", got)
	}
}
