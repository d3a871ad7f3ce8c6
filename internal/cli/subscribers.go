package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/process/clock"
	"github.com/cluster-health/cluster-health/internal/statuspage/atlassian"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/statuspage/subscribers"
)

// ReadSubscribers reads files of Statuspage's JSON or of CSV, and prints to messages what it cannot carry over.
func ReadSubscribers(paths []string, directory notices.Directory, messages io.Writer) (list subscribers.List, _ error) {
	export := atlassian.Export{TakesSubscribers: true}
	err := readEach(paths, func(name string, text []byte) error {
		switch {
		case bytes.IndexByte(text, 0) >= 0:
			return errors.New("it has zero bytes, as a workbook has, or UTF-16 with no byte order mark; save it as CSV in UTF-8")
		case bytes.IndexAny(bytes.TrimSpace(text), "[{") == 0:
			return export.Add(text)
		}
		return list.AddCSV(name, string(text))
	})
	if err != nil {
		return list, err
	}
	entries, warnings := export.Subscribers(directory)
	for _, entry := range entries {
		list.Add(subscribers.Entry(entry))
	}
	printWarnings(messages, "", append(warnings, list.Faults...))
	if len(list.Subscribers)+list.Quarantined+list.OtherKinds == 0 {
		return list, errors.New("the files have no subscriber, so nothing was imported; give the reply of /v1/pages/…/subscribers, or a CSV with a column email")
	}
	return list, nil
}

// ImportSubscribers adds a list to the database, all or none, and says what became of it.
func ImportSubscribers(ctx context.Context, location database.Location, list subscribers.List, out io.Writer) error {
	db, isNew, err := database.OpenToFill(ctx, location)
	if err != nil {
		return err
	}
	defer db.Close()
	if isNew {
		fmt.Fprintf(out, "No service has used %s yet. Check that it is the DATABASE of yours.\n", location)
	}
	added, err := db.Import(ctx, list.Subscribers, clock.Now().Unix())
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Imported %s, beside %d that the database had already.\n", format.PlainCount(added, "subscriber"), len(list.Subscribers)-added)
	fmt.Fprintf(out, "Skipped %d quarantined, %d of other kinds than mail, %d repeated and %d unreadable.\n", list.Quarantined, list.OtherKinds, list.Repeated, len(list.Faults))
	return nil
}

// ExportSubscribers prints those who have confirmed, as CSV.
func ExportSubscribers(ctx context.Context, location database.Location, out io.Writer) error {
	db, err := database.OpenExisting(ctx, location)
	if err != nil {
		return err
	}
	defer db.Close()
	all, err := db.Subscribers(ctx)
	if err != nil {
		return err
	}
	return subscribers.WriteCSV(out, all)
}
