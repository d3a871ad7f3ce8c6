package audit

import (
	"context"
	"maps"
	"math"
	"net/http"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// These bound the store's work. A large group is audited on its latest days alone.
const (
	mostPoints       = 3_000_000
	mostPointsAtOnce = 1_000_000
	mostDaysAtOnce   = 7 // since the store works out every series, which may be many for each row
)

// rowDay is one day of one row.
type rowDay struct {
	name string
	day  int // on the grid
}

// tally sums up the windows of a rowDay.
type tally struct {
	shares int     // how many windows have a value from 0 to 1
	lost   float64 // the sum of 1 − share over those
	// These count windows by their value: 1, a whole number above that, what may be a good percentage, or 200.
	ones, counts, percents, httpOK int
	odd                            int     // how many have a value outside 0 to 1
	oddValue                       float64 // one such value
}

func (t *tally) add(value float64) {
	share := timeline.Share(value)
	switch {
	case math.IsNaN(value), math.IsInf(value, 0):
		return
	case math.IsNaN(share):
		t.odd++
		t.oddValue = value
	default:
		t.shares++
		t.lost = t.lost + 1 - share
	}
	if math.Abs(value-1) <= series.Epsilon {
		t.ones++
	}
	if value > 1 && value == math.Round(value) {
		t.counts++
	}
	if value > 50 && value <= 100 {
		t.percents++
	}
	if value == http.StatusOK {
		t.httpOK++
	}
}

// share returns the average of the windows that have one.
func (t *tally) share() float64 { return 1 - t.lost/float64(t.shares) }

// windows is what a query's short windows say about its latest days.
type windows struct {
	length   time.Duration
	firstDay int
	tallies  map[rowDay]tally
}

// daysWithin returns for how many days mostPoints allows some rows to be read at a step.
func (a Auditor) daysWithin(rows int, step time.Duration) int {
	return min(max(mostPoints/(max(rows, 1)*int(snapshot.Day/step)), 1), a.Grid.Days)
}

// readWindows reads the windows of a query that has some rows, for as many days as mostPoints allows.
func (a Auditor) readWindows(ctx context.Context, text string, rows int) (windows, error) {
	w := windows{length: 5 * time.Minute, firstDay: a.Grid.Days, tallies: map[rowDay]tally{}}
	if rows*int(snapshot.Day/w.length) > mostPoints {
		w.length = time.Hour
	}
	secs := int64(w.length / time.Second)
	perDay := max(rows, 1) * int(snapshot.Day/w.length)
	text = query.Source{Text: text, LongestInterval: w.length + time.Minute}.Readings(w.length)
	oldest := a.Grid.Days - a.daysWithin(rows, w.length)
	atOnce := min(max(mostPointsAtOnce/perDay, 1), mostDaysAtOnce)
	for w.firstDay > oldest {
		from := max(w.firstDay-atOnce, oldest)
		read := map[rowDay]tally{}
		r := series.Range{
			Start: a.Grid.Start + int64(from)*snapshot.DaySecs + secs,
			End:   a.Grid.Start + int64(w.firstDay)*snapshot.DaySecs,
			Step:  secs,
		}
		err := a.run(ctx, text, r, func(s series.Series) error {
			if name, err := snapshot.RowName(s); err == nil && r.Contains(s.Points) {
				a.count(read, name, s.Points)
			}
			return nil
		})
		switch {
		case err == nil:
			maps.Copy(w.tallies, read)
			w.firstDay = from
		case atOnce > 1 && !promapi.IsUnavailable(err): // It may be over a limit of the store.
			atOnce = 1
		default:
			return w, err
		}
	}
	return w, nil
}

func (a Auditor) count(tallies map[rowDay]tally, name string, points []series.Point) {
	for _, point := range points {
		key := rowDay{name, int((int64(point.Time) - 1 - a.Grid.Start) / snapshot.DaySecs)}
		t := tallies[key]
		t.add(point.Value)
		tallies[key] = t
	}
}
