package main

import (
	"context"
	"errors"
	"os"

	"github.com/cluster-health/cluster-health/internal/cli"
	"github.com/cluster-health/cluster-health/internal/config"
)

func initGroups(args []string) int {
	if len(args) > 0 {
		return fail(exitBadInput, errors.New("init takes no arguments, and its settings come from the environment, "+
			"as in: METRICS_URL=http://127.0.0.1:8428 cluster-health-api init > groups.yaml"))
	}
	cfg, err := config.LoadForInit(os.Environ())
	if err != nil {
		return fail(exitBadInput, err)
	}
	err = cli.Init(context.Background(), cfg, os.Stdout, os.Stderr)
	return finish(err)
}
