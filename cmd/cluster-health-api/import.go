package main

import (
	"errors"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/config"
)

func importNotices(args []string) int {
	if len(args) < 2 || args[0] != "statuspage" {
		return fail(exitBadInput, errors.New("import takes the files that Statuspage's API has given, as in: "+
			"GROUPS_FILE=groups.yaml cluster-health-api import statuspage incidents.json > notices.yaml"))
	}
	directory, err := config.LoadDirectory(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	export, err := cli.ReadStatuspage(args[1:])
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = cli.Import(export, directory, os.Stdout, os.Stderr)
	return finish(err)
}
