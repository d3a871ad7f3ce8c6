package audit

import (
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/query/lint"
	"github.com/cluster-health/cluster-health/internal/statuspage/collect"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

// The tests have two days and a morning of samples. Their minutes count from the start of the second day, which is yesterday.
const (
	firstMinute = -1440 - 20
	lastMinute  = 1440 + 720
)

// samples gives the sample of each minute, or NaN for none.
type samples func(minute int) float64

// data is series by their labels, as in "up job=api".
type data map[string]samples

func always(value float64) samples { return func(int) float64 { return value } }

// during has one value from a minute up to another, and another at all other times.
func during(from, to int, inside, outside float64) samples {
	return func(minute int) float64 {
		if from <= minute && minute < to {
			return inside
		}
		return outside
	}
}

// outage has one value, but another in the three hours from 09:00 yesterday.
func outage(well, down float64) samples { return during(540, 720, down, well) }

// counter adds up the growth of each minute.
func counter(growth samples) samples {
	total := 0.0
	return func(minute int) float64 {
		if math.IsNaN(growth(minute)) {
			return math.NaN()
		}
		total += growth(minute)
		return total
	}
}

// testStore is a real VictoriaMetrics, on a clock that reads noon.
type testStore struct {
	*testbed.Store
	now time.Time
}

func startStore(t *testing.T) testStore {
	if testing.Short() {
		t.Skip("it needs a store")
	}
	program, err := testbed.InstallStore(t.Context(), os.Stderr)
	must(t, err)
	store, err := testbed.StartStore(t.Context(), program, t.TempDir(), "-search.maxPointsSubqueryPerTimeseries=6000")
	must(t, err)
	t.Cleanup(func() { _ = store.Stop(os.Kill) })
	return testStore{store, time.Now().Truncate(snapshot.Day).Add(-36 * time.Hour)} // The store keeps the real time.
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// auditor loads some data, and returns an Auditor for it.
// VictoriaMetrics has no NaN. So with hasNaN, a mock says yes to a question for some.
func (s testStore) auditor(t *testing.T, d data, hasNaN bool) Auditor {
	yesterday := snapshot.Midnight(s.now).Add(-snapshot.Day)
	var all []testbed.Series
	for text, sample := range d {
		series := testbed.Series{Labels: map[string]string{}}
		for label := range strings.FieldsSeq("__name__=" + text) {
			name, value, _ := strings.Cut(label, "=")
			series.Labels[name] = value
		}
		for minute := firstMinute; minute < lastMinute; minute++ {
			value := sample(minute)
			if !math.IsNaN(value) {
				series.Add(yesterday.Add(time.Duration(minute)*time.Minute+30*time.Second), value)
			}
		}
		all = append(all, series)
	}
	must(t, s.Load(t.Context(), all...))

	target, err := url.Parse(s.URL)
	must(t, err)
	if hasNaN {
		target = sayingYesToNaN(t, target)
	}
	client, err := promapi.NewConnector(promapi.Store{URL: target, Timeout: time.Minute}).NewClient()
	must(t, err)
	t.Cleanup(client.Close)
	checker := collect.Checker{Client: client, Grid: snapshot.GridAt(s.now, 2), Now: s.now, MaxSeries: 100}
	return Auditor{Checker: checker, HasPage: true}
}

func sayingYesToNaN(t *testing.T, store *url.URL) *url.URL {
	proxy := httputil.NewSingleHostReverseProxy(store)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := r.FormValue("query")
		if strings.Contains(text, " != ") && !strings.Contains(text, ">= 0") {
			r.Form.Set("query", "vector(1)")
		}
		r = httptest.NewRequestWithContext(r.Context(), http.MethodGet, r.URL.Path+"?"+r.Form.Encode(), nil)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	address, err := url.Parse(front.URL)
	must(t, err)
	return address
}

// subject runs a query as the check command does, in a group with the default settings.
func subject(t *testing.T, a Auditor, text string) Subject {
	review, err := lint.Check(text, "A", true)
	must(t, err)
	core := health.Querier{Client: a.Client, Grid: a.Grid, MaxSeries: a.MaxSeries}
	result, err := core.Query(t.Context(), health.Group{Query: text})
	group := collect.Group{Query: text, IsShortenable: query.CheckShortenable(review.Query.Expr) == nil, Window: 5 * time.Minute, Target: 0.999}
	return Subject{Group: group, Review: &review, Rows: result.Rows, Err: err}
}
