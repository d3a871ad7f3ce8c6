// Package retryafter reads the Retry-After header, for the clients of the store and of Kubernetes.
package retryafter

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// maxWait caps the wait, so that one wrong header cannot keep the service down for days.
const maxWait = 10 * time.Minute

// Parse returns the wait that a response asks for, in seconds or as a date. It is 0 if the response asks for none.
func Parse(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	secs, err := strconv.ParseUint(text, 10, 32)
	if !errors.Is(err, strconv.ErrSyntax) {
		return min(time.Duration(secs)*time.Second, maxWait)
	}
	until, _ := http.ParseTime(text)
	now, _ := http.ParseTime(header.Get("Date")) // by the server's own clock, which may differ from ours
	return min(max(until.Sub(cmp.Or(now, time.Now())), 0), maxWait)
}
