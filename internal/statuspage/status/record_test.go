package status

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	midnight = 20_000 * snapshot.DaySecs
	hour     = 3600
)

// page follows a store with a record, in the order of a round. Its times are seconds after midnight.
type page struct {
	*Record
	store   map[string]timeline.Timeline
	values  []float64 // of the two days, for every row
	refuses bool      // the days
	now     time.Time
}

func span(from, to int64, kind timeline.Kind, share float64) timeline.Span {
	return timeline.Span{Period: timeline.Period{From: midnight + from, To: midnight + to}, Kind: kind, Loss: timeline.LossAt(share)}
}

func upBut(from, to int64, kind timeline.Kind) timeline.Timeline {
	up := timeline.Of(span(-72*hour, 72*hour, timeline.Good, 1))
	part := span(from, to, kind, 0)
	if kind != timeline.Bad {
		return up.Replace(part.Period, timeline.Timeline{})
	}
	return up.Replace(part.Period, timeline.Of(span(from, from+60, timeline.Onset, 0), span(from+60, to, kind, 0)))
}

func downBetween(from, to int64) timeline.Timeline   { return upBut(from, to, timeline.Bad) }
func silentBetween(from, to int64) timeline.Timeline { return upBut(from, to, 0) }

func newPage(row timeline.Timeline) *page {
	rules := timeline.Rules{Window: 300, Target: 0.999, RetireAfter: snapshot.DaySecs}
	return &page{
		Record: NewRecord(Settings{Rules: rules, Header: "a", Patience: time.Minute}),
		store:  map[string]timeline.Timeline{"bc": row},
		values: []float64{1, 1},
	}
}

func (p *page) answer(period timeline.Period) Answer {
	return Answer{Period: period, Rows: p.store, IsBlank: len(p.store) == 0}
}

func (p *page) readPresentAt(at int64) {
	p.now = time.Unix(midnight+at, 0)
	grid := snapshot.GridAt(p.now, 2)
	p.KeepFrom(grid.Start)
	p.SetRecent(p.answer(p.RecentDue(p.now, 2*hour)), p.now)
	var rows []snapshot.Row
	for name := range p.store {
		rows = append(rows, snapshot.Row{Name: name, Values: snapshot.ValuesOf(p.values...)})
	}
	p.SetHistory(grid, rows, p.now)
}

// readPast returns the days that it has asked for, counted from the one after midnight.
func (p *page) readPast() string {
	days := []int64{}
	for day, isDue := p.NextDay(0, p.now); isDue; day, isDue = p.NextDay(0, p.now) {
		days = append(days, (day.From-midnight)/snapshot.DaySecs)
		if p.refuses {
			p.FailDay(day, p.now)
		} else {
			p.SetDay(day, p.answer(day.Period), p.now)
		}
	}
	return fmt.Sprint(days)
}

func (p *page) roundAt(at int64) string {
	p.readPresentAt(at)
	return p.readPast()
}

func (p *page) group() Group {
	return p.Group(snapshot.GridAt(p.HistoryAt(), 2), notices.Effects{}, p.now)
}

func (p *page) lost() float64 { return p.group().Summary.Totals.Lost }

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADayIsReadOnceAndAgainWhenItsValuesChange(t *testing.T) {
	p := newPage(downBetween(-30*hour, -29*hour))
	expect(t, p.roundAt(hour), "[0 -1 -2]")
	for at := int64(2 * hour); at <= 23*hour; at += hour {
		expect(t, p.roundAt(at), "[]")
	}
	p.values = []float64{1, 0.9}
	expect(t, p.roundAt(23*hour+60), "[-1]")

	// The rounds have covered today, which is read whole once late samples can no longer change it.
	p.values = []float64{0.9, 1}
	expect(t, p.roundAt(24*hour+9*60), "[]")
	expect(t, p.roundAt(24*hour+10*60), "[]")
	expect(t, p.roundAt(24*hour+20*60), "[0]")
	expect(t, p.roundAt(24*hour+21*60), "[1]")
	expect(t, p.roundAt(30*hour-60), "[1]") // after a break
	expect(t, p.roundAt(31*hour), "[]")
}

func TestTodayAndYesterdayAreReadHourlyWhileTheyHaveUnknownTime(t *testing.T) {
	p := newPage(silentBetween(-25*hour, hour))
	p.store["other"] = downBetween(-70*hour, -69*hour)
	expect(t, p.roundAt(2*hour), "[0 -1 -2]")
	expect(t, p.roundAt(3*hour-60), "[]")
	expect(t, p.roundAt(3*hour), "[0 -1]")

	p.store["bc"] = downBetween(-hour, hour)
	expect(t, p.roundAt(4*hour), "[0 -1]")
	expect(t, p.lost(), 2*hour)
	expect(t, p.roundAt(5*hour), "[]")
}

func TestARoundGoesOnFromTheLastThatGotAnything(t *testing.T) {
	p := newPage(downBetween(hour+600, hour+1200))
	p.roundAt(hour)
	store := p.store
	p.store = nil
	p.roundAt(2 * hour)
	p.store = store
	p.readPresentAt(2*hour + 60)
	expect(t, p.lost(), 600)

	// A longer break is left to the days.
	p.store["bc"] = downBetween(3*hour, 4*hour)
	p.readPresentAt(9 * hour)
	expect(t, p.group().Outages.Incomplete, true)
	expect(t, p.readPast(), "[0]")
	expect(t, p.lost(), hour)
}

func TestAnEmptyFirstRoundLeavesNoMinuteOut(t *testing.T) {
	p := newPage(downBetween(hour-600, hour-540))
	store := p.store
	p.store = nil
	p.readPresentAt(hour)
	p.store = store
	p.readPast()
	p.roundAt(hour + 60)
	expect(t, p.lost(), 60)
}

func TestAClockThatIsSetBackLeavesNoDayDueForEver(t *testing.T) {
	p := newPage(downBetween(0, 600))
	p.readPresentAt(hour)
	p.readPresentAt(hour - 120)
	today, _ := p.NextDay(midnight, p.now)
	p.SetDay(today, p.answer(today.Period), p.now)
	_, isDue := p.NextDay(midnight, p.now)
	expect(t, isDue, false)
}

func TestEmptyAnswersLoseNoOutageForLongerThanARound(t *testing.T) {
	store := map[string]timeline.Timeline{"bc": downBetween(-25*hour, hour)}
	for name, glitch := range map[string]func(*page){
		"the whole first round": func(p *page) {
			p.store = nil
			p.roundAt(2 * hour)
		},
		"the first reading of the days": func(p *page) {
			p.readPresentAt(2 * hour)
			p.store = nil
			p.readPast()
		},
		"a later round": func(p *page) {
			p.roundAt(2*hour - 60)
			p.store = nil
			p.roundAt(2 * hour)
			expect(t, p.lost(), 26*hour)
		},
		"a later reading of the days": func(p *page) {
			p.roundAt(2*hour - 60)
			p.values = []float64{0.5, 0.1}
			p.readPresentAt(2 * hour)
			p.store = nil
			expect(t, p.readPast(), "[-1 -2]")
			expect(t, p.lost(), 26*hour)
		},
	} {
		p := newPage(store["bc"])
		glitch(p)
		p.store = store
		p.roundAt(2*hour + 60)
		expect(t, fmt.Sprint(name, p.lost(), len(p.group().Outages.List)), fmt.Sprint(name, 26*hour, 1))
	}
}

func TestADayThatTheStoreWillNotGiveIsAskedForLessAndLessOften(t *testing.T) {
	p := newPage(downBetween(0, hour))
	p.refuses = true
	var tries []int64
	for minute := range int64(200) {
		if p.roundAt(hour+60*minute) != "[]" {
			tries = append(tries, minute)
		}
	}
	expect(t, fmt.Sprint(tries), "[0 1 3 7 15 31 63 124 185]")
}

func TestRowsThatHaveLeftAreForgottenWithTheirLastDay(t *testing.T) {
	p := newPage(silentBetween(hour, 72*hour))
	p.roundAt(2 * hour)
	p.store = nil
	p.roundAt(71 * hour)
	expect(t, len(p.rows), 1)
	p.roundAt(72 * hour)
	expect(t, len(p.rows), 0)
}

func TestAnOutageKeepsItsID(t *testing.T) {
	// Readers hold these, so they must be the same in every release.
	const begin = 90_000 + 180 - midnight
	p := newPage(timeline.Of(span(begin-hour, begin, timeline.Good, 1), span(begin, begin+60, timeline.Onset, 0), span(begin+60, begin+hour, timeline.Bad, 0), span(begin+hour, 0, timeline.Good, 1)))
	p.now = time.Unix(midnight+begin+1800, 0)
	p.SetRecent(p.answer(timeline.Period{From: 86400, To: p.now.Unix()}), p.now)
	open := p.Group(snapshot.Grid{Start: 86400}, notices.Effects{}, p.now).Outages.List[0]
	expect(t, open.ID().URN(), "urn:uuid:cb33af9d-1ed4-8a49-9f60-0dc4a7bd92ae")

	other := open
	other.Group = "ab"
	other.Name = "c"
	expect(t, other.ID() == open.ID(), false)
}

func TestAnOutageIsAnnouncedOnlyUnderAnIDThatLasts(t *testing.T) {
	p := newPage(downBetween(-71*hour, 50*hour))
	newest := func() Outage { return p.group().Outages.List[0] }
	p.readPresentAt(hour)
	expect(t, newest().HasLastingID(), false)
	p.readPast()
	first := newest()
	p.roundAt(25 * hour)
	expect(t, fmt.Sprint(first.HasLastingID(), first.BeganEarlier, newest().ID() == first.ID()), "true true true")
	p.roundAt(51 * hour)
	expect(t, newest().HasLastingID(), false)
}

func TestAFleetThatFlapsLeavesEveryRowItsNewestOutagesAndItsOwnList(t *testing.T) {
	var spans []timeline.Span
	for at := int64(-48 * hour); at < hour; at += 360 {
		spans = append(spans, span(at, at+60, timeline.Onset, 0), span(at+60, at+360, timeline.Good, 1))
	}
	p := newPage(downBetween(-40*hour, -39*hour))
	for n := range 100 {
		p.store[fmt.Sprint(n)] = timeline.Of(spans...)
	}
	p.roundAt(hour)
	group := p.group()
	hasQuietRow := slices.ContainsFunc(group.Outages.List, func(o Outage) bool { return o.Name == "bc" })
	expect(t, fmt.Sprint(len(group.Outages.List), group.Outages.Cut, hasQuietRow, len(group.Row("99").Outages().List)), "1000 true true 490")
}
