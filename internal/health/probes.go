package health

import (
	"time"

	"github.com/cluster-health/cluster-health/internal/promapi"
)

// beat notes that the loop has made progress: it has finished a group's query, or looked at the date while it waited.
func (s *Service) beat() { s.heartbeat.Store(new(time.Now())) }

// Stalled reports whether the loop has stopped turning, so that /health may be serving old data.
// A store that is slow or down never makes it true, since every query has a timeout.
func (s *Service) Stalled() bool {
	const ownWork = 30 * time.Second // ample for encoding the largest snapshot
	last := s.heartbeat.Load()
	return last != nil && time.Since(*last) > 3*s.opts.Store.Timeout+ownWork
}

// StartState is what a replica's first refreshes have shown. It tells a store that is down from settings that are at fault.
type StartState int32

// StoreDown and Refreshed are final.
const (
	Starting  StartState = iota // no refresh has ended
	Rejected                    // a query, the credentials or a result was rejected, and no refresh has succeeded
	StoreDown                   // the first refresh found the store unavailable
	Refreshed                   // a refresh has succeeded
)

// StartState returns how the service has started so far.
func (s *Service) StartState() StartState { return StartState(s.startState.Load()) }

// after returns the state that follows a refresh.
func (state StartState) after(refreshErr error) StartState {
	switch {
	case state == StoreDown, state == Refreshed:
		return state
	case refreshErr == nil:
		return Refreshed
	case state == Starting && promapi.IsUnavailable(refreshErr):
		return StoreDown
	}
	return Rejected
}
