package promapi

import (
	"sync"
	"time"
)

// pause is a time during which no query may be sent.
type pause struct {
	mu    sync.Mutex
	until time.Time
	outer *pause // holds too, but is not extended from here; may be nil
}

// extend makes the pause last for at least d from now.
func (p *pause) extend(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	until := time.Now().Add(d)
	if until.After(p.until) {
		p.until = until
	}
}

// left returns how much longer the pause lasts, or 0.
func (p *pause) left() time.Duration {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(time.Until(p.until), p.outer.left())
}
