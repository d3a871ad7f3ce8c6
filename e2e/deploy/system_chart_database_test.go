//go:build system

package deploy

import (
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestSystemTheChartRefusesADatabaseThatWouldLoseOrLeak(t *testing.T) {
	t.Parallel()
	for values, cause := range map[string]string{
		"database.volume.enabled=true":                                 "several replicas cannot share the file",
		"database.volume.enabled=true,replicas=1,database.urlSecret=a": "both set",
		"settings.DATABASE=status.db":                                  "'DATABASE' not allowed",
	} {
		e2e.ExpectExit(t, tryTemplate(t, "--set="+values), 1, cause)
	}
	// An upgrade with --reuse-values has none of the new values.
	e2e.ExpectEqual(t, template(t, "--set=database=null").essence(t), template(t).essence(t))
}

func TestSystemARunningChartGainsADatabaseAndNeverDeletesIt(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.Kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	config := e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken})
	mustHelm := func(args ...string) {
		t.Helper()
		got := helm(t, config, append(args, "--kube-context=eu")...)
		if got.Code != 0 || got.Stderr != "" {
			t.Fatalf("helm %v: %s%s", args, got.Stdout, got.Stderr)
		}
	}
	upgrade := func(values string) { mustHelm("upgrade", "--install", "cluster-health", chart, "--set="+values) }
	field := func(path string) string { return c.Field("deployment/cluster-health-api", path) }
	const variable = `..env[?(@.name=="DATABASE")]`

	upgrade("")
	upgrade("replicas=1,database.volume.enabled=true,database.volume.size=2Gi")
	e2e.ExpectEqual(t, field(variable+".value"), field(`..volumeMounts[?(@.name=="database")].mountPath`)+"/status.db")
	e2e.ExpectEqual(t, field("..maxSurge")+" "+field("..fsGroup"), "0 65532")
	claim := "persistentvolumeclaim/" + field("..claimName")

	upgrade("database.urlSecret=postgres")
	e2e.ExpectEqual(t, field(variable+".valueFrom.secretKeyRef"), `{"key":"url","name":"postgres"}`)
	e2e.ExpectEqual(t, field("..maxSurge")+field("..claimName"), "1")
	mustHelm("uninstall", "cluster-health")
	e2e.ExpectEqual(t, c.Field(claim, ".spec.resources.requests.storage")+c.Field(claim, ".metadata.deletionTimestamp"), "2Gi")
}
