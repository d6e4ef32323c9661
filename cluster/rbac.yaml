# For running the provider without its package. This is what Crossplane would
# grant it; bind it to the identity that it runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-slo
rules:
  - apiGroups: [slo.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: ["", coordination.k8s.io]
    resources: [secrets, configmaps, events, leases]
    verbs: ["*"]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
