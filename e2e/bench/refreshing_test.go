//go:build system

package bench

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
)

// madeFleet describes the rows of a stand-in store.
type madeFleet struct {
	rows, days int
	name       func(row int) string
	// value returns a row's value on a day, and whether it has one. Today is the day after the last.
	value func(row, day int) (float64, bool)
}

// steadyFleet has data on each of 30 days. Each value is 1, but for three days of each row.
func steadyFleet(rows int) madeFleet {
	return madeFleet{
		rows: rows, days: 30,
		name: func(row int) string { return fmt.Sprintf("node-%06d", row) },
		value: func(row, day int) (float64, bool) {
			if (row+day)%10 == 0 && day < 30 {
				return 1 - float64(1+(row*31+day)%97)/1440, true
			}
			return 1, true
		},
	}
}

// startInstantStore is a stand-in that reads no samples. The history has two replies in turn, so that no refresh can reuse the work of the last.
// Each day with a value has data in all its hours. Today and the last minutes have values for each row that is alive, and no row has an outage.
func startInstantStore(t testing.TB, fleet madeFleet) string {
	start := e2e.OldestDay().AddDate(0, 0, 30-fleet.days).Unix()
	// reply has a point for each row at each time from first to last on whose day it has a value.
	reply := func(first, last, step int64, text func(day int, value float64) any) []byte {
		var all [][]byte
		for row := range fleet.rows {
			var points []byte
			for at := first; at <= last; at += step {
				day := int((at - 1 - start) / 86400)
				if value, ok := fleet.value(row, day); ok {
					points = fmt.Appendf(points, `,[%d,"%v"]`, at, text(day, value))
				} else {
					at = start + int64(day+1)*86400 // the day's last point, since each step divides a day
				}
			}
			if points != nil {
				all = append(all, fmt.Appendf(nil, `{"metric":{"node":%q},"values":[%s]}`, fleet.name(row), points[1:]))
			}
		}
		return fmt.Appendf(nil, `{"status":"success","data":{"resultType":"matrix","result":[%s]}}`, bytes.Join(all, []byte(",")))
	}
	var histories [2][]byte
	for turn := range histories {
		isChanged := turn == 0
		histories[turn] = reply(start+86400, start+int64(fleet.days)*86400, 86400, func(day int, value float64) any {
			if !isChanged && day == fleet.days-1 {
				value -= 0.001
				isChanged = true
			}
			return value
		})
	}

	var turn atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		if e2e.IsHistory(r) {
			_, _ = w.Write(histories[turn.Add(1)%2])
			return
		}
		number := func(name string) int64 {
			n, _ := strconv.ParseInt(r.Form.Get(name), 10, 64)
			return n
		}
		first := number("start")
		last := number("end")
		query := r.Form.Get("query")
		value := 1
		switch {
		case e2e.IsTimesWithData(r):
			value = 288 // every check, however often they are
		case strings.Contains(query, " < "), strings.Contains(query, "=~"), last < e2e.Now().Add(-2*time.Minute).Unix(): // bad windows, a few rows, or the past
			_, _ = io.WriteString(w, `{"status":"success","data":{"resultType":"matrix","result":[]}}`)
			return
		}
		_, _ = w.Write(reply(first, last, number("step"), func(int, float64) any { return value }))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// BenchmarkSystemRefreshing reports the median time of ten refreshes, the times of the page's first round and of an edit of
// its notices, and the peak resident memory.
// With the page, that is the peak of that round, or of twenty rounds beside the refreshes, each with its own daily query.
// It sets no GOMEMLIMIT.
func BenchmarkSystemRefreshing(b *testing.B) {
	shortLived := steadyFleet(50_000)
	ratios := steadyFleet(100_000)
	longNames := steadyFleet(10_000)
	shortLived.days = 366
	shortLived.value = func(row, day int) (float64, bool) {
		age := day - row%366
		return 1 - float64(row%97*age)/1440, age == 0 || age == 1
	}
	// Neither of these two compresses well.
	noise := func(row, part int) [32]byte { return sha256.Sum256(fmt.Append(nil, row, part)) }
	ratios.value = func(row, day int) (float64, bool) {
		n := noise(row, day)
		return 1 - float64(n[0])/(300_000+float64(n[1])*256+float64(n[2])), true
	}
	longNames.name = func(row int) (name string) {
		for part := range 64 {
			name += fmt.Sprintf("%x", noise(row, part))
		}
		return name
	}
	for _, c := range []struct {
		name  string
		fleet madeFleet
	}{
		{"100 rows", steadyFleet(100)}, {"10,000 rows", steadyFleet(10_000)}, {"100,000 rows", steadyFleet(100_000)}, {"100,000 ratios", ratios},
		{"50,000 short-lived", shortLived}, {"10,000 long names", longNames},
	} {
		b.Run(c.name, func(b *testing.B) {
			store := startInstantStore(b, c.fleet)
			start := func(b *testing.B, more ...string) e2e.Service {
				return e2e.StartService(b, store, append(more, e2e.Groups("Nodes", e2e.NodeQuery), fmt.Sprint("HISTORY_DAYS=", c.fleet.days), "LOG_LEVEL=debug")...)
			}
			b.Run("STATUS_PAGE=false", func(b *testing.B) {
				s := start(b)
				took := median(durations(s, "refresh", 10))
				report(b, map[string]float64{"refresh-ms": took, "peak-MiB": peakMiB(s), "body-B": float64(len(s.Health().Body))})
			})
			b.Run(e2e.WithPage, func(b *testing.B) {
				noticesFile := e2e.TempFile(b, "")
				quiet := start(b, e2e.WithPage, "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600", "NOTICES_FILE="+noticesFile)
				first := durations(quiet, "status", 1)[0]
				firstPeak := peakMiB(quiet)
				edited := time.Now()
				e2e.ReplaceFile(b, noticesFile, e2e.Incident("Edited", e2e.Now()))
				quiet.AwaitText("/api/notices", "Edited")
				edit := time.Since(edited)
				e2e.Must(b, quiet.Stop(os.Interrupt))
				s := start(b, e2e.WithPage, "STATUS_REFRESH_SECS=3")
				for round := range 20 { // one by one, since the largest fleets take longer for all than a wait may
					durations(s, "status", round+1)
				}
				report(b, map[string]float64{"first-round-ms": first, "edit-ms": float64(edit.Milliseconds()), "peak-MiB": max(peakMiB(s), firstPeak)})
			})
		})
	}
}
