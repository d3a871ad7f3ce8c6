// Package nodes tests the node view and the node console.
package nodes

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, e2e.ConsoleProgram) }
