package healthapi

import (
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/health"
)

func TestReadiness(t *testing.T) {
	for _, c := range []struct {
		core        health.StartState
		isPageReady bool
		want        string
	}{
		{health.Starting, false, "the first refresh"},
		{health.Starting, true, "the first refresh"},
		{health.Refreshed, false, "the first round"},
		{health.Refreshed, true, ""},
		{health.StoreDown, false, ""},
		{health.Rejected, true, "a query, the credentials or a result was rejected"},
	} {
		got := whyNotReady(c.core, c.isPageReady)
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
