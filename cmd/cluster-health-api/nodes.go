package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/cli/show"
	"github.com/cluster-health/cluster-health/internal/config"
)

func showNodes(args []string) int {
	const exitUnknown = int(show.VerdictUnknown) // For a monitoring plugin, the code of exitBadInput means critical.
	asJSON, ok := onlyFlag("json", args)
	if !ok {
		return fail(exitUnknown, errors.New("nodes takes only --json, and its settings come from the environment, as in: NODE_CLUSTERS=my-context cluster-health-api nodes"))
	}
	cfg, err := config.LoadForNodes(os.Environ())
	if err != nil {
		return fail(exitUnknown, err)
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, errorPrefix+"warning:", warning)
	}
	verdict, err := cli.Nodes(context.Background(), cfg, asJSON, os.Stdout)
	if err != nil {
		return fail(exitUnknown, err)
	}
	return int(verdict)
}
