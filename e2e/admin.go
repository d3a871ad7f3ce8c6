package e2e

import (
	"net/http"
	"strings"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

const WithAdmin = "ADMIN_LISTEN=127.0.0.1:0"

func (s Service) AdminAddress() string {
	s.T.Helper()
	address, err := s.Await(Patiently(s.T), `"msg":"admin listening","address":"([^"]+)"`)
	Must(s.T, err)
	return address
}

func (s Service) Admin(path string) Response {
	s.T.Helper()
	return Request(s.T, http.MethodGet, "http://"+s.AdminAddress()+path)
}

// AwaitReady waits until the first refresh and the page's first round have ended. The page can be whole before that.
func (s Service) AwaitReady() {
	s.T.Helper()
	Must(s.T, testbed.Poll(Patiently(s.T), func() (bool, error) { return s.Admin("/readyz").Status == http.StatusOK, nil }))
}

func (s Service) ExpectProbe(path string, status int, text string) {
	s.T.Helper()
	if got := s.Admin(path); got.Status != status || !strings.Contains(string(got.Body), text) {
		s.T.Errorf("%s gives %d %q, want %d %q", path, got.Status, got.Body, status, text)
	}
}
