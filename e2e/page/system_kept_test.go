//go:build system

package page

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemReplicasCatchUpOncePostgreSQLIsBack(t *testing.T) {
	t.Parallel()
	server, err := testbed.StartPostgres(e2e.Patiently(t))
	e2e.Must(t, err)
	t.Cleanup(server.Remove)
	e2e.Must(t, server.Stop(syscall.SIGINT))
	store := keptFleet(t, e2e.NewTimeline())
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, "STATUS_REFRESH_SECS=1", "DATABASE=" + server.URL}
	reading := e2e.StartService(t, store.URL, env...)
	blind := e2e.StartService(t, e2e.UnusedStore, env...)
	reading.AwaitWholePage()
	want := completedDays(reading)
	for range 2 {
		awaitMetric(reading, "cluster_health_database_up 0")
		reading.AwaitHealth()
		e2e.ExpectEqual(t, completedDays(reading), want)
		e2e.Must(t, server.Start(e2e.Patiently(t)))
		awaitMetric(reading, "cluster_health_database_up 1")
		e2e.Eventually(t, "the other replica to have it all", func() bool { return completedDays(blind) == want })
		_ = server.Stop(syscall.SIGQUIT) // as in a crash
	}

	e2e.Must(t, server.Start(e2e.Patiently(t)))
	wrong := "DATABASE=" + strings.Replace(server.URL, testbed.PostgresPassword, "wrong-"+testbed.PostgresPassword, 1)
	refused := e2e.Run(t, []string{wrong}, e2e.ServiceProgram, "forget", "--row", "a")
	e2e.ExpectExit(t, refused, 1, "password authentication failed")
	e2e.ExpectExit(t, e2e.Run(t, env, e2e.ServiceProgram, "backup", "-"), 1, "pg_dump")
	e2e.ExpectNoSecret(t, reading.Output()+blind.Output()+refused.Stderr+string(reading.Admin("/metrics").Body), testbed.PostgresPassword)
}

func TestSystemADatabaseThatNeverAnswersStopsNothing(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	s := e2e.StartService(t, keptFleet(t, e2e.NewTimeline()).URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin,
		fmt.Sprintf("DATABASE=postgres://page@%s/status", silent.Addr()))
	s.AwaitHealth()
	s.AwaitWholePage()
	s.AwaitReady()
	awaitMetric(s, "cluster_health_database_up 0")
}

// A limit on the size of files stands for the disk, since only root could mount a small one.
func TestSystemTheServiceCatchesUpOnceItsDiskHasRoom(t *testing.T) {
	t.Parallel()
	prlimit := e2e.FromDebian(t, "prlimit", "util-linux")
	store := keptFleet(t, e2e.NewTimeline())
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, "PAGE_DAYS=90", "DATABASE=" + filepath.Join(t.TempDir(), "status.db")}
	s := e2e.StartWrapped(t, append(e2e.Settings(store.URL, env...), "PATH="+os.Getenv("PATH")), prlimit, "--fsize=30000:unlimited", e2e.PlainProgram)
	s.AwaitLog("check that its disk has room")
	s.AwaitWholePage()
	awaitMetric(s, "cluster_health_database_up 0")
	e2e.ExpectEqual(t, s.AwaitHealth().Status, http.StatusOK)
	want := completedDays(s)

	e2e.Execute(t, "", prlimit, "--fsize=unlimited", fmt.Sprint("--pid=", s.PID()))
	awaitMetric(s, "cluster_health_database_up 1")
	_ = s.Stop(syscall.SIGKILL)
	e2e.ExpectEqual(t, completedDays(e2e.StartService(t, e2e.UnusedStore, env...)), want)
}
