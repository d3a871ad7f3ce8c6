package page

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cluster-health/cluster-health/internal/history"
)

func stamp(unix int64) string {
	return time.Unix(unix, 0).UTC().Format(time.RFC3339)
}

// clock is a time for people.
func clock(unix int64) string {
	return time.Unix(unix, 0).UTC().Format("2 Jan 2006, 15:04 UTC")
}

// percent writes a value that is out of range as it is, since it is no share.
func percent(value float64) string {
	switch {
	case math.IsNaN(value):
		return "no data"
	case history.OutOfRange(value):
		return strconv.FormatFloat(value, 'g', 12, 64) + " (out of range)"
	case history.Percent(value) == 100:
		return "100%"
	}
	return strconv.FormatFloat(history.Percent(value), 'f', 2, 64) + "%"
}

// target keeps every digit that the operator wrote.
func target(share float64) string {
	return strconv.FormatFloat(100*share, 'g', 12, 64) + "%"
}

// length writes seconds in their two largest units.
func length(secs int64) string {
	units := []struct {
		secs int64
		name string
	}{{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}}
	for i, unit := range units {
		if secs >= unit.secs {
			text := fmt.Sprintf("%d %s", secs/unit.secs, unit.name)
			if rest := secs % unit.secs; rest > 0 && rest >= units[i+1].secs {
				text += fmt.Sprintf(" %d %s", rest/units[i+1].secs, units[i+1].name)
			}
			return text
		}
	}
	return "under 1 s"
}

func rounded(secs float64) int64 {
	return int64(math.Round(secs))
}

// number groups the digits of a count in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// digest is the same for the same parts, on every replica and in every release.
func digest(parts ...string) []byte {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hash.Sum(nil)
}

// compareNaturally puts node-2 before node-10, and ignores case unless nothing else differs.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	for x, y := strings.ToLower(a), strings.ToLower(b); x != "" || y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		if restX == x || restY == y {
			if x == "" || y == "" || x[0] != y[0] {
				return cmp.Compare(x, y)
			}
			x, y = x[1:], y[1:]
			continue
		}
		m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
		if order := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)); order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Compare(a, b)
}
