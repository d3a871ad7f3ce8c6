package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

const (
	sampleDays     = 30 // of /health
	pageDays       = 90
	scrapeInterval = time.Minute
	day            = snapshot.Day
	// before is how much earlier than the oldest day of /health the samples begin, so that every month of the page is whole.
	before = (pageDays - sampleDays + 32) * day
)

// span is a stretch of time, counted from the start of the oldest day.
type span struct {
	from, length time.Duration
}

// story is what happens to one target: when it is down, and when it has no samples.
type story struct {
	down, absent []span
}

// fleet is 20 nodes and 8 services, whose samples are made as time goes on. The node view has some more nodes.
type fleet struct {
	start    time.Time
	next     time.Duration // the time of the next sample, counted from start
	targets  []target
	machines []machine
}

type target struct {
	labels map[string]string
	story
	whenUp float64
}

func newFleet(now time.Time) *fleet {
	// Begin half an interval into the day, so that no sample lies on the border of two days.
	f := &fleet{start: snapshot.Midnight(now).Add(-sampleDays * day), next: scrapeInterval/2 - before}
	today := now.Sub(f.start).Truncate(scrapeInterval)
	rackOutage := span{11*day + 2*time.Hour, 95 * time.Minute}
	nodes := map[int]story{
		3:  {down: []span{{-47*day + 3*time.Hour, 2 * time.Hour}, {4*day + 9*time.Hour, 10 * time.Minute}}},
		5:  {down: []span{rackOutage}},
		6:  {down: []span{rackOutage}},
		7:  {down: []span{rackOutage, {12*day + 14*time.Hour, 5 * time.Minute}}},
		11: {down: []span{{20*day + 18*time.Hour, 34 * time.Hour}}},
		12: {down: []span{{today - 22*time.Minute, 25 * time.Minute}}}, // down now, and back in a few minutes
		14: {absent: []span{{15 * day, 3 * day}}},                      // a gap
		16: {down: []span{{29*day + 22*time.Hour, 40 * time.Minute}}},
		19: {
			down:   []span{{21*day + 20*time.Hour, 4 * time.Hour}},
			absent: []span{{22 * day, math.MaxInt64}},
		}, // left
		20: {absent: []span{{-before, before + 19*day}}}, // joined late
	}
	services := map[string]story{
		"api":    {down: []span{{rackOutage.from, 25 * time.Minute}, {26*day + 8*time.Hour, 10 * time.Minute}}},
		"auth":   {down: []span{{rackOutage.from, 10 * time.Minute}}},
		"cdn":    {down: []span{{-38*day + 16*time.Hour, 50 * time.Minute}}},
		"docs":   {down: []span{{-12*day + 11*time.Hour, 15 * time.Minute}}},
		"git":    {down: []span{{7*day + 13*time.Hour, 3 * time.Hour}}},
		"mail":   {down: []span{{today - 3*time.Hour, 7 * time.Minute}, {today + 15*time.Minute, 2 * time.Minute}}},
		"search": {down: []span{{17*day + 5*time.Hour, 5 * time.Minute}, {18*day + 5*time.Hour, 50 * time.Minute}}},
		"www":    {},
	}

	for n := 1; n <= 20; n++ {
		labels := map[string]string{
			"__name__": "up",
			"job":      "node-exporter",
			"node":     fmt.Sprintf("fra-node-%02d", n),
		}
		f.targets = append(f.targets, target{labels, nodes[n], 1})
		if n != 19 {
			f.addMachine(machine{name: labels["node"], down: nodes[n].down}, today, nodes[n].absent...)
		}
	}
	// These stay in trouble for as long as the demo runs.
	forGood := func(ago time.Duration) span { return span{today - ago, math.MaxInt64} }
	f.addMachine(machine{name: "fra-gpu-1", hasGPUs: true}, today)
	f.addMachine(machine{name: "fra-gpu-2", hasGPUs: true, down: []span{forGood(47 * time.Minute)}}, today)
	f.addMachine(machine{name: "fra-gpu-3", hasGPUs: true, deadGPUs: true, cordoned: true}, today)
	f.addMachine(machine{name: "fra-batch-1", trouble: "Ready"}, today)
	f.addMachine(machine{name: "fra-batch-2", trouble: "DiskPressure"}, today)
	f.addMachine(machine{name: "fra-batch-3"}, today, forGood(3*time.Hour))
	for name, story := range services {
		labels := map[string]string{
			"__name__": "probe_success",
			"job":      "public-health",
			"instance": "https://" + name + ".example.com",
		}
		f.targets = append(f.targets, target{labels, story, 1})
	}
	return f
}

// addMachine adds a node to the cluster. It reports its pods, except while it is down or in one of the silences.
func (f *fleet) addMachine(m machine, today time.Duration, silences ...span) {
	f.machines = append(f.machines, m)
	labels := map[string]string{"__name__": "kubelet_running_pods", "cluster": "frankfurt", "node": m.name}
	absent := slices.Concat(m.down, silences, []span{{-before, before + today - day}}) // The view looks back only a day.
	f.targets = append(f.targets, target{labels, story{absent: absent}, float64(12 + len(f.machines)*7%40)})
}

// advance returns the samples since the last call.
func (f *fleet) advance(now time.Time) []testbed.Series {
	all := make([]testbed.Series, len(f.targets))
	for ; f.next <= now.Sub(f.start); f.next += scrapeInterval {
		for i, target := range f.targets {
			all[i].Labels = target.labels
			switch {
			case covers(target.absent, f.next):
			case covers(target.down, f.next):
				all[i].Add(f.start.Add(f.next), 0)
			default:
				all[i].Add(f.start.Add(f.next), target.whenUp)
			}
		}
	}
	return all
}

func covers(spans []span, at time.Duration) bool {
	for _, s := range spans {
		if s.from <= at && at-s.from < s.length {
			return true
		}
	}
	return false
}
