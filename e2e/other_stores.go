//go:build system

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/testbed"
)

// StartPrometheus returns the address of Debian's Prometheus, which holds some series.
func StartPrometheus(t testing.TB, series []testbed.Series, args ...string) string {
	t.Helper()
	return StartPrometheusBuild(t, FromDebian(t, "prometheus", "prometheus"), series, args...)
}

func StartPrometheusBuild(t testing.TB, program string, series []testbed.Series, args ...string) string {
	t.Helper()
	var text strings.Builder
	for _, s := range series {
		var labels []string
		for name, value := range s.Labels {
			if name != "__name__" {
				labels = append(labels, fmt.Sprintf("%s=%q", name, value))
			}
		}
		for i, value := range s.Values {
			fmt.Fprintf(&text, "%s{%s} %v %.3f\n", s.Labels["__name__"], strings.Join(labels, ","), value, float64(s.Timestamps[i])/1000)
		}
	}
	dir := t.TempDir()
	address := FreeAddress(t)
	Execute(t, "", FromDebian(t, "promtool", "prometheus"), "tsdb", "create-blocks-from", "--max-block-duration=1000h",
		"openmetrics", TempFile(t, text.String()+"# EOF\n"), dir)
	StartProgram(t, program, "ready to receive web requests", append(args,
		"--config.file="+TempFile(t, "{}"), "--storage.tsdb.path="+dir, "--storage.tsdb.retention.time=2y", "--web.listen-address="+address)...)
	return address
}

func StartOldStore(t testing.TB, series ...testbed.Series) string {
	t.Helper()
	store := testbed.Store{URL: StartOldServer(t, "victoria-metrics", "-storageDataPath="+t.TempDir(), "-retentionPeriod=2y")}
	Must(t, store.Load(Patiently(t), series...))
	return store.URL
}

// OnOtherStores runs a test on each store but the current VictoriaMetrics. load starts that store with some series, and returns its URL.
func OnOtherStores(t *testing.T, test func(t *testing.T, name string, load func([]testbed.Series) string)) {
	prometheus3, err := testbed.InstallPrometheus(t.Context(), os.Stderr) // before t.Parallel, so that the build starves no other test
	Must(t, err)
	t.Parallel()
	for name, start := range map[string]func(*testing.T, []testbed.Series) string{
		"Debian's VictoriaMetrics": func(t *testing.T, series []testbed.Series) string { return StartOldStore(t, series...) },
		"Debian's Prometheus":      func(t *testing.T, series []testbed.Series) string { return "http://" + StartPrometheus(t, series) },
		"Prometheus 3": func(t *testing.T, series []testbed.Series) string {
			return "http://" + StartPrometheusBuild(t, prometheus3, series)
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, name, func(series []testbed.Series) string { return start(t, series) })
		})
	}
}
