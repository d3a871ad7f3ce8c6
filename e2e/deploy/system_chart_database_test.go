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
		"desk.tokenSecret=desk":                                        "the desk needs a database",
		"database.urlSecret=a,desk.ingress.enabled=true":               "there is no desk",
		"database.urlSecret=a,desk.tokenSecret=desk,desk.ingress.enabled=true,desk.ingress.host=desk.example.com": "in the clear",
	} {
		e2e.ExpectExit(t, tryTemplate(t, "--set="+values), 1, cause)
	}
	// An upgrade with --reuse-values has none of the new values.
	e2e.ExpectEqual(t, template(t, "--set=database=null,desk=null").essence(t), template(t).essence(t))
}

func TestSystemARunningChartGainsADatabaseAndADeskAndNeverDeletesTheFirst(t *testing.T) {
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

	upgrade("database.urlSecret=postgres,desk.tokenSecret=desk,desk.ingress.enabled=true,desk.ingress.host=desk.example.com,desk.ingress.tlsSecret=tls")
	e2e.ExpectEqual(t, field(`..env[?(@.name=="DESK_TOKEN_FILE")].value`), field(`..volumeMounts[?(@.name=="desk")].mountPath`)+"/token")
	e2e.ExpectEqual(t, field(`..volumes[?(@.name=="desk")].secret.secretName`), "desk")
	const ingress = "ingress/cluster-health-desk"
	e2e.ExpectEqual(t, c.Field(ingress, "..paths[*].path")+" "+c.Field(ingress, "..secretName"), "/admin/ tls")
	e2e.ExpectEqual(t, c.Field("service/"+c.Field(ingress, "..service.name"), "..targetPort"), "admin")
	mustHelm("uninstall", "cluster-health")
	e2e.ExpectEqual(t, c.Field(claim, ".spec.resources.requests.storage")+c.Field(claim, ".metadata.deletionTimestamp"), "2Gi")
}
