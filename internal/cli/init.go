package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/promapi"
	"github.com/cluster-health/cluster-health/internal/query/recipes"
)

// Init writes to out a groups file for the known metrics that the store has, and tells the operator about it in notes.
// It writes no file, and returns an error, if it finds none or the store does not answer.
func Init(ctx context.Context, cfg config.Config, out, notes io.Writer) error {
	client, err := promapi.NewConnector(cfg.Store).NewClient()
	if err != nil {
		return err
	}
	defer client.Close()
	finder := recipes.Finder{
		Client:    client,
		Now:       clock.Now(),
		Days:      cfg.Days,
		MaxSeries: cfg.MaxSeries,
	}
	err = finder.Find(ctx)
	if err != nil {
		return err
	}
	for _, note := range finder.Notes {
		fmt.Fprintln(notes, note)
	}
	if len(finder.Groups) == 0 {
		return errors.New("found none of the metrics that init knows, such as up or probe_success, in a form that it can use, in the last two days; " +
			"check METRICS_URL and any tenant, or write a query from docs/recipes.md")
	}
	_, err = io.WriteString(out, recipes.File(finder.Groups))
	if err != nil {
		return fmt.Errorf("cannot write the groups: %w", err)
	}
	// The names come from the store, and nobody has yet chosen to publish them.
	fmt.Fprintf(notes, "Found %s. These names would become public:\n", format.PlainCount(len(finder.Groups), "group"))
	for _, group := range finder.Groups {
		fmt.Fprintf(notes, "  %s, %s: %s\n", group.Header, format.PlainCount(len(group.Rows), "row"), recipes.SomeOf(group.Names()))
	}
	fmt.Fprintln(notes, "Save the groups as groups.yaml, and remove those that you do not want. Then, with the same METRICS_URL, run:\n"+
		"  env GROUPS_FILE=groups.yaml STATUS_PAGE=true cluster-health-api check")
	return nil
}
