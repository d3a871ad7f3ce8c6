# docs/nodes.md has the steps.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - deployment.yaml
  - rbac.yaml

# The Roles in other namespaces rule out kubectl apply -n, so this gives the service's own objects their namespace.
transformers:
  - |
    apiVersion: builtin
    kind: NamespaceTransformer
    metadata:
      name: unset-only
      namespace: cluster-health
    unsetOnly: true
