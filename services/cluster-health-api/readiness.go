package healthapi

import (
	"sync"

	"github.com/cluster-health/cluster-health/internal/promapi"
)

// readiness decides whether a new replica may take traffic. Once it may, it always may.
//
// A store that is down must not make replicas unready. A page would then get the ingress's error,
// which has no CORS header, in place of our 503. But a replica whose own settings are at fault must
// stay unready, so that its rollout stalls while the old replicas serve.
type readiness struct {
	isPageReady func() bool // true if the status page has finished a round, or is off

	mu    sync.Mutex
	state startState
}

// startState is what a replica's first refreshes have shown.
type startState int

const (
	starting  startState = iota // no refresh has ended
	rejected                    // a query, the credentials or a result was rejected, and no refresh has succeeded
	storeDown                   // the first refresh found the store unavailable
	refreshed                   // a refresh has succeeded
)

// observe takes the result of a refresh.
func (r *readiness) observe(refreshErr error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.state == storeDown, r.state == refreshed: // These are final.
	case refreshErr == nil:
		r.state = refreshed
	case r.state == starting && promapi.IsUnavailable(refreshErr):
		r.state = storeDown
	default:
		r.state = rejected
	}
}

// whyNotReady returns the reason why the replica may not take traffic, or "" if it may.
func (r *readiness) whyNotReady() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.state == starting:
		return "the first refresh has not ended"
	case r.state == rejected:
		return "a query, the credentials or a result was rejected, and no refresh has succeeded; see the log, or run cluster-health-api check"
	case r.state == refreshed && !r.isPageReady():
		return "the first round of the status page has not ended"
	}
	return ""
}
