// Package health tests the core: /health, its refresh, its store, and the process around it.
package health

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
