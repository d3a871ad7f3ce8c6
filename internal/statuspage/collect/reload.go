package collect

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/cluster-health/cluster-health/internal/process/panics"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

// statesPatience is how long a reload waits for the states of its new groups. Those that take longer show as unknown until the next round.
const statesPatience = 5 * time.Second

// TakeOver lets each of the next trackers that is measured as a running one is share what that knows.
// It returns the others, once they have their states, so that an edit does not turn their rows unknown.
// It fails if the Current query of one does, which no refresh would find out.
func (c *Collector) TakeOver(ctx context.Context, running, next []*Tracker) (added []*Tracker, err error) {
	for _, t := range next {
		i := slices.IndexFunc(running, func(old *Tracker) bool { return old.Header == t.Header })
		if i >= 0 && reflect.DeepEqual(running[i].measure(), t.measure()) {
			t.memory = running[i].memory
			continue
		}
		if i >= 0 && c.opts.IsKept { // The database may be away, or behind.
			running[i].WithRecord(func(old *status.Record) { t.record.Inherit(old, c.opts.Now()) })
		}
		added = append(added, t)
	}

	ctx, cancel := context.WithTimeout(ctx, statesPatience)
	defer cancel()
	return added, c.askEach(added, func(t *Tracker, q querier) error {
		if t.IsHistoryOnly() {
			return nil
		}
		err := panics.Catch(func() error { return t.readNow(ctx, q) })
		if t.Current != "" && ctx.Err() == nil {
			return err
		}
		return nil
	})
}

// ReadHistory runs the daily query of trackers that are not on the page yet. One that fails is stale, until a round mends that.
func (c *Collector) ReadHistory(ctx context.Context, trackers []*Tracker) {
	_ = c.askEach(trackers, func(t *Tracker, q querier) error {
		return panics.Catch(func() error { return t.readHistory(ctx, q) })
	})
}

// measure is what decides a group's outages: all of it but its place and how it is shown.
type measure struct {
	Group
	targets status.Targets
}

func (g Group) measure() measure {
	targets := g.Display.Targets(g.Target)
	g.Position = 0
	g.Display = status.Display{}
	return measure{g, targets}
}

// askEach calls ask for the trackers side by side.
func (c *Collector) askEach(trackers []*Tracker, ask func(*Tracker, querier) error) error {
	client, err := c.opts.Store.NewClient()
	if err != nil {
		return err
	}
	defer client.Close()
	var running sync.WaitGroup
	errs := make([]error, len(trackers))
	for i, t := range trackers {
		q := c.newQuerier(t, client, nil, func() int { return c.opts.MaxSeries })
		running.Go(func() { errs[i] = ask(t, q) })
	}
	running.Wait()
	return errors.Join(errs...)
}
