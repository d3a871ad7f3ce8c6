package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// noticeKeys is a notices.Draft whose objects are still YAML, so that each fault in them can be given its line.
type noticeKeys struct {
	ID          string      `yaml:"id"`
	Title       string      `yaml:"title"`
	Text        string      `yaml:"text"`
	Impact      string      `yaml:"impact"`
	Affects     []yaml.Node `yaml:"affects"`
	Updates     []yaml.Node `yaml:"updates"`
	Maintenance yaml.Node   `yaml:"maintenance"`
	Downtime    yaml.Node   `yaml:"downtime"`
	Disregard   yaml.Node   `yaml:"disregard"`
	Timezone    string      `yaml:"timezone"`
	IsQuiet     bool        `yaml:"quiet"`
}

// noticeObjects is the objects of one notice, by the names that a notices.Fault gives them.
type noticeObjects map[string]object

// readNotice reads one notice. keptUntil is as in Draft.Check.
func readNotice(node *yaml.Node, keptUntil time.Time, faults *lineFaults) (notices.Notice, object) {
	var keys noticeKeys
	entry := decode(node, &keys, faults)
	objects := noticeObjects{"": entry}
	draft := notices.Draft{
		ID:          keys.ID,
		Title:       keys.Title,
		Text:        keys.Text,
		Impact:      keys.Impact,
		Affects:     decodeItems[notices.DraftTarget](objects, "affects", keys.Affects),
		Updates:     decodeItems[notices.DraftUpdate](objects, "updates", keys.Updates),
		Maintenance: decodePart[notices.DraftMaintenance](objects, "maintenance"),
		Downtime:    decodePart[notices.DraftPeriod](objects, "downtime"),
		Disregard:   decodePart[notices.DraftPeriod](objects, "disregard"),
		Timezone:    keys.Timezone,
		IsQuiet:     keys.IsQuiet,
	}
	for i := range draft.Affects {
		objects[notices.ItemOf("affects", i)].forbidEmpty("name") // With no value it would read as missing, and so as the whole group.
	}

	unreadable := slices.Clone(*faults)
	notice, found := draft.Check(keptUntil)
	notice.Line = node.Line
	for _, fault := range found {
		holder := objects[fault.Object]
		// A value that could not be decoded would seem to be missing too.
		isFollowUp := slices.ContainsFunc(unreadable, func(f lineFault) bool { return f.line == holder.lineOf(fault.Key) })
		if !isFollowUp {
			holder.fault(fault.Key, fmt.Errorf("%s: %s", fault.Key, fault.Cause))
		}
	}
	return notice, entry
}

func decodeItems[T any](objects noticeObjects, key string, nodes []yaml.Node) []T {
	items := make([]T, len(nodes))
	for i := range nodes {
		objects[notices.ItemOf(key, i)] = decode(&nodes[i], &items[i], objects[""].faults)
	}
	return items
}

// decodePart returns the object at one of the notice's keys, or nil if there is none.
func decodePart[T any](objects noticeObjects, key string) *T {
	entry := objects[""]
	if !entry.has(key) {
		return nil
	}
	part := new(T)
	objects[key] = decode(entry.value(key), part, entry.faults)
	return part
}

// findSlips returns what is valid in a notice as it is written, but hardly what was meant.
func findSlips(notice notices.Notice, entry object) (slips lineFaults) {
	if notice.IsMaintenance() && entry.has("impact") && notice.Impact != notices.None {
		slips.add(notice.Line, errors.New("maintenance never raises the headline, so its impact has no effect; remove that key"))
	}
	affects := entry.value("affects")
	if affects != nil && entry.listsNothing("affects") {
		slips.add(affects.Line, errors.New("affects lists nothing, which means the whole page; list a group there, or remove the key"))
	}
	cut := findNode(entry.node, isCutByComment)
	if cut != nil {
		slips.add(cut.Line, fmt.Errorf("YAML takes %s for a comment, so it is not shown; put the whole text in quotes", safetext.Quote(cut.LineComment)))
	}
	return slips
}

// isCutByComment reports whether a text with no quotes runs into something like #4512. Real comments have a space after the #.
func isCutByComment(node *yaml.Node) bool {
	isBare := node.Kind == yaml.ScalarNode && node.Style == 0
	return isBare && len(node.LineComment) > 1 && !strings.ContainsAny(node.LineComment[1:2], " #")
}
