package e2e

import (
	"io"
	"net/http"
	"testing"
)

func (c Console) Get(path string) Response {
	c.T.Helper()
	return c.Service.Get(path, "Authorization", "Bearer "+c.Token)
}

type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Request sends a request from the page's origin, with further header names and values in turn.
func Request(t testing.TB, method, url string, headers ...string) Response {
	t.Helper()
	req, err := http.NewRequestWithContext(Patiently(t), method, url, nil)
	Must(t, err)
	req.Header.Set("Origin", PageOrigin)
	return roundTrip(t, req, headers...)
}

func roundTrip(t testing.TB, req *http.Request, headers ...string) Response {
	t.Helper()
	req.Close = true // or shutdown would give the connection time
	req.Header.Set("Accept-Encoding", "identity")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req) // follows no redirect
	Must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	Must(t, err)
	return Response{resp.StatusCode, resp.Header, body}
}

func (s Service) Get(path string, headers ...string) Response {
	s.T.Helper()
	return Request(s.T, http.MethodGet, s.URL+path, headers...)
}
