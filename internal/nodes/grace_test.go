package nodes

import (
	"fmt"
	"testing"
	"time"
)

// leases returns the cluster c, whose nodes are Ready and have Leases of the given ages in minutes.
func (s *scene) leases(ages map[string]float64) Listing {
	all := map[string]Facts{}
	for name, age := range ages {
		all[name] = s.node("True", age)
	}
	return cluster("c", all)
}

func (s *scene) repeat(times int, want string, poll func() (*Reports, Listing)) {
	s.t.Helper()
	for range times {
		reports, listing := poll()
		s.expect(want, reports, listing)
	}
}

func clusterDown() (*Reports, Listing) { return nil, cluster("c", nil) }

func TestAnAPIServerThatComesBackLosesOnlyItsDeadNodes(t *testing.T) {
	s := newScene(t)
	s.expect("c/a=ready c/b=ready c/dead=ready | |", nil, s.leases(map[string]float64{"a": 0, "b": 0, "dead": 0}))
	s.repeat(6, "c/a=unknown c/b=unknown c/dead=unknown | |", clusterDown)
	if view := s.expect("c/a=ready c/b=unknown c/dead=unknown | |", nil, s.leases(map[string]float64{"a": 0, "b": 7, "dead": 7})); view.IsComplete() {
		t.Error("a view with nodes that are awaited is called complete")
	}
	// It crashes again before b has renewed.
	s.repeat(6, "c/a=unknown c/b=unknown c/dead=unknown | |", clusterDown)
	s.expect("c/a=unknown c/b=unknown c/dead=unknown | |", nil, s.leases(map[string]float64{"a": 6.9, "b": 14, "dead": 14}))
	listing := s.leases(map[string]float64{"a": 0, "b": 0})
	listing.Nodes["dead"] = s.node("Unknown", 15)
	s.expect("c/a=ready c/b=ready c/dead=lost | c/dead:lost | c/dead:ready>lost", nil, listing)
}

func TestAServiceThatStartsAsAnAPIServerComesBackLosesNoNode(t *testing.T) {
	s := newScene(t)
	first := s.leases(map[string]float64{"a": 6, "b": 6, "c": 6, "d": 0})
	s.expect("c/a=unknown c/b=unknown c/c=unknown c/d=ready | |", nil, first)
	allButC := func() (*Reports, Listing) {
		listing := s.leases(map[string]float64{"a": 0, "b": 0, "d": 0})
		listing.Nodes["c"] = first.Nodes["c"]
		return nil, listing
	}
	s.repeat(4, "c/a=ready c/b=ready c/c=unknown c/d=ready | |", allButC)
	s.repeat(1, "c/a=ready c/b=ready c/c=lost c/d=ready | c/c:lost |", allButC)
}

func TestAFirstLookLosesANodeOnlyIfNoOutageExplainsIt(t *testing.T) {
	s := newScene(t)
	since := func(minutes float64) func(*Facts) { return func(f *Facts) { f.Ready.Since = s.ago(minutes) } }
	steady := s.node("True", 0)
	for name, c := range map[string]struct {
		node, other Facts
		want        State
	}{
		"long dead, beside a steady node":     {s.node("Unknown", 15), steady, Lost},
		"the same, with no Leases":            {s.node("Unknown", -1), s.node("True", -1), Lost},
		"dead for two minutes":                {s.node("Unknown", 2, since(1.2)), steady, Offline},
		"its kubelet says that it is unwell":  {s.node("False", 0), s.node("Unknown", 9), Offline},
		"only its Lease is old":               {s.node("True", 9), steady, Unknown},
		"given up on as the server came back": {s.node("Unknown", 9, since(0.03)), steady, Unknown},
		"the same, after a short outage":      {s.node("Unknown", 1, since(0.03)), steady, Unknown},
		"all were given up on":                {s.node("Unknown", 15), s.node("Unknown", 15), Unknown},
		"the other has only just come back":   {s.node("Unknown", 15), s.node("True", 0, since(0.03)), Unknown},
		"the other has an old Lease too":      {s.node("Unknown", 15), s.node("True", 3), Unknown},
	} {
		view, _ := newScene(t).Update(s.now, []Listing{cluster("c", map[string]Facts{"a": c.node, "b": c.other})}, nil)
		if got := view.Nodes[0].State; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestADeadClusterIsLostAMinuteAfterTheFirstLook(t *testing.T) {
	s := newScene(t)
	dead := cluster("c", map[string]Facts{"a": s.node("Unknown", 15)})
	s.expect("c/a=unknown | |", nil, dead)
	s.expect("c/a=lost | c/a:lost |", nil, dead)
}

func TestALeaseFromTheFutureNeverRevivesANode(t *testing.T) {
	s := newScene(t).running()
	dead := cluster("c", map[string]Facts{"a": s.node("Unknown", 0, func(f *Facts) { f.Heartbeat = s.ago(-10) })})
	s.repeat(20, "c/a=lost | c/a:lost |", func() (*Reports, Listing) { return nil, dead })
}

func TestAStoreThatComesBackLosesNoNodeAndSilencesNone(t *testing.T) {
	alone := newScene(t)
	joined := newScene(t)
	expect := func(wantAlone, wantJoined string, ages map[string]float64) View {
		t.Helper()
		alone.expect(wantAlone, alone.reports(ages))
		return joined.expect(wantJoined, joined.reports(ages), joined.leases(map[string]float64{"a": 0, "b": 0}))
	}
	const fine = "c/a=ready c/b=ready | |"
	expect("a=ready b=ready | |", fine, map[string]float64{"a": 0, "b": 0})
	for range 20 {
		expect("a=unknown b=unknown | |", fine, nil)
	}
	expect("a=unknown b=unknown | |", fine, map[string]float64{"a": 21, "b": 21})
	if b := expect("a=ready b=unknown | |", fine, map[string]float64{"a": 0, "b": 22}).Nodes[1]; b.ReportsRead {
		t.Errorf("a node that has had no time to report counts as having no pods: %+v", b)
	}
	expect("a=ready b=ready | |", fine, map[string]float64{"a": 0, "b": 0})
}

func TestAnAPIServerThatTheScraperGoesThroughSilencesNoNode(t *testing.T) {
	s := newScene(t)
	s.expect("c/a=ready | |", s.reports(map[string]float64{"a": 0}), s.leases(map[string]float64{"a": 0}))
	s.expect("c/a=unknown | |", s.reports(map[string]float64{"a": 20}), cluster("c", nil))
	s.expect("c/a=ready | |", s.reports(map[string]float64{"a": 21}), s.leases(map[string]float64{"a": 0}))
}

func TestASourceThatFlapsCannotHideADeadNode(t *testing.T) {
	s := newScene(t)
	died := s.now
	var view View
	for poll := range 20 {
		reports := s.reports(map[string]float64{"a": 0, "b": s.now.Sub(died).Minutes()})
		if poll%3 == 2 {
			reports = s.reports(nil)
		}
		view, _ = s.Update(s.now, nil, reports)
		s.now = s.now.Add(time.Minute)
	}
	if view.Nodes[1].State != Lost || len(view.Events) != 1 {
		t.Errorf("b is %s, with the events %v", view.Nodes[1].State, view.Events)
	}
}

func TestAGapInScrapingOfAnyLengthLosesNoNode(t *testing.T) {
	for gap := 30; gap <= 600; gap += 10 {
		s := newScene(t)
		latest := map[Key]Report{}
		var view View
		// Each of 60 nodes is scraped once a minute, at a second of its own.
		for second := range 1500 {
			now := s.now.Add(time.Duration(second) * time.Second)
			if second < 300 || second >= 300+gap {
				latest[Key{Name: fmt.Sprint("n", second%60)}] = Report{At: now}
			}
			if second >= 60 && second%30 == 7 {
				view, _ = s.Update(now, nil, &Reports{Source{Kind: KindReports, State: OK}, latest})
			}
		}
		if len(view.Events) > 0 {
			t.Errorf("a gap of %d s makes %d events", gap, len(view.Events))
		}
	}
}

func TestOneOfTwoScrapersDies(t *testing.T) {
	s := newScene(t, Key{Name: "c"})
	ages := func(c, d float64) *Reports {
		return s.reports(map[string]float64{"eu/a": 0, "eu/b": 9, "us/c": c, "us/d": d})
	}
	s.expect("eu/a=ready eu/b=lost us/c=ready us/d=ready | eu/b:lost |", ages(4.9, 5.4))
	view := s.expect("eu/a=ready eu/b=lost us/c=unknown us/d=unknown | eu/b:lost |", ages(5.9, 6.4))
	if got := view.Source(KindReports, "reports/us"); got.State != Unreachable || view.Sources[0].State != OK {
		t.Errorf("got the sources %+v", view.Sources)
	}
	s.expect("eu/a=ready eu/b=lost us/c=ready us/d=unknown | eu/b:lost |", ages(0, 7.4))
	if view := s.expect("eu/a=ready eu/b=lost us/c=ready us/d=ready | eu/b:lost |", ages(0, 0)); len(view.Sources) != 1 {
		t.Errorf("got the sources %+v", view.Sources)
	}
}

func TestANodeThatHasJoinedOrComeBackGetsTimeToReport(t *testing.T) {
	s := newScene(t)
	created := s.ago(13.5)
	poll := func() (*Reports, Listing) {
		listing := s.leases(map[string]float64{"a": 0})
		listing.Nodes["new"] = s.node("True", 0, func(f *Facts) { f.Created = created })
		return s.reports(map[string]float64{"a": 0}), listing
	}
	s.repeat(2, "c/a=ready c/new=ready | |", poll)
	s.repeat(1, "c/a=ready c/new=ready | c/new:silent |", poll)

	s = newScene(t).running()
	old := map[string]float64{"a": 0, "back": 60}
	s.expect("c/a=ready c/back=lost | c/back:lost |", s.reports(old), s.leases(map[string]float64{"a": 0, "back": 60}))
	poll = func() (*Reports, Listing) {
		return s.reports(old), s.leases(map[string]float64{"a": 0, "back": 0, "new": 0})
	}
	s.repeat(1, "c/a=ready c/back=ready c/new=ready | | c/back:lost>ready c/new:>ready", poll)
	s.repeat(14, "c/a=ready c/back=ready c/new=ready | |", poll)
	s.repeat(1, "c/a=ready c/back=ready c/new=ready | c/back:silent c/new:silent |", poll)
}

func TestANodeWhoseClockIsBehindIsLostOnlyOnceItsLeaseStandsStill(t *testing.T) {
	s := newScene(t)
	poll := func(want string, facts Facts) {
		t.Helper()
		s.expect(want, nil, cluster("c", map[string]Facts{"n": facts}))
	}
	poll("c/n=unknown | |", s.node("True", 60))
	var last Facts
	for range 10 {
		last = s.node("True", 60)
		poll("c/n=ready | |", last)
	}
	for range 3 {
		poll("c/n=ready | |", last)
	}
	poll("c/n=lost | c/n:lost | c/n:ready>lost", last)
}
