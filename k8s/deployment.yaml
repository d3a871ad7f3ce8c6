apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster-health-api
spec:
  replicas: 2
  # An old pod goes only once a new one has been ready for a while, so a bad rollout stalls.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: cluster-health-api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cluster-health-api
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The 10 s of preStop, and the 25 s that the service gives to open requests.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      # Preferences, not demands: a sick cluster may have one node left.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: cluster-health-api
          matchLabelKeys: [pod-template-hash]
      # Not a second constraint, which on nodes without a zone label would switch off the first.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: cluster-health-api
      containers:
        - name: cluster-health-api
          image: cluster-health-api
          ports:
            - name: http
              containerPort: 8080
            - name: admin
              containerPort: 9090
          envFrom:
            - configMapRef:
                name: cluster-health-settings
            - secretRef:
                name: cluster-health-env
                optional: true
          env:
            - name: LISTEN
              value: ":8080"
            - name: ADMIN_LISTEN
              value: ":9090"
            - name: GROUPS_FILE
              value: /etc/cluster-health/groups/groups.yaml
            - name: NOTICES_FILE
              value: /etc/cluster-health/notices/notices.yaml
            # Go collects garbage harder as it nears this. Keep it at about 90% of the memory limit below.
            - name: GOMEMLIMIT
              value: 460MiB
          volumeMounts:
            - name: groups
              mountPath: /etc/cluster-health/groups
              readOnly: true
            # The whole folder, since a file mounted by subPath is never updated.
            - name: notices
              mountPath: /etc/cluster-health/notices
              readOnly: true
            - name: secrets
              mountPath: /etc/cluster-health/secrets
              readOnly: true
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
          # The pod serves on until every proxy has heard that it is leaving. Needs Kubernetes 1.30.
          lifecycle:
            preStop:
              sleep:
                seconds: 10
          # docs/deployment.md says how to size a pod.
          resources:
            requests:
              cpu: 50m
              memory: 96Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      volumes:
        - name: groups
          configMap:
            name: cluster-health-groups
        - name: notices
          configMap:
            name: cluster-health-notices
            optional: true # /health must start without it
        - name: secrets
          secret:
            secretName: cluster-health-files
            optional: true
