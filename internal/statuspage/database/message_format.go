package database

import (
	"github.com/cluster-health/cluster-health/internal/statuspage/events"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

// storedMessage has the fields of events.Message, so that a change to those does not compile until it is thought of here.
type storedMessage struct {
	ID     ids.ID          `msgpack:"id"`
	Thread ids.ID          `msgpack:"thread"`
	First  ids.ID          `msgpack:"first"`
	Kind   string          `msgpack:"kind"`
	Status string          `msgpack:"status"`
	Impact string          `msgpack:"impact"`
	At     int64           `msgpack:"at"`
	During timeline.Period `msgpack:"during"`
	Notice string          `msgpack:"notice"`

	Title string `msgpack:"title"`
	Label string `msgpack:"label"`
	Text  string `msgpack:"text"`
	HTML  string `msgpack:"html"`
	Path  string `msgpack:"path"`

	Affects    []notices.Target `msgpack:"affects"`
	IsPageWide bool             `msgpack:"pageWide"`
}

func decodeMessage(data []byte) (events.Message, error) {
	var stored storedMessage
	err := decode(data, &stored)
	if err != nil {
		return events.Message{}, errDamaged
	}
	return events.Message(stored), nil
}

// message returns the one in a place, through a cache, since thousands of deliveries share it.
func (t *turn) message(place int64, cache map[int64]*events.Message) *events.Message {
	if cache[place] != nil {
		return cache[place]
	}
	var data []byte
	t.get(`SELECT data FROM cluster_health_messages WHERE place = $1`, []any{place}, &data)
	var message events.Message
	if t.err == nil {
		message, t.err = decodeMessage(data)
	}
	cache[place] = &message
	return &message
}
