package statuspage

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/cluster-health/cluster-health/internal/process/panics"
)

// maxWait is how long a request waits for its turn. The listener's limit on connections bounds how many do.
const maxWait = 10 * time.Second

var errBusy = errors.New("too many requests are waiting for their turn")

// limit lets some number of requests work at once, in order of arrival. So readers cannot take every core from /health.
type limit chan struct{}

// run calls work in its turn. It returns errBusy if that does not come in time.
func (l limit) run(ctx context.Context, work func() error) error {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
		runtime.Gosched() // A turn that is handed on runs next, so on one core a queue of them would starve /health.
		return panics.Catch(work)
	case <-time.After(maxWait):
	case <-ctx.Done():
	}
	return errBusy
}
