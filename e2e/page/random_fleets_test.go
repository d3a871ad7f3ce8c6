package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	fleetDays      = 3
	requestsPerSec = 10 // at the quietest hour
	// longestInterval is the longest time between two readings that is no gap.
	longestInterval = 6 * time.Minute
)

// metricKind says which series a row has, and so which query reads it.
type metricKind int

const (
	gauge metricKind = iota
	counters
	subquery
	join
	points // a subquery of a bare selector, which the store fills in for minutes after a sample
	kinds
)

func randomFleetGroups() string {
	return e2e.Groups("Gauges", e2e.NodeQuery, "Counters", requestsQuery,
		"Subquery", "avg_over_time((avg by (node) (avg_over_time(probe[5m])))[1d:5m])",
		"Points", "avg_over_time((max by (node) (ready))[1d:2m])",
		"Join", "avg by (node) (avg_over_time(host_up[1d]) * on (instance) group_left (node) last_over_time(host_info[7d]))")
}

// sample is what happened to a row since its sample before: the share of that time, or of its requests, that was good.
type sample struct {
	at    time.Time
	share float64
}

func (s sample) isBad() bool { return s.share < 0.95 } // Background errors stay well above this.

// randomRow is a row with a random life.
type randomRow struct {
	name                string
	kind                metricKind
	hasBackgroundErrors bool
	interval            time.Duration
	samples             []sample
}

// newRandomRow makes a row that lives within a time. The end only cuts its life off, so a seed gives the same days at any hour.
// Its pauses are clearly shorter or longer than a window, its gaps clearly longer than any interval, and its outages lose clearly enough, so that there is one right answer.
func newRandomRow(random *rand.Rand, name string, kind metricKind, start, end time.Time) randomRow {
	row := randomRow{name: name, kind: kind, interval: []time.Duration{15 * time.Second, time.Minute, 5 * time.Minute}[random.IntN(3)]}
	between := func(low, high time.Duration) time.Duration {
		return low + time.Duration(random.Int64N(int64(high-low)))
	}
	// Half of the rows are scraped at the very edge of a minute, where jitter does the most harm.
	at := start.Add(between(time.Second, row.interval) * time.Duration(random.IntN(2)))
	if random.IntN(2) == 0 {
		at = at.Add(between(0, fleetDays*e2e.Day-3*time.Hour).Truncate(row.interval)) // It joins late.
	}
	if leaves := at.Add(between(3*time.Hour, 2*e2e.Day)); random.IntN(3) == 0 && leaves.Before(end) && kind != points {
		end = leaves
	}
	row.hasBackgroundErrors = kind == counters && random.IntN(3) == 0
	jitter := min(row.interval/10, 3*time.Second)
	add := func(length time.Duration, share float64) {
		for until := at.Add(max(length, row.interval)); at.Before(until) && at.Add(jitter).Before(end); at = at.Add(row.interval) {
			made := sample{at.Add(between(-jitter, jitter)).Truncate(time.Millisecond), share}
			isInside := len(row.samples) > 40 && end.Sub(at) > 10*time.Minute
			if row.hasBackgroundErrors && share == 1 && isInside && len(row.samples)%int(max(4*time.Minute/row.interval, 1)) == 0 {
				made.share = 1 - 1/(requestsPerSec*row.interval.Seconds())
			}
			if !math.IsNaN(share) && made.at.After(start) {
				row.samples = append(row.samples, made)
			}
		}
	}
	gap := func() {
		if kind != points {
			shortest := max(4*row.interval, longestInterval+2*time.Minute)
			add(between(shortest, shortest+[]time.Duration{5 * time.Minute, 3 * time.Hour}[random.IntN(2)]), math.NaN())
		}
	}
	down := func(longest time.Duration) {
		add(between(2*time.Minute, 2*time.Minute+longest), []float64{0, 0, 0.2, 0.8}[random.IntN(4)])
	}
	for at.Add(jitter).Before(end) {
		add(between(30*time.Minute, 10*time.Hour), 1)
		switch random.IntN(6) {
		case 0:
			gap()
		case 1:
			down(3 * time.Minute)
		case 2:
			down(5 * time.Hour)
		case 3:
			add(between(6*row.interval, time.Hour), 0)
			gap()
			add(between(6*row.interval, time.Hour), 0)
		case 4:
			add(between(6*row.interval, time.Hour), 0)
			gap()
		case 5: // It flaps.
			for range 2 + random.IntN(8) {
				down(10 * time.Minute)
				if row.interval <= time.Minute && random.IntN(2) == 0 {
					add(between(row.interval, 2*time.Minute), 1)
				} else {
					add(between(15*time.Minute, 30*time.Minute), 1)
				}
			}
		}
	}
	return row
}

// traffic returns how many times the requests of the quietest hour a row has at a time. It doubles and halves over a day, up to a thousandfold.
func traffic(at time.Time) float64 {
	return math.Exp2(float64(10 - min(max(at.UTC().Hour()-12, 12-at.UTC().Hour()), 10)))
}

// series returns the row as a gauge, or as two counters that are now and then reset.
func (r randomRow) series(random *rand.Rand) []testbed.Series {
	named := func(metric string) testbed.Series {
		return testbed.Series{Labels: map[string]string{"__name__": metric, "node": r.name}}
	}
	up := named([]string{gauge: "up", subquery: "probe", join: "host_up", points: "ready"}[r.kind])
	info := named("host_info") // which is gone while the host is down
	if r.kind == join {
		up.Labels = map[string]string{"__name__": "host_up", "instance": r.name + ":9100"}
		info.Labels["instance"] = up.Labels["instance"]
	}
	ok := named("ok")
	all := named("all")
	var good, total float64
	for i, s := range r.samples {
		requests := requestsPerSec * r.interval.Seconds() * traffic(s.at)
		// No store can see the reset of a counter that is still low, and VictoriaMetrics takes a low one for new after a gap.
		// Prometheus misjudges the windows after a reset in an outage, and a background error would then count.
		isSafe := good > 2*requests && !r.hasGapWithin(i, i+12) && !r.hasBackgroundErrors
		if random.Float64() < r.interval.Hours()/8 && isSafe {
			good = 0
			total = 0
		}
		good += math.Round(s.share * requests)
		total += requests
		up.Add(s.at, s.share)
		if s.share > 0 {
			info.Add(s.at, 1)
		}
		ok.Add(s.at, good)
		all.Add(s.at, total)
	}
	switch r.kind {
	case counters:
		return []testbed.Series{ok, all}
	case join:
		return []testbed.Series{up, info}
	default:
		return []testbed.Series{up}
	}
}

// hasGapWithin reports whether there is a gap between two samples.
func (r randomRow) hasGapWithin(first, last int) bool {
	first = max(first, 0)
	last = min(last, len(r.samples)-1)
	return r.samples[last].at.Sub(r.samples[first].at) > time.Duration(last-first+1)*r.interval
}

// trueOutage is an outage as the raw samples have it.
type trueOutage struct {
	First, Last time.Time // its bad samples
	Downtime    float64
	IsOpen      bool
	Pieces      int // its gaps and pauses cut it into so many
}

// truth works out a row's figures from its raw samples, each of which stands for one interval.
func (r randomRow) truth() (outages []trueOutage, availability, observed float64) {
	for _, s := range r.samples {
		last := len(outages) - 1
		availability += s.share * r.interval.Seconds()
		observed += r.interval.Seconds()
		if !s.isBad() {
			if last >= 0 {
				outages[last].IsOpen = false
			}
			continue
		}
		if last < 0 || !outages[last].IsOpen && s.at.Sub(outages[last].Last)-r.interval >= 4*time.Minute {
			outages = append(outages, trueOutage{First: s.at})
			last++
		}
		if s.at.Sub(outages[last].Last) > 3*r.interval/2 {
			outages[last].Pieces++
		}
		outages[last].Last = s.at
		outages[last].IsOpen = true
		outages[last].Downtime += (1 - s.share) * r.interval.Seconds()
	}
	return outages, availability / observed, observed
}

// expectTruth holds what the page says of a row against the raw samples.
func (r randomRow) expectTruth(t *testing.T, got e2e.APIRow, listed []e2e.APIOutage, now time.Time, isPrometheus bool) {
	t.Helper()
	fail := func(format string, args ...any) {
		t.Helper()
		t.Errorf("%s, sampled each %s: "+format, append([]any{r.name, r.interval}, args...)...)
	}
	outages, availability, observed := r.truth()
	interval := r.interval.Seconds()
	// Prometheus does not see what a counter did between the last sample of one minute and the first of the next.
	if r.kind == counters && isPrometheus {
		interval *= 2
	}
	// Each stretch of failure has two edges, and each of those is right to a minute plus one interval.
	// Where the samples go on, the two share that.
	var blur float64
	for _, outage := range outages {
		blur += float64(outage.Pieces) * (60 + interval)
	}
	value, _ := got.Availability.(float64)
	if math.Abs(value-availability) > max(0.0005, blur/observed) || value == 1 && len(outages) > 0 {
		fail("availability is %v, want %v", got.Availability, availability)
	}
	if math.Abs(float64(got.ObservedSecs)-observed) > 0.05*observed {
		fail("observedSecs is %d, want %v", got.ObservedSecs, observed)
	}
	lastSample := r.samples[len(r.samples)-1]
	silence := now.Sub(lastSample.at)
	if (silence-e2e.Day).Abs() > 10*time.Minute && got.Retired != (silence > e2e.Day) {
		fail("retired is %v after %s", got.Retired, silence)
	}
	if len(listed) != len(outages) {
		fail("got %d outages, want %d:\n%+v\n%+v", len(listed), len(outages), listed, outages)
		return
	}

	var since *time.Time
	endsInReading := !r.hasGapWithin(len(r.samples)-2, len(r.samples)) // A counter needs two samples.
	for i, want := range outages {
		found := listed[len(listed)-1-i]
		margin := time.Minute + time.Duration(interval)*time.Second
		if found.End == nil {
			since = &found.Start
		}
		// A row that has only just recovered may not show that yet.
		isSettled := want.IsOpen || endsInReading && lastSample.at.Sub(want.Last) > 6*time.Minute
		slack := 0.02*want.Downtime + float64(want.Pieces)*margin.Seconds()
		if found.Start.Sub(want.First).Abs() > margin || found.End != nil && found.End.Sub(want.Last).Abs() > margin ||
			isSettled && (found.End == nil) != (want.IsOpen && !got.Retired) ||
			math.Abs(float64(found.DowntimeSecs)-want.Downtime) > slack {
			fail("got %+v, want %+v", found, want)
		}
		if (found.SilentSince != nil) != (found.End == nil && got.Status == "unknown") || found.SilentSince != nil && endsInReading && found.SilentSince.Sub(want.Last).Abs() > margin {
			fail("the row is %s, and its outage is %+v", got.Status, found)
		}
	}
	e2e.ExpectEqual(t, got.Since, since)
	isTroubled := got.Status == "down" || got.Status == "degraded"
	if silence < 5*time.Minute && endsInReading && got.Status == "unknown" || silence > 10*time.Minute && got.Status != "unknown" || got.Status != "unknown" && isTroubled != (since != nil) {
		fail("it is %s after a silence of %s, with an open outage since %v", got.Status, silence, since)
	}
}

// expectTheTruthAboutARandomFleet loads a fleet with start, which returns the store's URL, and checks every figure of the page.
func expectTheTruthAboutARandomFleet(t *testing.T, seed uint64, isPrometheus bool, start func([]testbed.Series) string) {
	const rows = 60
	l := e2e.NewTimeline()
	var (
		fleet  []randomRow
		series []testbed.Series
	)
	for n := range rows {
		row := newRandomRow(rand.New(rand.NewPCG(seed, uint64(n))), fmt.Sprint("node-", n), metricKind(n)%kinds, l.At(l.Today-fleetDays*1440), l.At(l.Now))
		fleet = append(fleet, row)
		series = append(series, row.series(rand.New(rand.NewPCG(seed, uint64(rows+n))))...)
	}
	s := e2e.StartBuild(t, e2e.PlainProgram, start(series), e2e.WithPage, randomFleetGroups(),
		fmt.Sprint("HISTORY_DAYS=", fleetDays), "REFRESH_SECS=3600", "STATUS_REFRESH_SECS=3600")
	got := s.Status()
	outages := s.Outages()
	if outages.Truncated || len(outages.Outages) < rows {
		t.Fatalf("truncated is %v with %d outages", outages.Truncated, len(outages.Outages))
	}
	for _, row := range fleet {
		row.expectTruth(t, rowNamed(got, row.name), outagesOf(outages, row.name), got.GeneratedAt, isPrometheus)
	}
}

func TestThePageTellsTheTruthAboutRandomFleets(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			expectTheTruthAboutARandomFleet(t, seed, false, func(series []testbed.Series) string { return e2e.StoreWith(t, series...).URL })
		})
	}
}
