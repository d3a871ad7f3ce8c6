package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const DeskToken = "a-token-for-the-desk"

// WithDesk returns the settings that turn the desk on.
func WithDesk(t testing.TB, database string) []string {
	return []string{WithPage, WithAdmin, "DATABASE=" + database, "DESK_TOKEN_FILE=" + TempFile(t, DeskToken+"\r\n")}
}

// Desk sends a request to a path below /admin/, once the database is open.
func (s Service) Desk(method, path, body string, headers ...string) Response {
	s.T.Helper()
	s.OnAdmin().AwaitText("/metrics", "\ncluster_health_database_up 1\n")
	req, err := http.NewRequestWithContext(Patiently(s.T), method, "http://"+s.AdminAddress()+"/admin/"+path, strings.NewReader(body))
	Must(s.T, err)
	return roundTrip(s.T, req, append(headers, "Authorization", "Bearer "+DeskToken)...)
}

// DeskForm is Desk for a form.
func (s Service) DeskForm(path, values string) Response {
	s.T.Helper()
	return s.Desk(http.MethodPost, path, values, "Content-Type", "application/x-www-form-urlencoded")
}

// Notice runs the notice command on the service's desk.
func (s Service) Notice(args ...string) Outcome {
	s.T.Helper()
	s.Desk(http.MethodGet, "notices", "")
	env := Environment("ADMIN_URL=http://"+s.AdminAddress(), "DESK_TOKEN_FILE="+TempFile(s.T, DeskToken))
	return Run(s.T, env, ServiceProgram, append([]string{"notice"}, args...)...)
}
