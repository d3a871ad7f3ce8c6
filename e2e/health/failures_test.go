package health

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestAFailedRefreshGives503UntilTheNextSuccess(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(-1, 29)), e2e.Hourly("up", e2e.Node("b"), start, e2e.DayRange(0, 29), 7))
	firstPoint := start.Unix() + 86400

	cases := map[string]struct {
		fault   e2e.Fault
		cause   string
		setting string
		program string
	}{
		"a limit of the store":       {fault: e2e.Asking("query", "avg_over_time(up[1d:15s])"), cause: "HTTP 422 Unprocessable Entity: "},
		"a wrong base path":          {fault: askingAt("/wrong/api/v1/query_range"), cause: "HTTP 400 Bad Request: "},
		"an empty HTTP error":        {fault: e2e.Answering(http.StatusBadGateway, ""), cause: "HTTP 502 Bad Gateway; check the store's health"},
		"a redirect":                 {fault: e2e.Answering(http.StatusFound, ""), cause: "/login, which is not followed"},
		"a login page":               {fault: e2e.Answering(http.StatusOK, "<html>Log in</html>"), cause: "not a range query result"},
		"status error":               {fault: e2e.Answering(http.StatusOK, `{"status":"error","error":"out of memory"}`), cause: `status "error": out of memory`},
		"missing data":               {fault: e2e.Answering(http.StatusOK, `{"status":"success"}`), cause: `it has no "data"`},
		"a partial reply":            {fault: e2e.Editing(`"stats":`, `"isPartial":true,"stats":`), cause: "the reply is partial (isPartial)"},
		"another result type":        {fault: askingAt("/api/v1/query"), cause: `result type is "vector", not matrix`},
		"a cut-off body":             {fault: e2e.CuttingOff, cause: "the reply is cut off"},
		"a value that is no number":  {fault: e2e.Editing(`"1"]`, `"one"]`), cause: `the value "one" is not a number`},
		"no label":                   {fault: e2e.Asking("query", "sum(up)"), cause: "a series has no label"},
		"two labels":                 {fault: e2e.Asking("query", "up"), cause: "a series has 2 labels"},
		"a point off the grid":       {fault: e2e.Asking("start", fmt.Sprint(firstPoint+1)), cause: "is off the grid"},
		"a point outside the window": {fault: e2e.Asking("start", fmt.Sprint(firstPoint-86400)), cause: "is outside the window"},
		"a point twice":              {fault: e2e.Editing(fmt.Sprint(firstPoint+86400), fmt.Sprint(firstPoint)), cause: "comes twice"},
		"too many series":            {fault: e2e.Asking("query", e2e.NodeQuery+` or label_set(1, "node", "c")`), cause: "MAX_SERIES (2)", setting: "MAX_SERIES=2"},
		"a series over 1 MiB":        {fault: e2e.Editing(`"a"`, `"`+strings.Repeat("a", 1<<20)+`"`), cause: "over the limit of 1 MiB"},
		"a reply over 256 MiB":       {fault: e2e.Inflating, cause: "over the limit of 256 MiB", setting: "QUERY_TIMEOUT_SECS=120", program: e2e.PlainProgram},
		"a stall":                    {fault: e2e.Stalling, cause: "before the timeout of 2s", setting: "QUERY_TIMEOUT_SECS=2"},
		"a stall within the body":    {fault: stallingMidway, cause: "before the timeout of 2s", setting: "QUERY_TIMEOUT_SECS=2"},
	}
	// Not t.Parallel, which runs one case a core, while these mostly wait for the next refresh.
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range cases {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				front := e2e.StartProxy(t, store)
				s := e2e.StartBuild(t, cmp.Or(c.program, e2e.ServiceProgram), front.URL, e2e.Groups("Sound", e2e.NodeQuery+" > 1", "Faulty", e2e.NodeQuery), c.setting)
				before := s.AwaitHealth()

				front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
					if r.Form.Get("query") == e2e.NodeQuery {
						c.fault(w, r, store)
					} else {
						store.ServeHTTP(w, r)
					}
				})
				s.ExpectFailure(`group "Faulty" (#2): `, c.cause)
				e2e.ExpectError(t, s.Health("If-None-Match", before.Header.Get("ETag")), http.StatusServiceUnavailable, "health data unavailable")

				front.Heal()
				after := s.AwaitHealth()
				if !bytes.Equal(after.Body, before.Body) {
					t.Errorf("after recovery got %v, want %v", e2e.Decode(t, after.Body), e2e.Decode(t, before.Body))
				}
				e2e.ExpectHeaders(t, after, "ETag", before.Header.Get("ETag"))
			})
		})
	}
}

func TestAStoreThatGoesDownAndComesBack(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	dataDir := "-storageDataPath=" + t.TempDir()
	store := e2e.StartStore(t, dataDir, reservedAddress())
	e2e.Must(t, store.Load(e2e.Patiently(t), e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29))))
	early := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	early.AwaitHealth()

	e2e.Must(t, store.Stop(syscall.SIGTERM))
	early.ExpectFailure("cannot reach the store", `group "Nodes"`, "check METRICS_URL")
	// A replica that starts now must not wait out its interval for the next try.
	late := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), "REFRESH_SECS=86400")
	late.ExpectFailure("cannot reach the store")

	e2e.StartStore(t, dataDir, "-httpListenAddr="+strings.TrimPrefix(store.URL, "http://"))
	e2e.ExpectRow(t, early, start, "a", e2e.Row(1.0, nil))
	e2e.ExpectRow(t, late, start, "a", e2e.Row(1.0, nil))
	e2e.ExpectHeaders(t, late.Health(), "ETag", early.Health().Header.Get("ETag"))
}

func TestRequestsAreAnsweredWhileTheStoreStalls(t *testing.T) {
	t.Parallel()
	front := e2e.StartProxy(t, e2e.SharedStore())
	stalled := make(chan struct{}, 1)
	resume := make(chan struct{})
	front.Inject(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		stalled <- struct{}{}
		select {
		case <-resume:
			store.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	awaitStall := func() {
		e2e.Must(t, testbed.Poll(e2e.Patiently(t), func() (bool, error) { return len(stalled) > 0, nil }))
		<-stalled
	}
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery), "QUERY_TIMEOUT_SECS=3600")

	awaitStall()
	e2e.ExpectError(t, s.Health(), http.StatusServiceUnavailable, "health data unavailable")

	resume <- struct{}{}
	awaitStall()
	for range 20 {
		if got := s.Health(); got.Status != http.StatusOK {
			t.Fatalf("got %d during a refresh, want the last snapshot", got.Status)
		}
	}
	if len(stalled) > 0 {
		t.Error("a request reached the store")
	}
	e2e.Must(t, s.Stop(os.Interrupt))
}

func TestStoreWarningsAndUnknownKeysAreNoFailure(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	front := e2e.StartProxy(t, e2e.SharedStore())
	front.Inject(e2e.Editing(`{`, `{"novel":{"data":[1]},"warnings":["slow disk"],"isPartial":false,`))
	s := e2e.StartService(t, front.URL, e2e.Groups("Nodes", e2e.NodeQuery))
	e2e.ExpectRow(t, s, start, "a", e2e.Row(1.0, nil))
	s.AwaitLog("slow disk", `group "Nodes"`)
}

func TestThePasswordIsSentAndNeverLogged(t *testing.T) {
	t.Parallel()
	store := e2e.StartStore(t, "-httpAuth.username=reader", "-httpAuth.password=s3cret/right")
	startWith := func(password string) e2e.Service {
		return e2e.StartService(t, strings.Replace(store.URL, "//", "//reader:"+password+"@", 1), e2e.Groups("Nodes", e2e.NodeQuery), "LOG_LEVEL=debug")
	}
	right := startWith("s3cret%2Fright")
	wrong := startWith("s3cret-wrong")
	right.AwaitHealth()
	wrong.ExpectFailure("HTTP 401", "check the credentials")

	_ = store.Stop(os.Kill)
	right.ExpectFailure("cannot reach the store")
	e2e.ExpectNoSecret(t, right.Output()+wrong.Output(), "s3cret")
}

// askingAt has the real store answer from another path.
func askingAt(path string) e2e.Fault {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.URL.Path = path
		store.ServeHTTP(w, r)
	}
}

func stallingMidway(w http.ResponseWriter, r *http.Request, store http.Handler) {
	_, _ = io.WriteString(w, `{"status":"success","data":`)
	_ = http.NewResponseController(w).Flush()
	e2e.Stalling(w, r, store)
}

// reservedAddress returns the flag for a store that a test stops, and then starts again on the same port.
// On Linux it names a loopback address of its own, so that no other test can take the port in between.
func reservedAddress() string {
	if runtime.GOOS == "linux" {
		return "-httpListenAddr=127.0.0.3:0"
	}
	return "-httpListenAddr=127.0.0.1:0"
}
