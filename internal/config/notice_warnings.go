package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

// findSlips returns what is valid in a notice as it is written, but hardly what was meant.
func findSlips(notice notices.Notice, entry object) (slips lineFaults) {
	if notice.IsMaintenance() && entry.has("impact") && notice.Impact != notices.None {
		slips.add(notice.Line, errors.New("maintenance never raises the headline, so its impact has no effect; remove that key"))
	}
	if affects := entry.value("affects"); affects != nil && entry.listsNothing("affects") {
		slips.add(affects.Line, errors.New("affects lists nothing, which means the whole page; list a group there, or remove the key"))
	}
	if cut := findNode(entry.node, isCutByComment); cut != nil {
		slips.add(cut.Line, fmt.Errorf("YAML takes %s for a comment, so it is not shown; put the whole text in quotes", safetext.Quote(cut.LineComment)))
	}
	return slips
}

// isCutByComment reports whether a text with no quotes runs into something like #4512. Real comments have a space after the #.
func isCutByComment(node *yaml.Node) bool {
	isBare := node.Kind == yaml.ScalarNode && node.Style == 0
	return isBare && len(node.LineComment) > 1 && !strings.ContainsAny(node.LineComment[1:2], " #")
}

// noticeWarnings returns what is amiss with a notice that loads, as far as that can be told without the store.
func noticeWarnings(notice notices.Notice, groups []Group, now time.Time) (warnings []string) {
	warn := func(text string, args ...any) {
		warnings = append(warnings, NoticePlace(notice.ID, notice.Line)+": "+fmt.Sprintf(text, args...))
	}
	for _, target := range notice.Affects {
		i := slices.IndexFunc(groups, func(g Group) bool { return g.Header == target.Group })
		if i < 0 {
			warn("no group has the header %s; write it exactly as the groups have it", safetext.Quote(target.Group))
		} else if groups[i].Page.Display.Listings()[target.Name].Hide {
			warn("the row %s is hidden, so the notice will not name it; an incident is public all the same, and maintenance of hidden rows alone is not", safetext.Quote(target.Name))
		}
	}
	for _, group := range groups {
		isInGroup := func(t notices.Target) bool { return t.Group == group.Header }
		isAffected := notice.IsPageWide() || slices.ContainsFunc(notice.Affects, isInGroup)
		isHistoryOnly := !group.IsShortenable() && group.Page.Current == ""
		if isAffected && isHistoryOnly && notice.IsMaintenance() {
			warn(`%s shows history alone, so its downtime in maintenance cannot be told apart, and still counts; give it a "current" query`, group.Label())
		}
	}
	for _, post := range notices.BoardAt([]notices.Notice{notice}, now.Unix(), now.Unix()).Posts {
		if post.IsMaintenance() || !post.Current().Status.IsOpen() {
			continue
		}
		if age := now.Unix() - post.Updates[len(post.Updates)-1].At; age > snapshot.DaySecs {
			warn("it is open, and has had no update for %s; add one, with the status resolved if it is over", format.Duration(age))
		}
	}
	return warnings
}
