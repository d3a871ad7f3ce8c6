// Package page tests the status page.
package page

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
