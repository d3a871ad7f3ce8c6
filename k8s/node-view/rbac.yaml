apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-health-api
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-health-api
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-health-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-health-api}
subjects:
  - {kind: ServiceAccount, name: cluster-health-api}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cluster-health-api
  namespace: kube-node-lease
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cluster-health-api
  namespace: kube-node-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cluster-health-api}
subjects:
  - {kind: ServiceAccount, name: cluster-health-api}
