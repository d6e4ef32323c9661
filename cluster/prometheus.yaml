# Lets the provider store rules as PrometheusRule objects, which the flavors Prometheus,
# Thanos and VictoriaMetrics need. Apply it together with runtime.yaml, which names the account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-slo-prometheusrules
rules:
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheusrules]
    verbs: [get, list, watch, create, patch, delete]
---
# To allow only the namespace in spec.ruler.objects, make this a RoleBinding there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-slo-prometheusrules
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-slo-prometheusrules}
subjects:
  # Change the namespace if Crossplane runs in another.
  - {kind: ServiceAccount, name: provider-slo, namespace: crossplane-system}
