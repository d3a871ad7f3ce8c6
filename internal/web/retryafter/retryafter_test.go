package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "0": 0, "10": 10 * time.Second, "-1": 0, "soon": 0, "86400": maxWait, "99999999999999999999": maxWait,
		"Thu, 01 Jan 2015 00:00:30 GMT": 30 * time.Second, "Wed, 31 Dec 2014 23:00:00 GMT": 0, "Fri, 31 Dec 9999 00:00:00 GMT": maxWait,
	} {
		if got := Parse(http.Header{"Retry-After": {text}, "Date": {"Thu, 01 Jan 2015 00:00:00 GMT"}}); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
