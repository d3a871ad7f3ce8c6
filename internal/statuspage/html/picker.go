package html

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/status"
)

const (
	// maxOffered is how many rows of a group get a box, beside those that are listed or picked.
	maxOffered = 40
	// maxUnfolded is how many boxes a group may have and still be in view.
	maxUnfolded = 12
)

// Box is a row or a group that can be picked.
type Box struct {
	Value, Label string
	IsChosen     bool
}

// BoxGroup is the boxes of one group: that of the whole, and then those of its rows.
type BoxGroup struct {
	Title    string
	Boxes    []Box
	IsFolded bool
}

// TargetValue returns the value of a box.
func TargetValue(target notices.Target) string {
	return url.Values{"group": {target.Group}, "name": {target.Name}}.Encode()
}

// TargetsOf returns what the values of some boxes stand for.
func TargetsOf(values []string) (targets []notices.Target) {
	for _, value := range values {
		parts, _ := url.ParseQuery(value) // What cannot be read matches no group.
		targets = append(targets, notices.Target{Group: parts.Get("group"), Name: parts.Get("name")})
	}
	return targets
}

// Picker returns the boxes for a form in which some are picked. isWhole means that every row has one.
func Picker(l locale.Locale, overview *status.Overview, picked []notices.Target) (groups []BoxGroup, isWhole bool) {
	names := map[string][]string{} // that are picked, by header
	all := slices.Clone(overview.Groups)
	for _, target := range picked {
		names[target.Group] = append(names[target.Group], target.Name)
		hasGroup := slices.ContainsFunc(all, func(g status.Group) bool { return g.Header == target.Group })
		if !hasGroup { // A notice outlives its groups.
			all = append(all, status.Group{Header: target.Group})
		}
	}

	isWhole = overview.HasData()
	for _, group := range all {
		offered := offeredRows(group, names[group.Header])
		isWhole = isWhole && len(offered) >= group.Live()
		one := BoxGroup{Title: Site{Locale: l}.heading(group.Title())}
		one.IsFolded = len(offered) > maxUnfolded && names[group.Header] == nil
		for _, name := range slices.Insert(offered, 0, "") {
			one.Boxes = append(one.Boxes, Box{
				Value:    TargetValue(notices.Target{Group: group.Header, Name: name}),
				Label:    cmp.Or(group.Listings.Title(name), l.Say("All of these")),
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
