package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func manyGroups(count int) string {
	var pairs []string
	for i := range count {
		pairs = append(pairs, fmt.Sprint(i), nodeQuery)
	}
	return groups(pairs...)
}

// refusing answers 429 whenever isRefused says so. It calls that for one query at a time.
func refusing(isRefused func() bool) fault {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		mu.Lock()
		refused := isRefused()
		mu.Unlock()
		if refused {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			store.ServeHTTP(w, r)
		}
	}
}

func TestABusyStoreFailsNoRefresh(t *testing.T) {
	t.Parallel()
	queries, tokens, last := 0, 50.0, time.Now()
	for name, c := range map[string]struct {
		groups, refreshes int
		isRefused         func() bool
	}{
		"one query in a hundred is refused": {200, 2, func() bool { queries++; return queries%100 == 0 }},
		"20 queries a second, with a burst of 50": {100, 1, func() bool {
			tokens, last = min(tokens+20*time.Since(last).Seconds(), 50), time.Now()
			if tokens < 1 {
				return true
			}
			tokens--
			return false
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			front := startProxy(t, sharedStore())
			front.inject(refusing(c.isRefused))
			s := startService(t, front.URL, manyGroups(c.groups), withAdmin)
			s.awaitRefreshes(c.refreshes)
			expectEqual(t, strings.Contains(s.Stdout(), "failure"), false)
			expectEqual(t, len(decode(t, s.health().body).Groups), c.groups)
			if c.refreshes > 1 && strings.Contains(string(s.admin("/metrics").body), "cluster_health_query_retries_total 0\n") {
				t.Error("no retry was counted")
			}
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	for setting, wantResults := range map[string]string{
		"QUERY_TIMEOUT_SECS=30": "success",         // within the query
		"QUERY_TIMEOUT_SECS=2":  "failure success", // between refreshes
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			front := startProxy(t, sharedStore())
			var refusedAt atomic.Pointer[time.Time]
			front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if refusedAt.CompareAndSwap(nil, new(time.Now())) {
					w.Header().Set("Retry-After", "3")
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				if waited := time.Since(*refusedAt.Load()); waited < 3*time.Second {
					t.Errorf("a query came after %s", waited)
				}
				store.ServeHTTP(w, r)
			})
			s := startService(t, front.URL, groups("Nodes", nodeQuery), "REFRESH_SECS=3600", setting)
			_, err := s.Await(patiently(t), `"result":"success"`)
			must(t, err)
			var results []string
			for _, line := range s.log()[1:] {
				results = append(results, line.Result)
			}
			expectEqual(t, strings.Join(results, " "), wantResults)
		})
	}
}
