//go:build system

// Package bench holds the benchmarks of the whole programs, and the soak test. Most time themselves, so run those with -benchtime 1x.
package bench

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, e2e.ConsoleProgram) }
