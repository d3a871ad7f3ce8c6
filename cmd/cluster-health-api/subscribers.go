package main

import (
	"context"
	"errors"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/statuspage/database"
)

func moveSubscribers(args []string) int {
	isImport := len(args) > 1 && args[0] == "import"
	isExport := len(args) == 1 && args[0] == "export"
	if !isImport && !isExport {
		return fail(exitBadInput, errors.New("subscribers takes one of these, with DATABASE in the environment:\n"+
			"  subscribers import FILE...\n  subscribers export > subscribers.csv"))
	}
	location, err := config.LoadDatabase(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	if isImport {
		return importSubscribers(location, args[1:])
	}
	err = cli.ExportSubscribers(context.Background(), location, os.Stdout)
	return finish(err)
}

func importSubscribers(location database.Location, paths []string) int {
	directory, err := config.LoadDirectory(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	list, err := cli.ReadSubscribers(paths, directory, os.Stderr)
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = cli.ImportSubscribers(context.Background(), location, list, os.Stdout)
	return finish(err)
}
