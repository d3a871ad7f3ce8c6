package collect

import (
	"context"

	"github.com/cluster-health/cluster-health/internal/promapi/series"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

const (
	// maxPoints bounds the store's memory for one query, and the size of its reply.
	maxPoints = 4_000_000
	// maxPointsPerSeries limits the range of a query. Prometheus allows 11,000.
	maxPointsPerSeries = 10_000
	// shortestPart is the time below which a period is not divided to suit a store that refuses it.
	shortestPart = 2 * 3600
)

// minuteReader reads every minute of a group's rows. It is not safe for concurrent use.
type minuteReader struct {
	Group
	q       querier
	targets status.Targets
	// refusedSecs is the shortest part that the store has refused, or 0. A row may be made of any number of series.
	refusedSecs int64
	observe     visitor // if set, it is shown the readings as they come
}

// newMinuteReader returns a reader that judges by the group's targets as they are now.
func newMinuteReader(g Group, q querier) *minuteReader {
	return &minuteReader{Group: g, q: q, targets: g.Display.Targets(g.Target)}
}

// longestPart returns the most time that one query for some rows may cover.
func (m *minuteReader) longestPart(rows int) int64 {
	rules := m.rules()
	margins := 2 * (rules.Margin() + rules.Step())
	longest := int64(min(maxPoints/max(rows, 1), maxPointsPerSeries))*rules.Step() - margins
	if m.refusedSecs > 0 {
		longest = min(longest, m.refusedSecs/4)
	}
	return max(longest, margins) // or they would be most of the work
}

// read returns the minutes of a period, for which it expects some rows. It asks for no time after limit.
func (m *minuteReader) read(ctx context.Context, p timeline.Period, rows int, limit int64) (status.Answer, error) {
	answer := status.Answer{Period: p, Rows: map[string]timeline.Timeline{}, Odd: map[string]float64{}}
	for from := p.From; from < p.To; {
		part := timeline.Period{From: from, To: min(from+m.longestPart(rows), p.To)}
		err := m.readPart(ctx, part, limit, &answer)
		canDivide := part.Secs() > max(shortestPart, m.longestPart(maxPoints))
		switch {
		case err == nil:
			from = part.To
		case canDivide:
			m.refusedSecs = part.Secs()
		default:
			m.refusedSecs = 0 // The length was not the cause.
			return answer, err
		}
	}
	return answer, nil
}

// readPart adds the result of one query to an answer. Series that share a name are one row, as bad as the worst.
func (m *minuteReader) readPart(ctx context.Context, part timeline.Period, limit int64, answer *status.Answer) error {
	reader := timeline.Reader{Rules: m.rules()}
	rows := map[string]timeline.Timeline{}
	err := m.q.run(ctx, m.readingsQuery(reader.Step()), reader.Range(part, limit), func(name string, points []series.Point) {
		if m.observe != nil {
			m.observe(name, points)
		}
		reader.Target = m.targets.For(name)
		read := reader.Read(part, points)
		twin, isTwin := rows[name]
		if isTwin {
			read = timeline.Worst(twin, read)
		}
		rows[name] = read

		last := len(points) - 1
		if last >= 0 && reader.IsFresh(int64(points[last].Time), limit) && isOdd(points[last].Value) {
			answer.Odd[name] = points[last].Value
		}
	})
	if err != nil {
		return err
	}
	answer.IsBlank = answer.IsBlank || len(rows) == 0
	for name, read := range rows {
		answer.Rows[name] = answer.Rows[name].Replace(part, read)
	}
	return nil
}

func isOdd(reading float64) bool { return status.IsOdd(reading) && !timeline.IsIdle(reading) }
