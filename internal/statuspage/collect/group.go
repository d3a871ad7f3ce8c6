package collect

import (
	"cmp"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Group says what the page may ask the store about one group, and how it judges the results.
type Group struct {
	snapshot.GroupID
	Query         string // gives the days
	IsShortenable bool   // Query also holds for today so far, and for a shorter window
	Current       string // the operator's own query for one window, if any

	Window      time.Duration // a whole number of seconds that divides a day
	Target      float64       // the share at which a row is operational
	RetireAfter time.Duration // how long a row may have no data and still count
	Display     status.Display
}

func (g Group) isHistoryOnly() bool { return !g.IsShortenable && g.Current == "" }

func (g Group) rules() timeline.Rules {
	return timeline.Rules{
		Window:      int64(g.Window / time.Second),
		Target:      g.Target,
		RetireAfter: int64(g.RetireAfter / time.Second),
		IsRough:     g.Current != "" || g.Window > time.Hour, // A round reads two windows of every row, which would be too many minutes.
	}
}

// rulesByRow returns a function that gives the rules with a row's own target.
func (g Group) rulesByRow() func(name string) timeline.Rules {
	listings := g.Display.Listings()
	return func(name string) timeline.Rules {
		rules := g.rules()
		rules.Target = listings.Target(name, g.Target)
		return rules
	}
}

// source makes the queries for states and outages.
func (g Group) source() query.Source {
	rules := g.rules()
	return query.Source{
		Text:            cmp.Or(g.Current, g.Query),
		IsOwn:           g.Current != "",
		LongestInterval: seconds(rules.LongestInterval()),
		Step:            seconds(rules.Step()),
	}
}

// usesSamples reports whether the times of samples can make the downtime more exact.
func (g Group) usesSamples() bool { return g.rules().UsesSamples() && !g.source().ReadsPoints() }

// todayRange ends at the coming midnight, where a one-day window covers the day so far. For counters it takes in
// yesterday too. VictoriaMetrics could otherwise miss the sample before midnight, and count a low counter from zero.
func (g Group) todayRange(midnight int64) series.Range {
	r := series.Range{
		Start: midnight + snapshot.DaySecs,
		End:   midnight + snapshot.DaySecs,
		Step:  snapshot.DaySecs,
	}
	if (query.Source{Text: g.Query}).ReadsCounters() {
		r.Start = midnight
	}
	return r
}

// todayQuery gives the day up to now, over todayRange.
func (g Group) todayQuery(now time.Time) func(query.Rows) string {
	return func(rows query.Rows) string {
		return query.Source{Text: g.Query}.Today(rows, g.rules().Recent(now.Unix()).To)
	}
}

// readingsQuery gives the share in each step.
func (g Group) readingsQuery(rows query.Rows) string {
	return g.source().Readings(seconds(g.rules().Step()), rows)
}

// badWindowsQuery gives the share in each window that is below the highest target of any row. The store filters out the others.
func (g Group) badWindowsQuery(rows query.Rows) string {
	highest := g.Target
	for _, row := range g.Display.Rows {
		highest = max(highest, row.Target)
	}
	return g.source().Between(g.Window, rows, -series.Epsilon, highest-series.Epsilon)
}

// samplesQuery gives a point at each timeline.SampleStep that has a sample.
func (g Group) samplesQuery(rows query.Rows) string {
	return g.source().HasSample(seconds(timeline.SampleStep), rows)
}

func seconds(secs int64) time.Duration { return time.Duration(secs) * time.Second }
