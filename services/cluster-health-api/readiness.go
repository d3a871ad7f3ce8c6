package healthapi

import "github.com/cluster-health/cluster-health/internal/health"

// whyNotReady returns the reason why a new replica may not take traffic, or "" if it may. Once it may, it always may.
//
// A store that is down must not make replicas unready. A page would then get the ingress's error,
// which has no CORS header, in place of our 503. But a replica whose own settings are at fault must
// stay unready, so that its rollout stalls while the old replicas serve.
func whyNotReady(core health.StartState, isPageReady bool) string {
	switch {
	case core == health.Starting:
		return "the first refresh has not ended"
	case core == health.Rejected:
		return "a query, the credentials or a result was rejected, and no refresh has succeeded; see the log, or run cluster-health-api check"
	case core == health.Refreshed && !isPageReady:
		return "the first round of the status page has not fetched the states"
	}
	return ""
}
