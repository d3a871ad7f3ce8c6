// Package e2e tests the built binary against a real VictoriaMetrics, as an operator and a status page meet it.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// The tests find these programs on PATH, as a shell does.
const (
	serviceProgram = "cluster-health-api"
	// plainProgram is the service without the race detector, which makes it too large or too slow for some tests.
	plainProgram   = "cluster-health-api-plain"
	consoleProgram = "node-console"
	storeProgram   = "victoria-metrics"
)

// sharedStoreVariable passes the URL of the shared store from TestMain to the tests.
const sharedStoreVariable = "E2E_SHARED_STORE"

func TestMain(m *testing.M) {
	// Most tests spend their time waiting for the next refresh, so run several on each core.
	// This is set before the command line is parsed, so that -parallel there still wins.
	err := flag.Set("test.parallel", strconv.Itoa(4*runtime.GOMAXPROCS(0)))
	if err == nil {
		err = runTests(context.Background(), m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runTests builds the programs, starts the shared store, and runs the tests. It fails only if it cannot prepare them.
func runTests(ctx context.Context, m *testing.M) error {
	dir, err := os.MkdirTemp("", "cluster-health-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := setClock(); err != nil {
		return err
	}
	if err := putProgramsOnPath(ctx, dir); err != nil {
		return err
	}

	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	store, err := testbed.StartStore(starting, storeProgram, filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { _ = store.Stop(os.Kill) }()
	// Its samples go on to the real today, for the programs that are built as for a release.
	if err := store.Load(starting, hourly("up", node("a"), oldestDay(), dayRange(0, 32))); err != nil {
		return err
	}
	if err := os.Setenv(sharedStoreVariable, store.URL); err != nil {
		return err
	}
	m.Run() // The test binary exits with its result once TestMain returns.
	return nil
}

func putProgramsOnPath(ctx context.Context, dir string) error {
	store, err := testbed.InstallStore(ctx, os.Stderr)
	if err != nil {
		return err
	}
	if err := os.Symlink(store, filepath.Join(dir, storeProgram)); err != nil {
		return err
	}
	service, plain := filepath.Join(dir, serviceProgram), filepath.Join(dir, plainProgram)
	if err := testbed.Build(ctx, plain, "cluster-health-api", "-tags=testclock", "-race=false"); err != nil {
		return err
	}
	if detectsRaces() {
		err = testbed.Build(ctx, service, "cluster-health-api", "-tags=testclock", "-race")
	} else {
		err = os.Link(plain, service)
	}
	if err != nil {
		return err
	}
	if err := testbed.Build(ctx, filepath.Join(dir, consoleProgram), consoleProgram, fmt.Sprint("-race=", detectsRaces())); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
