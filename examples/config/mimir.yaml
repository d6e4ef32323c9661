# Name yours default, and objects need no providerConfigRef.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: mimir
spec:
  cluster:
    name: eu # The one line that differs between clusters.
  ruler:
    url: https://mimir.example.org
    tenant: prod
    credentials:
      secretRef: {namespace: crossplane-system, name: mimir, key: credentials}
  alertmanager:
    url: https://mimir.example.org
    tenant: prod
    credentials:
      secretRef: {namespace: crossplane-system, name: mimir, key: credentials}
  tenancy:
    trusted: [monitoring] # Every other namespace is a team. See docs/tenancy.md.
    seriesMatcher: namespace="${namespace}"
    quota: {groups: 10, routes: 20}
