package snapshot

import (
	"fmt"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// GroupID identifies a configured group in messages and metrics. Two groups may have the same header.
type GroupID struct {
	Header   string
	Position int // the group's place in the configured list, counted from 1
}

// Label names the group in a message, such as: group "Nodes" (#1).
func (id GroupID) Label() string {
	if id.Header == "" {
		return fmt.Sprintf("group #%d", id.Position)
	}
	return fmt.Sprintf("group %s (#%d)", safetext.Quote(id.Header), id.Position)
}
