package audit

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/query/advice"
)

// variant is a costlier form of a query, which gives the same days unless the data has a shape that the query cannot take.
// A query's windows do not show such a mistake, since they share it, or since they are not held to its days.
type variant struct {
	remedy
	does   string // completes "but 90% when ..."
	days   int    // how many of the latest to compare
	margin time.Duration
	factor float64
	// findsDays means that a day which only the variant has is a mistake. Otherwise it may be one with a few samples at its edge.
	findsDays bool
}

// compareWithVariants finds a day on which a variant of the query gives another downtime.
func (a Auditor) compareWithVariants(ctx context.Context, draft advice.Draft, rows []snapshot.Row) (finding, error) {
	for _, v := range []variant{
		{
			remedy:    remedy{"on Prometheus one 0/0 spoils an aggregate", draft.WithoutZeroDivisor()},
			does:      "a divisor of 0 is left out",
			days:      a.Grid.Days,
			margin:    10 * time.Minute,
			factor:    1.2,
			findsDays: true,
		},
		{
			remedy: remedy{"an average weighs a series that lived for an hour, as one for errors may, like one that lived all day", draft.ByTotals()},
			does:   "both sides are added up over the day",
			days:   a.daysWithin(len(rows), 5*time.Minute),
			margin: 10 * time.Minute,
			factor: 1.2,
		},
		{
			// Failures that keep time with the step do so on every day. The wide margins pass those that a step hits or misses by chance.
			remedy: remedy{"its failures keep time with the step of its subquery", draft.EveryMinute()},
			does:   "it is read each minute",
			days:   1,
			margin: time.Hour,
			factor: 2,
		},
	} {
		if v.draft.Text() == draft.Text() {
			continue
		}
		// A store may have no room for a variant, and that is no fault of the query.
		found, err := a.compareWithVariant(ctx, v, rows)
		if found.problem != "" || promapi.IsUnavailable(err) {
			return found, err
		}
	}
	return finding{}, nil
}

func (a Auditor) compareWithVariant(ctx context.Context, v variant, rows []snapshot.Row) (finding, error) {
	days := map[string]snapshot.Values{}
	for _, row := range rows {
		days[row.Name] = row.Values
	}
	var others []snapshot.Row
	latest := snapshot.GridAt(time.Unix(a.Grid.End(), 0), v.days)
	if err := a.run(ctx, v.draft.Text(), latest.Range(), func(s series.Series) (err error) {
		others, err = latest.AppendRow(others, s)
		return err
	}); err != nil {
		return finding{}, err
	}
	for _, row := range others {
		for day, other := range row.Values.WithData() {
			key := rowDay{row.Name, a.Grid.Days - v.days + day}
			value := days[row.Name].At(key.day)
			if math.IsNaN(value) && v.findsDays || differ(1-value, 1-other, float64(v.margin)/float64(snapshot.Day), v.factor) {
				return finding{a.describe(key, value, fmt.Sprintf("%.2f%% when %s", 100*other, v.does)), []remedy{v.remedy}}, nil
			}
		}
	}
	return finding{}, nil
}
