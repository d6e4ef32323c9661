# A cluster with its own kube-prometheus-stack, installed as the Helm release of that name.
# The provider also needs cluster/prometheus.yaml. docs/prometheus.md has the steps.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata:
  name: default
spec:
  # Prometheus's own series lack its external labels, so the rules must not select by one.
  cluster: {name: eu, label: ""}
  ruler:
    flavor: Prometheus
    url: http://prometheus-operated.monitoring:9090
    objects:
      namespace: monitoring
      labels: {release: kube-prometheus-stack}
  alertmanager:
    url: http://alertmanager-operated.monitoring:9093
    configSecret: {namespace: monitoring, name: alertmanager-kube-prometheus-stack-alertmanager}
