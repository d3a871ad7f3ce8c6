package nodes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// scene is a tracker and its clock.
type scene struct {
	t *testing.T
	*Tracker
	now time.Time
}

func newScene(t *testing.T, expected ...Key) *scene {
	watches := slices.DeleteFunc(Watches(), func(w Watch) bool { return w == WatchCordoned })
	return &scene{t, NewTracker(Rules{15 * time.Minute, 5 * time.Minute, watches, expected}), time.Unix(1798190000, 0)}
}

// running makes the next poll no first look at a cluster.
func (s *scene) running() *scene {
	s.Update(s.ago(1), []Listing{cluster("other", map[string]Facts{})}, nil)
	return s
}

func (s *scene) ago(minutes float64) time.Time {
	return s.now.Add(-time.Duration(minutes * float64(time.Minute)))
}

// node returns the facts of a node with a Lease of the given age in minutes, or none if that is negative.
func (s *scene) node(ready string, lease float64, changes ...func(*Facts)) Facts {
	facts := Facts{Conditions: Conditions{Ready: Condition{ready, s.ago(14)}}, Capacity: Capacity{Pods: new(int64(110))}}
	if lease >= 0 {
		facts.Heartbeat = s.ago(lease)
	}
	for _, change := range changes {
		change(&facts)
	}
	return facts
}

func cluster(name string, nodes map[string]Facts) Listing {
	if nodes == nil {
		return Listing{Source: Source{Kind: KindKubernetes, Name: name, Cluster: name, State: Unreachable}}
	}
	return Listing{Source{Kind: KindKubernetes, Name: name, Cluster: name, State: OK}, nodes}
}

// reports returns a report of the given age in minutes for each [cluster/]node. Nil is a store that fails.
func (s *scene) reports(ages map[string]float64) *Reports {
	reports := &Reports{Source: Source{Kind: KindReports, State: Unreachable}}
	if ages != nil {
		reports.State = OK
		reports.ByNode = map[Key]Report{}
	}
	for path, age := range ages {
		slash := strings.Index(path, "/")
		reports.ByNode[Key{path[:max(slash, 0)], path[slash+1:]}] = Report{s.ago(age), 7}
	}
	return reports
}

// expect polls, compares "states | watches | new transitions", and lets a minute pass.
func (s *scene) expect(want string, reports *Reports, clusters ...Listing) View {
	s.t.Helper()
	view, events := s.Update(s.now, clusters, reports)
	var words []string
	for _, n := range view.Nodes {
		words = append(words, n.Path()+"="+string(n.State))
	}
	words = append(words, "|")
	for _, f := range view.Firing {
		words = append(words, f.Path()+":"+string(f.Watch))
	}
	words = append(words, "|")
	for _, e := range events {
		words = append(words, fmt.Sprintf("%s:%s>%s", e.Path(), e.From, e.To))
	}
	if got := strings.Join(words, " "); got != want {
		s.t.Errorf("got  %s\nwant %s", got, want)
	}
	s.now = s.now.Add(time.Minute)
	return view
}

func TestTheFirstStateThatApplies(t *testing.T) {
	cordon := func(f *Facts) { f.Unschedulable = true }
	pressure := func(f *Facts) {
		f.MemoryPressure.Status = "True"
		f.DiskPressure.Status = "True"
		f.PIDPressure.Status = "True"
	}
	room := func(pods int64) func(*Facts) { return func(f *Facts) { f.Capacity.Pods = &pods } }
	const pressures = "c/n:disk-pressure c/n:memory-pressure c/n:pid-pressure"
	s := newScene(t)
	leaseAhead := func(f *Facts) { f.Heartbeat = s.ago(-60) }
	for _, c := range []struct {
		facts  Facts
		report float64
		want   string
	}{
		{s.node("True", 0), 0, "ready |"},
		{s.node("True", -1), 0, "ready |"},
		{s.node("True", 4.99), 15, "ready |"},
		{s.node("True", 5), 0, "lost | c/n:lost"},
		{s.node("Unknown", 15, cordon), 50, "lost | c/n:lost"},
		{s.node("Unknown", -1), 0, "lost | c/n:lost"},
		{s.node("Unknown", 0, leaseAhead), 0, "lost | c/n:lost"},
		{s.node("True", 0, leaseAhead), 0, "ready |"},
		{s.node("Unknown", 1), 0, "offline | c/n:not-ready"},
		{s.node("False", -1, cordon), 0, "offline | c/n:not-ready"},
		{Facts{}, 0, "offline | c/n:not-ready"},
		{s.node("True", 0, cordon, pressure), 0, "cordoned | " + pressures},
		{s.node("True", 0, pressure), 0, "busy | " + pressures},
		{s.node("True", 0, room(7)), 0, "busy |"},
		{s.node("True", 0, room(8)), 0, "ready |"},
		{s.node("True", 0, room(0)), 0, "ready |"},
		{s.node("True", 0, room(1)), 0, "ready |"},
		{s.node("True", 0, func(f *Facts) { f.Fenced = true }), 0, "cordoned |"},
		{s.node("True", 0, room(7)), 50, "ready | c/n:silent"},
	} {
		s := newScene(t).running()
		s.expect("c/n="+c.want+" |", s.reports(map[string]float64{"n": c.report}), cluster("c", map[string]Facts{"n": c.facts}))
	}
}

func TestWithoutTheLostWatchNotReadyStays(t *testing.T) {
	s := newScene(t).running()
	s.rules.Watches = []Watch{WatchNotReady, WatchCordoned}
	s.expect("c/n=lost | c/n:cordoned c/n:not-ready |", nil,
		cluster("c", map[string]Facts{"n": s.node("Unknown", 15, func(f *Facts) {
			f.Unschedulable = true
			f.DiskPressure.Status = "True"
		})}))
}

func TestUnknownKeepsFactsAndWatchesAndIsNoTransition(t *testing.T) {
	s := newScene(t)
	first := s.expect("c/a=ready c/b=lost | c/b:lost |", nil, cluster("c", map[string]Facts{"a": s.node("True", 0), "b": s.node("Unknown", 15)}))
	down := s.expect("c/a=unknown c/b=unknown | c/b:lost |", nil, cluster("c", nil))
	if a := down.Nodes[0]; !a.Ready.IsTrue() || !a.ListedAt.Equal(first.At) || !down.Sources[0].LastOK.Equal(first.At) || !a.Since.Equal(down.At) {
		t.Errorf("got %+v", down)
	}
	back := s.expect("c/a=ready c/b=ready c/new=offline | c/new:not-ready | c/b:lost>ready c/new:>offline", nil,
		cluster("c", map[string]Facts{"a": s.node("True", 0), "b": s.node("True", 0), "new": {}}))
	if got := []time.Time{first.Nodes[1].Since, back.Nodes[0].Since, back.Nodes[1].Since}; !slices.Equal(got,
		[]time.Time{first.At.Add(-10 * time.Minute), first.At.Add(-14 * time.Minute), back.At}) {
		t.Errorf("since: %v", got)
	}
}

func TestAClusterThatIsFirstReadLateStartsWithoutTransitions(t *testing.T) {
	s := newScene(t)
	s.expect("c/a=unknown | |", s.reports(map[string]float64{"a": 0}), cluster("c", nil))
	two := func() Listing { return cluster("c", map[string]Facts{"a": s.node("True", 0), "b": s.node("True", 0)}) }
	for range 15 {
		s.expect("c/a=ready c/b=ready | |", s.reports(map[string]float64{"a": 0}), two())
	}
	s.expect("c/a=ready c/b=ready | c/b:silent |", s.reports(map[string]float64{"a": 0}), two())
}

func TestADepartedNodeAlertsOnlyIfExpectedAndGoesAfterADay(t *testing.T) {
	s := newScene(t, Key{Name: "b"}, Key{"c", "never"})
	onlyA := func() Listing { return cluster("c", map[string]Facts{"a": s.node("True", 0)}) }
	s.expect("c/a=unknown | |", s.reports(map[string]float64{"a": 0}), cluster("c", nil))
	s.expect("c/a=ready c/b=offline c/old=departed | c/b:not-ready c/never:missing |", s.reports(map[string]float64{"a": 0, "b": 0, "old": 600}),
		cluster("c", map[string]Facts{"a": s.node("True", 0), "b": s.node("False", 0)}))
	s.expect("c/a=ready c/b=departed c/old=departed | c/b:missing c/never:missing | c/b:offline>departed", s.reports(nil), onlyA())
	s.expect("c/a=unknown c/b=unknown c/old=unknown | c/b:missing c/never:missing |", s.reports(nil), cluster("c", nil))
	s.now = s.now.Add(23 * time.Hour)
	s.expect("c/a=ready c/b=departed | c/b:missing c/never:missing |", s.reports(map[string]float64{"a": 0}), onlyA())
	s.now = s.now.Add(time.Hour)
	s.expect("c/a=ready | c/b:missing c/never:missing |", s.reports(map[string]float64{"a": 0}), onlyA())
}

func TestSilenceIsToldOnceWhenItIsEveryNodesAndOutlastsAFailure(t *testing.T) {
	s := newScene(t)
	dead := s.node("Unknown", 9)
	three := func() Listing {
		return cluster("c", map[string]Facts{"a": s.node("True", 0), "b": s.node("True", 0), "z": dead})
	}
	const states = "c/a=ready c/b=ready c/z=lost | "
	view := s.expect(states+"c/b:silent c/z:lost |", s.reports(map[string]float64{"a": 0, "b": 50}), three())
	if b := view.Nodes[1]; !b.Stale || b.AlivePods() != 0 || view.Nodes[0].AlivePods() != 7 {
		t.Errorf("got %+v", view.Nodes)
	}
	if b := s.expect(states+"c/b:silent c/z:lost |", s.reports(nil), three()).Nodes[1]; !b.IsSilent() || b.ReportsRead || !b.ReportsReadAt.Equal(view.At) {
		t.Errorf("while the store fails: %+v", b)
	}
	for range 2 {
		s.expect(states+"c/b:silent c/z:lost |", s.reports(map[string]float64{"a": 0, "b": 50}), three())
	}
	s.expect(states+":silent c/z:lost |", s.reports(map[string]float64{"a": 20, "b": 50}), three())
	s.expect(states+":silent c/z:lost |", s.reports(nil), three())
	s.expect("c/a=unknown c/b=unknown c/z=unknown | :silent c/z:lost |", s.reports(map[string]float64{"a": 20}), cluster("c", nil))
	s.expect(states+"c/z:lost |", s.reports(map[string]float64{"a": 0, "b": 0}), three())
}

func TestAFullNodeStaysBusyWhileTheStoreFails(t *testing.T) {
	s := newScene(t)
	full := func() Listing {
		return cluster("c", map[string]Facts{"n": s.node("True", 0, func(f *Facts) { *f.Capacity.Pods = 7 })})
	}
	s.expect("c/n=busy | |", s.reports(map[string]float64{"n": 0}), full())
	for range 20 {
		s.expect("c/n=busy | |", s.reports(nil), full())
	}
	back := s.reports(nil)
	back.State = OK
	back.ByNode = map[Key]Report{{Name: "n"}: {At: s.ago(21)}} // The store has no count that is so old.
	s.expect("c/n=busy | |", back, full())
	s.expect("c/n=busy | |", s.reports(map[string]float64{"n": 0}), full())
}

func TestReportsAlone(t *testing.T) {
	s := newScene(t)
	s.expect("a=ready b=ready | |", s.reports(map[string]float64{"a": 4.9, "b": 5.4}))
	if view := s.expect("a=unknown b=unknown | |", s.reports(map[string]float64{"a": 5.9, "b": 6.4})); view.Sources[0].State != Unreachable {
		t.Errorf("with a dead scraper: %+v", view.Sources)
	}
	for range 5 {
		s.expect("a=ready b=unknown | |", s.reports(map[string]float64{"a": 0, "b": 7.4}))
	}
	s.expect("a=ready b=lost | b:lost | b:ready>lost", s.reports(map[string]float64{"a": 0, "b": 7.4}))
	s.expect("a=unknown b=unknown | b:lost |", s.reports(nil))
	s.now = s.now.Add(2 * Lookback)
	s.expect("a=unknown b=unknown | b:lost |", s.reports(nil))
	s.expect("a=unknown b=unknown | b:lost |", s.reports(map[string]float64{}))
	s.expect("a=ready b=ready c=ready | | b:lost>ready c:>ready", s.reports(map[string]float64{"a": 0, "b": 0, "c": 0}))

	s = newScene(t)
	if view := s.expect("| |", s.reports(map[string]float64{})); view.Sources[0].State != Misconfigured {
		t.Errorf("with no report: %+v", view.Sources)
	}
	newScene(t).expect("alone=lost | alone:lost |", newScene(t).reports(map[string]float64{"alone": 6}))
	newScene(t).expect("eu/a=ready us/a=lost eu/b=ready | us/a:lost |", newScene(t).reports(map[string]float64{"eu/a": 0, "us/a": 9, "eu/b": 90, "b": 0}))
}

func TestAnExpectedNodeIsNotMissingWhileTheScraperCatchesUp(t *testing.T) {
	s := newScene(t, Key{Name: "b"})
	s.expect("a=unknown b=unknown | |", s.reports(map[string]float64{"a": 10, "b": 10}))
	s.expect("a=ready b=unknown | |", s.reports(map[string]float64{"a": 0, "b": 11}))
}

func TestWhichClusterAReportBelongsTo(t *testing.T) {
	s := newScene(t)
	ready := s.node("True", 0)
	reports := s.reports(map[string]float64{"eu/both": 0, "us/both": 0, "both": 0, "eu-only": 0, "nowhere": 0, "asia/x": 0})
	view := s.expect("both=departed eu/both=ready us/both=ready eu/eu-only=ready nowhere=departed | |", reports,
		cluster("eu", map[string]Facts{"both": ready, "eu-only": ready}), cluster("us", map[string]Facts{"both": ready}))
	if got := fmt.Sprint(view.Sources[2].Warnings); !strings.Contains(got, "NODE_CLUSTERS=asia=<context>") || !strings.Contains(got, "no cluster label") {
		t.Errorf("warnings: %s", got)
	}
	s.expect("both=unknown eu/both=ready us/both=unknown eu/eu-only=departed nowhere=unknown | | eu/eu-only:ready>departed", reports,
		cluster("eu", map[string]Facts{"both": ready}), cluster("us", nil))
}

func TestOnlyTheLastEventsAreKept(t *testing.T) {
	s := newScene(t)
	var view View
	for i := range 1200 {
		s.now = s.now.Add(time.Second)
		view, _ = s.Update(s.now, []Listing{cluster("c", map[string]Facts{"n": s.node([]string{"True", "False"}[i%2], 0)})}, nil)
	}
	if len(view.Events) != 1000 || !view.Events[0].At.Equal(s.now) || !view.Events[999].At.Equal(s.now.Add(-999*time.Second)) {
		t.Errorf("%d events, the first at %v", len(view.Events), view.Events[0].At)
	}
}
