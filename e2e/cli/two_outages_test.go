package cli

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	twoDays = "HISTORY_DAYS=2"
	// oneRefresh leaves the store to the page. Dozens of groups each second would keep a Prometheus busy.
	oneRefresh = "REFRESH_SECS=3600"
)

// story is two days and today, of a service that was down from 10:00 to 11:00 yesterday, and is down again since 30 minutes ago.
// Every kind of metric tells it, so every right query must give the same page.
type story struct{ e2e.Timeline }

func (s story) yesterday() int { return s.Today - 1440 }

func (s story) isDown(minute int) bool {
	return s.yesterday()+600 <= minute && minute < s.yesterday()+660 || minute >= s.Now-30
}

// share returns the share of the minutes from first up to end in which the service was up.
func (s story) share(first, end int) float64 {
	up := 0
	for minute := first; minute < end; minute++ {
		if !s.isDown(minute) {
			up++
		}
	}
	return float64(up) / float64(end-first)
}

// gauge has one value while the service is up, and another while it is down.
func (s story) gauge(labels string, up, down float64) testbed.Series {
	return s.Series(labels, s.Today-2*1440-20, func(minute int) float64 {
		if s.isDown(minute) {
			return down
		}
		return up
	})
}

// counter grows by one amount in each minute that is up, and by another in each that is down. It begins just before it first grows.
func (s story) counter(labels string, up, down float64) testbed.Series {
	made := s.gauge(labels, up, down)
	total := 0.0
	first := max(slices.IndexFunc(made.Values, func(value float64) bool { return value > 0 })-1, 0)
	for i, value := range made.Values {
		total += value
		made.Values[i] = total
	}
	made.Timestamps = made.Timestamps[first:]
	made.Values = made.Values[first:]
	return made
}

// requests is the series of a counter with a label for the outcome, such as "code=200" and "code=503".
func (s story) requests(labels, good, bad string) []testbed.Series {
	return []testbed.Series{s.counter(labels+" "+good, 60, 0), s.counter(labels+" "+bad, 0, 60)}
}

// only keeps the samples of some minutes.
func (s story) only(series testbed.Series, keep func(minute int) bool) testbed.Series {
	kept := testbed.Series{Labels: series.Labels}
	for i, ms := range series.Timestamps {
		if at := time.UnixMilli(ms); keep(int(at.Sub(s.Start) / time.Minute)) {
			kept.Add(at, series.Values[i])
		}
	}
	return kept
}

func (s story) whileUp(series testbed.Series) testbed.Series {
	return s.only(series, func(minute int) bool { return !s.isDown(minute) })
}

// pods is three pods in turn, of which the second lives only for yesterday's outage.
func (s story) pods(labels string) (all []testbed.Series) {
	edges := []int{0, s.yesterday() + 600, s.yesterday() + 660, math.MaxInt}
	for i := range 3 {
		all = append(all, s.only(s.gauge(fmt.Sprint(labels, " pod=p", i), 1, 0), func(minute int) bool { return edges[i] <= minute && minute < edges[i+1] }))
	}
	return all
}

// latencies is a histogram whose requests take under half a second while the service is up.
func (s story) latencies(labels string) []testbed.Series {
	return []testbed.Series{s.counter(labels+" le=0.1", 60, 0), s.counter(labels+" le=0.5", 60, 0), s.counter(labels+" le=5", 60, 60), s.counter(labels+" le=+Inf", 60, 60)}
}

// host is a node_exporter whose info series is absent while it is down, and has another kernel after yesterday's outage.
func (s story) host(instance, name string) []testbed.Series {
	info := func(release string, isBefore bool) testbed.Series {
		return s.only(s.gauge("node_uname_info instance="+instance+" nodename="+name+" release="+release, 1, 1), func(minute int) bool {
			return !s.isDown(minute) && minute < s.yesterday()+600 == isBefore
		})
	}
	return []testbed.Series{s.gauge("up job=node-exporter instance="+instance, 1, 0), info("6.1", true), info("6.2", false)}
}

// outagesOf waits for the days that the page shows. The older ones, for its report, are empty, and take an old Prometheus a minute.
func outagesOf(page e2e.Service) []e2e.APIOutage {
	return e2e.AwaitJSON(page, "/api/outages", func(got e2e.APIOutages) bool { return !got.Truncated }).Outages
}

// expectToBeTold wants the row to have the story's days, today, state and outages. A window of the query may blur an edge by some minutes.
func (s story) expectToBeTold(t *testing.T, page e2e.Service, header, name string, blur int) {
	t.Helper()
	const rounding = 0.01 // in minutes. A right value can lie exactly on a bound, and the store rounds in its own way.
	const edges = 2
	isNear := func(got any, want float64) bool {
		value, ok := got.(float64)
		return ok && math.Abs(value-want)*1440 <= float64(edges*blur)+rounding
	}
	all := outagesOf(page)
	var row e2e.APIRow
	for _, group := range e2e.AwaitJSON[e2e.APIStatus](page, "/api/status", nil).Groups {
		for _, r := range group.Rows {
			if group.Header == header && r.Name == name {
				row = r
			}
		}
	}
	if len(row.Values) != 2 || !isNear(row.Values[0], 1) || !isNear(row.Values[1], s.share(s.yesterday(), s.Today)) || row.Status != "down" {
		t.Errorf("%s: row %s is %+v", header, name, row)
	}
	// The samples end ten minutes after the story's now, and the page may have been read at any time between.
	sofar := float64(s.Now - s.Today)
	today, _ := row.Today.(float64)
	high := s.share(s.Today, s.Now)
	low := s.share(s.Today, s.Now+10)
	if (today-high)*sofar > float64(blur+5)+rounding || (low-today)*sofar > float64(blur)+rounding {
		t.Errorf("%s: today is %v, want %v to %v", header, row.Today, low, high)
	}
	outages := slices.DeleteFunc(all, func(o e2e.APIOutage) bool { return o.Group != header || o.Name != name })
	within := func(got time.Time, minute int) bool {
		return got.Sub(s.At(minute)).Abs() <= time.Duration(blur+1)*time.Minute
	}
	if len(outages) != 2 || outages[0].End != nil || !within(outages[0].Start, s.Now-30) ||
		!within(outages[1].Start, s.yesterday()+600) || math.Abs(float64(outages[1].DowntimeSecs-3600)) > float64(60*(blur+1)) {
		t.Errorf("%s: the outages are %+v", header, outages)
	}
}

// verdict is what check has said about one group.
type verdict struct{ messages, try string }

var groupInReport = regexp.MustCompile(`group "([^"]*)" \(#\d+\)`)

func verdicts(t *testing.T, storeURL string, env ...string) map[string]verdict {
	t.Helper()
	got := map[string]verdict{}
	header := ""
	ran := e2e.Run(t, append([]string{"METRICS_URL=" + storeURL, e2e.WithPage, twoDays}, env...), e2e.ServiceProgram, "check")
	for line := range strings.Lines(ran.Stdout + ran.Stderr) {
		if match := groupInReport.FindStringSubmatch(line); match != nil {
			header = match[1]
		}
		v := got[header]
		if try, isTry := strings.CutPrefix(strings.TrimSpace(line), "try: "); isTry {
			v.try += try // so that two make no query
		} else if strings.Contains(line, "warning: ") || strings.Contains(line, "fault: ") || strings.HasPrefix(line, "cluster-health-api: ") {
			v.messages += line
		}
		got[header] = v
	}
	return got
}
