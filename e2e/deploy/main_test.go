// Package deploy tests what an operator installs and relies on: the contract, the demo, the manifests, the unit, the alerts and the release.
package deploy

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m, e2e.ConsoleProgram) }
