package notices

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Directory is the groups and rows that notices can affect. A notice may call each by its title too.
type Directory []Group

// Group is what a Directory knows of a group.
type Group struct {
	Header, Title string
	Listed        []Row
	// Unlisted tells whether a row has a name, at least for the names in question. It is nil while the group's rows are not known.
	Unlisted      map[string]bool
	IsHistoryOnly bool
}

// Row is a row that its group lists.
type Row struct {
	Name, Title string
	IsHidden    bool
}

// Names returns the names of rows that some notices have, which a Directory for them must know about.
func Names(all []Notice) (names []string) {
	for _, notice := range all {
		for _, target := range notice.Affects {
			names = append(names, target.Name)
		}
	}
	return names
}

// group returns the group with a header, or else with that title.
func (d Directory) group(text string) *Group {
	i := slices.IndexFunc(d, func(g Group) bool { return g.Header == text })
	if i < 0 {
		i = slices.IndexFunc(d, func(g Group) bool { return g.Title != "" && strings.EqualFold(g.Title, strings.TrimSpace(text)) })
	}
	if i < 0 {
		return nil
	}
	return &d[i]
}

// rows returns the row with a name, or else those with that title.
func (g Group) rows(text string) (found []Target) {
	if g.Unlisted[text] || slices.ContainsFunc(g.Listed, func(row Row) bool { return row.Name == text }) {
		return []Target{{g.Header, text}}
	}
	for _, row := range g.Listed {
		if row.Title != "" && strings.EqualFold(row.Title, strings.TrimSpace(text)) {
			found = append(found, Target{g.Header, row.Name})
		}
	}
	return found
}

// find returns the rows of any group that have a name or a title, or else the group that has it.
func (d Directory) find(text string) (found []Target) {
	for _, group := range d {
		found = append(found, group.rows(text)...)
	}
	group := d.group(text)
	if found == nil && group != nil {
		return []Target{{Group: group.Header}}
	}
	return found
}

// Resolve returns what a target means, by header and name. One that matches nothing stays as it is.
// cause then says so, unless the rows of its group are not known.
func (d Directory) Resolve(target Target) (_ []Target, cause string) {
	group := d.group(target.Group)
	if group == nil {
		return []Target{target}, fmt.Sprintf("no group has the header %s, nor that title; write it as the groups have it", safetext.Quote(target.Group))
	}
	target.Group = group.Header
	if target.Name == "" {
		return []Target{target}, ""
	}
	found := group.rows(target.Name)
	if found != nil {
		return found, ""
	}
	if group.Unlisted != nil {
		cause = fmt.Sprintf("the name %s matches no row; write its title, or its name as /api/status has it", safetext.Quote(target.Name))
	}
	return []Target{target}, cause
}

// Match is Resolve for a target as it is written. Its group may be left out, if only one has such a row.
// The fault has no Object, and no Cause if all is well.
func (d Directory) Match(written DraftTarget) ([]Target, Fault) {
	var target Target
	if written.Name != nil {
		target.Name = safetext.MaskSecrets(*written.Name)
	}
	switch {
	case written.Group == nil && target.Name == "", written.Name != nil && isBlank(target.Name):
		return nil, Fault{Key: "name", Cause: "it is missing or has no value; give a row's title or name, or only a group"}
	case written.Group == nil:
		return d.matchAnywhere(target.Name)
	}
	target.Group = *written.Group
	found, cause := d.Resolve(target)
	if d.group(target.Group) == nil {
		return found, Fault{Key: "group", Cause: cause}
	}
	return found, Fault{Key: "name", Cause: cause}
}

func (d Directory) matchAnywhere(text string) ([]Target, Fault) {
	found := d.find(text)
	switch {
	case found == nil:
		return nil, Fault{Key: "name", Cause: fmt.Sprintf("no row or group that the page knows has the title or name %s; write it as the page has it", safetext.Quote(text))}
	case found[0].Group != found[len(found)-1].Group:
		return nil, Fault{Key: "group", Cause: fmt.Sprintf("several groups have a row %s, such as %s and %s; say which",
			safetext.Quote(text), safetext.Quote(found[0].Group), safetext.Quote(found[len(found)-1].Group))}
	}
	return found, Fault{}
}

// Apply returns a list with each title in its notices replaced by what it stands for.
func (d Directory) Apply(l List) List {
	l.Notices = slices.Clone(l.Notices)
	for i, notice := range l.Notices {
		l.Notices[i].Affects = nil
		for _, target := range notice.Affects {
			resolved, _ := d.Resolve(target)
			l.Notices[i].Affects = append(l.Notices[i].Affects, resolved...)
		}
	}
	return l
}
