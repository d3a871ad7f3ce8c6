//go:build system

package bench

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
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
// A row has readings on each day with a value: each minute in a round, and as far apart as is no gap for the past.
// They are 1, but for the first of the day, which has the day's loss.
func startInstantStore(t testing.TB, fleet madeFleet) string {
	start := e2e.OldestDay().AddDate(0, 0, 30-fleet.days).Unix()
	names := make([]string, fleet.rows)
	for row := range names {
		names[row] = fleet.name(row)
	}
	// reply has a series for each row to which points adds any.
	reply := func(w io.Writer, points func(text []byte, row int) []byte) {
		out := bufio.NewWriterSize(w, 1<<20)
		_, _ = out.WriteString(`{"status":"success","data":{"resultType":"matrix","result":[`)
		separator := ""
		var text []byte
		for row := range fleet.rows {
			text = points(text[:0], row)
			if len(text) > 0 {
				fmt.Fprintf(out, `%s{"metric":{"node":%q},"values":[%s]}`, separator, names[row], text[1:])
				separator = ","
			}
		}
		_, _ = out.WriteString("]}}")
		_ = out.Flush()
	}
	dayOf := func(at int64) int { return int((at-1)/86400 - start/86400) }
	days := func(w io.Writer, first, last int64, change float64) {
		reply(w, func(text []byte, row int) []byte {
			for at := first; at <= last; at += 86400 {
				value, ok := fleet.value(row, dayOf(at))
				if ok {
					text = fmt.Appendf(text, `,[%d,"%v"]`, at, value-change)
					change = 0
				}
			}
			return text
		})
	}
	var histories [2]bytes.Buffer
	end := start + int64(fleet.days)*86400
	days(&histories[0], start+86400, end, 0)
	days(&histories[1], start+86400, end, 1e-9) // too little to have the page read that day again

	var turn atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		first, _ := strconv.ParseInt(r.Form.Get("start"), 10, 64)
		last, _ := strconv.ParseInt(r.Form.Get("end"), 10, 64)
		switch {
		case e2e.IsHistory(r) && last == end:
			_, _ = w.Write(histories[turn.Add(1)%2].Bytes())
			return
		case e2e.IsHistory(r):
			days(w, first, last, 0)
			return
		}
		step := int64(60)
		if e2e.IsPast(r) {
			step = 360
		}
		var heads []string
		first += (step - first%step) % step
		for at := first; at <= last; at += step {
			heads = append(heads, fmt.Sprintf(`,[%d,"`, at))
		}
		reply(w, func(text []byte, row int) []byte {
			var value float64
			var ok bool
			for i, head := range heads {
				at := first + int64(i)*step
				beginsDay := at%86400 == step
				if i == 0 || beginsDay {
					value, ok = fleet.value(row, dayOf(at))
				}
				switch {
				case ok && beginsDay && value < 1:
					text = fmt.Appendf(text, `%s%v"]`, head, max(1-(1-value)*86400/float64(step), 0))
				case ok:
					text = append(append(text, head...), `1"]`...)
				}
			}
			return text
		})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// BenchmarkSystemRefreshing reports the median time of ten refreshes, the times that the page takes for its past and for an edit of
// its notices, and the peak resident memory. With the page, that is the peak until a round after the past, with a refresh each minute.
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
		name     string
		fleet    madeFleet
		withPage bool
	}{
		{"100 rows", steadyFleet(100), true},
		{"10,000 rows", steadyFleet(10_000), true},
		{"100,000 rows", steadyFleet(100_000), true},
		{"100,000 ratios", ratios, false},
		{"50,000 short-lived", shortLived, false},
		{"10,000 long names", longNames, false},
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
			if !c.withPage {
				return
			}
			b.Run(e2e.WithPage, func(b *testing.B) {
				noticesFile := e2e.TempFile(b, "")
				began := time.Now()
				s := start(b, e2e.WithPage, "REFRESH_SECS=60", "NOTICES_FILE="+noticesFile)
				awaitPast(s)
				past := time.Since(began)
				edited := time.Now()
				e2e.ReplaceFile(b, noticesFile, e2e.Incident("Edited", e2e.Now()))
				s.AwaitText("/api/notices", "Edited")
				edit := time.Since(edited)
				durations(s, "status", len(durations(s, "status", 1))+1)
				report(b, map[string]float64{"past-s": past.Seconds(), "edit-ms": float64(edit.Milliseconds()), "peak-MiB": peakMiB(s)})
			})
		})
	}
}
