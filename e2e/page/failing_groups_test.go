package page

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// numberedGroups returns a row for each of so many groups, up since yesterday, and the setting for those groups.
func numberedGroups(l e2e.Timeline, count int) (fleet []testbed.Series, setting string) {
	var all []string
	for n := range count {
		fleet = append(fleet, l.Series(fmt.Sprintf("up_%02d node=node-%[1]d", n), l.Today-1440, e2e.Constant(1)))
		all = append(all, fmt.Sprint("Group ", n), queryOf(fmt.Sprintf("up_%02d", n)))
	}
	return fleet, e2e.Groups(all...)
}

func rejectingQueriesWith(part string) e2e.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), part) {
			e2e.Asking("query", "avg(")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}
}

func TestAGroupThatTheStoreRejectsIsStaleByItself(t *testing.T) {
	t.Parallel()
	fleet, setting := numberedGroups(e2e.NewTimeline(), 20)
	front := e2e.StartProxy(t, e2e.StoreWith(t, fleet...))
	running := e2e.StartService(t, front.URL, e2e.WithPage, setting)
	running.AwaitWholePage()
	front.Inject(rejectingQueriesWith("up_00"))
	running.ExpectFailure(`"Group 0"`)

	restarted := e2e.StartService(t, front.URL, e2e.WithPage, setting)
	for s, note := range map[e2e.Service]string{running: "This history has not been updated since", restarted: "The history could not be loaded"} {
		got := e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool {
			for _, g := range got.Groups[1:] {
				if len(g.Rows) != 1 || g.Stale || g.Rows[0].Status != "operational" || g.Rows[0].Values[29] != 1.0 || g.Rows[0].Today != 1.0 {
					return false
				}
			}
			return got.Stale && got.Groups[0].Stale
		})
		if s == running {
			e2e.ExpectEqual(t, []any{got.Groups[0].Rows[0].Status, got.Groups[0].Rows[0].Values[29]}, []any{"unknown", 1.0})
		}
		e2e.ExpectText(t, s.Text("/"), "No known problems", note)
		e2e.ExpectError(t, s.Health(), http.StatusServiceUnavailable, "health data unavailable")
	}
	e2e.ExpectText(t, restarted.Text("/badge.svg?group=Group+0&name=node-0"), "node-0: unknown, no data")
	e2e.ExpectEqual(t, restarted.Get("/badge.svg?group=Group+1&name=node-0").Status, http.StatusNotFound)

	front.Heal()
	e2e.AwaitJSON(restarted, "/api/status", func(got e2e.APIStatus) bool { return !got.Stale && rowNamed(got, "node-0").Status == "operational" })
}

func TestASeriesWithNoNameIsLeftOffThePage(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	fleet, setting := numberedGroups(l, 20)
	s := e2e.StartService(t, e2e.StoreWith(t, append(fleet, l.Series("up_00", l.Today-60, e2e.Constant(0)))...).URL, e2e.WithPage, setting)
	s.ExpectFailure("a series has no label", "(UTC)")
	got := s.Status()
	for _, g := range got.Groups {
		e2e.ExpectEqual(t, []any{len(g.Rows), g.Stale, g.Rows[0].Status, g.Rows[0].Values[29]}, []any{1, false, "operational", 1.0})
	}
	s.AwaitLog(`"Group 0" (#1): a series is left off the status page: a series has no label`, `node!=""`)
	e2e.ExpectEqual(t, strings.Count(s.Stdout(), "is left off"), 1)
}

func TestEveryGroupGetsItsTurnAtASlowStore(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	fleet, setting := numberedGroups(l, 5)
	fleet[4] = l.Series("up_04 node=node-4", l.Today-1440, func(minute int) float64 {
		return e2e.UpExcept(l.Today-600, l.Today-590)(minute) * e2e.UpExcept(l.Now-30, l.Now+10)(minute)
	})
	front := e2e.StartProxy(t, e2e.StoreWith(t, fleet...))
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		time.Sleep(667 * time.Millisecond)
		store.ServeHTTP(w, r)
	})
	s := e2e.StartService(t, front.URL, e2e.WithPage, setting, "QUERY_TIMEOUT_SECS=1", "STATUS_REFRESH_SECS=2", "REFRESH_SECS=3600", "HISTORY_DAYS=2")
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return rowNamed(got, "node-4").Status == "down" })
	got := e2e.AwaitJSON(s, "/api/outages", func(got e2e.APIOutages) bool { return !got.Truncated })
	if len(got.Outages) != 2 || !got.Outages[0].Start.Equal(l.At(l.Now-30)) || got.Outages[1].DowntimeSecs != 600 {
		t.Errorf("got %+v", got)
	}
}

func TestGroupsThatHangLeaveSlotsToTheOthers(t *testing.T) {
	t.Parallel()
	fleet, setting := numberedGroups(e2e.NewTimeline(), 11)
	front := e2e.StartProxy(t, e2e.StoreWith(t, fleet...))
	front.Inject(onlyExtras(rejectingQueriesWith("up_0")))
	s := e2e.StartService(t, front.URL, e2e.WithPage, setting, "QUERY_TIMEOUT_SECS=3600", "STATUS_REFRESH_SECS=1")
	s.AwaitLog("the query for now")
	front.Inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "up_0") {
			e2e.Stalling(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	later := e2e.Now().Add(3 * time.Second)
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool {
		return got.GeneratedAt.After(later) && rowNamed(got, "node-10").Status == "operational"
	})
}

func TestOneQueryForThePastRunsAtATime(t *testing.T) {
	t.Parallel()
	fleet, setting := numberedGroups(e2e.NewTimeline(), 4)
	front := e2e.StartProxy(t, e2e.StoreWith(t, fleet...))
	var running, all, overlaps atomic.Int32
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if e2e.IsPast(r) {
			all.Add(1)
			overlaps.Add(running.Add(1) - 1)
			time.Sleep(2 * time.Millisecond)
			running.Add(-1)
		}
		store.ServeHTTP(w, r)
	})
	e2e.StartService(t, front.URL, e2e.WithPage, setting).AwaitWholePage()
	if overlaps.Load() > 0 || all.Load() < 4*31 {
		t.Errorf("%d of %d queries ran beside another", overlaps.Load(), all.Load())
	}
}

func TestStatesAreShownWhileThePastHangs(t *testing.T) {
	t.Parallel()
	l := e2e.NewTimeline()
	front := e2e.StartProxy(t, e2e.StoreWith(t, l.Series("up node=a", l.Today-1440, e2e.UpExcept(l.Now-60, l.Now+10))))
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if e2e.IsPast(r) {
			e2e.Stalling(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	s := e2e.StartService(t, front.URL, e2e.WithPage, e2e.Groups("Nodes", e2e.NodeQuery), "QUERY_TIMEOUT_SECS=3600", "STATUS_REFRESH_SECS=1", e2e.WithAdmin)
	s.AwaitReady()
	first := e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return got.Status == "down" })
	e2e.AwaitJSON(s, "/api/status", func(got e2e.APIStatus) bool { return got.GeneratedAt.After(first.GeneratedAt) })
	if got := e2e.AwaitJSON[e2e.APIOutages](s, "/api/outages", nil); !got.Truncated || len(got.Outages) != 1 {
		t.Errorf("got %+v", got)
	}
	e2e.ExpectText(t, s.Text("/"), "or earlier", "some outages may be missing")
}
