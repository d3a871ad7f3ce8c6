package page

import (
	"net/http"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestPrivateReportsAreOnlyOnTheAdminPortBehindItsToken(t *testing.T) {
	t.Parallel()
	const token = "a-token-that-only-reads"
	store := e2e.OddFleet(t, e2e.NewTimeline())
	env := []string{e2e.WithPage, e2e.WithAdmin, e2e.Groups("Nodes", e2e.NodeQuery)}
	open := e2e.StartService(t, store.URL, env...)
	private := e2e.StartService(t, store.URL, append(env, "PAGE_REPORTS=false", "ADMIN_TOKEN_FILE="+e2e.TempFile(t, token))...)
	open.AwaitWholePage()
	private.AwaitWholePage()
	for _, path := range []string{"/report", "/report.csv", "/api/report?month=" + e2e.Now().Format("2006-01")} {
		e2e.ExpectEqual(t, []int{
			open.Get(path).Status,
			open.Admin(path).Status,
			private.OnAdmin().Get(path, "Authorization", "Bearer "+token).Status,
			private.Admin(path).Status,
			private.Get(path).Status,
			private.Get(path, "Accept", "text/html").Status,
		}, []int{http.StatusOK, http.StatusOK, http.StatusOK, http.StatusUnauthorized, http.StatusNotFound, http.StatusNotFound})
	}
	e2e.ExpectEqual(t, private.Admin("/livez").Status, http.StatusOK)
}
