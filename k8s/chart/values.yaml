# docs/deployment.md has the steps.

image:
  repository: registry.example.com/cluster-health-api
  tag: v1

# docs/settings.md lists them all. Write JSON in single quotes, and no secrets: those go in envSecret or filesSecret.
settings:
  METRICS_URL: http://victoria-metrics.monitoring.svc:8428
  PAGE_ORIGIN: https://status.example.com
  REFRESH_SECS: 300
  STATUS_PAGE: false

# A list, as in a groups file, or that file itself: --set-file groups=groups.yaml. Headers and the names of rows are public.
# Left empty, it is one group of this cluster's nodes, which the chart refuses to put on an Ingress.
groups: []

# Incidents and maintenance, given in the same ways: see docs/notices.md. An edit rolls no pod.
notices: []

# Names of Secrets that you create. Left empty, they are cluster-health-env and cluster-health-files, which may be absent.
envSecret: ""   # becomes variables, which win over settings
filesSecret: "" # becomes files in /etc/cluster-health/secrets

replicas: 2

# Where the status page keeps its days and notices: see docs/status-page.md. Choose one of the two, or neither.
database:
  # A SQLite file. It needs replicas: 1, and the page is away during each rollout.
  volume:
    enabled: false
    size: 1Gi
    storageClass: ""  # the cluster's default
    existingClaim: "" # in place of the one that the chart would create
  # The name of a Secret that you create, with a postgres:// URL in the key "url". Any number of replicas can share it.
  urlSecret: ""

# Where incidents are posted: see docs/notices.md. It needs a database, and STATUS_PAGE.
desk:
  # The name of a Secret that you create, with 16 or more characters in the key "token". Without it there is no desk.
  tokenSecret: ""
  # It leads to /admin/ alone, and needs TLS. Without it, use kubectl port-forward.
  ingress:
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}

# docs/deployment.md says how to size a pod. GOMEMLIMIT follows the memory limit.
resources:
  requests:
    cpu: 50m
    memory: 96Mi
  limits:
    memory: 512Mi

# These go into the service's pod as they are.
podLabels: {}
podAnnotations: {}
extraEnv: [] # for variables that are not the service's own, such as HTTPS_PROXY and KUBECONFIG

# These go into the console's pod too.
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""

# It leads to the public port alone: never to the desk, the node view, the metrics or the console.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

monitoring:
  operator: none # or victoriametrics, or prometheus
  scrape: true # a VMPodScrape or a PodMonitor; with no operator, prometheus.io annotations
  rules: true  # a VMRule or a PrometheusRule
  labels: {}   # those by which your operator selects them

# Gives the service an account that may list this cluster's nodes: see docs/nodes.md.
nodeView:
  enabled: false

# A second program, which can drain, fence and delete nodes: see docs/nodes.md.
console:
  enabled: false
  image:
    repository: registry.example.com/node-console
    tag: v1
  # With false, its account may only read.
  actions: true
  # The name of a Secret that you create, with the key "token".
  tokenSecret: node-console
  # It has none of the service's settings. Repeat here those of the node view that it should share.
  settings: {}
  extraEnv: []
  resources:
    requests:
      cpu: 10m
      memory: 64Mi
    limits:
      memory: 256Mi
