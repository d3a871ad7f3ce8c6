package health

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

func manyGroups(count int) string {
	var pairs []string
	for i := range count {
		pairs = append(pairs, fmt.Sprint(i), e2e.NodeQuery)
	}
	return e2e.Groups(pairs...)
}

// refusing answers 429 whenever isRefused says so. It calls that for one query at a time.
func refusing(isRefused func() bool) e2e.Fault {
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
	queries := 0
	tokens := 50.0
	last := time.Now()
	for name, c := range map[string]struct {
		groups, refreshes int
		isRefused         func() bool
	}{
		"one query in a hundred is refused": {200, 2, func() bool { queries++; return queries%100 == 0 }},
		"20 queries a second, with a burst of 50": {100, 1, func() bool {
			tokens = min(tokens+20*time.Since(last).Seconds(), 50)
			last = time.Now()
			if tokens < 1 {
				return true
			}
			tokens--
			return false
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			front := e2e.StartProxy(t, e2e.SharedStore())
			front.Inject(refusing(c.isRefused))
			s := e2e.StartService(t, front.URL, manyGroups(c.groups), e2e.WithAdmin)
			s.AwaitRefreshes(c.refreshes)
			e2e.ExpectEqual(t, strings.Contains(s.Stdout(), "failure"), false)
			e2e.ExpectEqual(t, len(e2e.Decode(t, s.Health().Body).Groups), c.groups)
			if c.refreshes > 1 && strings.Contains(string(s.Admin("/metrics").Body), "cluster_health_query_retries_total 0\n") {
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
			front := e2e.StartProxy(t, e2e.SharedStore())
			var refusedAt atomic.Pointer[time.Time]
			front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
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
			s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=3600", setting)
			_, err := s.Await(e2e.Patiently(t), `"result":"success"`)
			e2e.Must(t, err)
			var results []string
			for _, line := range s.Log()[1:] {
				results = append(results, line.Result)
			}
			e2e.ExpectEqual(t, strings.Join(results, " "), wantResults)
		})
	}
}
