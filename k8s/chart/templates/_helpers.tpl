{{/* What the name of each object begins with. 55 characters leave room for "-console" in a label. */}}
{{- define "cluster-health.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (print .Release.Name "-" .Chart.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{/* The metadata of an object, given the root and the end of its name. helm template would not add the namespace. */}}
{{- define "cluster-health.metadata" -}}
name: {{ include "cluster-health.name" (first .) }}-{{ last . }}
namespace: {{ quote (first .).Release.Namespace }}
{{- end }}

{{- define "cluster-health.selector" -}}
app.kubernetes.io/name: cluster-health-api
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/*
The data of a ConfigMap of settings. toJson writes a million in digits, where toString has 1e+06.
It also escapes "<no value>", which Helm would cut out of any text.
*/}}
{{- define "cluster-health.settings" -}}
{{- $data := .Values.nodeView.enabled | ternary (dict "NODE_CLUSTERS" "in-cluster") dict }}
{{- range $name, $value := .Values.settings }}
{{- $_ := set $data $name (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- toJson $data }}
{{- end }}

{{/* The text of a file, from a list or from --set-file. toYaml drops the last newline, which may be a part of a text. */}}
{{- define "cluster-health.file" -}}
{{- kindIs "string" . | ternary . (print (toYaml .) "\n") }}
{{- end }}

{{- define "cluster-health.groups" -}}
{{- if and .Values.ingress.enabled (not .Values.groups) }}
{{- fail "groups is empty, so the Ingress would make the names of your nodes public; set groups, or add --set-file groups=groups.yaml" }}
{{- end }}
{{- include "cluster-health.file" (.Values.groups | default (.Files.Get "groups.yaml")) }}
{{- end }}

{{/*
The ends of two names. Each has a hash of its content, so that a change rolls the pods.
Do not make it ten characters: chart 0.1 left ConfigMaps with those names, which Helm refuses to take over.
*/}}
{{- define "cluster-health.settingsName" -}}
settings-{{ include "cluster-health.settings" . | sha256sum | trunc 12 }}
{{- end }}

{{- define "cluster-health.groupsName" -}}
groups-{{ include "cluster-health.groups" . | sha256sum | trunc 12 }}
{{- end }}

{{/* The annotations that make Helm and Argo CD leave such a ConfigMap in place. The old pods of a stalled rollout need theirs to restart. */}}
{{- define "cluster-health.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false
argocd.argoproj.io/compare-options: IgnoreExtraneous
{{- end }}

{{/* The last items of a container's env, given the values that hold its extraEnv and resources. Unless those set it, GOMEMLIMIT is 90% of the limit. */}}
{{- define "cluster-health.env" -}}
{{- $limit := dig "limits" "memory" "" (.resources | default dict) }}
{{- range .extraEnv }}
{{- if eq .name "GOMEMLIMIT" }}{{ $limit = "" }}{{ end }}
- {{ toJson . }}
{{- end }}
{{- with $limit }}
{{- $unit := get (dict "M" 1e6 "Mi" 1048576 "G" 1e9 "Gi" 1073741824) (regexFind "[A-Za-z]+" .) }}
- name: GOMEMLIMIT
  value: {{ divf (mulf (regexFind "[0-9.]+" .) $unit 0.9) 1048576 | floor | int }}MiB
{{- end }}
{{- end }}

{{/* The name of the database's claim or of its Secret, as JSON. An upgrade with --reuse-values may bring no such values at all. */}}
{{- define "cluster-health.database" -}}
{{- $volume := dig "database" "volume" dict .Values.AsMap }}
{{- $secret := dig "database" "urlSecret" "" .Values.AsMap }}
{{- $claim := "" }}
{{- if $volume.enabled }}
{{- if $secret }}
{{- fail "database.volume and database.urlSecret are both set; keep one of them" }}
{{- end }}
{{- if gt (int .Values.replicas) 1 }}
{{- fail "several replicas cannot share the file on database.volume; set replicas to 1, or use PostgreSQL through database.urlSecret" }}
{{- end }}
{{- $claim = $volume.existingClaim | default (print (include "cluster-health.name" .) "-database") }}
{{- end }}
{{- toJson (dict "claim" $claim "secret" $secret) }}
{{- end }}

{{/* An Ingress with some .values, which leads from a .path to the Service whose name ends in .service. */}}
{{- define "cluster-health.ingress" -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "cluster-health.metadata" (list .root .service) | nindent 2 }}
  annotations: {{ toJson .values.annotations }}
spec:
  {{- with .values.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .values.tlsSecret }}
  tls:
    - hosts: [{{ quote .values.host }}]
      secretName: {{ quote .values.tlsSecret }}
  {{- end }}
  rules:
    - host: {{ quote .values.host }}
      http:
        paths:
          - path: {{ .path }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "cluster-health.name" .root }}-{{ .service }}
                port:
                  name: http
{{- end }}

{{/* What the pods of both programs have in their spec. */}}
{{- define "cluster-health.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* What the containers of both programs have, given the values that hold their image and resources. */}}
{{- define "cluster-health.container" -}}
image: {{ print .image.repository ":" .image.tag | quote }}
resources: {{- toYaml .resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/*
A binding of .account, of the namespace .home, and then the start of its role, whose rules must follow. They hold in the namespace .in,
or without that in the whole cluster. Their name has .home, since releases of one name may stand in several namespaces.
*/}}
{{- define "cluster-health.grant" -}}
{{- $kind := empty .in | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" (print .home ":" .account) }}
{{- with .in }}{{ $_ := set $metadata "namespace" . }}{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .account }}, namespace: {{ quote .home }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
{{- end }}
