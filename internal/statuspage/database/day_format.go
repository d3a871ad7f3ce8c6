package database

import (
	"encoding/binary"

	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// storedDay is a status.Day by columns, in which alike numbers lie together and so pack well. Its times count from the day's start.
type storedDay struct {
	Until        int64              `msgpack:"until"`
	ReadTo       int64              `msgpack:"readTo"`
	ReadWith     uint64             `msgpack:"readWith"`
	Source       string             `msgpack:"source"`
	LacksMinutes bool               `msgpack:"lacksMinutes"`
	Target       float64            `msgpack:"target"`
	RowTargets   map[string]float64 `msgpack:"rowTargets"`

	// These have an item for each row.
	Names      []string  `msgpack:"names"`
	Sources    []string  `msgpack:"sources"`
	Values     []float64 `msgpack:"values"`
	SpanCounts []int     `msgpack:"spanCounts"`

	// These have a number for each span, row after row.
	Gaps    varints `msgpack:"gaps"` // since the end of the span before
	Lengths varints `msgpack:"lengths"`
	Kinds   varints `msgpack:"kinds"`
	Losses  varints `msgpack:"losses"`
}

// varints is a list of numbers from 0 up. A year has tens of millions, which as MessagePack would take seconds to read.
type varints []byte

func (v *varints) push(n int64) { *v = binary.AppendUvarint(*v, uint64(n)) }

func (v *varints) shift() int64 {
	n, size := binary.Uvarint(*v)
	*v = (*v)[size:]
	return int64(n)
}

func encodeDay(day status.Day) []byte {
	stored := storedDay{
		Until:        day.Until - day.Start,
		ReadTo:       day.ReadTo - day.Start,
		ReadWith:     day.ReadWith,
		Source:       day.Source,
		LacksMinutes: day.LacksMinutes,
		Target:       day.Targets.Group,
		RowTargets:   day.Targets.Rows,
	}
	for _, row := range day.Rows {
		count := 0
		end := day.Start
		for span := range row.Minutes.Spans(timeline.Period{From: day.Start, To: day.Start + snapshot.DaySecs}) {
			stored.Gaps.push(span.From - end)
			stored.Lengths.push(span.Secs())
			stored.Kinds.push(int64(span.Kind))
			stored.Losses.push(int64(span.Loss))
			count++
			end = span.To
		}
		stored.Names = append(stored.Names, row.Name)
		stored.Sources = append(stored.Sources, row.Source)
		stored.Values = append(stored.Values, row.Value)
		stored.SpanCounts = append(stored.SpanCounts, count)
	}
	return encode(stored)
}

func decodeDay(start int64, data []byte) (status.Day, error) {
	var stored storedDay
	err := decode(data, &stored)
	if err != nil {
		return status.Day{}, err
	}
	day := status.Day{
		Start:        start,
		Until:        start + stored.Until,
		ReadTo:       start + stored.ReadTo,
		ReadWith:     stored.ReadWith,
		Source:       stored.Source,
		LacksMinutes: stored.LacksMinutes,
		Targets:      status.Targets{Group: stored.Target, Rows: stored.RowTargets},
		Rows:         make([]status.DayOfRow, len(stored.Names)),
	}
	var spans []timeline.Span
	for i, name := range stored.Names {
		spans = spans[:0]
		end := start
		for range stored.SpanCounts[i] {
			from := end + stored.Gaps.shift()
			end = from + stored.Lengths.shift()
			spans = append(spans, timeline.Span{
				Period: timeline.Period{From: from, To: end},
				Kind:   timeline.Kind(stored.Kinds.shift()),
				Loss:   timeline.Loss(stored.Losses.shift()),
			})
		}
		day.Rows[i] = status.DayOfRow{
			Name:    name,
			Source:  stored.Sources[i],
			Value:   stored.Values[i],
			Minutes: timeline.Of(spans...),
		}
	}
	return day, nil
}
