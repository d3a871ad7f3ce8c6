{{- /* k8s/deployment.yaml is the same, and gives the reasons. */ -}}
{{- $name := include "cluster-health.name" . }}
{{- $selector := include "cluster-health.selector" . | fromYaml }}
{{- $database := include "cluster-health.database" . | fromJson }}
{{- $desk := dig "desk" "tokenSecret" "" .Values.AsMap }}
{{- $annotations := .Values.podAnnotations | default dict }}
{{- if and .Values.monitoring.scrape (eq .Values.monitoring.operator "none") }}
{{- $annotations = merge dict $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090") }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "cluster-health.metadata" (list . "api") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* The old pod must let go of a volume first. */}}
      maxSurge: {{ empty $database.claim | ternary 1 0 }}
      maxUnavailable: {{ empty $database.claim | ternary 0 1 }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector (.Values.podLabels | default dict) | toJson }}
      annotations: {{ toJson $annotations }}
    spec:
      {{- $pod := include "cluster-health.pod" . | fromYaml }}
      {{- if $database.claim }}
      {{- $_ := merge $pod.securityContext (dict "fsGroup" 65532 "fsGroupChangePolicy" "OnRootMismatch") }}
      {{- end }}
      {{- toYaml $pod | nindent 6 }}
      {{- if .Values.nodeView.enabled }}
      serviceAccountName: {{ $name }}-api
      {{- end }}
      automountServiceAccountToken: {{ .Values.nodeView.enabled }}
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $selector }}
          matchLabelKeys: [pod-template-hash]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels: {{ toJson $selector }}
      containers:
        - name: cluster-health-api
          {{- include "cluster-health.container" .Values | nindent 10 }}
          ports:
            - name: http
              containerPort: 8080
            - name: admin
              containerPort: 9090
          envFrom:
            - configMapRef:
                name: {{ $name }}-{{ include "cluster-health.settingsName" . }}
            - secretRef:
                name: {{ .Values.envSecret | default "cluster-health-env" | quote }}
                optional: {{ empty .Values.envSecret }}
          env:
            - name: LISTEN
              value: ":8080"
            - name: ADMIN_LISTEN
              value: ":9090"
            - name: GROUPS_FILE
              value: /etc/cluster-health/groups/groups.yaml
            - name: NOTICES_FILE
              value: /etc/cluster-health/notices/notices.yaml
            {{- if $database.claim }}
            - name: DATABASE
              value: /var/lib/cluster-health/status.db
            {{- else if $database.secret }}
            - name: DATABASE
              valueFrom:
                secretKeyRef: {name: {{ quote $database.secret }}, key: url}
            {{- end }}
            {{- if $desk }}
            - name: DESK_TOKEN_FILE
              value: /etc/cluster-health/desk/token
            {{- end }}
            {{- include "cluster-health.env" .Values | indent 12 }}
          volumeMounts:
            - name: groups
              mountPath: /etc/cluster-health/groups
              readOnly: true
            - name: notices
              mountPath: /etc/cluster-health/notices
              readOnly: true
            - name: secrets
              mountPath: /etc/cluster-health/secrets
              readOnly: true
            {{- if $database.claim }}
            - name: database
              mountPath: /var/lib/cluster-health
            {{- end }}
            {{- if $desk }}
            - name: desk
              mountPath: /etc/cluster-health/desk
              readOnly: true
            {{- end }}
          livenessProbe:
            httpGet:
              path: /livez
              port: admin
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: admin
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep:
                seconds: 10
      volumes:
        - name: groups
          configMap:
            name: {{ $name }}-{{ include "cluster-health.groupsName" . }}
        - name: notices
          configMap:
            name: {{ $name }}-notices
            optional: true
        - name: secrets
          secret:
            secretName: {{ .Values.filesSecret | default "cluster-health-files" | quote }}
            optional: {{ empty .Values.filesSecret }}
        {{- with $database.claim }}
        - name: database
          persistentVolumeClaim:
            claimName: {{ quote . }}
        {{- end }}
        {{- with $desk }}
        - name: desk
          secret:
            secretName: {{ quote . }}
        {{- end }}
