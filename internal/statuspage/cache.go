package statuspage

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cluster-health/cluster-health/internal/web"
)

const (
	maxCached   = 1024
	maxCacheMiB = 16
)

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
	c.Remove(key) // Two requests may have rendered it at once.
	c.Add(key, response)
	c.bytes += response.Size()
	for c.bytes > maxCacheMiB<<20 && c.Len() > 1 {
		c.RemoveOldest()
	}
}
