package main

import (
	"fmt"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const sampleGroups = `[
	["Nodes (synthetic sample)", "avg by (node) (avg_over_time(up{job=\"node-exporter\"}[1d]))"],
	["Public services (synthetic sample)", "avg by (instance) (avg_over_time(probe_success{job=\"public-health\"}[1d]))"]
]`

const (
	sampleDays     = 30
	scrapeInterval = 5 * time.Minute
	day            = history.Day
)

// span is a stretch of time, counted from the start of the oldest day.
type span struct {
	from, length time.Duration
}

// story is what happens to one target: when it is down, and when it has no samples.
type story struct {
	down, absent []span
}

// sampleFleet invents 20 nodes and 8 services, up to the last UTC midnight.
func sampleFleet(now time.Time) []testbed.Series {
	rackOutage := span{11*day + 2*time.Hour, 95 * time.Minute}
	nodes := map[int]story{
		3:  {down: []span{{4*day + 9*time.Hour, 10 * time.Minute}}},
		5:  {down: []span{rackOutage}},
		6:  {down: []span{rackOutage}},
		7:  {down: []span{rackOutage, {12*day + 14*time.Hour, 5 * time.Minute}}},
		11: {down: []span{{20*day + 18*time.Hour, 34 * time.Hour}}},
		14: {absent: []span{{15 * day, 3 * day}}}, // a gap
		16: {down: []span{{29*day + 22*time.Hour, 40 * time.Minute}}},
		19: {down: []span{{21*day + 20*time.Hour, 4 * time.Hour}}, absent: []span{{22 * day, 8 * day}}}, // left
		20: {absent: []span{{0, 19 * day}}},                                                             // joined late
	}
	services := map[string]story{
		"api":    {down: []span{{rackOutage.from, 25 * time.Minute}, {26*day + 8*time.Hour, 10 * time.Minute}}},
		"auth":   {down: []span{{rackOutage.from, 10 * time.Minute}}},
		"cdn":    {},
		"docs":   {},
		"git":    {down: []span{{7*day + 13*time.Hour, 3 * time.Hour}}},
		"mail":   {},
		"search": {down: []span{{17*day + 5*time.Hour, 5 * time.Minute}, {18*day + 5*time.Hour, 50 * time.Minute}}},
		"www":    {},
	}

	start := history.Midnight(now).Add(-sampleDays * day)
	var fleet []testbed.Series
	for n := 1; n <= 20; n++ {
		fleet = append(fleet, nodes[n].series(start, map[string]string{
			"__name__": "up", "job": "node-exporter", "node": fmt.Sprintf("sample-node-%02d", n),
		}))
	}
	for name, story := range services {
		fleet = append(fleet, story.series(start, map[string]string{
			"__name__": "probe_success", "job": "public-health", "instance": "https://" + name + ".example.com",
		}))
	}
	return fleet
}

func (s story) series(start time.Time, labels map[string]string) testbed.Series {
	series := testbed.Series{Labels: labels}
	// Half an interval in, so that no sample lies on the border of two days.
	for at := scrapeInterval / 2; at < sampleDays*day; at += scrapeInterval {
		switch {
		case covers(s.absent, at):
		case covers(s.down, at):
			series.Add(start.Add(at), 0)
		default:
			series.Add(start.Add(at), 1)
		}
	}
	return series
}

func covers(spans []span, at time.Duration) bool {
	for _, s := range spans {
		if s.from <= at && at < s.from+s.length {
			return true
		}
	}
	return false
}
