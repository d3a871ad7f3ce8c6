package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
	"github.com/cluster-health/cluster-health/internal/safetext"
)

// Init writes to out a groups file for the known metrics that the store has, and tells the operator about it in notes.
// It writes no file, and returns an error, if it finds none or the store does not answer.
func Init(ctx context.Context, cfg config.Config, out, notes io.Writer) error {
	client, err := promapi.NewConnector(cfg.Store).NewClient()
	if err != nil {
		return err
	}
	defer client.Close()
	finder := recipes.Finder{Client: client, Now: clock.Now(), Days: cfg.Days, MaxSeries: cfg.MaxSeries}
	groups, err := findGroups(ctx, finder, notes)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, groupsFile(groups)); err != nil {
		return fmt.Errorf("cannot write the groups: %w", err)
	}
	fmt.Fprintf(notes, "Found %s. These names would become public, with those of any older rows in the history:\n", format.PlainCount(len(groups), "group"))
	for _, group := range groups {
		fmt.Fprintf(notes, "  %s, %s: %s\n", group.Header, format.PlainCount(len(group.Names), "row"), someOf(group.Names))
	}
	fmt.Fprintln(notes, "Save the groups as groups.yaml, and remove those that you do not want. Then, with the same METRICS_URL, run:\n"+
		"  env GROUPS_FILE=groups.yaml STATUS_PAGE=true cluster-health-api check")
	return nil
}

// findGroups tries one recipe at a time, to be light on the store. One that the store rejects is left out, with a note.
func findGroups(ctx context.Context, finder recipes.Finder, notes io.Writer) (groups []recipes.Group, _ error) {
	var rejections []string
	var rejected error
	for _, recipe := range recipes.All() {
		isFound := slices.ContainsFunc(groups, func(group recipes.Group) bool { return group.Header == recipe.Header })
		if recipe.Header == "" || isFound {
			continue
		}
		group, err := finder.Find(ctx, recipe)
		switch {
		case promapi.IsUnavailable(err):
			return nil, err
		case err != nil:
			rejected = err
			rejections = append(rejections, fmt.Sprintf("Left out %s: %v", recipe.Title, err))
		case group != nil:
			groups = append(groups, *group)
		}
	}
	if len(groups) == 0 {
		return nil, cmp.Or(rejected, errors.New("found none of the metrics that init knows, such as up or probe_success, in the last two days; "+
			"check METRICS_URL and any tenant, or write a query from docs/recipes.md"))
	}
	for _, rejection := range rejections {
		fmt.Fprintln(notes, rejection)
	}
	return groups, nil
}

// groupsFile returns commented YAML. Nothing in it comes from the store, so it needs no escaping.
func groupsFile(groups []recipes.Group) string {
	var file strings.Builder
	file.WriteString("# Groups for cluster-health-api, from its init command. Each header and each row's name is public.\n" +
		"# To show fewer rows, add a label filter to every selector of a query.\n")
	for _, group := range groups {
		comment := strings.ReplaceAll(group.About, ". ", ".\n# ")
		query := strings.ReplaceAll(group.Query, "\n", "\n    ")
		fmt.Fprintf(&file, "\n# %s\n- header: %s\n  query: |\n    %s\n", comment, group.Header, query)
	}
	return file.String()
}

func someOf(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, safetext.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(", and %d more", len(names)-most)
	}
	return list
}
