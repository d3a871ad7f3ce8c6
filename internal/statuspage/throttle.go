package statuspage

import (
	"context"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/web"
)

// These bound what readers can make the service spend, so that they cannot slow /health.
const (
	// restFactor is how many times as long as a rendering the pause after it is. So rendering takes a tenth of one core, unless maxRest ends the pause.
	restFactor = 9
	// maxRest ends a pause well within maxWait. The clock also counts the time in which a busy machine held a rendering up,
	// and nine times that would turn away a lone reader.
	maxRest     = 4 * time.Second
	maxWaiting  = 128
	maxWait     = 10 * time.Second
	maxCached   = 1024
	maxCacheMiB = 16
)

var errBusy = errors.New("too many requests are waiting to be rendered")

// throttle lets requests render one at a time, in order of arrival.
type throttle struct{ queue, turn chan struct{} }

func newThrottle() throttle {
	return throttle{queue: make(chan struct{}, maxWaiting), turn: make(chan struct{}, 1)}
}

// run calls render in its turn. It returns errBusy if too many are waiting, or if the turn does not come in time.
func (t throttle) run(ctx context.Context, render func() error) error {
	select {
	case t.queue <- struct{}{}:
		defer func() { <-t.queue }()
	default:
		return errBusy
	}
	select {
	case t.turn <- struct{}{}:
	case <-time.After(maxWait):
		return errBusy
	case <-ctx.Done():
		return errBusy
	}
	began := time.Now()
	err := panics.Catch(render)
	time.AfterFunc(min(restFactor*time.Since(began), maxRest), func() { <-t.turn })
	return err
}

// responseCache holds the documents that were asked for most recently. It is dropped with the page that they are of.
type responseCache struct {
	*lru.Cache[request, *web.Response]
	adding sync.Mutex
	bytes  int // is changed only while adding
}

func newResponseCache() *responseCache {
	c := &responseCache{}
	c.Cache, _ = lru.NewWithEvict(maxCached, func(_ request, r *web.Response) { c.bytes -= r.Size() }) // fails only for a size below 1
	return c
}

// add keeps a new response, even one that is over the limit by itself, since that is the most costly to render again.
func (c *responseCache) add(key request, response *web.Response) {
	c.adding.Lock()
	defer c.adding.Unlock()
	c.Add(key, response)
	c.bytes += response.Size()
	for c.bytes > maxCacheMiB<<20 && c.Len() > 1 {
		c.RemoveOldest()
	}
}
