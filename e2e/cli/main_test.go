// Package cli tests the commands init, check, report and show.
package cli

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
