//go:build system

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func TestSystemTheOldestKubectlMakesTheSameManifests(t *testing.T) {
	t.Parallel()
	for _, components := range []string{"", "node-view", "node-console", "node-view, node-console"} {
		e2e.ExpectEqual(t, e2e.Kustomize(t, "conda-oldest", components), e2e.Kustomize(t, "conda", components))
	}
}

func TestSystemTheConsolesComponentAlone(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	c.ApplyComponents("node-console")
	get := func(object, path string) string {
		return c.Kubectl("get", "--namespace=cluster-health", object, "-o", "jsonpath={"+path+"}")
	}
	// The service keeps its settings and has no account, and its Service does not lead to the console.
	e2e.ExpectText(t, get("configmaps", ".items[*].metadata.name"), get("deployment/cluster-health-api", "..configMapRef.name"))
	e2e.ExpectEqual(t, get("deployments", "..serviceAccountName"), "node-console")
	e2e.ExpectEqual(t, get("deployment/node-console", ".spec.template.metadata.labels"), `{"app.kubernetes.io/name":"node-console"}`)

	env := strings.Fields(get("deployment/node-console", `range ..env[*]}{.name}={.value} {end`))
	e2e.ExpectText(t, get("deployment/node-console", "..mountPath")+"/token "+get("deployment/node-console", "..image"), "/etc/node-console/token registry.example.com/node-console:v1")
	s := e2e.StartConsole(t, append(append([]string{"NODE_ACTIONS="}, env...), "ADMIN_LISTEN=127.0.0.1:0", "ADMIN_TOKEN_FILE="+e2e.TempFile(t, e2e.ConsoleToken))...)
	e2e.ExpectAnswer(t, s.Post("/node/actions", `{"node": "a", "action": "cordon"}`), 502, "cluster_error", "this is not a pod")
}

func TestSystemTheManifests(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	dir := t.TempDir()
	e2e.Must(t, os.CopyFS(dir, os.DirFS("../../k8s")))
	c.Kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	if output, err := c.Try("create", "deployment", "lax", "--image=none", "--warnings-as-errors"); err == nil || !strings.Contains(output, "PodSecurity") {
		t.Fatalf("Pod Security is not checked: %s", output)
	}
	c.Kubectl("apply", "--kustomize", dir)

	const deployment, pod = "deployment/cluster-health-api", ".spec.template.spec"
	const container = pod + ".containers[0]"
	labels := c.Field(deployment, ".spec.template.metadata.labels")
	for _, expect := range [][3]string{
		{deployment, ".spec.replicas", "2"},
		{deployment, ".spec.strategy.rollingUpdate.maxUnavailable", "0"},
		{deployment, container + ".securityContext.readOnlyRootFilesystem", "true"},
		{deployment, container + ".livenessProbe.httpGet['path','port']", "/livez admin"},
		{deployment, container + ".readinessProbe.httpGet['path','port']", "/readyz admin"},
		{deployment, container + ".lifecycle.preStop.sleep.seconds", "10"},
		{deployment, container + ".ports[*].name", "http admin"},
		{"service/cluster-health-api", ".spec.ports[*].targetPort", "http"},
		{"service/cluster-health-api", ".spec.selector", labels},
		{"poddisruptionbudget/cluster-health-api", ".spec.selector.matchLabels", labels},
	} {
		if got := c.Field(expect[0], expect[1]); got != expect[2] {
			t.Errorf("%s of %s is %q, want %q", expect[1], expect[0], got, expect[2])
		}
	}

	// The environment and the groups file, as a kubelet would make them.
	configMap := func(reference string) (data map[string]string) {
		e2e.Must(t, json.Unmarshal([]byte(c.Field("configmap/"+c.Field(deployment, reference), ".data")), &data))
		return data
	}
	variables := configMap(container + ".envFrom[0].configMapRef.name")
	var direct []struct{ Name, Value string }
	e2e.Must(t, json.Unmarshal([]byte(c.Field(deployment, container+".env")), &direct))
	for _, variable := range direct {
		variables[variable.Name] = variable.Value
	}
	if got, want := variables["LISTEN"]+variables["ADMIN_LISTEN"], ":"+strings.ReplaceAll(c.Field(deployment, container+".ports[*].containerPort"), " ", ":"); got != want {
		t.Errorf("the service listens on %s, and the pod names %s", got, want)
	}
	var softMiB, hardMiB float64
	_, err := fmt.Sscanf(variables["GOMEMLIMIT"]+" "+c.Field(deployment, container+".resources.limits.memory"), "%fMiB %fMi", &softMiB, &hardMiB)
	if share := softMiB / hardMiB; err != nil || share < 0.85 || share > 0.95 {
		t.Errorf("GOMEMLIMIT is %v MiB, want about 90%% of the limit of %v MiB; %v", softMiB, hardMiB, err)
	}
	for variable, volume := range map[string]string{"GROUPS_FILE": "groups", "NOTICES_FILE": "notices"} {
		mount := c.Field(deployment, container+`.volumeMounts[?(@.name=="`+volume+`")].mountPath`)
		content, ok := configMap(pod + `.volumes[?(@.name=="` + volume + `")].configMap.name`)[strings.TrimPrefix(variables[variable], mount+"/")]
		if !ok {
			t.Errorf("%s is %s, which is not mounted", variable, variables[variable])
		}
		variables[variable] = e2e.TempFile(t, content)
	}
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	e2e.ExpectLines(t, e2e.Run(t, env, e2e.ServiceProgram, "check", "--offline"), 0, "NOTICES_FILE: 0 notices", "The settings load: 1 group, 0 warnings.")
	// Serving needs more settings than check does.
	e2e.StartService(t, e2e.UnusedStore, append(env, "LISTEN=127.0.0.1:0", e2e.WithAdmin, "METRICS_URL="+e2e.UnusedStore,
		"PAGE_ORIGIN="+variables["PAGE_ORIGIN"], "REFRESH_SECS="+variables["REFRESH_SECS"])...)

	for file, rolls := range map[string]bool{"groups.yaml": true, "notices.yaml": false} {
		before := c.Field(deployment, ".spec.template")
		e2e.ReplaceFile(t, filepath.Join(dir, file), "# edited")
		c.Kubectl("apply", "--kustomize", dir)
		if got := c.Field(deployment, ".spec.template") != before; got != rolls {
			t.Errorf("an edit of %s changes the pod's template, and so rolls the pods: %v", file, got)
		}
	}
	e2e.ExpectEqual(t, configMap(pod + `.volumes[?(@.name=="notices")].configMap.name`)["notices.yaml"], "# edited")
}
