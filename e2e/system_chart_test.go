//go:build system

package e2e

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
)

const chart = "../k8s/chart"

// helm runs Helm with the given KUBECONFIG setting, and nothing of our environment.
func helm(t testing.TB, kubeconfig string, args ...string) outcome {
	t.Helper()
	return run(t, []string{kubeconfig, "HOME=" + t.TempDir()}, fromConda(t, "helm", "kubernetes-helm"), args...)
}

func tryTemplate(t testing.TB, flags ...string) outcome {
	t.Helper()
	return helm(t, "KUBECONFIG="+tempFile(t, ""), append([]string{"template", "cluster-health", chart, "--namespace=cluster-health"}, flags...)...)
}

func template(t testing.TB, flags ...string) manifests {
	t.Helper()
	got := tryTemplate(t, flags...)
	if got.code != 0 {
		t.Fatal(got.stderr)
	}
	return parseManifests(t, got.stdout)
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
	must(t, yaml.Unmarshal([]byte(text), &value))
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
		must(t, err)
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
		expectEqual(t, template(t, "--set="+values).essence(t), parseManifests(t, kustomize(t, "conda", components)).essence(t))
	}
	expectEqual(t, string(readFile(t, chart+"/alerts.yaml")), string(readFile(t, "../monitoring/alerts.yaml")))
}

func TestSystemTheChartKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const text = "{{ .Values }} $(HOME) <no value> \"Zürich\": #1\n---\nend\n"
	const groups = `[["No", "avg by (a) (avg_over_time(up{a=~\"x\\\\.y\"}[1d]))"]]`
	quoted, err := json.Marshal(text)
	must(t, err)
	data := template(t, "--set-file=groups="+tempFile(t, "\ufeff"+groups+"\r\n"), "--values="+tempFile(t, `
settings: {MAX_SERIES: 1000000, PAGE_TITLE: `+string(quoted)+`, PAGE_LINKS: '{"B": "mailto:b@example.com", "A": "https://example.com"}'}
notices:
  - {id: a, title: A, updates: [{at: 2026-12-06T09:15:00Z, status: resolved, text: `+string(quoted)+`}]}
  - {id: b, title: B, maintenance: {start: 2027-01-03 02:00, end: 2027-01-03 04:00, timezone: Europe/Berlin, except: [2027-01-10], repeat: weekly}}
`)).data()
	expectEqual(t, data["MAX_SERIES"]+data["PAGE_LINKS"], `1000000{"B": "mailto:b@example.com", "A": "https://example.com"}`)
	expectEqual(t, data["PAGE_TITLE"], text)
	expectEqual(t, data["groups.yaml"], "\ufeff"+groups+"\r\n")
	expectEqual(t, fromYAML[[]struct{ Updates []struct{ Text string } }](t, data["notices.yaml"])[0].Updates[0].Text, text)

	for count, data := range map[string]map[string]string{"2": data, "0": template(t, "--values="+tempFile(t, "notices:")).data()} {
		got := run(t, []string{"METRICS_URL=" + unusedStore, withPage, "GROUPS_FILE=" + tempFile(t, data["groups.yaml"]), "NOTICES_FILE=" + tempFile(t, data["notices.yaml"])}, serviceProgram, "check", "--offline")
		expectText(t, got.stdout+got.stderr, "NOTICES_FILE: "+count+" notices", "The settings load: 1 group")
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
		expectExit(t, tryTemplate(t, "--values="+tempFile(t, values)), 1, cause)
	}
}

func TestSystemTheChartsMemoryLimit(t *testing.T) {
	t.Parallel()
	for limit, want := range map[string][]string{"1.5Gi": {"1382MiB"}, "500M": {"429MiB"}, "null": nil, "1Gi,extraEnv[0].name=GOMEMLIMIT,extraEnv[0].value=7MiB": {"7MiB"}} {
		got := tryTemplate(t, "--set=resources.limits.memory="+limit)
		expectEqual(t, got.stderr, "")
		expectEqual(t, regexp.MustCompile(`\d+MiB`).FindAllString(got.stdout, -1), want)
	}
}

func TestSystemTheChartTakesEmptyKeys(t *testing.T) {
	t.Parallel()
	template(t, "--values="+tempFile(t, "{groups: , podLabels: , podAnnotations: , resources: , extraEnv: , tolerations: , console: {enabled: true, settings: , resources: }}"))
}

type schema struct {
	Properties, Definitions map[string]schema
	Items                   *schema
}

// TestSystemTheChartsSchema holds the schema to what the service takes, and pins the chart's values.
func TestSystemTheChartsSchema(t *testing.T) {
	t.Parallel()
	root := fromYAML[schema](t, string(readFile(t, chart+"/values.schema.json")))
	keys := func(s schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

	var settings []string
	for _, line := range settingsInHelp(t, serviceProgram) {
		if name := strings.Fields(line)[1]; !slices.Contains([]string{"LISTEN", "ADMIN_LISTEN", "GROUPS", "GROUPS_FILE", "NOTICES_FILE"}, name) {
			settings = append(settings, name)
		}
	}
	expectEqual(t, keys(root.Definitions["settings"]), slices.Sorted(slices.Values(settings)))

	// The service lists the keys that it knows, when it meets one that it does not.
	group, notice := root.Definitions["group"], root.Definitions["notice"]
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
	} {
		got := run(t, []string{"METRICS_URL=" + unusedStore, withPage, "GROUPS_FILE=../k8s/groups.yaml", c.variable + "=" + tempFile(t, c.content)}, serviceProgram, "check", "--offline")
		list := strings.TrimPrefix(regexp.MustCompile(`the keys are .*`).FindString(got.stdout+got.stderr), "the keys are")
		expectEqual(t, keys(c.schema), slices.Sorted(slices.Values(regexp.MustCompile(`\w+`).FindAllString(list, -1))))
	}

	values := fromYAML[map[string]any](t, string(readFile(t, chart+"/values.yaml")))
	expectContract(t, chartPrefix, fieldPaths("value ", values))
}

// addOperators adds the kinds of both operators: Prometheus' own definitions, and for VictoriaMetrics' two that take any spec.
func (c cluster) addOperators() {
	c.t.Helper()
	module := fromYAML[struct {
		Dir string `yaml:"Dir"`
	}](c.t, execute(c.t, c.dir, "go", "mod", "download", "-json", "github.com/prometheus-operator/prometheus-operator@v0.85.0"))
	for _, plural := range []string{"podmonitors", "prometheusrules"} {
		c.kubectl("create", "--filename", filepath.Join(module.Dir, "example/prometheus-operator-crd/monitoring.coreos.com_"+plural+".yaml"))
	}
	for plural, kind := range map[string]string{"vmpodscrapes": "VMPodScrape", "vmrules": "VMRule"} {
		c.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.operator.victoriametrics.com},
			spec: {group: operator.victoriametrics.com, scope: Namespaced, names: {plural: ` + plural + `, kind: ` + kind + `},
			versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	}
	c.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
}

func TestSystemTheChartInACluster(t *testing.T) {
	t.Parallel()
	c := startLiveCluster(t, "a")
	c.addOperators()
	c.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	mustHelm := func(args ...string) string {
		t.Helper()
		got := helm(t, "KUBECONFIG="+c.adminConfig, args...)
		if got.code != 0 || got.stderr != "" {
			t.Fatalf("helm %v: %s%s", args, got.stdout, got.stderr)
		}
		return got.stdout
	}
	upgrade := func(flags ...string) string {
		t.Helper()
		return mustHelm(append([]string{"upgrade", "--install", "--reuse-values", "status", chart}, flags...)...)
	}
	const deployment = "deployment/status-cluster-health-api"
	podTemplate := func() string { return c.field(deployment, ".spec.template") }
	mounted := func(volume string) string {
		return "configmap/" + c.field(deployment, `.spec.template.spec.volumes[?(@.name=="`+volume+`")].configMap.name`)
	}
	everything := "--values=" + tempFile(t, `{nodeView: {enabled: true}, console: {enabled: true, settings: {NODE_CLUSTERS: eu=in-cluster, NODE_LOST_AFTER_SECS: 600, NODE_COLUMNS: $(A)}}, monitoring: {operator: prometheus, labels: {release: mine}},
  ingress: {enabled: true, host: status.example.com, className: nginx, tlsSecret: tls, annotations: {a: b}}, envSecret: mine, podLabels: {team: a},
  tolerations: [{operator: Exists}], nodeSelector: {kubernetes.io/hostname: a}, imagePullSecrets: [{name: pull}], extraEnv: [{name: NO_PROXY, value: store}]}`)
	mustHelm("lint", "--strict", chart)
	mustHelm("lint", "--strict", chart, everything, "--set-file=groups="+tempFile(t, jobsEntry))

	// The first values of the manual.
	upgrade("--values=" + tempFile(t, codeBlocks(t, "helm.md", "yaml")[0]))
	c.await(deployment, ".status.readyReplicas", "2")
	first, firstGroups := podTemplate(), mounted("groups")
	upgrade("--set-file=notices=" + tempFile(t, "# edited"))
	expectEqual(t, podTemplate(), first)
	expectEqual(t, c.field(mounted("notices"), `.data.notices\.yaml`), "# edited")

	upgrade("--set-file=groups=" + tempFile(t, jobsEntry))
	expectEqual(t, c.field(mounted("groups"), `.data.groups\.yaml`), jobsEntry)
	expectText(t, c.field(firstGroups, ".data"), "header: ") // The old pods can still restart.
	c.kubectl("delete", firstGroups)
	mustHelm("rollback", "status")
	expectEqual(t, podTemplate(), first)
	expectText(t, c.field(firstGroups, ".data"), "header: ")

	expectText(t, upgrade(everything), "https://status.example.com/health", "deployment/status-cluster-health-console")
	c.await("deployment/status-cluster-health-console", ".status.readyReplicas", "1")
	c.await(deployment, ".status.updatedReplicas", "2")
	expectText(t, c.field("deployment/status-cluster-health-console", "..env[*].value"), "eu=in-cluster true ", " $$(A) 600 ")
	expectEqual(t, c.field("ingresses", "..backend.service"), `{"name":"status-cluster-health-api","port":{"name":"http"}}`)
	expectEqual(t, c.field("services", `.items[?(@.metadata.name!="kubernetes")]..targetPort`), "http")
	expectEqual(t, c.field("podmonitors", "..matchLabels"), c.field(deployment, ".spec.selector.matchLabels"))
	expectEqual(t, c.field(deployment, ".spec.template.metadata.annotations"), "") // or it would be scraped twice
	expectEqual(t, c.field("prometheusrules", "..labels.release"), "mine")
	specs := c.field("podmonitors,prometheusrules", ".items[*].spec")
	expectText(t, specs, `"port":"admin"`, "The group {{ $labels.group }} has no data")

	may := func(account, right string) string {
		answer, _ := c.try(append(strings.Fields("auth can-i "+right), "--as=system:serviceaccount:default:status-cluster-health-"+account)...)
		return strings.Fields(answer)[0]
	}
	rights := func() []string {
		return []string{may("api", "list nodes -A"), may("api", "list leases -n kube-node-lease"), may("api", "patch nodes -A"), may("console", "list pods -A"), may("console", "delete nodes -A"), may("console", "create events")}
	}
	expectEqual(t, rights(), []string{"yes", "yes", "no", "yes", "yes", "yes"})
	upgrade("--set=monitoring.operator=victoriametrics,console.actions=false")
	expectEqual(t, c.field("vmpodscrapes,vmrules,podmonitors,prometheusrules", ".items[*].spec"), specs)
	expectEqual(t, rights(), []string{"yes", "yes", "no", "yes", "no", "no"})

	mustHelm("uninstall", "status")
	expectEqual(t, rights(), slices.Repeat([]string{"no"}, 6))
	c.kubectl("delete", "configmaps", "--selector=app.kubernetes.io/instance=status")
	expectEqual(t, c.field("configmaps,deployments,ingresses,vmrules", ".items[*].metadata.name"), "")
}

// chartWithHooks returns the chart as version 0.1 had its ConfigMaps.
func chartWithHooks(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(chart)))
	asBefore := strings.NewReplacer("helm.sh/resource-policy: keep", "helm.sh/hook: pre-install,pre-upgrade,pre-rollback", "trunc 12", "trunc 10")
	helpers := filepath.Join(dir, "templates", "_helpers.tpl")
	replaceFile(t, helpers, asBefore.Replace(string(readFile(t, helpers))))
	return dir
}

func TestSystemHelmNeverDeletesAConfigMapThatPodsMayNeed(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	config := kubeconfig(t, kubeContext{"eu", c, adminToken})
	existing := map[string]string{} // the UID of each ConfigMap of groups or settings, by its name
	step := func(wantCode int, args ...string) {
		t.Helper()
		got := helm(t, config, append(args, "--kube-context=eu")...)
		if got.code != wantCode {
			t.Fatalf("helm %v: %s%s", args, got.stdout, got.stderr)
		}
		now := fromYAML[map[string]string](t, c.field("configmaps", `range .items[*]}{.metadata.name}: {.metadata.uid}{"\n"}{end`))
		delete(now, "cluster-health-notices")
		for name, uid := range existing {
			if now[name] != uid {
				t.Errorf("helm %v has deleted %s", args, name)
			}
		}
		existing = now
	}
	groups := func() string {
		name := c.field("deployment/cluster-health-api", `.spec.template.spec.volumes[?(@.name=="groups")].configMap.name`)
		return c.field("configmap/"+name, `.data.groups\.yaml`)
	}
	upgrade := func(chart, groups string) []string {
		return []string{"upgrade", "--install", "cluster-health", chart, "--set-file=groups=" + tempFile(t, groups)}
	}
	for _, next := range []struct {
		args []string
		want string
	}{
		{upgrade(chartWithHooks(t), nodesEntry), nodesEntry},
		{upgrade(chart, nodesEntry), nodesEntry},
		{upgrade(chart, nodesEntry), nodesEntry},
		{upgrade(chart, jobsEntry), jobsEntry},
		{[]string{"rollback", "cluster-health"}, nodesEntry},
		{upgrade(chart, jobsEntry), jobsEntry},
	} {
		step(0, next.args...)
		expectEqual(t, groups(), next.want)
	}

	c.kubectl("create", "quota", "full", "--hard=configmaps=0")
	must(t, c.send(http.MethodPatch, "/api/v1/namespaces/default/resourcequotas/full/status", `{"status": {"hard": {"configmaps": "0"}, "used": {"configmaps": "0"}}}`))
	eventually(t, "the quota", func() bool {
		_, err := c.try("create", "configmap", "probe", "--dry-run=server")
		return err != nil
	})
	step(1, upgrade(chart, nodesEntry+jobsEntry)...)
	c.kubectl("delete", "quota", "full")
	step(0, "uninstall", "cluster-health")
	step(0, upgrade(chart, jobsEntry)...)
	expectEqual(t, groups(), jobsEntry)
}
