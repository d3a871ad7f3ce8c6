package desk

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	// maxOffered is how many rows of a group get a box, beside those that are listed or picked.
	maxOffered = 40
	// maxUnfolded is how many boxes a group may have and still be in view.
	maxUnfolded = 12
)

// rowGroup is the boxes of one group: that of the whole, and then those of its rows.
type rowGroup struct {
	Title    string
	Choices  []choice
	IsFolded bool
}

func targetValue(target notices.Target) string {
	return url.Values{"group": {target.Group}, "name": {target.Name}}.Encode()
}

func targetOf(value string) notices.Target {
	parts, _ := url.ParseQuery(value) // What cannot be read matches no group.
	return notices.Target{Group: parts.Get("group"), Name: parts.Get("name")}
}

// picked returns the targets of a form: its boxes, and the rows that were typed.
func picked(values url.Values) (targets []notices.DraftTarget) {
	for _, value := range values["affects"] {
		targets = append(targets, targetOf(value).Draft())
	}
	for line := range strings.Lines(values.Get("more")) {
		name := strings.TrimSpace(line)
		if name != "" {
			targets = append(targets, notices.DraftTarget{Name: &name})
		}
	}
	return targets
}

// picker returns the boxes for a form with some values. isWhole means that every row has one.
func picker(overview *status.Overview, values url.Values) (groups []rowGroup, isWhole bool) {
	names := map[string][]string{} // that are picked, by header
	var headers []string
	for _, value := range values["affects"] {
		target := targetOf(value)
		names[target.Group] = append(names[target.Group], target.Name)
		headers = append(headers, target.Group)
	}
	all := slices.Clone(overview.Groups)
	for _, header := range headers { // A notice outlives its groups.
		if !slices.ContainsFunc(all, func(g status.Group) bool { return g.Header == header }) {
			all = append(all, status.Group{Header: header})
		}
	}

	isWhole = overview.HasData()
	for _, group := range all {
		offered := offeredRows(group, names[group.Header])
		isWhole = isWhole && len(offered) >= group.Live()
		one := rowGroup{Title: cmp.Or(group.Title(), "Availability")}
		one.IsFolded = len(offered) > maxUnfolded && names[group.Header] == nil
		for _, name := range slices.Insert(offered, 0, "") {
			one.Choices = append(one.Choices, choice{
				Value:    targetValue(notices.Target{Group: group.Header, Name: name}),
				Label:    cmp.Or(group.Listings.Title(name), "All of these"),
				IsChosen: slices.Contains(names[group.Header], name),
			})
		}
		groups = append(groups, one)
	}
	return groups, isWhole
}

// offeredRows returns the names of the listed rows, and then of the others that are picked, in trouble, or few enough.
func offeredRows(group status.Group, picked []string) (listed []string) {
	for _, row := range group.Display.Rows {
		if !row.Hide {
			listed = append(listed, row.Name)
		}
	}
	var others []string
	for _, row := range group.Rows {
		isWanted := !row.Retired && (group.Live() <= maxOffered || row.IsTroubled())
		if isWanted && len(others) < maxOffered {
			others = append(others, row.Name)
		}
	}
	others = slices.DeleteFunc(append(others, picked...), func(name string) bool { return name == "" || slices.Contains(listed, name) })
	slices.SortFunc(others, format.CompareNames)
	return append(listed, slices.Compact(others)...)
}
