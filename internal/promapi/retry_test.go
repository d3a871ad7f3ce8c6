package promapi

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
)

// answered returns the error for an HTTP status, with a Retry-After unless that is empty.
func answered(status int, retryAfter string) error {
	if status == http.StatusOK {
		return nil
	}
	return markByStatus(status, http.Header{"Retry-After": {retryAfter}}, errors.New(statusLine(status)))
}

// query runs try under the default timeout.
func query(r *retrier, try func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return r.do(ctx, try)
}

// batch runs queries as a refresh does, but goes on after a failure. It returns how many have failed.
func batch(r *retrier, queries int, try func() error) int {
	var failed atomic.Int32
	var running errgroup.Group
	running.SetLimit(ParallelQueries)
	for range queries {
		running.Go(func() error {
			if query(r, try) != nil {
				failed.Add(1)
			}
			return nil
		})
	}
	_ = running.Wait()
	return int(failed.Load())
}

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		status         int
		retryAfter     string
		takes          time.Duration
		hasAnswered    bool
		tries          int
		within, paused time.Duration
	}{
		"400":                              {status: 400, tries: 1},
		"401":                              {status: 401, tries: 1},
		"422":                              {status: 422, tries: 1},
		"500":                              {status: 500, tries: 1},
		"429":                              {status: 429, tries: 5, within: 4 * s},
		"502":                              {status: 502, tries: 5, within: 4 * s},
		"503":                              {status: 503, tries: 5, within: 4 * s},
		"504":                              {status: 504, tries: 5, within: 4 * s},
		"502 after 2 s":                    {status: 502, takes: 2 * s, tries: 2, within: 5 * s},
		"502 after 3 s":                    {status: 502, takes: 3 * s, tries: 1, within: 3 * s},
		"the same from a store that is up": {status: 502, takes: 3 * s, hasAnswered: true, tries: 5, within: 19 * s},
		"429 for 10 s":                     {status: 429, retryAfter: "10", tries: 3, within: 21 * s, paused: 10 * s},
		"429 for longer than the timeout":  {status: 429, retryAfter: "45", tries: 1, paused: 45 * s},
		"503 for 3 s":                      {status: 503, retryAfter: "3", tries: 2, within: 4 * s, paused: 3 * s},
		"503 for 10 s":                     {status: 503, retryAfter: "10", tries: 1, paused: 10 * s},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &retrier{pause: &pause{}}
			began := time.Now()
			tries := 0
			r.hasAnswered.Store(c.hasAnswered)
			err := query(r, func() error {
				tries++
				time.Sleep(c.takes)
				return answered(c.status, c.retryAfter)
			})
			wantError(t, err, statusLine(c.status))
			if took := time.Since(began); tries != c.tries || int(r.retries.Load()) != tries-1 || took > c.within || r.pause.left().Truncate(s) != c.paused {
				t.Errorf("%s: %d tries in %s, then a pause of %s; want %+v", name, tries, took, r.pause.left(), c)
			}
		})
	}
}

func TestABatchGetsThroughARateLimit(t *testing.T) {
	for _, perSecond := range []float64{20, 10} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			began := time.Now()
			allowed := 0
			failed := batch(&retrier{pause: &pause{}}, 100, func() error {
				defer time.Sleep(time.Millisecond)
				mu.Lock()
				defer mu.Unlock()
				if float64(allowed+1) > 50+perSecond*time.Since(began).Seconds() {
					return answered(429, "")
				}
				allowed++
				return nil
			})
			if took := time.Since(began).Seconds(); failed > 0 || took < 50/perSecond || took > 50/perSecond+2 {
				t.Errorf("at %v a second, %d queries failed, in %v s", perSecond, failed, took)
			}
		})
	}
}

func TestALargeBatchFailsAsSoonAsOneQuery(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		secs       float64
	}{{503, "", 5}, {503, "1", 5}, {503, "2", 5}, {503, "10", 5}, {429, "", 5}, {429, "10", 31}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			failed := batch(&retrier{pause: &pause{}}, 200, func() error { return answered(c.status, c.retryAfter) })
			if took := time.Since(began); failed != 200 || took.Seconds() > c.secs {
				t.Errorf("%+v: %d queries failed in %s", c, failed, took)
			}
		})
	}
}

func TestOneRefusedQueryHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &retrier{pause: &pause{}}
		var refused sync.WaitGroup
		defer refused.Wait()
		refused.Go(func() { _ = query(r, func() error { return answered(502, "") }) })
		synctest.Wait()
		if began := time.Now(); batch(r, 20, func() error { return nil }) > 0 || time.Since(began) > 0 {
			t.Errorf("the others took %s", time.Since(began))
		}
	})
}

func TestAPauseHoldsSecondaryQueriesButNotTheReverse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := NewConnector(Store{})
		secondary := primary.Secondary()
		waited := func(c Connector) time.Duration {
			began := time.Now()
			if err := query(&retrier{pause: c.pause}, func() error { return nil }); err != nil {
				t.Error(err)
			}
			return time.Since(began).Truncate(time.Second)
		}
		refuse := func(c Connector, secs string) {
			_ = query(&retrier{pause: c.pause}, func() error { return answered(503, secs) })
		}

		refuse(secondary, "10")
		first := waited(primary)
		second := waited(secondary)
		if first != 0 || second != 10*time.Second {
			t.Errorf("after the secondary was refused, they waited %s and %s", first, second)
		}
		refuse(primary, "10")
		if got := waited(secondary); got != 10*time.Second {
			t.Errorf("after the primary was refused, the secondary waited %s", got)
		}
		refuse(primary, "60")
		err := query(&retrier{pause: secondary.pause}, func() error { panic("sent") })
		wantError(t, err, "left alone for 1m0s more")
		if !IsUnavailable(err) {
			t.Error("a pause counts as a rejection")
		}
	})
}

func TestABrokenConnectionIsTriedAgain(t *testing.T) {
	const whole = `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"n":"a"},"values":[]},{"metric":{"n":"b"},"values":[]}]}}`
	reset := func(w http.ResponseWriter) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
	breakOff := func(w http.ResponseWriter) { _, _ = io.WriteString(w, whole[:len(whole)-10]) }
	for name, c := range map[string]struct {
		fault      func(http.ResponseWriter)
		canDiscard bool
		want       string
	}{
		"a reset":                      {fault: reset, want: "ab"},
		"half a reply":                 {fault: breakOff, canDiscard: true, want: "ab"},
		"half a reply that must stand": {fault: breakOff, want: "a, the reply is cut off"},
	} {
		var requests atomic.Int32
		server := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				c.fault(w)
			} else {
				_, _ = io.WriteString(w, whole)
			}
		})
		got := ""
		request := Request{Visit: func(s series.Series) error { got += s.Labels[0].Value; return nil }}
		if c.canDiscard {
			request.Discard = func() { got = "" }
		}
		if _, err := clientFor(t, server.URL).QueryRange(t.Context(), request); err != nil {
			cause, _, _ := strings.Cut(err.Error(), " after")
			got += ", " + cause
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
