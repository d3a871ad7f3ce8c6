package page

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// keptFleet returns a store in which a was down for an hour ten days ago and is down now, and b was for 5 min yesterday.
func keptFleet(t *testing.T, l e2e.Timeline) *testbed.Store {
	a := func(minute int) float64 {
		return min(e2e.UpExcept(l.Today-14400+120, l.Today-14400+180)(minute), e2e.UpExcept(l.Now-30, l.Now+10)(minute))
	}
	return e2e.StoreWith(t, l.Series("up node=a", -10*1440, a), l.Series("up node=b", -10*1440, e2e.UpExcept(l.Today-600, l.Today-595)))
}

// completedDays returns what a page says of the days that are over, and of the starts of its outages.
func completedDays(s e2e.Service) string {
	var text strings.Builder
	for _, row := range e2e.AwaitJSON[e2e.APIStatus](s, "/api/status", nil).Groups[0].Rows {
		fmt.Fprintln(&text, row.Name, row.Values)
	}
	for _, o := range e2e.AwaitJSON[e2e.APIOutages](s, "/api/outages", nil).Outages {
		fmt.Fprintln(&text, o.Name, o.Start, o.End, o.PlannedSecs)
	}
	return text.String()
}

func awaitMetric(s e2e.Service, line string) {
	s.T.Helper()
	s.OnAdmin().AwaitText("/metrics", "\n"+line+"\n")
}

func TestKeptPageOutlivesItsStoreItsNoticesFileAndAnEdit(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	store := keptFleet(t, l)
	work := func(hour int, more string) string {
		at := func(hours int) string { return l.At(l.Today - 14400 + 60*hours).Format(time.RFC3339) }
		return fmt.Sprintf("- {id: work, title: Weekly work, maintenance: {start: %s, end: %s, repeat: weekly%s}}\n", at(hour), at(hour+2), more)
	}
	noticesFile := e2e.TempFile(t, work(1, ""))
	database := "DATABASE=" + testbed.Database(t)
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, e2e.WithAdmin, "PAGE_DAYS=45", database, "NOTICES_FILE=" + noticesFile}
	first := e2e.StartService(t, store.URL, env...)
	e2e.ExpectEqual(t, first.Status().Days, 45)
	e2e.ExpectEqual(t, len(e2e.Decode(t, first.AwaitHealth().Body).Groups[0].Values[0]), 30)
	want := completedDays(first)
	e2e.ExpectText(t, want, " 3600\n")
	e2e.ReplaceFile(t, noticesFile, strings.Replace(work(24+5, ""), "Weekly", "Moved", 1))
	first.AwaitText("/", "Moved work")
	e2e.ExpectEqual(t, completedDays(first), want)
	month := l.At(l.Today - 14400).Format("2006-01")
	report := e2e.AwaitJSON(first, "/api/report?month="+month, func(r e2e.APIReport) bool { return r.Rows[0].PlannedSecs != nil })
	e2e.Must(t, first.Stop(syscall.SIGTERM))

	e2e.Must(t, os.Remove(noticesFile))
	again := e2e.StartService(t, e2e.UnusedStore, env...)
	e2e.ExpectEqual(t, completedDays(again), want)
	again.AwaitText("/", "There has been no new data since", "Moved work")
	e2e.ExpectEqual(t, again.Health().Status, http.StatusServiceUnavailable)
	awaitMetric(again, "cluster_health_database_up 1")
	printed := e2e.ReadReport(t, e2e.RunReport(t, []string{"METRICS_URL=" + e2e.UnusedStore, env[0], database}, "--json", "--month", month))
	e2e.ExpectEqual(t, printed.Rows[0].PlannedSecs, report.Rows[0].PlannedSecs)

	// The date is one of the schedule before the edit.
	e2e.ReplaceFile(t, noticesFile, work(24+5, ", except: ["+l.At(l.Today-14400).Format(time.DateOnly)+"]"))
	again.AwaitText("/", "Weekly work")
	e2e.ExpectEqual(t, completedDays(again), strings.Replace(want, " 3600\n", " 0\n", 1))
}

func TestKeptPageIsWholeAfterKillsDuringItsFirstStart(t *testing.T) {
	t.Parallel()
	store := keptFleet(t, e2e.NewTimeline())
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, "PAGE_DAYS=90"}
	plain := e2e.StartService(t, store.URL, env...)
	plain.AwaitWholePage()
	env = append(env, "DATABASE="+testbed.Database(t))
	random := rand.New(rand.NewPCG(4, 2))
	for range 20 {
		s, err := testbed.StartService(e2e.Patiently(t), e2e.PlainProgram, e2e.Settings(store.URL, env...))
		e2e.Must(t, err)
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		_ = s.Stop(os.Kill)
		if strings.Contains(s.Stdout(), `"msg":"database"`) {
			t.Fatal(s.Stdout())
		}
	}
	last := e2e.StartService(t, store.URL, env...)
	last.AwaitWholePage()
	e2e.Must(t, last.Stop(syscall.SIGTERM))
	e2e.ExpectEqual(t, completedDays(e2e.StartService(t, e2e.UnusedStore, env...)), completedDays(plain))
}

func TestKeptDaysOfAVanishedGroupStayUntilTheyAreForgotten(t *testing.T) {
	t.Parallel()
	store := keptFleet(t, e2e.NewTimeline())
	database := "DATABASE=" + testbed.Database(t)
	groupsFile := e2e.TempFile(t, e2e.NodesEntry)
	s := e2e.StartService(t, store.URL, "GROUPS_FILE="+groupsFile, e2e.WithPage, database)
	s.AwaitWholePage()
	forget := func(args string) e2e.Outcome {
		return e2e.Run(t, []string{database}, e2e.PlainProgram, strings.Fields("forget "+args)...)
	}
	e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) {
		return strings.Contains(forget("--row b").Stdout, `the row "b" of the group "Nodes"`), nil
	}))
	e2e.ReplaceFile(t, groupsFile, strings.Replace(e2e.NodesEntry, "Nodes", "Machines", 1))
	s.Reload()
	s.AwaitLog(`days of a group with the header "Nodes"`)

	asked := forget("--group Nodes")
	e2e.ExpectText(t, fmt.Sprint(asked), "{1 This removes", `every row of the group "Nodes", on `, "nothing was removed; to go ahead, add --yes")
	e2e.ExpectText(t, fmt.Sprint(forget("--group Nodes --yes")), "{0 This removes", "Removed.")
	e2e.ExpectExit(t, forget("--group Nodes --yes"), 1, "nothing that matches")
	for _, args := range []string{"", "--yes", "--row= --yes", "--from 2026-13-01", "Nodes", "--from 2026-02-01 --to 2026-01-01"} {
		e2e.ExpectExit(t, forget(args), 2)
	}
}

func TestABackupOfARunningServiceRestoresItsPage(t *testing.T) {
	t.Parallel()
	store := keptFleet(t, e2e.NewTimeline())
	dir := t.TempDir()
	database := "DATABASE=" + filepath.Join(dir, "status.db")
	env := []string{e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithPage, "STATUS_REFRESH_SECS=1"}
	first := e2e.StartService(t, store.URL, append(env, database)...)
	first.AwaitWholePage()
	want := completedDays(first)
	e2e.Must(t, first.Stop(syscall.SIGTERM))

	// A service whose file is deleted fills a new one from its memory.
	proxy := e2e.StartProxy(t, store)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if e2e.IsPast(r) || e2e.IsHistory(r) {
			e2e.Asking("query", "no_such_metric")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	running := e2e.StartService(t, proxy.URL, append(env, database)...)
	running.AwaitWholePage()
	e2e.Must(t, os.Remove(filepath.Join(dir, "status.db")))
	_, err := running.Await(e2e.Patiently(t), `"result":"recovered"`)
	e2e.Must(t, err)

	backup := filepath.Join(dir, "copy.db")
	e2e.ExpectExit(t, e2e.Run(t, []string{database}, e2e.PlainProgram, "backup", backup), 0)
	e2e.ExpectExit(t, e2e.Run(t, []string{database}, e2e.PlainProgram, "backup", backup), 1, "exists")
	piped := e2e.TempFile(t, e2e.Run(t, []string{database}, e2e.PlainProgram, "backup", "-").Stdout)
	for _, path := range []string{backup, piped} {
		e2e.ExpectEqual(t, completedDays(e2e.StartService(t, e2e.UnusedStore, append(env, "DATABASE="+path)...)), want)
	}
}

func TestAFileThatIsNotOursStopsNothing(t *testing.T) {
	t.Parallel()
	path := e2e.TempFile(t, e2e.NodesEntry)
	s := e2e.StartService(t, e2e.SharedStore().URL, "GROUPS_FILE="+path, "DATABASE="+path, e2e.WithPage, e2e.WithAdmin)
	s.AwaitLog("the file is no database of cluster-health")
	s.AwaitHealth()
	s.AwaitWholePage()
	s.AwaitReady()
	awaitMetric(s, "cluster_health_database_up 0")
	e2e.ExpectEqual(t, string(e2e.ReadFile(t, path)), e2e.NodesEntry)
}

func TestTheCoreAloneLeavesTheDatabaseAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := e2e.StartService(t, e2e.SharedStore().URL, e2e.Groups("Nodes", e2e.NodeQuery), "DATABASE="+filepath.Join(dir, "status.db"))
	s.AwaitHealth()
	s.AwaitLog("DATABASE: only the status page uses it")
	files, err := os.ReadDir(dir)
	e2e.Must(t, err)
	e2e.ExpectEqual(t, len(files), 0)
}
