package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/cli/show"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/health/snapshot"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
	"github.com/cluster-health/cluster-health/internal/statuspage/timeline"
)

func forget(args []string) int {
	selection, isConfirmed, err := readForgetFlags(args)
	if err != nil {
		return fail(exitBadInput, err)
	}
	location, err := config.LoadDatabase(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = cli.Forget(context.Background(), location, selection, isConfirmed, os.Stdout)
	return finish(err)
}

func readForgetFlags(args []string) (selection database.Selection, isConfirmed bool, err error) {
	selection.Days = timeline.Always()
	flags := newFlags()
	flags.BoolVar(&isConfirmed, "yes", false, "")
	once(flags, "group", func(header string) error {
		selection.Header = &header
		return nil
	})
	once(flags, "row", func(name string) error {
		selection.Row = safetext.MaskSecrets(name)
		if name == "" { // An unset variable in a script must not widen it to every row.
			return errors.New("empty")
		}
		return nil
	})
	once(flags, "from", func(text string) error {
		day, err := time.Parse(time.DateOnly, text)
		selection.Days.From = day.Unix()
		return err
	})
	once(flags, "to", func(text string) error {
		day, err := time.Parse(time.DateOnly, text)
		selection.Days.To = day.Unix() + snapshot.DaySecs
		return err
	})
	err = flags.Parse(args)
	isEverything := selection == database.Selection{Days: timeline.Always()}
	switch {
	case err != nil, flags.NArg() > 0, isEverything:
		return selection, false, errors.New("forget takes a group, a row or days in UTC, or one of each, as in: " +
			"cluster-health-api forget [--group HEADER] [--row NAME] [--from 2026-11-01] [--to 2026-11-30] [--yes]")
	case selection.Days.Secs() <= 0:
		return selection, false, errors.New("--to is before --from; swap them")
	}
	return selection, isConfirmed, nil
}

func backup(args []string) int {
	if len(args) != 1 || args[0] != "-" && strings.HasPrefix(args[0], "-") {
		return fail(exitBadInput, errors.New("backup takes the path of a new file, or - for a pipe, as in: DATABASE=status.db cluster-health-api backup copy.db"))
	}
	if args[0] == "-" && show.IsTerminal(os.Stdout) {
		return fail(exitBadInput, errors.New("a terminal would garble the copy; send it to a file, and give kubectl or docker no -t"))
	}
	location, err := config.LoadDatabase(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	// Ctrl-C and a closed pipe must not leave the temporary copy behind.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	err = cli.Backup(ctx, location, args[0], os.Stdout)
	return finish(err)
}
