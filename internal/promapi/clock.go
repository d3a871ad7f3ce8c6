package promapi

import (
	"fmt"
	"net/http"
	"time"
)

// maxClockOffset is how far the store's clock may be from ours without a warning.
// Queries ask for times by our clock. If that is far ahead, the latest minutes have no samples yet, and states are unknown.
const maxClockOffset = time.Minute

// clockOffset returns how far the Date of a response is ahead of our clock, or 0 if it has none.
// The store may have written it at any time between sent and received, so only the time outside those counts.
func clockOffset(header http.Header, sent, received time.Time) time.Duration {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return 0
	}
	return max(date.Sub(received), 0) + min(date.Sub(sent.Truncate(time.Second)), 0) // A Date has whole seconds.
}

// ClockWarning returns a warning if the store's clock was far from ours in its latest response, and otherwise "".
func (c *Client) ClockWarning() string {
	offset := time.Duration(c.clockOffset.Load())
	side := "ahead of"
	if offset < 0 {
		side = "behind"
	}
	if offset.Abs() <= maxClockOffset {
		return ""
	}
	return fmt.Sprintf("the store's clock is %s %s ours, by the Date of its replies, so current states may be unknown or late, "+
		"and days may be incomplete; synchronise the clocks of this host, the store and any proxy between them", offset.Abs().Round(time.Second), side)
}
