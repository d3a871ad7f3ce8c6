package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// numberedGroups returns a row for each of so many groups, up since yesterday, and the setting for those groups.
func numberedGroups(l timeline, count int) (fleet []testbed.Series, setting string) {
	var all []string
	for n := range count {
		fleet = append(fleet, l.series(fmt.Sprintf("up_%02d node=node-%[1]d", n), l.today-1440, constant(1)))
		all = append(all, fmt.Sprint("Group ", n), queryOf(fmt.Sprintf("up_%02d", n)))
	}
	return fleet, groups(all...)
}

func rejectingQueriesWith(part string) fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), part) {
			asking("query", "avg(")(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}
}

func TestAGroupThatTheStoreRejectsIsStaleByItself(t *testing.T) {
	t.Parallel()
	fleet, setting := numberedGroups(newTimeline(), 20)
	front := startProxy(t, storeWith(t, fleet...))
	running := startService(t, front.URL, withPage, setting)
	running.awaitWholePage()
	front.inject(rejectingQueriesWith("up_00"))
	running.expectFailure(`"Group 0"`)

	restarted := startService(t, front.URL, withPage, setting)
	for s, note := range map[service]string{running: "its history has not been refreshed since", restarted: "its history could not be fetched"} {
		got := awaitJSON(s, "/api/status", func(got apiStatus) bool {
			for _, g := range got.Groups[1:] {
				if len(g.Rows) != 1 || g.Stale || g.Rows[0].Status != "operational" || g.Rows[0].Values[29] != 1.0 || g.Rows[0].Today != 1.0 {
					return false
				}
			}
			return got.Stale && got.Groups[0].Stale
		})
		if s == running {
			expectEqual(t, []any{got.Groups[0].Rows[0].Status, got.Groups[0].Rows[0].Values[29]}, []any{"unknown", 1.0})
		}
		expectText(t, s.text("/"), "No known problems", "19 operational", "This group is stale: "+note)
		expectError(t, s.health(), http.StatusServiceUnavailable, "health data unavailable")
	}
	expectText(t, restarted.text("/badge.svg?group=Group+0&name=node-0"), "node-0: unknown, no data")
	expectEqual(t, restarted.get("/badge.svg?group=Group+1&name=node-0").status, http.StatusNotFound)

	front.heal()
	awaitJSON(restarted, "/api/status", func(got apiStatus) bool { return !got.Stale && got.row("node-0").Status == "operational" })
}

func TestASeriesWithNoNameIsLeftOffThePage(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	fleet, setting := numberedGroups(l, 20)
	s := startService(t, storeWith(t, append(fleet, l.series("up_00", l.today-60, constant(0)))...).URL, withPage, setting)
	s.expectFailure("a series has no label", "(UTC)")
	got := s.status()
	for _, g := range got.Groups {
		expectEqual(t, []any{len(g.Rows), g.Stale, g.Rows[0].Status, g.Rows[0].Values[29]}, []any{1, false, "operational", 1.0})
	}
	s.awaitLog(`"Group 0" (#1): a series is left off the status page: a series has no label`, `node!=""`)
	expectEqual(t, strings.Count(s.Stdout(), "is left off"), 1)
}

func TestEveryGroupGetsItsTurnAtASlowStore(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	fleet, setting := numberedGroups(l, 5)
	fleet[4] = l.series("up_04 node=node-4", l.today-1440, func(minute int) float64 {
		return upExcept(l.today-600, l.today-590)(minute) * upExcept(l.now-30, l.now+10)(minute)
	})
	front := startProxy(t, storeWith(t, fleet...))
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		time.Sleep(667 * time.Millisecond)
		store.ServeHTTP(w, r)
	})
	s := startService(t, front.URL, withPage, setting, "QUERY_TIMEOUT_SECS=1", "STATUS_REFRESH_SECS=2", "REFRESH_SECS=3600")
	awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.row("node-4").Status == "down" })
	got := awaitJSON(s, "/api/outages", func(got apiOutages) bool { return !got.Truncated })
	if len(got.Outages) != 2 || !got.Outages[0].Start.Equal(l.at(l.now-30)) || got.Outages[1].DowntimeSecs != 600 {
		t.Errorf("got %+v", got)
	}
}

func TestGroupsThatHangLeaveSlotsToTheOthers(t *testing.T) {
	t.Parallel()
	fleet, setting := numberedGroups(newTimeline(), 11)
	front := startProxy(t, storeWith(t, fleet...))
	front.inject(onlyExtras(rejectingQueriesWith("up_0")))
	s := startService(t, front.URL, withPage, setting, "QUERY_TIMEOUT_SECS=3600", "STATUS_REFRESH_SECS=1")
	s.awaitLog("the query for now")
	front.inject(onlyExtras(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Form.Get("query"), "up_0") {
			stalling(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	later := clockNow().Add(3 * time.Second)
	awaitJSON(s, "/api/status", func(got apiStatus) bool {
		return got.GeneratedAt.After(later) && got.row("node-10").Status == "operational"
	})
}

func TestStatesAreShownWhileThePastHangs(t *testing.T) {
	t.Parallel()
	l := newTimeline()
	front := startProxy(t, storeWith(t, l.series("up node=a", l.today-1440, upExcept(l.now-60, l.now+10))))
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isTimesWithData(r) {
			stalling(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	s := startService(t, front.URL, withPage, groups("Nodes", nodeQuery), "QUERY_TIMEOUT_SECS=3600", "STATUS_REFRESH_SECS=1")
	first := awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.Status == "down" })
	awaitJSON(s, "/api/status", func(got apiStatus) bool { return got.GeneratedAt.After(first.GeneratedAt) })
	if got := awaitJSON[apiOutages](s, "/api/outages", nil); !got.Truncated || len(got.Outages) != 1 {
		t.Errorf("got %+v", got)
	}
	expectText(t, s.text("/"), "or earlier", "could not all be fetched yet")
}
