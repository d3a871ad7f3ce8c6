package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestAFailedRefreshGives503UntilTheNextSuccess(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	store := storeWith(t, hourly("up", node("a"), start, dayRange(-1, 29)), hourly("up", node("b"), start, dayRange(0, 29), 7))
	firstPoint := start.Unix() + 86400

	cases := map[string]struct {
		fault   fault
		cause   string
		setting string
		program string
	}{
		"a limit of the store":       {fault: asking("query", "avg_over_time(up[1d:15s])"), cause: "HTTP 422 Unprocessable Entity: "},
		"a wrong base path":          {fault: askingAt("/wrong/api/v1/query_range"), cause: "HTTP 400 Bad Request: "},
		"an empty HTTP error":        {fault: answering(http.StatusBadGateway, ""), cause: "HTTP 502 Bad Gateway; check the store's health"},
		"a redirect":                 {fault: answering(http.StatusFound, ""), cause: "/login, which is not followed"},
		"a login page":               {fault: answering(http.StatusOK, "<html>Log in</html>"), cause: "not a range query result"},
		"status error":               {fault: answering(http.StatusOK, `{"status":"error","error":"out of memory"}`), cause: `status "error": out of memory`},
		"missing data":               {fault: answering(http.StatusOK, `{"status":"success"}`), cause: `it has no "data"`},
		"a partial reply":            {fault: editing(`"stats":`, `"isPartial":true,"stats":`), cause: "the reply is partial (isPartial)"},
		"another result type":        {fault: askingAt("/api/v1/query"), cause: `result type is "vector", not matrix`},
		"a cut-off body":             {fault: cuttingOff, cause: "the reply is cut off"},
		"a value that is no number":  {fault: editing(`"1"]`, `"one"]`), cause: `the value "one" is not a number`},
		"no label":                   {fault: asking("query", "sum(up)"), cause: "a series has no label"},
		"two labels":                 {fault: asking("query", "up"), cause: "a series has 2 labels"},
		"a point off the grid":       {fault: asking("start", fmt.Sprint(firstPoint+1)), cause: "is off the grid"},
		"a point outside the window": {fault: asking("start", fmt.Sprint(firstPoint-86400)), cause: "is outside the window"},
		"a point twice":              {fault: editing(fmt.Sprint(firstPoint+86400), fmt.Sprint(firstPoint)), cause: "comes twice"},
		"too many series":            {fault: asking("query", nodeQuery+` or label_set(1, "node", "c")`), cause: "MAX_SERIES (2)", setting: "MAX_SERIES=2"},
		"a series over 1 MiB":        {fault: editing(`"a"`, `"`+strings.Repeat("a", 1<<20)+`"`), cause: "over the limit of 1 MiB"},
		"a reply over 256 MiB":       {fault: inflating, cause: "over the limit of 256 MiB", setting: "QUERY_TIMEOUT_SECS=120", program: plainProgram},
		"a stall":                    {fault: stalling, cause: "before the timeout of 2s", setting: "QUERY_TIMEOUT_SECS=2"},
		"a stall within the body":    {fault: stallingMidway, cause: "before the timeout of 2s", setting: "QUERY_TIMEOUT_SECS=2"},
	}
	// Not t.Parallel, which runs one case a core, while these mostly wait for the next refresh.
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				front := startProxy(t, store)
				s := startBuild(t, cmp.Or(c.program, serviceProgram), front.URL, groups("Sound", nodeQuery+" > 1", "Faulty", nodeQuery), c.setting)
				before := s.awaitHealth()

				front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
					if r.Form.Get("query") == nodeQuery {
						c.fault(w, r, store)
					} else {
						store.ServeHTTP(w, r)
					}
				})
				s.expectFailure(`group "Faulty" (#2): `, c.cause)
				expectError(t, s.health("If-None-Match", before.header.Get("ETag")), http.StatusServiceUnavailable, "health data unavailable")

				front.heal()
				after := s.awaitHealth()
				if !bytes.Equal(after.body, before.body) {
					t.Errorf("after recovery got %v, want %v", decode(t, after.body), decode(t, before.body))
				}
				expectHeaders(t, after, "ETag", before.header.Get("ETag"))
			})
		})
	}
}

func TestAStoreThatGoesDownAndComesBack(t *testing.T) {
	t.Parallel()
	start, dataDir := oldestDay(), "-storageDataPath="+t.TempDir()
	store := startStore(t, dataDir, reservedAddress())
	must(t, store.Load(patiently(t), hourly("up", node("a"), start, dayRange(0, 29))))
	early := startService(t, store.URL, groups("Nodes", nodeQuery))
	early.awaitHealth()

	must(t, store.Stop(syscall.SIGTERM))
	early.expectFailure("cannot reach the store", `group "Nodes"`, "check METRICS_URL")
	// A replica that starts now must not wait out its interval for the next try.
	late := startService(t, store.URL, groups("Nodes", nodeQuery), "REFRESH_SECS=86400")
	late.expectFailure("cannot reach the store")

	startStore(t, dataDir, "-httpListenAddr="+strings.TrimPrefix(store.URL, "http://"))
	expectRow(t, early, start, "a", row(1.0, nil))
	expectRow(t, late, start, "a", row(1.0, nil))
	expectHeaders(t, late.health(), "ETag", early.health().header.Get("ETag"))
}

func TestRequestsAreAnsweredWhileTheStoreStalls(t *testing.T) {
	t.Parallel()
	front := startProxy(t, sharedStore())
	stalled, resume := make(chan struct{}, 1), make(chan struct{})
	front.inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		stalled <- struct{}{}
		select {
		case <-resume:
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	awaitStall := func() {
		must(t, testbed.Poll(patiently(t), func() (bool, error) { return len(stalled) > 0, nil }))
		<-stalled
	}
	s := startService(t, front.URL, groups("Nodes", nodeQuery), "QUERY_TIMEOUT_SECS=3600")

	awaitStall()
	expectError(t, s.health(), http.StatusServiceUnavailable, "health data unavailable")

	resume <- struct{}{}
	awaitStall()
	for range 20 {
		if got := s.health(); got.status != http.StatusOK {
			t.Fatalf("got %d during a refresh, want the last snapshot", got.status)
		}
	}
	if len(stalled) > 0 {
		t.Error("a request reached the store")
	}
	must(t, s.Stop(os.Interrupt))
}

func TestStoreWarningsAndUnknownKeysAreNoFailure(t *testing.T) {
	t.Parallel()
	start := oldestDay()
	front := startProxy(t, sharedStore())
	front.inject(editing(`{`, `{"novel":{"data":[1]},"warnings":["slow disk"],"isPartial":false,`))
	s := startService(t, front.URL, groups("Nodes", nodeQuery))
	expectRow(t, s, start, "a", row(1.0, nil))
	s.awaitLog("slow disk", `group "Nodes"`)
}

func TestThePasswordIsSentAndNeverLogged(t *testing.T) {
	t.Parallel()
	store := startStore(t, "-httpAuth.username=reader", "-httpAuth.password=s3cret/right")
	startWith := func(password string) service {
		return startService(t, strings.Replace(store.URL, "//", "//reader:"+password+"@", 1), groups("Nodes", nodeQuery), "LOG_LEVEL=debug")
	}
	right, wrong := startWith("s3cret%2Fright"), startWith("s3cret-wrong")
	right.awaitHealth()
	wrong.expectFailure("HTTP 401", "check the credentials")

	_ = store.Stop(os.Kill)
	right.expectFailure("cannot reach the store")
	expectNoSecret(t, right.Output()+wrong.Output(), "s3cret")
}
