package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query/advice"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// slack is how many windows' worth of downtime two right results may differ by, since the windows at the edges of a gap are not full.
const slack = 2

// compareWithWindows finds the latest day whose value its own windows contradict.
func (a Auditor) compareWithWindows(ctx context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	w, err := a.readWindows(ctx, draft.WithZeroDividend().WithoutIdleTime().Text(), len(rows))
	if err != nil {
		return finding{}, err
	}
	values := map[rowDay]float64{}
	for key := range w.tallies {
		values[key] = math.NaN()
	}
	for _, row := range rows {
		for day, value := range row.Values.WithData() {
			if day >= w.firstDay {
				values[rowDay{row.Name, day}] = value
			}
		}
	}
	c := comparison{
		Auditor:    a,
		draft:      draft,
		windows:    w,
		weighting:  draft.Weighting(),
		hasDefault: draft.HasDefault(),
	}
	c.failsWhenIdle = draft.WithoutIdleTime().Text() != draft.Text()
	for _, key := range slices.SortedFunc(maps.Keys(values), func(a, b rowDay) int { return cmp.Or(b.day-a.day, cmp.Compare(a.name, b.name)) }) {
		if found := c.judge(key, values[key]); found.problem != "" {
			return found, nil
		}
	}
	return finding{}, nil
}

// comparison holds the days of one query against its windows.
type comparison struct {
	Auditor
	windows
	draft         advice.Draft
	weighting     advice.Weighting
	hasDefault    bool
	failsWhenIdle bool // on Prometheus
}

func (c comparison) judge(key rowDay, value float64) finding {
	t := c.tallies[key]
	lostByDay := (1 - value) * float64(t.shares)
	if c.hasDefault { // It leaves no gap in a day.
		lostByDay = (1 - value) * float64(snapshot.Day/c.length)
	}
	// Weights move a day's downtime by a part of itself. A share of samples is meant to follow the number of series.
	tolerance := map[advice.Weighting]float64{advice.OfTime: 1.2, advice.OfSamples: 1.5}[c.weighting]
	switch {
	case t.odd > slack && (c.weighting != advice.OfRequests || t.odd > t.shares/20): // Two metrics that are scraped apart can cross for a moment.
		return finding{c.describe(key, value, fmt.Sprintf("it was %.12g for a time, which is no share", t.oddValue)), c.forOddValues()}
	case math.IsNaN(value) && t.shares > slack:
		return finding{c.describe(key, value, fmt.Sprintf("its samples make it %.2f%%", 100*t.share())), c.forNoValue()}
	case c.hasDefault && t.shares == 0 && (value < 1 || key.day == c.Grid.Days-1):
		problem := c.describe(key, value, "it has no state then, as it had no sample that day or in the week before")
		if c.draft.ReadsAlerts() {
			problem += "; " + advice.SeeAlertRecipe
		}
		return finding{problem, c.forDefault()}
	case c.failsWhenIdle && t.shares <= slack && t.lost == 0 && value < 0.5:
		return finding{c.describe(key, value, "it had next to no requests, and none failed"), c.forOtherWeights()}
	case c.weighting == advice.OfRequests: // An outage at night costs few requests, so the share of time says nothing about it.
	case differ(lostByDay, t.lost, slack, tolerance):
		return finding{c.describe(key, value, c.outages(t)), c.forOtherWeights()}
	}
	return finding{}
}

// differ reports whether two amounts of downtime are apart by more than a margin, and by more than a factor.
func differ(a, b, margin, factor float64) bool {
	return math.Abs(a-b) > margin && max(a, b) > factor*min(a, b)
}

func (a Auditor) describe(key rowDay, value float64, but string) string {
	reads := fmt.Sprintf("reads %.2f%%", 100*value)
	if math.IsNaN(value) {
		reads = "has no value"
	}
	date := time.Unix(a.Grid.Start+int64(key.day)*snapshot.DaySecs, 0).UTC().Format(time.DateOnly)
	return fmt.Sprintf("row %s %s on %s, but %s", safetext.Quote(key.name), reads, date, but)
}

func (c comparison) outages(t tally) string {
	if downtime := int64(math.Round(t.lost * c.length.Seconds())); downtime > 0 {
		return fmt.Sprintf("its outages that day have %s of downtime, which makes %.2f%%", format.Duration(downtime), 100*t.share())
	}
	return "it was up whenever it had data that day"
}

func (c comparison) forNoValue() []remedy {
	return changes(c.draft,
		remedy{"a day on which every request failed has no series to divide", c.draft.WithZeroDividend()},
		remedy{"a host that is down all day has no info series to name it", c.draft.WithLongerInfo()},
		remedy{"on Prometheus one NaN, as from a time with no requests, spoils a day's average", c.draft.WithoutNaN()})
}

func (c comparison) forDefault() []remedy {
	return changes(c.draft, remedy{`"default" also fills the time before a row existed`, c.draft.WithoutDefault()})
}

const idleTimeFails = "a time with no requests fails the query's comparison on Prometheus"

func (c comparison) forOtherWeights() []remedy {
	if c.hasDefault {
		return c.forDefault()
	}
	return changes(c.draft,
		remedy{idleTimeFails, c.draft.WithoutIdleTime()},
		remedy{"an average of averages weighs a series that lived for an hour like one that lived all day", c.draft.BySamples()},
		remedy{"the query does not weigh each minute alike, as when the scrape interval or a row's series change", c.draft.ByTime()})
}

// forOddValues goes by what the values are most of the time. A remedy that does not fit them could pass, and be wrong.
func (c comparison) forOddValues() []remedy {
	var all, ones, counts, percents, httpOK int
	isCount := false // some row rests above 1
	for _, t := range c.tallies {
		all += t.shares + t.odd
		ones += t.ones
		counts += t.counts
		percents += t.percents
		httpOK += t.httpOK
		isCount = isCount || t.counts > t.ones+slack
	}
	const notBinary = "its gauge is not only 0 or 1"
	remedies := []remedy{{"it adds up the shares of several series", c.draft.Averaged()}}
	switch {
	case c.weighting == advice.OfRequests:
		remedies = []remedy{{"its dividend can exceed its divisor, and that hides downtime", c.draft.CappedByTime()}}
	case 2*httpOK > all:
		remedies = append(remedies, remedy{"its gauge is an HTTP status", c.draft.Averaged().UpWhen("(A >= bool 200) * (A < bool 400)")})
	case 2*percents > all:
		remedies = append(remedies, remedy{"its gauge is a percentage", c.draft.Averaged().Hundredth()})
	case 2*(ones+counts) > all && isCount:
		remedies = append(remedies, remedy{notBinary, c.draft.Averaged().UpWhen("A > bool 0")})
	case 2*ones > all:
		remedies = append(remedies, remedy{notBinary, c.draft.Averaged().UpWhen("A == bool 1")})
	}
	return changes(c.draft, remedies...)
}
