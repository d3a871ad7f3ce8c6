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

// shift takes the first number. It returns 0 and false if there is none.
func (v *varints) shift() (_ int64, ok bool) {
	n, size := binary.Uvarint(*v)
	if size <= 0 {
		return 0, false
	}
	*v = (*v)[size:]
	return int64(n), true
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
	rows := len(stored.Names)
	if len(stored.Sources) != rows || len(stored.Values) != rows || len(stored.SpanCounts) != rows {
		return status.Day{}, errDamaged
	}
	day := status.Day{
		Start:        start,
		Until:        start + stored.Until,
		ReadTo:       start + stored.ReadTo,
		ReadWith:     stored.ReadWith,
		Source:       stored.Source,
		LacksMinutes: stored.LacksMinutes,
		Targets:      status.Targets{Group: stored.Target, Rows: stored.RowTargets},
		Rows:         make([]status.DayOfRow, rows),
	}
	var spans []timeline.Span
	for i, name := range stored.Names {
		spans = spans[:0]
		rest := timeline.Period{From: start, To: start + snapshot.DaySecs}
		for range stored.SpanCounts[i] {
			span, ok := stored.shiftSpan(rest)
			if !ok {
				return status.Day{}, errDamaged
			}
			spans = append(spans, span)
			rest.From = span.To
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

// shiftSpan takes the next span. It reports false unless there is one that lies in the rest of its row's day.
func (stored *storedDay) shiftSpan(rest timeline.Period) (_ timeline.Span, ok bool) {
	gap, hasGap := stored.Gaps.shift()
	length, hasLength := stored.Lengths.shift()
	kind, hasKind := stored.Kinds.shift()
	loss, hasLoss := stored.Losses.shift()
	isWhole := hasGap && hasLength && hasKind && hasLoss
	fits := gap >= 0 && length >= 0 && length <= rest.Secs()-gap
	isKnown := kind >= int64(timeline.Idle) && kind <= int64(timeline.Onset)
	from := rest.From + gap
	span := timeline.Span{
		Period: timeline.Period{From: from, To: from + length},
		Kind:   timeline.Kind(kind),
		Loss:   timeline.Loss(loss),
	}
	return span, isWhole && fits && isKnown
}
