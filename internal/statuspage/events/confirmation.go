package events

import (
	"strings"

	"github.com/cluster-health/cluster-health/internal/statuspage/ids"
)

// ToConfirm returns the message that asks to confirm a subscription to some subjects of a page, or with none to all of it.
func ToConfirm(page string, subjects []string, now int64) Message {
	text := "Someone has asked for updates from " + page + " at this address, about all incidents and maintenance."
	if len(subjects) > 0 {
		text = "Someone has asked for updates from " + page + " at this address, only about: " + strings.Join(subjects, ", ") + "."
	}
	text += " Once you confirm, that replaces any earlier choice."
	id := ids.Of(Confirmation)
	return Message{
		ID:     id,
		Thread: id,
		First:  id,
		Kind:   Confirmation,
		At:     now,
		Title:  "Confirm your subscription",
		Text:   text,
		HTML:   paragraph(text),
	}
}
