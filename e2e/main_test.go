// Package e2e tests the built binary against a real VictoriaMetrics, as an operator and a status page meet it.
package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// The tests find both programs on PATH, as a shell does.
const (
	serviceProgram = "cluster-health-api"
	storeProgram   = "victoria-metrics"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cluster-health-e2e-")
	if err == nil {
		err = putProgramsOnPath(context.Background(), dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func putProgramsOnPath(ctx context.Context, dir string) error {
	store, err := testbed.InstallStore(ctx, os.Stderr)
	if err != nil {
		return err
	}
	if err := os.Symlink(store, filepath.Join(dir, storeProgram)); err != nil {
		return err
	}
	if _, err := testbed.Build(ctx, dir, serviceProgram, fmt.Sprint("-race=", detectsRaces())); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
