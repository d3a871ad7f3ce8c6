package snapshot

import (
	"encoding/binary"
	"iter"
	"math"
)

// Values is a row's value on each day, oldest first. NaN marks a day with no data. It never changes, so copies can share it.
//
// It holds each run of equal days once. Most rows are 1 for weeks, or have data on only a few days,
// so their memory follows what happened and not the length of the history.
type Values struct {
	runs []byte // for each run, its length as a varint and the 8 bytes of its value
}

const floatBytes = 8

// ValuesOf returns the Values with the given days.
func ValuesOf(days ...float64) Values {
	runs := make([]byte, 0, 512) // on the stack, and enough for most rows
	for len(days) > 0 {
		bits := math.Float64bits(days[0])
		length := 1
		for length < len(days) && math.Float64bits(days[length]) == bits {
			length++
		}
		runs = binary.BigEndian.AppendUint64(binary.AppendUvarint(runs, uint64(length)), bits)
		days = days[length:]
	}
	return Values{runs: append([]byte(nil), runs...)}
}

// eachRun yields the length and the value of each run.
func (v Values) eachRun(yield func(length int, value float64) bool) {
	for rest := v.runs; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		if !yield(int(length), math.Float64frombits(binary.BigEndian.Uint64(rest[size:]))) {
			return
		}
		rest = rest[size+floatBytes:]
	}
}

// Len returns the number of days, with or without data.
func (v Values) Len() (days int) {
	for length := range v.eachRun {
		days += length
	}
	return days
}

// At returns the value of a day, or NaN if there is no such day.
func (v Values) At(day int) float64 {
	for length, value := range v.eachRun {
		if 0 <= day && day < length {
			return value
		}
		day -= length
	}
	return math.NaN()
}

// All yields the value of every day.
func (v Values) All() iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for length, value := range v.eachRun {
			for range length {
				if !yield(value) {
					return
				}
			}
		}
	}
}

// WithData yields the index and the value of each day that has data.
func (v Values) WithData() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		first := 0
		for length, value := range v.eachRun {
			for day := first; day < first+length && !math.IsNaN(value); day++ {
				if !yield(day, value) {
					return
				}
			}
			first += length
		}
	}
}

// Find returns the first value with data for which match holds, if there is one.
func (v Values) Find(match func(float64) bool) (value float64, found bool) {
	for _, value := range v.eachRun {
		if !math.IsNaN(value) && match(value) {
			return value, true
		}
	}
	return 0, false
}

// HasData reports whether any day has data.
func (v Values) HasData() bool {
	_, found := v.Find(func(float64) bool { return true })
	return found
}
