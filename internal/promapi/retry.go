package promapi

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxTries = 5
	// firstWait is the mean wait before a query's second try. It doubles with each further try.
	// Each wait varies by half, so that queries which were turned away together do not come back together.
	firstWait = 150 * time.Millisecond
	// downAfter limits the tries at a store that shows no sign of life, so that /health is 503 within 5 s.
	// It cuts no try short, so a store that hangs takes the whole timeout.
	downAfter = 4500 * time.Millisecond
	// headStart is how much sooner a query wakes from a pause for each try that it has used, so that bad luck cannot use them all up.
	headStart = 10 * time.Millisecond
)

// turnedAwayError marks a failure that may pass in a moment: 429, 502, 503, 504 or a broken connection.
type turnedAwayError struct {
	unavailableError
	isAlive    bool          // the store is only busy, or had begun to answer
	retryAfter time.Duration // 0 if the store named no time
}

func (e turnedAwayError) Unwrap() error { return e.unavailableError }

// retrier sends the queries of one client again when the store turns them away.
// They share what they learn of the store, which is why backoff.Retry, with one query in view, cannot do this.
type retrier struct {
	pause    *pause
	retries  atomic.Int64 // how often a query has been sent again
	retrying atomic.Int64 // how many queries are between their first refusal and their end
	// hasAnswered means that the store is not down, since it has answered one of the queries.
	hasAnswered atomic.Bool
	// gaveUpOn is the refusal with which a query has failed for good, if none has been answered since.
	// The others then get one try at most, or a batch of hundreds would take minutes to fail.
	gaveUpOn atomic.Pointer[turnedAwayError]
}

// do calls try until it succeeds, fails in a way that is not worth another try, or has been called maxTries times.
// ctx must have a deadline.
func (r *retrier) do(ctx context.Context, try func() error) error {
	began := time.Now()
	waits := backoff.ExponentialBackOff{
		InitialInterval:     firstWait,
		Multiplier:          2,
		RandomizationFactor: 0.5,
		MaxInterval:         downAfter,
	}
	if err := r.sleep(ctx, 0, maxTries-1); err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		sent := time.Now()
		err := try()
		if !IsUnavailable(err) {
			r.hasAnswered.Store(true)
			r.gaveUpOn.Store(nil)
		}
		refusal, isTurnedAway := errors.AsType[turnedAwayError](err)
		if !isTurnedAway {
			return err
		}

		wait := refusal.retryAfter + waits.NextBackOff()
		nextTryEnds := time.Since(began) + wait + time.Since(sent)
		isDown := !refusal.isAlive && !r.hasAnswered.Load() && nextTryEnds > downAfter
		isOutOfTries := tries == maxTries || wait >= timeLeft(ctx)
		if isDown || isOutOfTries || r.gaveUpOn.Load() != nil {
			r.gaveUpOn.Store(&refusal)
			r.pause.extend(refusal.retryAfter) // A wait that does not fit within the timeout holds for the next batch.
			return err
		}

		if tries == 1 {
			r.retrying.Add(1)
			defer r.retrying.Add(-1)
		}
		// Several refusals at once point to a rate limit. Hold back every query then, or new ones would take all the turns.
		if refusal.retryAfter > 0 || r.retrying.Load() > 1 {
			r.pause.extend(wait)
		}
		if r.sleep(ctx, wait, maxTries-tries-1) != nil {
			return err
		}
		r.retries.Add(1)
	}
}

// sleep returns after wait, and once the pause is over. It fails at once if that would be in vain.
func (r *retrier) sleep(ctx context.Context, wait time.Duration, triesLeft int) error {
	for wait = max(wait, r.pause.left()); wait > 0; wait = r.pause.left() {
		final := r.gaveUpOn.Load()
		isToldToStop := final != nil && final.retryAfter > 0
		if isToldToStop || wait >= timeLeft(ctx) {
			return unavailableError{fmt.Errorf("the query was not sent, because the store has turned another away and is left alone for %s more; "+
				"check its load and its limits", wait.Round(100*time.Millisecond))}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait + time.Duration(triesLeft)*headStart):
		}
	}
	return nil
}

func timeLeft(ctx context.Context) time.Duration {
	if ctx.Err() != nil {
		return 0
	}
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}
