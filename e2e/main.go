// Package e2e is the harness of the end-to-end tests, which meet the built programs as an operator and a status page do.
// It starts those programs, a real VictoriaMetrics, and a proxy that puts faults between them. The tests are in the folders below.
//
// What has the build tag system needs programs beyond Go. A test fails, and does not skip, when one is missing.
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
	ServiceProgram = "cluster-health-api"
	// PlainProgram is the service without the race detector, which makes it too large or too slow for some tests.
	PlainProgram   = "cluster-health-api-plain"
	ConsoleProgram = "node-console"
	storeProgram   = "victoria-metrics"
)

// sharedStoreVariable passes the URL of the shared store from Main to the tests.
const sharedStoreVariable = "E2E_SHARED_STORE"

// Main is the TestMain of each package of tests. It builds the service and any further programs.
// With -short it runs nothing, since every test here needs a program or a store.
func Main(m *testing.M, programs ...string) {
	// Most tests spend their time waiting for the next refresh, so run several on each core.
	// This is set before the command line is parsed, so that -parallel there still wins.
	err := flag.Set("test.parallel", strconv.Itoa(4*runtime.GOMAXPROCS(0)))
	flag.Parse()
	if err == nil && !testing.Short() {
		err = runTests(context.Background(), m, programs)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runTests builds the programs, starts the shared store, and runs the tests. It fails only if it cannot prepare them.
func runTests(ctx context.Context, m *testing.M, programs []string) error {
	dir, err := os.MkdirTemp("", "cluster-health-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := setClock(); err != nil {
		return err
	}
	if err := putProgramsOnPath(ctx, dir, programs); err != nil {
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
	if err := store.Load(starting, Hourly("up", Node("a"), OldestDay(), DayRange(0, 32))); err != nil {
		return err
	}
	if err := os.Setenv(sharedStoreVariable, store.URL); err != nil {
		return err
	}
	m.Run() // The test binary exits with its result once TestMain returns.
	return nil
}

func putProgramsOnPath(ctx context.Context, dir string, programs []string) error {
	store, err := testbed.InstallStore(ctx, os.Stderr)
	if err != nil {
		return err
	}
	if err := os.Symlink(store, filepath.Join(dir, storeProgram)); err != nil {
		return err
	}
	service := filepath.Join(dir, ServiceProgram)
	plain := filepath.Join(dir, PlainProgram)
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
	for _, program := range programs {
		if err := testbed.Build(ctx, filepath.Join(dir, program), program, fmt.Sprint("-race=", detectsRaces())); err != nil {
			return err
		}
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
