package events

import (
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
)

// ToConfirm returns the message that asks to confirm a subscription to some subjects of a page, or with none to all of it.
func ToConfirm(l locale.Locale, page string, subjects []string, now int64) Message {
	text := l.Say("Someone has asked for updates from %s at this address, about all incidents and maintenance. Once you confirm, that replaces any earlier choice.", page)
	if len(subjects) > 0 {
		text = l.Say("Someone has asked for updates from %s at this address, only about: %s. Once you confirm, that replaces any earlier choice.", page, l.List(subjects))
	}
	id := ids.Of(Confirmation)
	return Message{
		ID:     id,
		Thread: id,
		First:  id,
		Kind:   Confirmation,
		At:     now,
		Title:  l.Say("Confirm your subscription"),
		Text:   text,
		HTML:   paragraph(text),
	}
}
