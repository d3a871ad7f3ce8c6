//go:build system

package deploy

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/e2e"
)

const chart = "../../k8s/chart"

// helm runs Helm with the given KUBECONFIG setting, and nothing of our environment.
func helm(t testing.TB, kubeconfig string, args ...string) e2e.Outcome {
	t.Helper()
	return e2e.Run(t, []string{kubeconfig, "HOME=" + t.TempDir()}, e2e.FromConda(t, "helm", "kubernetes-helm"), args...)
}

func tryTemplate(t testing.TB, flags ...string) e2e.Outcome {
	t.Helper()
	return helm(t, "KUBECONFIG="+e2e.TempFile(t, ""), append([]string{"template", "cluster-health", chart, "--namespace=cluster-health"}, flags...)...)
}

func template(t testing.TB, flags ...string) manifests {
	t.Helper()
	got := tryTemplate(t, flags...)
	if got.Code != 0 {
		t.Fatal(got.Stderr)
	}
	return parseManifests(t, got.Stdout)
}

type manifest struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	Data     map[string]string
	Spec     map[string]any
	Rules    []any
}

type manifests []manifest

func parseManifests(t testing.TB, text string) (all manifests) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		all = append(all, fromYAML[manifest](t, document))
	}
	return all
}

func fromYAML[T any](t testing.TB, text string) (value T) {
	t.Helper()
	e2e.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// data returns the merged data of the ConfigMaps.
func (m manifests) data() map[string]string {
	data := map[string]string{}
	for _, object := range m {
		maps.Copy(data, object.Data)
	}
	return data
}

// essence is what the chart and the kustomization must share: all but the names of objects, the label of the release, and the layout of files.
func (m manifests) essence(t testing.TB) map[string]any {
	t.Helper()
	names := strings.NewReplacer(`"app.kubernetes.io/instance":"cluster-health",`, "", "cluster-health-console", "node-console")
	// The component has NODE_CLUSTERS in a ConfigMap of its own.
	hashes := regexp.MustCompile(`\{"configMapRef":\{"name":"cluster-health-node-view-\w+"\}\},|(-settings|-groups)-\w{10,12}`)
	essence := map[string]any{}
	for _, object := range m {
		text, err := json.Marshal([]any{object.Spec, object.Rules})
		e2e.Must(t, err)
		key := []string{object.Kind, names.Replace(strings.TrimPrefix(object.Metadata.Name, "cluster-health:"))}
		if strings.HasPrefix(object.Kind, "Role") {
			key = append(key, object.Metadata.Namespace)
		}
		if object.Kind != "ConfigMap" {
			essence[strings.Join(key, " ")] = fromYAML[any](t, hashes.ReplaceAllString(names.Replace(string(text)), "$1"))
		}
	}
	for key, text := range m.data() {
		essence[key] = text
		if strings.HasSuffix(key, ".yaml") {
			essence[key] = fromYAML[[]any](t, text)
		}
	}
	return essence
}

func TestSystemTheChartGivesWhatTheKustomizationDoes(t *testing.T) {
	t.Parallel()
	for components, values := range map[string]string{
		"": "", "node-view": "nodeView.enabled=true", "node-view, node-console": "nodeView.enabled=true,console.enabled=true",
	} {
		e2e.ExpectEqual(t, template(t, "--set="+values).essence(t), parseManifests(t, e2e.Kustomize(t, "conda", components)).essence(t))
	}
	e2e.ExpectEqual(t, string(e2e.ReadFile(t, chart+"/alerts.yaml")), string(e2e.ReadFile(t, "../../monitoring/alerts.yaml")))
}

func TestSystemTheChartKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const text = "{{ .Values }} $(HOME) <no value> \"Zürich\": #1\n---\nend\n"
	const groups = `[["No", "avg by (a) (avg_over_time(up{a=~\"x\\\\.y\"}[1d]))"]]`
	quoted, err := json.Marshal(text)
	e2e.Must(t, err)
	data := template(t, "--set-file=groups="+e2e.TempFile(t, "\ufeff"+groups+"\r\n"), "--values="+e2e.TempFile(t, `
settings: {MAX_SERIES: 1000000, PAGE_TITLE: `+string(quoted)+`, PAGE_LINKS: '{"B": "mailto:b@example.com", "A": "https://example.com"}'}
notices:
  - {id: a, title: A, updates: [{at: 2026-12-06T09:15:00Z, status: resolved, text: `+string(quoted)+`}]}
  - {id: b, title: B, maintenance: {start: 2027-01-03 02:00, end: 2027-01-03 04:00, timezone: Europe/Berlin, except: [2027-01-10], repeat: weekly}}
`)).data()
	e2e.ExpectEqual(t, data["MAX_SERIES"]+data["PAGE_LINKS"], `1000000{"B": "mailto:b@example.com", "A": "https://example.com"}`)
	e2e.ExpectEqual(t, data["PAGE_TITLE"], text)
	e2e.ExpectEqual(t, data["groups.yaml"], "\ufeff"+groups+"\r\n")
	e2e.ExpectEqual(t, fromYAML[[]struct{ Updates []struct{ Text string } }](t, data["notices.yaml"])[0].Updates[0].Text, text)

	for count, data := range map[string]map[string]string{"2": data, "0": template(t, "--values="+e2e.TempFile(t, "notices:")).data()} {
		got := e2e.Run(t, []string{"METRICS_URL=" + e2e.UnusedStore, e2e.WithPage, "GROUPS_FILE=" + e2e.TempFile(t, data["groups.yaml"]), "NOTICES_FILE=" + e2e.TempFile(t, data["notices.yaml"])}, e2e.ServiceProgram, "check", "--offline")
		e2e.ExpectText(t, got.Stdout+got.Stderr, "NOTICES_FILE: "+count+" notices", "The settings load: 1 group")
	}
}

func TestSystemTheChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	for values, cause := range map[string]string{
		"replica: 3":                                    "'replica' not allowed",
		"settings: {REFRESH_SECS: 5m}":                  "/settings/REFRESH_SECS",
		"settings: {LISTEN: ':80'}":                     "'LISTEN' not allowed",
		"settings: {PAGE_LINKS: {a: b}}":                "/settings/PAGE_LINKS",
		"groups: ''":                                    "/groups",
		"groups: [{header: No, query: up}]":             "/groups/0/header",
		"groups: [{header: A, querry: up}]":             "'querry' not allowed",
		"notices: [{id: 0123, title: A}]":               "/notices/0/id",
		"image: {tag: 1.10}":                            "/image/tag",
		"resources: {limits: {memory: 384m}}":           "/resources/limits/memory",
		"monitoring: {operator: VictoriaMetrics }":      "'victoriametrics'",
		"ingress: {enabled: true, host: a.example}":     "would make the names of your nodes public",
		"{ingress: {enabled: true}, groups: [[A, up]]}": "ingress.host is empty",
	} {
		e2e.ExpectExit(t, tryTemplate(t, "--values="+e2e.TempFile(t, values)), 1, cause)
	}
}

func TestSystemTheChartsMemoryLimit(t *testing.T) {
	t.Parallel()
	for limit, want := range map[string][]string{"1.5Gi": {"1382MiB"}, "500M": {"429MiB"}, "null": nil, "1Gi,extraEnv[0].name=GOMEMLIMIT,extraEnv[0].value=7MiB": {"7MiB"}} {
		got := tryTemplate(t, "--set=resources.limits.memory="+limit)
		e2e.ExpectEqual(t, got.Stderr, "")
		e2e.ExpectEqual(t, regexp.MustCompile(`\d+MiB`).FindAllString(got.Stdout, -1), want)
	}
}

func TestSystemTheChartTakesEmptyKeys(t *testing.T) {
	t.Parallel()
	template(t, "--values="+e2e.TempFile(t, "{groups: , podLabels: , podAnnotations: , resources: , extraEnv: , tolerations: , console: {enabled: true, settings: , resources: }}"))
}

type schema struct {
	Properties, Definitions map[string]schema
	Items                   *schema
}

// TestSystemTheChartsSchema holds the schema to what the service takes, and pins the chart's values.
func TestSystemTheChartsSchema(t *testing.T) {
	t.Parallel()
	root := fromYAML[schema](t, string(e2e.ReadFile(t, chart+"/values.schema.json")))
	keys := func(s schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

	var settings []string
	for _, line := range e2e.SettingsInHelp(t, e2e.ServiceProgram) {
		if name := strings.Fields(line)[1]; !slices.Contains([]string{"LISTEN", "ADMIN_LISTEN", "GROUPS", "GROUPS_FILE", "NOTICES_FILE", "DATABASE", "DESK_TOKEN_FILE"}, name) {
			settings = append(settings, name)
		}
	}
	e2e.ExpectEqual(t, keys(root.Definitions["settings"]), slices.Sorted(slices.Values(settings)))

	// The service lists the keys that it knows, when it meets one that it does not.
	group := root.Definitions["group"]
	notice := root.Definitions["notice"]
	for _, c := range []struct {
		variable, content string
		schema
	}{
		{"GROUPS_FILE", "[{x: 1}]", group},
		{"GROUPS_FILE", "[{rows: [{x: 1}]}]", *group.Properties["rows"].Items},
		{"NOTICES_FILE", "[{x: 1}]", notice},
		{"NOTICES_FILE", "[{affects: [{x: 1}]}]", *notice.Properties["affects"].Items},
		{"NOTICES_FILE", "[{updates: [{x: 1}]}]", *notice.Properties["updates"].Items},
		{"NOTICES_FILE", "[{maintenance: {x: 1}}]", notice.Properties["maintenance"]},
		{"NOTICES_FILE", "[{downtime: {x: 1}}]", root.Definitions["period"]},
	} {
		got := e2e.Run(t, []string{"METRICS_URL=" + e2e.UnusedStore, e2e.WithPage, "GROUPS_FILE=../../k8s/groups.yaml", c.variable + "=" + e2e.TempFile(t, c.content)}, e2e.ServiceProgram, "check", "--offline")
		list := strings.TrimPrefix(regexp.MustCompile(`the keys are .*`).FindString(got.Stdout+got.Stderr), "the keys are")
		e2e.ExpectEqual(t, keys(c.schema), slices.Sorted(slices.Values(regexp.MustCompile(`\w+`).FindAllString(list, -1))))
	}

	values := fromYAML[map[string]any](t, string(e2e.ReadFile(t, chart+"/values.yaml")))
	e2e.ExpectContract(t, e2e.ChartPrefix, e2e.FieldPaths("value ", values))
}

// addOperators adds the kinds of both operators: Prometheus' own definitions, and for VictoriaMetrics' two that take any spec.
func addOperators(c e2e.Cluster) {
	c.T.Helper()
	module := fromYAML[struct {
		Dir string `yaml:"Dir"`
	}](c.T, e2e.Execute(c.T, c.Dir, "go", "mod", "download", "-json", "github.com/prometheus-operator/prometheus-operator@v0.85.0"))
	for _, plural := range []string{"podmonitors", "prometheusrules"} {
		c.Kubectl("create", "--filename", filepath.Join(module.Dir, "example/prometheus-operator-crd/monitoring.coreos.com_"+plural+".yaml"))
	}
	for plural, kind := range map[string]string{"vmpodscrapes": "VMPodScrape", "vmrules": "VMRule"} {
		c.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.operator.victoriametrics.com},
			spec: {group: operator.victoriametrics.com, scope: Namespaced, names: {plural: ` + plural + `, kind: ` + kind + `},
			versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	}
	c.Kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
}

func TestSystemTheChartInACluster(t *testing.T) {
	t.Parallel()
	c := e2e.StartLiveCluster(t, "a")
	addOperators(c.Cluster)
	c.Kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	mustHelm := func(args ...string) string {
		t.Helper()
		got := helm(t, "KUBECONFIG="+c.AdminConfig, args...)
		if got.Code != 0 || got.Stderr != "" {
			t.Fatalf("helm %v: %s%s", args, got.Stdout, got.Stderr)
		}
		return got.Stdout
	}
	upgrade := func(flags ...string) string {
		t.Helper()
		return mustHelm(append([]string{"upgrade", "--install", "--reuse-values", "status", chart}, flags...)...)
	}
	const deployment = "deployment/status-cluster-health-api"
	podTemplate := func() string { return c.Field(deployment, ".spec.template") }
	mounted := func(volume string) string {
		return "configmap/" + c.Field(deployment, `.spec.template.spec.volumes[?(@.name=="`+volume+`")].configMap.name`)
	}
	everything := "--values=" + e2e.TempFile(t, `{nodeView: {enabled: true}, console: {enabled: true, settings: {NODE_CLUSTERS: eu=in-cluster, NODE_LOST_AFTER_SECS: 600, NODE_COLUMNS: $(A)}}, monitoring: {operator: prometheus, labels: {release: mine}},
  ingress: {enabled: true, host: status.example.com, className: nginx, tlsSecret: tls, annotations: {a: b}}, envSecret: mine, podLabels: {team: a},
  tolerations: [{operator: Exists}], nodeSelector: {kubernetes.io/hostname: a}, imagePullSecrets: [{name: pull}], extraEnv: [{name: NO_PROXY, value: store}]}`)
	mustHelm("lint", "--strict", chart)
	mustHelm("lint", "--strict", chart, everything, "--set-file=groups="+e2e.TempFile(t, e2e.JobsEntry))

	// The first values of the manual.
	upgrade("--values=" + e2e.TempFile(t, e2e.CodeBlocks(t, "deployment.md", "Kubernetes", "yaml")[0]))
	c.Await(deployment, ".status.readyReplicas", "2")
	first := podTemplate()
	firstGroups := mounted("groups")
	upgrade("--set-file=notices=" + e2e.TempFile(t, "# edited"))
	e2e.ExpectEqual(t, podTemplate(), first)
	e2e.ExpectEqual(t, c.Field(mounted("notices"), `.data.notices\.yaml`), "# edited")

	upgrade("--set-file=groups=" + e2e.TempFile(t, e2e.JobsEntry))
	e2e.ExpectEqual(t, c.Field(mounted("groups"), `.data.groups\.yaml`), e2e.JobsEntry)
	e2e.ExpectText(t, c.Field(firstGroups, ".data"), "header: ") // The old pods can still restart.
	c.Kubectl("delete", firstGroups)
	mustHelm("rollback", "status")
	e2e.ExpectEqual(t, podTemplate(), first)
	e2e.ExpectText(t, c.Field(firstGroups, ".data"), "header: ")

	e2e.ExpectText(t, upgrade(everything), "https://status.example.com/health", "deployment/status-cluster-health-console")
	c.Await("deployment/status-cluster-health-console", ".status.readyReplicas", "1")
	c.Await(deployment, ".status.updatedReplicas", "2")
	e2e.ExpectText(t, c.Field("deployment/status-cluster-health-console", "..env[*].value"), "eu=in-cluster true ", " $$(A) 600 ")
	e2e.ExpectEqual(t, c.Field("ingresses", "..backend.service"), `{"name":"status-cluster-health-api","port":{"name":"http"}}`)
	e2e.ExpectEqual(t, c.Field("services", `.items[?(@.metadata.name!="kubernetes")]..targetPort`), "http")
	e2e.ExpectEqual(t, c.Field("podmonitors", "..matchLabels"), c.Field(deployment, ".spec.selector.matchLabels"))
	e2e.ExpectEqual(t, c.Field(deployment, ".spec.template.metadata.annotations"), "") // or it would be scraped twice
	e2e.ExpectEqual(t, c.Field("prometheusrules", "..labels.release"), "mine")
	specs := c.Field("podmonitors,prometheusrules", ".items[*].spec")
	e2e.ExpectText(t, specs, `"port":"admin"`, "The group {{ $labels.group }} has no data")

	may := func(account, right string) string {
		answer, _ := c.Try(append(strings.Fields("auth can-i "+right), "--as=system:serviceaccount:default:status-cluster-health-"+account)...)
		return strings.Fields(answer)[0]
	}
	rights := func() []string {
		return []string{may("api", "list nodes -A"), may("api", "list leases -n kube-node-lease"), may("api", "patch nodes -A"), may("console", "list pods -A"), may("console", "delete nodes -A"), may("console", "create events")}
	}
	e2e.ExpectEqual(t, rights(), []string{"yes", "yes", "no", "yes", "yes", "yes"})
	upgrade("--set=monitoring.operator=victoriametrics,console.actions=false")
	e2e.ExpectEqual(t, c.Field("vmpodscrapes,vmrules,podmonitors,prometheusrules", ".items[*].spec"), specs)
	e2e.ExpectEqual(t, rights(), []string{"yes", "yes", "no", "yes", "no", "no"})

	mustHelm("uninstall", "status")
	e2e.ExpectEqual(t, rights(), slices.Repeat([]string{"no"}, 6))
	c.Kubectl("delete", "configmaps", "--selector=app.kubernetes.io/instance=status")
	e2e.ExpectEqual(t, c.Field("configmaps,deployments,ingresses,vmrules", ".items[*].metadata.name"), "")
}

// chartWithHooks returns the chart as version 0.1 had its ConfigMaps.
func chartWithHooks(t *testing.T) string {
	dir := t.TempDir()
	e2e.Must(t, os.CopyFS(dir, os.DirFS(chart)))
	asBefore := strings.NewReplacer("helm.sh/resource-policy: keep", "helm.sh/hook: pre-install,pre-upgrade,pre-rollback", "trunc 12", "trunc 10")
	helpers := filepath.Join(dir, "templates", "_helpers.tpl")
	e2e.ReplaceFile(t, helpers, asBefore.Replace(string(e2e.ReadFile(t, helpers))))
	return dir
}

func TestSystemHelmNeverDeletesAConfigMapThatPodsMayNeed(t *testing.T) {
	t.Parallel()
	c := e2e.StartCluster(t)
	config := e2e.Kubeconfig(t, e2e.KubeContext{Name: "eu", Cluster: c, Token: e2e.AdminToken})
	existing := map[string]string{} // the UID of each ConfigMap of groups or settings, by its name
	step := func(wantCode int, args ...string) {
		t.Helper()
		got := helm(t, config, append(args, "--kube-context=eu")...)
		if got.Code != wantCode {
			t.Fatalf("helm %v: %s%s", args, got.Stdout, got.Stderr)
		}
		now := fromYAML[map[string]string](t, c.Field("configmaps", `range .items[*]}{.metadata.name}: {.metadata.uid}{"\n"}{end`))
		delete(now, "cluster-health-notices")
		for name, uid := range existing {
			if now[name] != uid {
				t.Errorf("helm %v has deleted %s", args, name)
			}
		}
		existing = now
	}
	groups := func() string {
		name := c.Field("deployment/cluster-health-api", `.spec.template.spec.volumes[?(@.name=="groups")].configMap.name`)
		return c.Field("configmap/"+name, `.data.groups\.yaml`)
	}
	upgrade := func(chart, groups string) []string {
		return []string{"upgrade", "--install", "cluster-health", chart, "--set-file=groups=" + e2e.TempFile(t, groups)}
	}
	for _, next := range []struct {
		args []string
		want string
	}{
		{upgrade(chartWithHooks(t), e2e.NodesEntry), e2e.NodesEntry},
		{upgrade(chart, e2e.NodesEntry), e2e.NodesEntry},
		{upgrade(chart, e2e.NodesEntry), e2e.NodesEntry},
		{upgrade(chart, e2e.JobsEntry), e2e.JobsEntry},
		{[]string{"rollback", "cluster-health"}, e2e.NodesEntry},
		{upgrade(chart, e2e.JobsEntry), e2e.JobsEntry},
	} {
		step(0, next.args...)
		e2e.ExpectEqual(t, groups(), next.want)
	}

	c.Kubectl("create", "quota", "full", "--hard=configmaps=0")
	e2e.Must(t, c.Send(http.MethodPatch, "/api/v1/namespaces/default/resourcequotas/full/status", `{"status": {"hard": {"configmaps": "0"}, "used": {"configmaps": "0"}}}`))
	e2e.Eventually(t, "the quota", func() bool {
		_, err := c.Try("create", "configmap", "probe", "--dry-run=server")
		return err != nil
	})
	step(1, upgrade(chart, e2e.NodesEntry+e2e.JobsEntry)...)
	c.Kubectl("delete", "quota", "full")
	step(0, "uninstall", "cluster-health")
	step(0, upgrade(chart, e2e.JobsEntry)...)
	e2e.ExpectEqual(t, groups(), e2e.JobsEntry)
}
