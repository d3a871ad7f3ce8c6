package recipes

import (
	"fmt"
	"slices"
	"strings"
)

// File returns a groups file, as commented YAML, for at least one group.
func File(groups []*Group) string {
	var file strings.Builder
	file.WriteString("# Groups for cluster-health-api, from its init command. Each header and each row's name is public.\n" +
		"# To show fewer rows, add a label filter to every selector of a query, or list a row with \"hide: true\".\n" +
		"# What customers use comes first. A group with \"affectsStatus: false\" does not count for the status page's headline.\n")
	for i, group := range groups {
		file.WriteString("\n" + group.comment())
		// The first group always counts, or a store with infrastructure alone would have a headline that nothing changes.
		file.WriteString(group.entry(group.IsBackground && i > 0))
	}
	byRegion := groups[0].forms[0]
	byRegion.apart = slices.Concat([]string{"region"}, byRegion.apart)
	example := Group{Header: groups[0].Header + " by region", forms: []Form{byRegion}}
	file.WriteString("\n# For a row for each region, keep that label in each \"by\" and \"on\", and join it to the name.\n" +
		"# This is the first group so changed. Write your own label in place of region.\n")
	for line := range strings.Lines(example.entry(false)) {
		file.WriteString("# " + line)
	}
	return file.String()
}

func (g *Group) comment() string {
	var abouts []string
	for _, form := range g.forms {
		abouts = append(abouts, form.recipe.About)
	}
	abouts = slices.Compact(abouts)
	if len(g.forms) > 1 {
		abouts = append(abouts, `Each part after an "or" on a line of its own adds the rows that those before it lack.`)
	}
	if slices.ContainsFunc(g.forms, func(form Form) bool { return form.hasSecret }) {
		abouts = append(abouts, "The outer label_replace removes logins and tokens from the names.")
	}
	return "# " + strings.ReplaceAll(strings.Join(abouts, " "), ". ", ".\n# ") + "\n"
}

// entry returns the group as an item of the file. What comes from the store is quoted, by Go's rules, which YAML shares.
func (g *Group) entry(isBackground bool) string {
	var entry strings.Builder
	fmt.Fprintf(&entry, "- header: %s\n", g.Header)
	if isBackground {
		entry.WriteString("  affectsStatus: false\n")
	}
	if g.Target > 0 {
		fmt.Fprintf(&entry, "  target: %v\n", g.Target)
	}
	fmt.Fprintf(&entry, "  query: |\n    %s\n", strings.ReplaceAll(g.with(), "\n", "\n    "))

	var rows strings.Builder
	names := g.Names()
	titles := titles(names)
	for _, name := range names {
		row := g.Rows[name]
		hasKeys := titles[name] != "" || row.Target > 0
		if !row.IsCurrent || !hasKeys { // A listed row never retires.
			continue
		}
		fmt.Fprintf(&rows, "    - name: %q\n", name)
		if titles[name] != "" {
			fmt.Fprintf(&rows, "      title: %q\n", titles[name])
		}
		if row.Target > 0 {
			fmt.Fprintf(&rows, "      target: %v\n", row.Target)
		}
	}
	if rows.Len() > 0 {
		entry.WriteString("  rows:\n" + rows.String())
	}
	return entry.String()
}
