package main

import (
	"context"
	"errors"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/config"
)

func check(args []string) int {
	offline, ok := onlyFlag("offline", args)
	if !ok {
		return fail(exitBadInput, errors.New("check takes only --offline, and its settings come from the environment, "+
			"as in: env METRICS_URL=http://127.0.0.1:8428 GROUPS_FILE=groups.yaml cluster-health-api check"))
	}
	cfg, err := config.LoadForCheck(os.Environ())
	switch {
	case err != nil:
		return fail(exitBadInput, err)
	case offline:
		cli.CheckOffline(cfg, os.Stdout)
	case !cli.Check(context.Background(), cfg, os.Stdout):
		return exitFailure
	}
	return exitOK
}
