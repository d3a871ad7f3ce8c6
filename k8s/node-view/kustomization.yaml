apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - rbac.yaml

# To name the cluster, set NODE_CLUSTERS in settings.env: a later envFrom wins.
configMapGenerator:
  - name: cluster-health-node-view
    literals: [NODE_CLUSTERS=in-cluster]

# A binding must name its account's namespace. A plain "namespace:" would also move the Role out of kube-node-lease.
transformers:
  - |
    apiVersion: builtin
    kind: NamespaceTransformer
    metadata:
      name: unset-only
      namespace: cluster-health
    unsetOnly: true
    setRoleBindingSubjects: allServiceAccounts

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: cluster-health-api
      spec:
        template:
          spec:
            serviceAccountName: cluster-health-api
            automountServiceAccountToken: true
  - target: {kind: Deployment, name: cluster-health-api}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/0
        value: {configMapRef: {name: cluster-health-node-view}}
