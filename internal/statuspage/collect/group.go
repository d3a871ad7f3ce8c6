package collect

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/query"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// Group says what the page may ask the store about one group, and how it judges the results.
type Group struct {
	snapshot.GroupID
	Query         string // gives the days
	IsShortenable bool   // Query also holds for a shorter window
	Current       string // the operator's own query for one window, if any
	Filter        string // what narrows every query from outside, if anything

	Window      time.Duration // a whole number of seconds that divides a day
	Target      float64       // the share at which a row is operational
	RetireAfter time.Duration // how long a row may have no data and still count
	Display     status.Display
}

// IsHistoryOnly reports whether the group has no query for readings.
func (g Group) IsHistoryOnly() bool { return !g.IsShortenable && g.Current == "" }

// fallback finds the operators by which a query can give a value where it has no samples.
var fallback = regexp.MustCompile(`(?i)\b(or|default)\b`)

func (g Group) rules() timeline.Rules {
	return timeline.Rules{
		Window:       int64(g.Window / time.Second),
		Target:       g.Target,
		RetireAfter:  int64(g.RetireAfter / time.Second),
		ReadsWindows: g.Current != "",
		FillsGaps:    fallback.MatchString(cmp.Or(g.Current, g.Query)),
	}
}

// newRecord returns a record of the group that knows nothing. Its states count for as long as patience.
func (g Group) newRecord(isKept bool, patience time.Duration) *status.Record {
	return status.NewRecord(status.Settings{
		Rules:       g.rules(),
		Header:      g.Header,
		Source:      ids.Of("source", strings.TrimSpace(g.Query), strings.TrimSpace(g.Current), g.Filter).Short(),
		Display:     g.Display,
		HistoryOnly: g.IsHistoryOnly(),
		IsKept:      isKept,
		Patience:    patience,
	})
}

// readingsQuery gives each row's share in each step.
func (g Group) readingsQuery(step int64) string {
	source := query.Source{
		Text:            cmp.Or(g.Current, g.Query),
		IsOwn:           g.Current != "",
		LongestInterval: seconds(g.rules().LongestInterval()),
	}
	return source.Readings(seconds(step))
}

// marginDays returns how many days beside a month are read with it. They tell a row that joins or retires from one with a gap.
func (g Group) marginDays() int64 {
	const most = 31
	return min(int64((g.RetireAfter+snapshot.Day-1)/snapshot.Day), most)
}

func seconds(secs int64) time.Duration { return time.Duration(secs) * time.Second }
