package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
)

// Forget says what the database has of a selection, and removes it if that is confirmed.
func Forget(ctx context.Context, location database.Location, selection database.Selection, isConfirmed bool, out io.Writer) error {
	db, err := database.OpenExisting(ctx, location)
	if err != nil {
		return err
	}
	defer db.Close()
	found, err := db.Find(ctx, selection)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return errors.New("the database has nothing that matches; give a group's header and a row's name, not their titles, and days in UTC")
	}

	what := "every row"
	if selection.Row != "" {
		what = "the row " + safetext.Quote(selection.Row)
	}
	fmt.Fprintln(out, "This removes, for good:")
	for _, header := range slices.Sorted(maps.Keys(found)) {
		days := found[header]
		fmt.Fprintf(out, "  %s of the group %s, on %s from %s to %s\n",
			what, safetext.Quote(header), format.PlainCount(len(days), "day"), format.ISODate(days[0]), format.ISODate(days[len(days)-1]))
	}
	fmt.Fprintln(out, "Whatever of that lies in the page's days or in last month is then read again, if the store and the query still give it.")
	if !isConfirmed {
		return errors.New("nothing was removed; to go ahead, add --yes")
	}
	err = db.Forget(ctx, selection, found)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Removed.")
	return nil
}

// Backup writes a copy of the database to a new file, or to out if the path is "-".
func Backup(ctx context.Context, location database.Location, path string, out io.Writer) error {
	db, err := database.OpenExisting(ctx, location)
	if err != nil {
		return err
	}
	defer db.Close()
	if path == "-" {
		return db.BackupTo(ctx, out)
	}
	return db.Backup(ctx, path)
}
