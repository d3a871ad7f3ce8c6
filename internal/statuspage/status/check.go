package status

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// MaxPointsPerSeries limits the range of a query. Prometheus allows 11,000.
const MaxPointsPerSeries = 10_000

// Reading is the value of a series at one time.
type Reading struct {
	Name  string
	Value float64
}

// Fetch runs a group's query for one window over a range, and calls visit for each series. The points must be in order, and on the range.
type Fetch func(r series.Range, visit func(name string, points []series.Point)) error

// CurrentWarnings describes problems that keep the readings for now from giving the rows a state.
func CurrentWarnings(past snapshot.Group, now []Reading) (warnings []string) {
	names := make(map[string]bool, len(past.Rows))
	for _, row := range past.Rows {
		names[row.Name] = true
	}
	if len(now) > 0 && len(names) > 0 && !slices.ContainsFunc(now, func(r Reading) bool { return names[r.Name] }) {
		warnings = append(warnings, fmt.Sprintf("no row of the history has a value now, but others do, such as %s; group both queries by the same label",
			safetext.Quote(now[0].Name)))
	}
	if i := slices.IndexFunc(now, func(r Reading) bool { return IsOdd(r.Value) }); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("row %s is %.12g now, which is outside 0 to 1 and so gives no state; make the query a share",
			safetext.Quote(now[i].Name), now[i].Value))
	}
	return warnings
}

// GapWarning returns a warning if the window seems shorter than the time between samples, and otherwise "".
// It looks for regular gaps on the last completed day with data, and confirms them on the last 24 hours.
func GapWarning(past snapshot.Group, grid snapshot.Grid, now time.Time, rules timeline.Rules, fetch Fetch) (first string, err error) {
	secs := rules.Window
	ends := []int64{now.Unix() - now.Unix()%secs}
	for day, rows := range slices.Backward(past.RowsByDay()) {
		if rows > 0 {
			ends = slices.Insert(ends, 0, grid.Start+int64(day+1)*snapshot.DaySecs)
			break
		}
	}
	for _, end := range ends {
		found, err := gapsBefore(end, rules, fetch)
		if found == "" || err != nil {
			return "", err
		}
		first = cmp.Or(first, found)
	}
	return first, nil
}

func gapsBefore(end int64, rules timeline.Rules, fetch Fetch) (string, error) {
	window := rules.Window
	windows := min(snapshot.DaySecs/window, MaxPointsPerSeries)
	found := ""
	most := 0
	err := fetch(series.Range{Start: end - (windows-1)*window, End: end, Step: window}, func(name string, points []series.Point) {
		filled := 0
		gaps := 0
		last := 0.0
		for _, point := range points {
			if math.IsNaN(point.Value) {
				continue
			}
			if filled > 0 && point.Time-last > float64(window) {
				gaps++
			}
			filled++
			last = point.Time
		}
		most = max(most, filled)
		// A few gaps may be restarts. A window that is too short leaves gaps again and again.
		// Jitter leaves up to a third of the windows empty, and does no harm unless those are the readings.
		if found == "" && gaps >= 3 && gaps >= filled/50 && (rules.ReadsWindows || 3*gaps > 2*filled) {
			found = fmt.Sprintf("row %s has a value in only %d of %d windows", safetext.Quote(name), filled, windows)
		}
	})
	length := format.Window(time.Duration(window) * time.Second)
	switch {
	case found != "":
	case most == 0:
		return fmt.Sprintf(`the query for now has no value in a whole day; check its metric's name, or raise "window", `+
			"since %s may be shorter than the time between samples, of which rate needs two", length), err
	case most <= 3 && int64(most) <= windows/2:
		found = fmt.Sprintf("no row has a value in more than %d of %d windows", most, windows)
	default:
		return "", err
	}
	return fmt.Sprintf(`the window of %s seems shorter than the time between samples: %s; raise "window"`, length, found), err
}
