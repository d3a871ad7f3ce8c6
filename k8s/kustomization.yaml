# docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

images:
  - name: cluster-health-api
    newName: registry.example.com/cluster-health-api
    newTag: v1
  - name: node-console
    newName: registry.example.com/node-console
    newTag: v1

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml

labels:
  - pairs:
      app.kubernetes.io/name: cluster-health-api

# Each name gets a hash of its content, so a change rolls the pods.
configMapGenerator:
  - name: cluster-health-settings
    envs: [settings.env]
  - name: cluster-health-groups
    files: [groups.yaml]
  # But not this one: running pods read their notices again.
  - name: cluster-health-notices
    files: [notices.yaml]
    options: {disableNameSuffixHash: true}

# Copies the Service's namespace to the ConfigMaps. A component sets both, but kubectl 1.30 runs it before it makes them.
replacements:
  - source: {kind: Service, name: cluster-health-api, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ConfigMap}
        fieldPaths: [metadata.namespace]
        options: {create: true}

# For the node view of this cluster. For the console, add node-console. See docs/nodes.md.
# components: [node-view]
