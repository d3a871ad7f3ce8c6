package health

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	start := e2e.OldestDay()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), start, e2e.DayRange(0, 29)), e2e.Hourly("up", e2e.Node("left"), start, e2e.DayRange(0, 28)))
	const header = "\"A\"\n\\"
	s := e2e.StartService(t, store.URL, e2e.Groups(header, e2e.NodeQuery, header, e2e.NodeQuery+" > 1"), e2e.WithAdmin, "REFRESH_SECS=3600")
	_, err := s.Await(e2e.Patiently(t), `"result":"success"`)
	e2e.Must(t, err)
	health := s.Health()
	s.Health("If-None-Match", health.Header.Get("ETag"))
	e2e.Request(t, http.MethodGet, s.URL+"/other")

	const first, second = `{group="\"A\"\n\\",position="1"}`, `{group="\"A\"\n\\",position="2"}`
	got := strings.ReplaceAll(string(s.Admin("/metrics").Body), "\ncluster_health_", "\n~")
	e2e.ExpectText(t, got, "~available 1\n", "~refresh_interval_seconds 3600\n", "~refresh_duration_seconds_count 1\n",
		`~refreshes_total{result="success"} 1`+"\n", `~refreshes_total{result="failure"} 0`+"\n",
		"~group_rows"+first+" 2\n", "~group_last_day_rows"+first+" 1\n", "~group_rows"+second+" 0\n", "~group_failures_total"+second+" 0\n",
		fmt.Sprintf("~snapshot_bytes %d\n", len(health.Body)), "~last_success_timestamp_seconds 1.", `~build_info{goversion="go`,
		`~http_responses_total{code="200"} 1`, `~http_responses_total{code="304"} 1`, `~http_responses_total{code="404"} 1`,
		`~http_responses_total{code="503"} 0`, "\ngo_goroutines ", "\nprocess_cpu_seconds_total ")
}

func TestMetricsAfterAFailureNameTheGroupAndKeepTheSizes(t *testing.T) {
	t.Parallel()
	store := e2e.StoreWith(t, e2e.Hourly("up", e2e.Node("a"), e2e.OldestDay(), e2e.DayRange(0, 29)))
	s := e2e.StartService(t, store.URL, e2e.Groups("Nodes", e2e.NodeQuery), e2e.WithAdmin)
	s.AwaitHealth()
	_ = store.Stop(os.Kill)
	s.ExpectFailure("cannot reach the store")
	got := string(s.Admin("/metrics").Body)
	e2e.ExpectText(t, got, "cluster_health_available 0\n", `cluster_health_group_rows{group="Nodes",position="1"} 1`, "timestamp_seconds 1.")
	for _, counter := range []string{`group_failures_total{group="Nodes",position="1"} `, `refreshes_total{result="failure"} `} {
		if _, value, _ := strings.Cut(got, counter); value == "" || value[0] == '0' {
			t.Errorf("%shas not risen", counter)
		}
	}
}
