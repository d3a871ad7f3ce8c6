package health

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

const midnight = 1798156800 // 2026-12-25

// optionsFor returns options with the groups 0 to count-1, each with its number as header and query.
func optionsFor(t testing.TB, count int, store http.HandlerFunc) Options {
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	opts := testOptions()
	opts.Store = promapi.NewConnector(promapi.Store{URL: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Timeout: time.Minute})
	for i := range count {
		opts.Groups = append(opts.Groups, Group{GroupID: snapshot.GroupID{Header: strconv.Itoa(i), Position: i + 1}, Query: strconv.Itoa(i)})
	}
	return opts
}

func serviceFor(opts Options) *Service {
	opts.Registerer = prometheus.NewRegistry()
	return New(opts)
}

// fullReply returns a reply with a series for each name, with a value on all 30 days.
func fullReply(names ...string) string {
	var series []string
	for i, name := range names {
		var points []string
		for day := range 30 {
			value := 1.0
			if (i+day)%10 == 0 {
				value -= float64(1+(i*31+day)%97) / 1440
			}
			points = append(points, fmt.Sprintf(`[%d,"%v"]`, midnight-(29-day)*86400, value))
		}
		series = append(series, fmt.Sprintf(`{"metric":{"node":%q},"values":[%s]}`, name, strings.Join(points, ",")))
	}
	return `{"status":"success","data":{"resultType":"matrix","result":[` + strings.Join(series, ",") + `]}}`
}

func TestGroupsRunAFewAtATimeAndKeepTheirOrder(t *testing.T) {
	const count = 12
	var running, arrived atomic.Int32
	allSlotsTaken := make(chan struct{})
	lastArrived := make(chan struct{})
	opts := optionsFor(t, count, func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("query")
		if n := running.Add(1); n > promapi.ParallelQueries {
			t.Errorf("%d queries at once", n)
		}
		switch arrived.Add(1) {
		case promapi.ParallelQueries:
			close(allSlotsTaken)
		case count:
			close(lastArrived)
		}
		gate := allSlotsTaken
		if query == "0" {
			gate = lastArrived
		}
		select {
		case <-gate:
		case <-r.Context().Done():
		}
		running.Add(-1)
		_, _ = io.WriteString(w, fullReply("z"+query, "a", "a"))
	})
	snap, err := serviceFor(opts).refreshAt(t.Context(), time.Unix(midnight, 0))
	if err != nil || len(snap.Groups) != count {
		t.Fatal(snap, err)
	}
	for i, group := range snap.Groups {
		got := group.Header
		for _, row := range group.Rows {
			got += " " + row.Name
		}
		if want := fmt.Sprintf("%d z%[1]d a a", i); got != want {
			t.Errorf("group %d is %q, want %q", i, got, want)
		}
	}
}

func TestOneFailedGroupEndsTheOthersAndIsTheOneNamed(t *testing.T) {
	opts := optionsFor(t, 9, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") != "2" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusInternalServerError)
	})
	opts.Store.Timeout = time.Hour // so only cancelling can end the others
	_, err := serviceFor(opts).refreshAt(t.Context(), time.Unix(midnight, 0))
	if want := `group "2" (#3): the store answered HTTP 500 Internal Server Error; check the store's health and logs`; fmt.Sprint(err) != want {
		t.Errorf("error = %v, want %s", err, want)
	}
}

func TestOnlyTheFirstRefreshTriesAllGroupsOfABusyStore(t *testing.T) {
	const count = 9 // more than can run at once, so the last group starts only after another has failed
	opts := optionsFor(t, count, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") == strconv.Itoa(count-1) {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	for tryAll, want := range map[bool][]string{true: {"HTTP 400", "HTTP 500"}, false: {"HTTP 500"}} {
		opts.TryAllGroupsAtStart = tryAll
		f := serviceFor(opts)
		for n, cause := range want {
			if _, err := f.refreshAt(t.Context(), time.Unix(midnight, 0)); !strings.Contains(fmt.Sprint(err), cause) {
				t.Errorf("tryAll %v, refresh %d: error = %v, want %s", tryAll, n, err, cause)
			}
		}
	}
}

func TestMaxSeriesCountsOverAllGroupsOfOneRefresh(t *testing.T) {
	opts := optionsFor(t, 3, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, fullReply("a", "b")) })
	opts.MaxSeries = 6
	atTheLimit := serviceFor(opts)
	for range 2 {
		if snap, err := atTheLimit.refreshAt(t.Context(), time.Unix(midnight, 0)); err != nil || snap.RowCount() != 6 {
			t.Errorf("at the limit: %d rows, %v", snap.RowCount(), err)
		}
	}
	opts.MaxSeries = 5
	if _, err := serviceFor(opts).refreshAt(t.Context(), time.Unix(midnight, 0)); !strings.Contains(fmt.Sprint(err), "MAX_SERIES (5)") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestAGroupThatIsAskedAgainCountsOnce(t *testing.T) {
	var requests atomic.Int32
	opts := optionsFor(t, 1, func(w http.ResponseWriter, _ *http.Request) {
		n := requests.Add(1)
		reply := fullReply("a", fmt.Sprint(n))
		if n == 1 {
			reply = reply[:len(reply)-10]
		}
		_, _ = io.WriteString(w, reply)
	})
	opts.MaxSeries = 2
	f := serviceFor(opts)
	snap, err := f.refreshAt(t.Context(), time.Unix(midnight, 0))
	if err != nil || snap.RowCount() != 2 || snap.Groups[0].Rows[1].Name != "2" {
		t.Fatalf("got %v, %v; want the rows a and 2", snap, err)
	}
	if f.heartbeat.Load() == nil {
		t.Error("a finished group does not count as progress")
	}
}
