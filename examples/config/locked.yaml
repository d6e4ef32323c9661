# Clusters that share groups take turns through Leases in a hub cluster.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: locked
spec:
  cluster: {name: eu}
  ruler:
    url: https://cortex.example.org
    flavor: Cortex
    tenant: prod
    tls:
      secretRef: {namespace: crossplane-system, name: cortex-tls}
  lock:
    lease:
      namespace: locks
      kubeconfigSecretRef: {namespace: crossplane-system, name: hub, key: kubeconfig}
  tenancy:
    trusted: [monitoring]
