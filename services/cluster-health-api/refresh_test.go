package healthapi

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/promapi"
)

const midnight = 1798156800 // 2026-12-25

// refresherFor has the groups 0 to count-1, each with its number as header and query.
func refresherFor(t testing.TB, count int, store http.HandlerFunc) refresher {
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	cfg := config.Config{
		Store: promapi.Store{URL: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Timeout: time.Minute},
		Days:  30, MaxSeries: 100_000,
	}
	for i := range count {
		cfg.Groups = append(cfg.Groups, config.Group{Header: strconv.Itoa(i), Query: strconv.Itoa(i)})
	}
	return newRefresher(cfg, slog.New(slog.DiscardHandler))
}

// fullReply has a series for each name, with a value on all 30 days.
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
	allSlotsTaken, lastArrived := make(chan struct{}), make(chan struct{})
	r := refresherFor(t, count, func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("query")
		if n := running.Add(1); n > parallelQueries {
			t.Errorf("%d queries at once", n)
		}
		switch arrived.Add(1) {
		case parallelQueries:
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
	snapshot, err := r.refresh(t.Context(), time.Unix(midnight, 0))
	if err != nil || len(snapshot.Groups) != count {
		t.Fatal(snapshot, err)
	}
	for i, group := range snapshot.Groups {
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
	r := refresherFor(t, 9, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") != "2" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	r.cfg.Store.Timeout = time.Hour // so only cancelling can end the others
	_, err := newRefresher(r.cfg, r.log).refresh(t.Context(), time.Unix(midnight, 0))
	if want := `group "2" (#3): the store answered HTTP 502 Bad Gateway; check the store's health and logs`; fmt.Sprint(err) != want {
		t.Errorf("error = %v, want %s", err, want)
	}
}

func TestMaxSeriesCountsOverAllGroupsOfOneRefresh(t *testing.T) {
	r := refresherFor(t, 3, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, fullReply("a", "b")) })
	r.cfg.MaxSeries = 6
	for range 2 {
		if snapshot, err := r.refresh(t.Context(), time.Unix(midnight, 0)); err != nil || snapshot.RowCount() != 6 {
			t.Errorf("at the limit: %d rows, %v", snapshot.RowCount(), err)
		}
	}
	r.cfg.MaxSeries = 5
	if _, err := r.refresh(t.Context(), time.Unix(midnight, 0)); !strings.Contains(fmt.Sprint(err), "MAX_SERIES (5)") {
		t.Errorf("past the limit: %v", err)
	}
}
