//go:build system

package cli

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
	"github.com/cluster-health/cluster-health/internal/testbed"
)

func TestSystemEveryQueryEndsRightOnEveryStore(t *testing.T) {
	e2e.OnOtherStores(t, expectEveryQueryToEndRight)
}

func TestSystemAServiceWithNoRequestsIsNotDownOnPrometheus(t *testing.T) {
	t.Parallel()
	s := story{e2e.NewTimeline()}
	storeURL := "http://" + e2e.StartPrometheus(t, []testbed.Series{s.gauge("req s=idle", 5, 5), s.counter("req s=busy", 60, 60)})
	said := verdicts(t, storeURL, e2e.Groups("Idle", "avg_over_time((sum by (s) (rate(req[5m])) / sum by (s) (rate(req[5m])) > bool 0.99)[1d:5m])"))["Idle"]
	e2e.ExpectText(t, said.messages, "[nan]")
	e2e.ExpectText(t, said.try, ">= 0) > bool 0.99")
}

func TestSystemEveryRecipeOnEveryStore(t *testing.T) {
	e2e.OnOtherStores(t, expectEveryRecipeToBeRight)
}
