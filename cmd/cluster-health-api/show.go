package main

import (
	"context"
	"errors"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/cli/show"
)

func showHealth(args []string) int {
	flags := newFlags()
	asJSON := flags.Bool("json", false, "")
	address, ok := oneArgument(flags, args)
	if !ok {
		return fail(exitBadInput, errors.New("show takes one URL, as in: cluster-health-api show [--json] http://127.0.0.1:8080/health"))
	}
	url, err := show.ParseURL(address)
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = cli.Show(context.Background(), url, *asJSON, os.Stdout)
	return finish(err)
}
