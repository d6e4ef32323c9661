# Lets the provider create Usages, which no Crossplane package may ask for. With
# them, deleting something that is in use is refused; without, it waits.
#
# Apply this, and give the Provider runtimeConfigRef: {name: provider-slo}.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-slo
spec:
  serviceAccountTemplate:
    # Otherwise the name changes with each revision.
    metadata: {name: provider-slo}
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          containers:
            - name: package-runtime
              args: [--leader-election]
              livenessProbe:
                httpGet: {path: /healthz, port: 8081}
              readinessProbe:
                httpGet: {path: /readyz, port: 8081}
              resources:
                requests: {cpu: 50m, memory: 128Mi}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-slo-usages
rules:
  - apiGroups: [protection.crossplane.io]
    resources: [usages]
    verbs: [list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: provider-slo-usages
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-slo-usages}
subjects:
  # Change the namespace if Crossplane runs in another.
  - {kind: ServiceAccount, name: provider-slo, namespace: crossplane-system}
