// Package series holds the plain types of a range query and its result.
// They are apart from the client, so that packages which do no I/O can use them.
package series

// Range is the times at which a query is evaluated, in Unix seconds. It includes both ends.
type Range struct {
	Start, End, Step int64
}

// Contains reports whether every point lies on the range, in order of time, with no time repeated.
func (r Range) Contains(points []Point) bool {
	earliest := r.Start
	for _, point := range points {
		at := int64(point.Time)
		isOnAStep := float64(at) == point.Time && (at-r.Start)%r.Step == 0
		if !isOnAStep || at < earliest || at > r.End {
			return false
		}
		earliest = at + r.Step
	}
	return true
}

// Series is one series of a result. Its labels and points are in the order in which the store wrote them.
type Series struct {
	Labels []Label
	Points []Point
}

// Label is one label of a series. Both strings are valid UTF-8.
type Label struct {
	Name, Value string
}

// Point is a value at a time in Unix seconds.
type Point struct {
	Time, Value float64
}

// Epsilon is the floating-point error that comparisons of shares allow for. It is far below one failed second in a year.
const Epsilon = 1e-12

// OutOfRange reports whether a value is outside 0 to 1 by more than Epsilon. It is false for NaN.
func OutOfRange(value float64) bool {
	return value < -Epsilon || value > 1+Epsilon
}
