# A team's own tenant. Each cluster writes its own ruler namespace, so nothing is
# shared and no lock is needed.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata:
  name: team
spec:
  cluster: {name: eu}
  ruler:
    url: https://mimir.example.org
    tenant: payments
    defaultNamespace: ${cluster}
    credentials:
      secretRef: {name: mimir, key: credentials}
