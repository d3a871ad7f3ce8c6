package sla

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	minutesInDay = 1440
	target       = 0.999
	noSample     = 5 // no share, so it is passed over
)

// april has 30 days, and so a budget of 2,592 s.
func april() Term { return MonthOf(time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC).Unix()) }

func inApril(from, to int) timeline.Period {
	return timeline.Period{From: april().From + 60*int64(from), To: april().From + 60*int64(to)}
}

// life is a row's reading in each minute, from the start of April up to now.
type life []float64

func upFor(days int) life { return slices.Repeat(life{1}, days*minutesInDay) }

func (l life) with(from, to int, value float64) life {
	l = slices.Clone(l)
	for i := max(from, 0); i < min(to, len(l)); i++ {
		l[i] = value
	}
	return l
}

// world is a group whose first row is judged.
type world struct {
	rows        []life
	maintenance []timeline.Period
	isListed    bool
}

// group reads the world as the page does: the last minutes, and then each day.
func (w world) group(t *testing.T) status.Group {
	rules := timeline.Rules{Window: 300, Target: target, RetireAfter: snapshot.DaySecs}
	settings := status.Settings{Rules: rules, Patience: time.Minute}
	if w.isListed {
		settings.Display.Rows = []status.Listing{{Name: "a"}}
	}
	now := time.Unix(inApril(0, len(w.rows[0])).To, 0)
	reader := timeline.Reader{Rules: rules}
	answer := func(p timeline.Period) status.Answer {
		answer := status.Answer{Period: p, Rows: map[string]timeline.Timeline{}}
		asked := rules.Range(p, now.Unix())
		for n, row := range w.rows {
			var points []series.Point
			for at := max(asked.Start, april().From+60); at <= asked.End; at += 60 {
				points = append(points, series.Point{Time: float64(at), Value: row[(at-april().From)/60-1]})
			}
			answer.Rows[string(rune('a'+n))] = reader.Read(p, points)
		}
		return answer
	}
	grid := snapshot.GridAt(now, 35)
	record := status.NewRecord(settings)
	record.KeepFrom(grid.Start)
	record.SetHistory(grid, nil, now)
	record.SetRecent(answer(record.RecentDue(now, 0)), now)
	for day, isDue := record.NextDay(0, now); isDue; day, isDue = record.NextDay(0, now) {
		record.SetDay(day, answer(day.Period), now)
	}

	var board notices.Board
	for _, p := range w.maintenance {
		post := notices.Post{Notice: notices.Notice{Schedule: &notices.Schedule{}}, Episodes: []notices.Episode{{Period: p, Planned: p}}}
		board.Posts = append(board.Posts, post)
	}
	group := record.Group(grid, board.Effects(""), now)
	if group.Row("a") == nil {
		t.Fatal("the row has no data")
	}
	return group
}

func (w world) figures(t *testing.T) Row {
	group := w.group(t)
	return NewRow(group, group.Row("a"), Contract{Term: april()})
}

func TestAVerdictClaimsOnlyWhatIsKnown(t *testing.T) {
	const day = minutesInDay
	up := upFor(32)
	var weekends []timeline.Period
	offAtWeekends := up
	for saturday := 3; saturday < 30; saturday += 7 {
		weekends = append(weekends, inApril(saturday*day, (saturday+2)*day))
		offAtWeekends = offAtWeekends.with(saturday*day, (saturday+2)*day, noSample)
	}
	hole := up.with(9*day, 9*day+120, noSample)
	lastTwoDays := up.with(0, 28*day, noSample)
	joined := up.with(0, 29*day, noSample)
	left := up.with(10*day, 32*day, noSample)

	type figures struct {
		verdict                       Verdict
		budget, left, unknown, noData int64
	}
	for name, c := range map[string]struct {
		world
		want figures
	}{
		"perfect":                         {world{rows: []life{up}}, figures{Met, 2592, 2592, 0, 0}},
		"exactly on target":               {world{rows: []life{up.with(0, 32*day, target)}}, figures{Met, 2592, 0, 0, 0}},
		"a hair below target":             {world{rows: []life{up.with(0, 32*day, target).with(9, 10, 0.998)}}, figures{Missed, 2592, -1, 0, 0}},
		"a gap within the budget":         {world{rows: []life{up.with(day, day+43, noSample)}}, figures{Met, 2592, 2592, 2580, 2580}},
		"everything silent for 2 h":       {world{rows: []life{hole, hole}}, figures{Undecided, 2592, 2592, 7200, 7200}},
		"two days kept, 20 min down":      {world{rows: []life{lastTwoDays.with(29*day, 29*day+20, 0), lastTwoDays}}, figures{Undecided, 2592, 1392, 28 * 86400, 28 * 86400}},
		"two days kept, 50 min down":      {world{rows: []life{lastTwoDays.with(29*day, 29*day+50, 0), lastTwoDays}}, figures{Missed, 2592, -408, 28 * 86400, 28 * 86400}},
		"weekends planned, 36 min down":   {world{rows: []life{up.with(day, day+36, 0)}, maintenance: weekends}, figures{Missed, 1901, -259, 0, 0}},
		"off in maintenance":              {world{rows: []life{offAtWeekends}, maintenance: weekends}, figures{Met, 1901, 1901, 0, 0}},
		"joined on the 30th":              {world{rows: []life{joined, up}}, figures{Met, 86, 86, 0, 0}},
		"joined on the 30th, 20 min down": {world{rows: []life{joined.with(29*day+60, 29*day+80, 0), up}}, figures{Missed, 86, -1114, 0, 0}},
		"listed, and joined on the 30th":  {world{rows: []life{joined, up}, isListed: true}, figures{Undecided, 2592, 2592, 29 * 86400, 29 * 86400}},
		"retired on the 11th":             {world{rows: []life{left, up}}, figures{Met, 864, 864, 0, 0}},
		"and back in May":                 {world{rows: []life{left.with(31*day, 32*day, 1), up}}, figures{Met, 864, 864, 0, 0}},
		"silent for three days":           {world{rows: []life{up.with(9*day, 12*day, noSample), up}}, figures{Undecided, 2592, 2592, 3 * 86400, 3 * 86400}},
		"silent across the month's end":   {world{rows: []life{up.with(30*day-120, 30*day+120, noSample), up}}, figures{Undecided, 2592, 2592, 7200, 7200}},
		"running":                         {world{rows: []life{upFor(20).with(day, day+10, 0)}}, figures{OnTrack, 2592, 1992, 10 * 86400, 0}},
		"running, with a long gap":        {world{rows: []life{upFor(20).with(day, day+120, noSample)}}, figures{Undecided, 2592, 2592, 10*86400 + 7200, 7200}},
		"running, and overspent":          {world{rows: []life{upFor(20).with(day, day+60, 0)}}, figures{Missed, 2592, -1008, 10 * 86400, 0}},
		"running, and retired":            {world{rows: []life{left[:20*day], upFor(20)}}, figures{Met, 864, 864, 0, 0}},
	} {
		row := c.figures(t)
		verdict := row.Verdict(len(c.rows[0]) < 30*day)
		got := figures{verdict, row.BudgetSecs, *row.BudgetLeftSecs, row.UnknownSecs, row.NoDataSecs}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAHostThatIsOffInMaintenanceLeavesTheMonthComplete(t *testing.T) {
	off := upFor(32).with(3*minutesInDay, 5*minutesInDay, noSample)
	for want, maintenance := range map[string][]timeline.Period{
		"": {inApril(3*minutesInDay, 5*minutesInDay)},
		"there is no data from 4 Apr 2026, 00:00 UTC to 6 Apr 2026, 00:00 UTC": nil,
	} {
		groups := []status.Group{world{rows: []life{off}, maintenance: maintenance}.group(t)}
		now := time.Unix(inApril(0, len(off)).To, 0)
		got := Uncovered(locale.English(), status.NewOverview(now, snapshot.GridAt(now, 1), groups, notices.Board{}), groups, april())
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// randomStretch returns some minutes. Stretches gather on a few days, so that they meet.
func randomStretch(random *rand.Rand) (from, to int) {
	from = []int{0, 9, 10, 29}[random.IntN(4)]*minutesInDay + random.IntN(90) - 30
	return from, from + 1 + random.IntN([]int{3, 30}[random.IntN(2)])
}

func randomWorld(random *rand.Rand) (w world) {
	neighbour := upFor([]int{12, 32, 32}[random.IntN(3)])
	row := slices.Clone(neighbour)
	for i := range random.IntN(2) * 2 * minutesInDay { // background errors, which have their days summed
		row[9*minutesInDay+i] = 1 - random.Float64()/1000
	}
	for range random.IntN(10) {
		from, to := randomStretch(random)
		row = row.with(from, to, []float64{0, 0, 0.5, 0.9, 0.99, noSample, math.NaN()}[random.IntN(7)])
	}
	if random.IntN(4) == 0 {
		row = row.with(0, 8*minutesInDay, noSample)
	}
	for range random.IntN(3) {
		w.maintenance = append(w.maintenance, inApril(randomStretch(random)))
	}
	w.rows = []life{row, neighbour}
	return w
}

func forRandomWorlds(t *testing.T, check func(seed uint64, random *rand.Rand, w world)) {
	t.Parallel()
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		check(seed, random, randomWorld(random))
	}
}

func TestAFurtherFailureNeverRaisesAvailability(t *testing.T) {
	forRandomWorlds(t, func(seed uint64, random *rand.Rand, w world) {
		before := w.figures(t)
		from, to := randomStretch(random)
		for i := max(from, 0); i < min(to, len(w.rows[0])); i++ {
			if w.rows[0][i] != noSample {
				w.rows[0][i] = 0
			}
		}
		after := w.figures(t)
		// Maintenance divides a summed quarter of an hour evenly, and its background errors are under a second.
		summed := 1 / float64(before.ObservedSecs)
		if *after.Availability > *before.Availability+summed || *after.RawAvailability > *before.RawAvailability+1e-9 {
			t.Errorf("seed %d: %v became %v", seed, *before.Availability, *after.Availability)
		}
	})
}

func TestMaintenanceNeverAddsLostTime(t *testing.T) {
	forRandomWorlds(t, func(seed uint64, random *rand.Rand, w world) {
		before := w.group(t).Row("a").Totals
		w.maintenance = append(w.maintenance, inApril(randomStretch(random)))
		after := w.group(t).Row("a").Totals
		if after.Lost > before.Lost || math.Abs(after.Lost+after.Excused-before.Lost-before.Excused) > 1e-6 {
			t.Errorf("seed %d: %+v became %+v", seed, before, after)
		}
	})
}

func TestTheDaysOfAMonthAddUpToIt(t *testing.T) {
	forRandomWorlds(t, func(seed uint64, _ *rand.Rand, w world) {
		row := w.group(t).Row("a")
		var days timeline.Totals
		for day := range 30 {
			days.Add(row.TotalsFor(inApril(day*minutesInDay, (day+1)*minutesInDay)))
		}
		month := row.TotalsFor(april().Period)
		figures := w.figures(t)
		isWhole := days.Measured+days.Excluded+days.Unknown == april().Secs()
		isSameTime := days.Measured == month.Measured && days.Excluded == month.Excluded && days.Measured == figures.ObservedSecs
		if !isWhole || !isSameTime || math.Abs(days.Lost-month.Lost) > 1e-6 || month.Availability() != *figures.Availability {
			t.Errorf("seed %d: the days have %+v, the month %+v, and the report %+v", seed, days, month, figures)
		}
	})
}

func TestTheVerdictTheBudgetAndTheAvailabilityAgree(t *testing.T) {
	verdicts := map[Verdict]int{}
	forRandomWorlds(t, func(seed uint64, _ *rand.Rand, w world) {
		row := w.figures(t)
		verdict := row.Verdict(false)
		verdicts[verdict]++
		lost := (1 - *row.Availability) * float64(row.ObservedSecs)
		period := float64(row.ObservedSecs + row.UnknownSecs)
		atWorst := 1 - (lost+float64(row.UnknownSecs))/period
		for claim, holds := range map[string]bool{
			"the budget is of the period":         math.Abs(float64(row.BudgetSecs)-(1-target)*period) <= 0.5,
			"what is lost is spent":               math.Abs(float64(row.BudgetSecs-*row.BudgetLeftSecs)-lost) <= 1.5,
			"downtime is lost":                    float64(*row.DowntimeSecs) <= lost+0.51,
			"missed is overspent":                 (verdict == Missed) == (*row.BudgetLeftSecs < 0),
			"missed is below target":              verdict != Missed || *row.Availability < target,
			"met holds whatever was not measured": (verdict == Met) == (atWorst >= target),
		} {
			if !holds {
				t.Errorf("seed %d: it is not true that %s: %d, with %+v", seed, claim, verdict, row)
			}
		}
	})
	if verdicts[Met] == 0 || verdicts[Missed] == 0 || verdicts[Undecided] == 0 {
		t.Errorf("the worlds give only %v", verdicts)
	}
}
